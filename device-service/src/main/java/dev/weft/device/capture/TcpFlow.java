package dev.weft.device.capture;

import static dev.weft.device.iwarp.Link.ACK;
import static dev.weft.device.iwarp.Link.FIN;
import static dev.weft.device.iwarp.Link.RST;
import static dev.weft.device.iwarp.Link.SYN;

import dev.weft.device.iwarp.StreamProgress;
import dev.weft.wire.iwarp.DdpSegment;
import dev.weft.wire.iwarp.Fpdu;
import dev.weft.wire.iwarp.RdmapOpcode;
import dev.weft.wire.iwarp.StreamBuffer;
import dev.weft.wire.pcapng.TcpHeaders;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Writes one stream as a TCP connection that Wireshark can follow, wherever the capture began. */
final class TcpFlow {
  private static final String REPLAYED = "Replayed: it came before the capture began.";
  private static final String OVERTOOK = "It arrived ahead of its turn.";
  private static final String REPEATED = "Its bytes have come before.";
  private static final String OUT_OF_STEP = "Payload left out: part of its FPDU was not seen.";
  private static final String MOVED = "Cut so that Wireshark can follow the FPDUs.";
  private static final String MADE_UP = "Made up: Wireshark counts markers from the first FPDU.";
  private static final String ENDS_AT_MARKER =
      "Payload left out: Wireshark loses step on an FPDU that ends at a marker.";
  private static final int MARKER_PERIOD = 512;

  /** An RDMA Write of no bytes, as the first FPDU of a stream with markers. */
  private static final byte[] EMPTY_WRITE = emptyWrite();

  private record Early(int flags, long ack, ByteBuffer payload) {}

  private final StreamProgress stream;
  private final long firstBuilt;
  private final TcpFrames frames;
  private final Half out;
  private final Half in;

  /** {@code firstBuilt} is where an outbound FPDU starts, or 0 for a stream that had sent none. */
  TcpFlow(StreamProgress stream, long firstBuilt, TcpHeaders outward, TcpFrames frames) {
    this.firstBuilt = firstBuilt;
    this.stream = stream;
    this.frames = frames;
    out = new Half(true, outward);
    in = new Half(false, outward.reversed());
  }

  /** Replays the handshake and the MPA frames that came before the first segment seen. */
  void catchUp(boolean outbound, int flags, long position) {
    if (flags == SYN) {
      return;
    }
    Half initiator = stream.isPassive() ? in : out;
    initiator.control(SYN, 0, REPLAYED);
    if ((flags & SYN) != 0
        || ((flags & RST) != 0 && stream.startupFrame(initiator.outbound).length == 0)) {
      return;
    }
    initiator.other().control(SYN | ACK, 0, REPLAYED);
    for (Half half : List.of(initiator, initiator.other())) {
      byte[] frame = stream.startupFrame(half.outbound);
      int length = half.outbound && outbound ? Math.clamp(position, 0, frame.length) : frame.length;
      half.append(Long.MAX_VALUE, ByteBuffer.wrap(frame), 0, length, REPLAYED);
    }
  }

  void onSegment(
      boolean outbound,
      int flags,
      long position,
      long ack,
      ByteBuffer bytes,
      int start,
      int length) {
    if ((flags & RST) != 0) {
      flush();
    }
    (outbound ? out : in).take(flags, position, ack, bytes, start, length);
  }

  /** Writes what waits for bytes that will not come now. */
  void flush() {
    in.flush();
    out.flush();
  }

  private static byte[] emptyWrite() {
    var framing = new Fpdu(true, true);
    var bytes = new StreamBuffer(new byte[MARKER_PERIOD]);
    DdpSegment write =
        new DdpSegment().begin(bytes, Fpdu.SEGMENT_OFFSET, RdmapOpcode.WRITE, true, 0).tagged(0, 0);
    int length = framing.seal(bytes, 0, write.length());
    return bytes.memory().asSlice(0, length).toArray(ValueLayout.JAVA_BYTE);
  }

  /** One direction. Its data is written in the stream's order, as Wireshark needs it. */
  private final class Half {
    private final boolean outbound;
    private final TcpHeaders headers;
    private final FpduCutter cutter =
        new FpduCutter(stream.hasSegments(), () -> other().cutter.wantsMarkers());
    private final NavigableMap<Long, Early> early = new TreeMap<>();
    private boolean begun;

    /** Where decoding could begin. */
    private long inStepFrom;

    /** The bytes from before the capture that sequence numbers leave out. */
    private long skipped;

    private long lastAck;
    private boolean finished;

    Half(boolean outbound, TcpHeaders headers) {
      this.outbound = outbound;
      this.headers = headers;
    }

    Half other() {
      return outbound ? in : out;
    }

