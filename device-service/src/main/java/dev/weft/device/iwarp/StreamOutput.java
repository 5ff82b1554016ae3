package dev.weft.device.iwarp;

import com.google.protobuf.ByteString;
import dev.weft.api.v1.Fault;
import dev.weft.device.faults.StreamFaults;
import dev.weft.device.rdmap.RdmapTransport;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** What a stream sends: the host's MPA frame, and then a QP's FPDUs as the faults leave them. */
final class StreamOutput {
  private final IwarpEngine engine;
  private final IntConsumer onDmaAck;
  private ByteString hostBytes = ByteString.EMPTY;
  private int hostBytesSent;
  private int dmaAckDue;
  private @Nullable RdmapTransport rdmap;

  /** The adapter's faults when it last looked. */
  private List<Fault> faultsSeen = List.of();

  private @Nullable StreamFaults faults;

  /** {@code onDmaAck} is told how many bytes of TX_DATA have gone, once all of the host's have. */
  StreamOutput(IwarpEngine engine, IntConsumer onDmaAck) {
    this.engine = engine;
    this.onDmaAck = onDmaAck;
  }

  /** Queues the bytes of a TX_DATA, unless a QP has the stream. */
  void addData(ByteString bytes) {
    if (rdmap == null) {
      hostBytes = hostBytes.concat(bytes);
      dmaAckDue += bytes.size();
    }
  }

  /** Has a QP's FPDUs follow the host's last bytes. */
  void handOver(RdmapTransport transport, ByteString lastHostBytes) {
    rdmap = transport;
    hostBytes = hostBytes.concat(lastHostBytes);
  }

  /** Builds what is to be sent next, in at most {@code limit} bytes. Returns its length, or 0. */
  int next(ByteBuffer bytes, int start, int limit) {
    if (hostBytesSent < hostBytes.size()) {
      return nextOfHost(bytes, start, limit);
    }
    return rdmap == null ? 0 : nextOfQp(rdmap, bytes, start, limit);
  }

  /** The peer has this many of the stream's bytes. */
  void acknowledge(long position) {
    if (rdmap != null) {
      rdmap.acknowledge(position - hostBytes.size());
    }
  }

  /** As much of the host's frame as has gone. */
  byte[] startupFrame() {
    return hostBytes.substring(0, hostBytesSent).toByteArray();
  }

  /** Where the next FPDU will start. */
  long built() {
    return hostBytes.size() + (rdmap == null ? 0 : rdmap.built());
  }

  /** Says whether a fault decides where each segment ends. */
  boolean choosesSegments() {
    return faults != null && faults.segmenter().isNeeded();
  }

  /** How far ahead of its turn, or behind it, a fault has put the last payload. */
  int displacement() {
    return faults == null ? 0 : faults.segmenter().displacement();
  }

  /**
   * Says whether it has something that a shut window would keep for ever: a Terminate for a peer
   * that may itself have stopped, or the segments that fill a gap.
   */
  boolean passesShutWindow() {
    return (rdmap != null && rdmap.isStopped())
        || (faults != null && faults.segmenter().isMidGroup());
  }

  /** Says whether no more will come, once {@link #next} has given all that it has. */
  boolean isDrained(boolean peerHasClosed) {
    return (faults == null || !faults.segmenter().holdsBytes())
        && (rdmap == null || rdmap.isDrained(peerHasClosed));
  }

  private int nextOfHost(ByteBuffer bytes, int start, int limit) {
    int length = Math.min(limit, hostBytes.size() - hostBytesSent);
    hostBytes.substring(hostBytesSent, hostBytesSent + length).copyTo(bytes.slice(start, length));
    hostBytesSent += length;
    if (hostBytesSent == hostBytes.size() && dmaAckDue > 0) {
      onDmaAck.accept(dmaAckDue);
      dmaAckDue = 0;
    }
    return length;
  }

  @SuppressWarnings("ReferenceEquality") // The engine replaces its list at each change.
  private int nextOfQp(RdmapTransport transport, ByteBuffer bytes, int start, int limit) {
    if (faultsSeen != engine.faults()) {
      faultsSeen = engine.faults();
      if (faults == null) {
        faults = new StreamFaults(transport::nextFpdu);
      }
      faults.follow(faultsSeen);
      transport.spoilWith(faultsSeen.isEmpty() ? null : faults);
    }
    return faults == null
        ? transport.nextFpdu(bytes, start, limit)
        : faults.segmenter().next(bytes, start, limit);
  }
}
