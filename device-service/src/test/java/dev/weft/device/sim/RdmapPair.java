package dev.weft.device.sim;

import com.google.protobuf.ByteString;
import dev.weft.api.internal.v1.RdmaInit;
import dev.weft.api.v1.Mpa;
import dev.weft.device.rdmap.FaultReports;
import dev.weft.device.rdmap.RdmapTransport;
import dev.weft.device.worker.AdapterModel;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.UnaryOperator;

/** Two iWARP transports joined by two byte streams, which a seed cuts and delays. */
final class RdmapPair {
  /** What arrives when an FPDU is sent. */
  UnaryOperator<byte[]> wire = UnaryOperator.identity();

  /** An FPDU, and whether the initiator sent it. */
  record Sent(boolean byInitiator, ByteString fpdu) {}

  final List<Sent> sent = new ArrayList<>();
  final List<String> terminatesSent = new ArrayList<>();
  final List<String> terminatesHeard = new ArrayList<>();

  final List<RdmapTransport> transports = new ArrayList<>();
  private final ByteString[] inFlight = {ByteString.EMPTY, ByteString.EMPTY};
  private final Random random;
  private final int tcpPayload;

  /** The first end is MPA's initiator. */
  RdmapPair(End a, End b, boolean rtr, int tcpPayload, Random random) {
    this(a, b, rtr ? Mpa.Rtr.WRITE : Mpa.Rtr.RTR_UNSPECIFIED, 0, tcpPayload, random);
  }

  /** Bit 0 of {@code markers} puts them in what the first end sends, and bit 1 in the second's. */
  RdmapPair(End a, End b, Mpa.Rtr rtr, int markers, int tcpPayload, Random random) {
    this.random = random;
    this.tcpPayload = tcpPayload;
    for (End end : List.of(a, b)) {
      RawPeer.ready(end);
      var terms =
          RdmaInit.newBuilder()
              .setInitiator(transports.isEmpty())
              .setCrc(true)
              .setRtr(rtr)
              .setSendMarkers((markers >> transports.size() & 1) != 0)
              .setReceiveMarkers((markers >> (1 - transports.size()) & 1) != 0);
      transports.add(
          new RdmapTransport(
              end.qp,
              terms.build(),
              AdapterModel.IWARP.describe(),
              new FaultReports(),
              (here, words) -> (here ? terminatesSent : terminatesHeard).add(words)));
    }
  }

  /** Gives each end one turn. Says whether anything moved. */
  boolean step() {
    boolean moved = false;
    byte[] buffer = new byte[tcpPayload];
    for (int from = 0; from < 2; from++) {
      RdmapTransport sender = transports.get(from);
      RdmapTransport receiver = transports.get(1 - from);
      for (int i = 0, length;
          i < 8 && (length = sender.nextFpdu(ByteBuffer.wrap(buffer), 0, tcpPayload)) > 0;
          i++) {
        sent.add(new Sent(from == 0, ByteString.copyFrom(buffer, 0, length)));
        inFlight[from] =
            inFlight[from].concat(ByteString.copyFrom(wire.apply(Arrays.copyOf(buffer, length))));
      }
      for (int pieces = 1 + random.nextInt(40); pieces > 0 && !inFlight[from].isEmpty(); pieces--) {
        int length = Math.min(inFlight[from].size(), 1 + random.nextInt(1 << random.nextInt(14)));
        receiver.receive(
            ByteBuffer.wrap(inFlight[from].substring(0, length).toByteArray()), 0, length);
        inFlight[from] = inFlight[from].substring(length);
        moved = true;
      }
      sender.acknowledge(receiver.taken());
    }
    return moved;
  }

  void run() {
    // A quiet step may still have acknowledged something, which can free the next request.
    for (int quiet = 0; quiet < 2; ) {
      quiet = step() ? 0 : quiet + 1;
    }
  }
}