    void take(int flags, long position, long ack, ByteBuffer bytes, int start, int length) {
      if (length == 0 && (flags & FIN) == 0) {
        control(flags, ack, "");
        return;
      }
      if (!begun) {
        begun = true;
        begin(outbound ? firstBuilt : stream.taken());
      }
      rejoin();
      if (position <= cutter.end()) {
        write(flags, position, ack, bytes, start, length, "");
        drain();
      } else if (early.containsKey(position)) {
        leaveOut(position, ack, length, REPEATED);
      } else {
        early.put(
            position,
            new Early(flags, ack, ByteBuffer.allocate(length).put(0, bytes, start, length)));
      }
    }

    void control(int flags, long ack, String comment) {
      int sequence = (flags & SYN) != 0 ? 0 : sequence(cutter.cut()) + (finished ? 1 : 0);
      frames.add(outbound, headers, flags, sequence, acknowledge(flags, ack), 0, comment);
    }

    void flush() {
      rejoin();
      cutter.flush(piece(lastAck, ""));
      early.forEach(
          (position, segment) ->
              frames.addHeaders(
                  outbound,
                  headers,
                  segment.flags,
                  sequence(position),
                  acknowledge(ACK, segment.ack),
                  segment.payload.capacity(),
                  OUT_OF_STEP));
      early.clear();
    }

    /** Markers are found by sequence number, so with them only whole periods can be left out. */
    private void begin(long position) {
      long missed = position - cutter.end();
      if (missed > 0) {
        long spare = Math.max(0, missed - EMPTY_WRITE.length);
        resumeAt(position);
        skipped = other().cutter.wantsMarkers() ? spare - spare % MARKER_PERIOD : missed;
      }
    }

    /** The stream may have gone on with bytes that came before the capture began. */
    private void rejoin() {
      if (!outbound && begun && stream.taken() > cutter.end()) {
        long from = cutter.cut();
        int orphaned = (int) (cutter.end() - from);
        cutter.resumeAt(from);
        resumeAt(stream.taken());
        if (orphaned > 0) {
          leaveOut(from, lastAck, orphaned, OUT_OF_STEP);
        }
        drain();
      }
    }

    private void resumeAt(long position) {
      if (other().cutter.wantsMarkers() && cutter.awaitsFirstFpdu()) {
        append(lastAck, ByteBuffer.wrap(EMPTY_WRITE), 0, EMPTY_WRITE.length, MADE_UP);
      }
      cutter.resumeAt(position);
      inStepFrom = position;
    }

    private void drain() {
      while (!early.isEmpty() && early.firstKey() <= cutter.end()) {
        Map.Entry<Long, Early> first = early.pollFirstEntry();
        Early segment = first.getValue();
        String comment = stream.hasSegments() ? OVERTOOK : "";
        write(
            segment.flags,
            first.getKey(),
            segment.ack,
            segment.payload,
            0,
            segment.payload.capacity(),
            comment);
      }
    }

    private void write(
        int flags,
        long position,
        long ack,
        ByteBuffer bytes,
        int start,
        int length,
        String comment) {
      int old = Math.clamp(cutter.end() - position, 0, length);
      if (old > 0) {
        leaveOut(position, ack, old, position < inStepFrom ? OUT_OF_STEP : REPEATED);
      }
      append(ack, bytes, start + old, length - old, comment);
      if ((flags & FIN) != 0) {
        cutter.flush(piece(ack, ""));
        control(flags, ack, comment);
        finished = true;
      }
    }

    void append(long ack, ByteBuffer bytes, int start, int length, String comment) {
      if (length > 0) {
        cutter.add(bytes, start, length, piece(ack, comment));
      }
    }

    private FpduCutter.Pieces piece(long ack, String comment) {
      return (position, bytes, start, length, recut) -> {
        frames.load(bytes, start, length);
        if (length >= MARKER_PERIOD
            && other().cutter.wantsMarkers()
            && cutter.offsetOf(position + length) % MARKER_PERIOD == 0) {
          leaveOut(position, ack, length, ENDS_AT_MARKER);
          return;
        }
        String note = recut && comment.isEmpty() && stream.hasSegments() ? MOVED : comment;
        frames.add(outbound, headers, ACK, sequence(position), acknowledge(ACK, ack), length, note);
      };
    }

    private void leaveOut(long position, long ack, int length, String why) {
      frames.addHeaders(
          outbound, headers, ACK, sequence(position), acknowledge(ACK, ack), length, why);
    }

    private int sequence(long position) {
      return (int) (1 + position - skipped);
    }

    /** Wireshark does not decode bytes that seem to have been acknowledged before they came. */
    private int acknowledge(int flags, long ack) {
      Half peer = other();
      if ((flags & ACK) == 0) {
        return 0;
      }
      lastAck = Math.min(Math.max(ack, Math.max(lastAck, peer.inStepFrom)), peer.cutter.cut());
      return peer.sequence(lastAck) + (peer.finished && lastAck == peer.cutter.cut() ? 1 : 0);
    }
  }
}
