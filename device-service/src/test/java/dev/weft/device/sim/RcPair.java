package dev.weft.device.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.v1.Qp;
import dev.weft.api.v1.QpAttributes;
import dev.weft.device.Work;
import dev.weft.device.carrier.Burst;
import dev.weft.device.packet.ConnectedTransport;
import dev.weft.device.packet.PacketWriter;
import dev.weft.device.packet.Profile;
import dev.weft.device.rc.RcTransport;
import dev.weft.device.verbs.Transport;
import dev.weft.wire.ib.Envelope;
import dev.weft.wire.ib.Framing;
import dev.weft.wire.ib.LrhFraming;
import dev.weft.wire.ib.Opcode;
import dev.weft.wire.ib.TransportPacket;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Two RC transports joined by a wire that the test controls, on a fake clock. */
final class RcPair {
  /** What arrives when a packet is sent. */
  Function<byte[], List<byte[]>> wire = List::of;

  final List<byte[]> sent = new ArrayList<>();
  long now;

  /** Which end sent the packet that is on the wire: 0 or 1. */
  int sender;

  private final List<End> ends;
  private final List<ConnectedTransport> transports = new ArrayList<>();
  private final Framing framing;
  private final Envelope envelope = new Envelope();
  private final TransportPacket packet = new TransportPacket();
  private final PacketWriter writer;
  private final Burst burst = new Burst();
  private long packets;

  /** The attributes override the usual ones at both ends. */
  RcPair(End a, End b, QpAttributes.Builder attributes) {
    this(a, b, attributes, Profile.STANDARD);
  }

  RcPair(End a, End b, QpAttributes.Builder attributes, Profile profile) {
    this(
        List.of(a, b),
        attributes,
        profile,
        new LrhFraming(),
        end -> new RcTransport(end.qp, profile, () -> false));
  }

  RcPair(
      List<End> ends,
      QpAttributes.Builder attributes,
      Profile profile,
      Framing framing,
      Function<End, ConnectedTransport> newTransport) {
    this.ends = ends;
    this.framing = framing;
    writer = new PacketWriter(framing, profile.psn());
    writer.open(burst, 0xFFFF, true).dlid = 1;
    for (End end : ends) {
      end.qp.set(
          Work.rtr(1, end.qp.qpn())
              .mergeFrom(Work.rts().build())
              .mergeFrom(attributes.build())
              .build());
      end.qp.enter(Qp.State.RTS);
      ConnectedTransport transport = newTransport.apply(end);
      transports.add(transport);
      transport.startSending();
      end.qp.attach(
          new Transport() {
            @Override
            public void doorbell() {} // Every step gives it a turn.

            @Override
            public void stop() {
              transport.stop();
            }
          });
    }
  }

  /** Gives each end one turn. Says whether anything was sent. */
  boolean step() {
    long before = packets;
    for (int from = 0; from < 2; from++) {
      int to = 1 - from;
      if (isUp(from)) {
        transports.get(from).expire(now);
      }
      if (isUp(from)) {
        transports.get(from).transmitResponses(writer);
        deliver(to);
      }
      if (isUp(from)) {
        transports.get(from).transmitRequests(writer, now);
        deliver(to);
      }
    }
    return packets > before;
  }

  /** Runs until the wire is quiet, without moving the clock. */
  void settle() {
    while (step()) {}
  }

  /** Moves the clock to the next deadline. Says whether there was one. */
  boolean skipAhead() {
    long next =
        IntStream.of(0, 1)
            .filter(this::isUp)
            .mapToLong(i -> transports.get(i).deadline())
            .min()
            .orElse(Long.MAX_VALUE);
    now = next == Long.MAX_VALUE ? now : next;
    return next != Long.MAX_VALUE;
  }

  void run() {
    do {
      settle();
    } while (skipAhead());
  }

  List<Opcode> opcodesSent() {
    return sent.stream().map(bytes -> view(bytes).opcode()).toList();
  }

  static TransportPacket view(byte[] bytes) {
    var view = new TransportPacket();
    assertThat(new LrhFraming().parse(bytes, 0, bytes.length, new Envelope(), view)).isNull();
    return view;
  }

  private void deliver(int to) {
    sender = 1 - to;
    List<byte[]> arriving = new ArrayList<>();
    burst.deliver(
        1,
        (_, bytes, start, length) -> {
          packets++;
          sent.add(Arrays.copyOfRange(bytes, start, start + length));
          arriving.addAll(wire.apply(sent.getLast()));
        });
    burst.clear();
    for (byte[] bytes : arriving) {
      if (!isUp(to) || framing.parse(bytes, 0, bytes.length, envelope, packet) != null) {
        continue;
      }
      if (packet.opcode().isResponse()) {
        transports.get(to).receiveResponse(packet, now);
      } else {
        transports.get(to).receiveRequest(packet);
      }
    }
  }

  private boolean isUp(int end) {
    return ends.get(end).qp.transport() != null;
  }
}
