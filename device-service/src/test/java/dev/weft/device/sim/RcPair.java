package dev.weft.device.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.v1.Qp;
import dev.weft.api.v1.QpAttributes;
import dev.weft.device.Work;
import dev.weft.device.carrier.Burst;
import dev.weft.device.rc.RcTransport;
import dev.weft.wire.ib.IbPacket;
import dev.weft.wire.ib.Opcode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Two RC transports joined by a wire that the test controls, on a fake clock. */
final class RcPair {
  /** What arrives when a packet is sent. */
  Function<byte[], List<byte[]>> wire = List::of;

  /** If set, it sometimes swaps a packet with the one before it. */
  Random reordering;

  final List<byte[]> sent = new ArrayList<>();
  long now;

  private final List<End> ends;
  private final List<RcTransport> transports = new ArrayList<>();
  private final IbPacket packet = new IbPacket();
  private final Burst burst = new Burst();

  /** The attributes override the usual ones at both ends. */
  RcPair(End a, End b, QpAttributes.Builder attributes) {
    ends = List.of(a, b);
    for (End end : ends) {
      end.qp.set(
          Work.rtr(1, end.qp.qpn())
              .mergeFrom(Work.rts().build())
              .mergeFrom(attributes.build())
              .build());
      end.qp.enter(Qp.State.RTS);
      transports.add(new RcTransport(end.qp, packet));
      transports.getLast().startSending();
    }
  }

  /** Gives each end one turn. Says whether anything was sent. */
  boolean step() {
    int before = sent.size();
    for (int from = 0; from < 2; from++) {
      int to = 1 - from;
      if (isUp(from)) {
        transports.get(from).expire(now);
      }
      if (isUp(from)) {
        transports.get(from).transmitResponses(burst, 1);
        deliver(to);
      }
      if (isUp(from)) {
        transports.get(from).transmitRequests(burst, 1, now);
        deliver(to);
      }
    }
    return sent.size() > before;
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

  static IbPacket view(byte[] bytes) {
    var view = new IbPacket();
    assertThat(view.parse(bytes, 0, bytes.length)).isNull();
    return view;
  }

  private void deliver(int to) {
    List<byte[]> arriving = new ArrayList<>();
    burst.deliver(
        1,
        (_, bytes, start, length) -> {
          sent.add(Arrays.copyOfRange(bytes, start, start + length));
          arriving.addAll(wire.apply(sent.getLast()));
          if (reordering != null && arriving.size() > 1 && reordering.nextInt(100) == 0) {
            Collections.swap(arriving, arriving.size() - 2, arriving.size() - 1);
          }
        });
    burst.clear();
    for (byte[] bytes : arriving) {
      if (isUp(to) && packet.parse(bytes, 0, bytes.length) == null) {
        transports.get(to).receive(packet, now);
      }
    }
  }

  private boolean isUp(int end) {
    return ends.get(end).qp.state() != Qp.State.ERR;
  }
}
