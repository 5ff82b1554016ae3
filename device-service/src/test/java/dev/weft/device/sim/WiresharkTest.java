package dev.weft.device.sim;

import static dev.weft.device.Work.randomBytes;
import static dev.weft.device.Work.read;
import static dev.weft.device.Work.recv;
import static dev.weft.device.Work.send;
import static dev.weft.device.Work.sge;
import static dev.weft.device.Work.write;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.weft.api.v1.Mr;
import dev.weft.api.v1.QpAttributes;
import dev.weft.device.iwarp.Link;
import dev.weft.testkit.Tshark;
import dev.weft.wire.mpa.MpaFrame;
import dev.weft.wire.pcapng.Erf;
import dev.weft.wire.pcapng.Pcapng;
import dev.weft.wire.pcapng.TcpHeaders;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Has tshark decode what the transports send. */
@Tag("interop")
class WiresharkTest extends WithTwoEnds {

  @BeforeEach
  void postOneOfEach() {
    Mr local = a.mr(randomBytes(1, 3_001));
    Mr remote = b.mr(3_001);
    b.post(recv(9, sge(remote, 0, 100)));
    a.post(
        send(1, sge(local, 0, 61)),
        write(2, remote, 0, sge(local, 0, 3_001)),
        read(3, remote, 0, sge(local, 0, 2_000)));
  }

  @Test
  void infiniband() throws Exception {
    var pair = new RcPair(a, b, QpAttributes.newBuilder().setPathMtu(1024));
    pair.run();
    List<byte[]> records = new ArrayList<>();
    for (byte[] packet : pair.sent) {
      byte[] record =
          ByteBuffer.allocate(Erf.HEADER_LENGTH + packet.length)
              .put(Erf.HEADER_LENGTH, packet)
              .array();
      Erf.putHeader(record, Erf.INFINIBAND, 0, packet.length);
      records.add(record);
    }

    List<String> fields =
        capture(Pcapng.ERF, records)
            .fields(
                "infiniband.bth.opcode",
                "infiniband.bth.psn",
                "infiniband.bth.padcnt",
                "infiniband.reth.dmalen",
                "_ws.malformed");

    assertThat(fields)
        .containsExactly(
            "4,16777200,3,,",
            "6,16777201,0,3001,",
            "7,16777202,0,,",
            "8,16777203,3,,",
            "12,16777204,0,2000,",
            "13,16777204,0,,",
            "15,16777205,0,,");
  }

  @Test
  void iwarp() throws Exception {
    var pair = new RdmapPair(a, b, true, 1460, new Random(1));
    pair.run();
    a.post(send(4));
    pair.run();
    List<RdmapPair.Sent> all =
        new ArrayList<>(List.of(mpa(MpaFrame.Kind.REQUEST), mpa(MpaFrame.Kind.REPLY)));
    all.addAll(pair.sent);
    int[] sequence = {1, 1};
    List<byte[]> frames = new ArrayList<>();
    for (RdmapPair.Sent sent : all) {
      int from = sent.byInitiator() ? 0 : 1;
      int length = sent.fpdu().size();
      byte[] frame = new byte[TcpHeaders.LENGTH + length];
      sent.fpdu().copyTo(frame, TcpHeaders.LENGTH);
      new TcpHeaders(1 + from, 7_471 + from, 2 - from, 7_472 - from)
          .put(frame, Link.ACK, sequence[from], sequence[1 - from], length);
      frames.add(frame);
      sequence[from] += length;
    }

    String decoded = capture(Pcapng.ETHERNET, frames).details();

    assertThat(decoded.lines().filter(line -> line.contains("Good CRC32")))
        .hasSameSizeAs(pair.sent);
    assertThat(decoded)
        .contains(
            "OpCode: Send",
            "OpCode: Write",
            "OpCode: Read Request",
            "OpCode: Read Response",
            "OpCode: Terminate",
            "RDMA Read Message Size: 2000",
            "no buffer available")
        .doesNotContain("Malformed");
  }

  private static RdmapPair.Sent mpa(MpaFrame.Kind kind) {
    byte[] frame = new MpaFrame(kind, false, true, 1, null, new byte[0]).encode();
    return new RdmapPair.Sent(kind == MpaFrame.Kind.REQUEST, ByteString.copyFrom(frame));
  }

  private Tshark capture(int linkType, List<byte[]> packets) throws IOException {
    ByteBuffer file =
        Pcapng.buffer(1 << 16).put(Pcapng.header(linkType, Pcapng.MAX_SNAP_LENGTH, "sim"));
    packets.forEach(
        packet -> Pcapng.putPacket(file, 0, true, packet, packet.length, packet.length, ""));
    byte[] bytes = new byte[file.position()];
    file.get(0, bytes);
    return new Tshark(Files.write(folder.resolve("sim.pcapng"), bytes));
  }
}
