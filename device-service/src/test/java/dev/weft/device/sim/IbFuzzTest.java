package dev.weft.device.sim;

import static dev.weft.device.Work.read;
import static dev.weft.device.Work.recv;
import static dev.weft.device.Work.send;
import static dev.weft.device.Work.sge;
import static dev.weft.device.sim.FuzzedMemory.require;
import static dev.weft.wire.ib.RoceFraming.BTH;

import dev.weft.api.v1.Mr;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.QpAttributes;
import dev.weft.api.v1.SendWr;
import dev.weft.device.Work;
import dev.weft.device.carrier.Burst;
import dev.weft.device.memory.Rights;
import dev.weft.device.packet.ConnectedTransport;
import dev.weft.device.packet.PacketWriter;
import dev.weft.device.packet.Profile;
import dev.weft.device.rc.RcTransport;
import dev.weft.device.unreliable.UcTransport;
import dev.weft.device.unreliable.UdTransport;
import dev.weft.testkit.Fuzzer;
import dev.weft.wire.ib.Envelope;
import dev.weft.wire.ib.Framing;
import dev.weft.wire.ib.Gid;
import dev.weft.wire.ib.LrhFraming;
import dev.weft.wire.ib.Opcode;
import dev.weft.wire.ib.Psn;
import dev.weft.wire.ib.RoceFraming;
import dev.weft.wire.ib.TransportPacket;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Fuzzes the InfiniBand and RoCEv2 decoders, and the RC, UC and UD transports behind them. An input
 * is a byte of terms, then pieces, each after its length in words. A piece is decoded as it is, and
 * then as a packet from its BTH on, under sound headers and CRCs.
 */
public class IbFuzzTest {
  private static final int RUNS = 5_000;
  private static final int SIZE = 1_024;
  private static final int WINDOW_START = 128;
  private static final int WINDOW_END = 640;
  private static final RoceFraming ROCE = new RoceFraming(false);
  private static final List<Framing> FRAMINGS = List.of(new LrhFraming(), ROCE);
  private static final Burst BURST = new Burst();

  private static End end;

  private static List<Mr> regions;

  @Test
  @Timeout(value = 1, unit = TimeUnit.DAYS) // Fuzzer keeps its own time.
  void noPacketCrashesItOrReachesMemoryThatItWasNotGiven() throws Exception {
    List<byte[]> seeds = new ArrayList<>();
    for (int code = 0; code < 0x80; code++) {
      byte[] packet =
          Arrays.copyOf(HexFormat.of().parseHex("%02x00ffff0000000280000000".formatted(code)), 512);
      var view = new TransportPacket();
      if (view.parse(packet, 0, packet.length) == null) {
        packet = Arrays.copyOf(packet, view.payloadOffset() + (view.opcode().isLast() ? 0 : 256));
        seeds.add(input(code >> 5 | (code & 3) << 2, packet));
        seeds.add(input(0, frame(FRAMINGS.get(code % 2), code % 4 > 1, packet)));
      }
    }
    Fuzzer.run(
        IbFuzzTest.class,
        RUNS,
        seeds,
        "dev.weft.wire",
        "dev.weft.device.rc",
        "dev.weft.device.packet",
        "dev.weft.device.unreliable",
        "dev.weft.device.memory");
  }

  public static void fuzzerInitialize() throws IOException {
    end = new End(Files.createTempDirectory("regions"));
    regions = FuzzedMemory.regionsOf(end, SIZE);
  }

  public static void fuzzerTestOneInput(byte[] input) {
    ByteBuffer in = ByteBuffer.wrap(input);
    int mode = in.hasRemaining() ? in.get() : 0;
    var service =
        (mode & 1) == 0
            ? Opcode.Service.RC
            : (mode & 2) == 0 ? Opcode.Service.UC : Opcode.Service.UD;
    Framing framing = FRAMINGS.get(mode >> 2 & 1);
    int posted = start(service == Opcode.Service.RC);
    ConnectedTransport transport =
        service == Opcode.Service.RC
            ? new RcTransport(end.qp, Profile.STANDARD, () -> false)
            : new UcTransport(end.qp, Profile.STANDARD);
    transport.startSending();
    var envelope = new Envelope();
    var packet = new TransportPacket();
    while (in.hasRemaining() && end.qp.state() != Qp.State.ERR) {
      transmit(transport, framing);
      byte[] piece = new byte[Math.min(4 * Byte.toUnsignedInt(in.get()), in.remaining())];
      in.get(piece);
      decode(piece, envelope, packet);
      byte[] frame = frame(framing, (mode & 8) != 0, aim(piece));
      if (frame.length == 0 || end.qp.state() == Qp.State.ERR) {
        continue;
      }
      require(
          framing.parse(frame, 0, frame.length, envelope, packet) == null,
          "a sealed packet was refused");
      if (packet.opcode().service() != service) {
        continue;
      }
      if (service == Opcode.Service.UD) {
        new UdTransport(end.qp).receive(packet, envelope, framing);
      } else if (packet.opcode().isResponse()) {
        transport.receiveResponse(packet, 0);
      } else {
        transport.receiveRequest(packet);
      }
    }
    transmit(transport, framing);
    end.qp.fail("The input is over.");
    require(end.poll().size() == posted, "a request did not complete exactly once");
    FuzzedMemory.requireConfined(end, regions, WINDOW_START, WINDOW_END);
  }

  /** Returns how many requests it has posted. */
  private static int start(boolean reliable) {
    end.qp.reset();
    var _ = end.qp.memory().register(regions.getFirst().getRkey(), Rights.of(Rights.flags(-1)));
    var access = QpAttributes.AccessFlags.newBuilder().addAllFlags(Rights.flags(-1));
    end.qp.set(
        Work.rtr(1, 2)
            .mergeFrom(Work.rts().build())
            .setAccess(access)
            .setPathMtu(256)
            .setRqPsn(0)
            .setSqPsn(0)
            .build());
    end.qp.enter(Qp.State.RTS);
    Mr local = regions.get(1);
    end.post(recv(1, sge(local, WINDOW_START, 3), sge(local, 200, 300)));
    end.post(recv(2, sge(local, WINDOW_END - 64, 64)));
    if (!reliable) {
      return 2;
    }
    end.post(
        read(3, local, 0, sge(local, WINDOW_START, 260)),
        read(4, local, 0, sge(local, WINDOW_END - 8, 8))
            .setOpcode(SendWr.Opcode.ATOMIC_FETCH_AND_ADD),
        send(5, sge(local, 0, 300)));
    return 5;
  }

  private static void transmit(ConnectedTransport transport, Framing framing) {
    var out = new PacketWriter(framing, Psn.BITS_24);
    BURST.clear();
    out.open(BURST, 0xFFFF, true);
    if (end.qp.state() != Qp.State.ERR) {
      transport.transmitResponses(out);
    }
    if (end.qp.state() != Qp.State.ERR) {
      transport.transmitRequests(out, 0);
    }
  }

  /** Each array is just long enough, so that a read past its end throws. */
  private static void decode(byte[] piece, Envelope envelope, TransportPacket packet) {
    for (Framing framing : FRAMINGS) {
      for (int length = Math.max(0, piece.length - 3); length <= piece.length; length++) {
        var _ = framing.parse(Arrays.copyOf(piece, length), 0, length, envelope, packet);
      }
    }
    if (RoceFraming.isDatagramLength(piece.length)) {
      byte[] frame = new byte[Math.max(60, BTH + piece.length)];
      System.arraycopy(piece, 0, frame, BTH, piece.length);
      var _ = ROCE.parse(frame, 0, ROCE.restore(frame, 0, 1, 2, 3, piece.length), envelope, packet);
    }
  }

  /** Returns nothing for bytes that are no packet. */
  private static byte[] frame(Framing framing, boolean global, byte[] fromBth) {
    var envelope = new Envelope();
    envelope.global = global;
    envelope.sgid = Gid.ofIpv4(1);
    int bth = framing.headerLength(envelope);
    byte[] bytes = new byte[bth + fromBth.length + 8];
    System.arraycopy(fromBth, 0, bytes, bth, fromBth.length);
    var packet = new TransportPacket();
    return fromBth.length < TransportPacket.BTH_LENGTH
            || fromBth.length % 4 != 0
            || packet.parse(bytes, bth, bth + fromBth.length) != null
        ? new byte[0]
        : Arrays.copyOf(bytes, framing.seal(0, envelope, packet));
  }

  /** Turns rkeys 0 to 2 into the regions' own, and the offsets beside them into addresses. */
  private static byte[] aim(byte[] packet) {
    ByteBuffer fields = ByteBuffer.wrap(packet);
    var view = new TransportPacket();
    if (packet.length >= 28
        && view.parse(packet, 0, packet.length) == null
        && view.payloadOffset() >= 28
        && Integer.compareUnsigned(fields.getInt(20), 3) < 0) {
      Mr region = regions.get(fields.getInt(20));
      fields.putInt(20, region.getRkey()).putLong(12, fields.getLong(12) + region.getAddress());
    }
    return packet;
  }

  private static byte[] input(int mode, byte[] piece) {
    int words = Math.ceilDiv(piece.length, 4);
    return ByteBuffer.allocate(2 + 4 * words).put((byte) mode).put((byte) words).put(piece).array();
  }
}
