package dev.weft.device.nes;

import static dev.weft.device.iwarp.Link.ACK;
import static dev.weft.device.iwarp.Link.FIN;
import static dev.weft.device.iwarp.Link.RST;

import dev.weft.api.v1.NesOptions;
import dev.weft.device.iwarp.SegmentReceiver;
import dev.weft.device.iwarp.TcpStream;
import dev.weft.device.loop.EventLoop;
import dev.weft.device.meters.Drop;
import dev.weft.device.meters.ModelMeters;
import dev.weft.device.nes.Statistics.Count;
import dev.weft.device.verbs.QueuePair;
import dev.weft.wire.iwarp.Fpdu;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The adapter's side of one connection. It places a segment that is exactly one FPDU, and from the
 * first that is not, gives every segment to the driver and places only what comes back. Weft has no
 * TCP stack, so it also stands in for the peer's, and has what was dropped arrive again.
 */
final class NesReceiver implements SegmentReceiver, PauQp.Offload {
  private static final long RESEND_NANOS = 10_000_000;
  private static final long CHALLENGE_NANOS = 200_000_000;
  private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);

  private final TcpStream stream;
  private final int address;
  private final NesOptions options;
  private final Driver driver;
  private final ModelMeters meters;
  private final Backlog backlog = new Backlog();
  private final EventLoop.Alarm resend;
  private final EventLoop.Alarm challenge;
  private @Nullable PauQp pau;

  /** Where the first FPDU starts in the stream, or -1 before it. */
  private long firstFpdu = -1;

  private long finPosition = -1;
  private long ackHeard;
  private long ackTaken;
  private boolean closed;

  NesReceiver(
      TcpStream stream, int address, NesOptions options, Driver driver, ModelMeters meters) {
    this.stream = stream;
    this.address = address;
    this.options = options;
    this.driver = driver;
    this.meters = meters;
    resend = driver.loop.alarm(this::resend);
    // An RST out of sequence draws an ACK, and the peer answers that with one that is in sequence.
    challenge = driver.loop.alarm(() -> stream.takeBack(RST, ackTaken, NOTHING, 0, 0));
  }

  @Override
  public boolean diverts(
      int flags, long position, long ack, ByteBuffer bytes, int start, int length) {
    ackHeard = Math.max(ackHeard, ack);
    if (pau == null || pau.isClosed()) {
      ackTaken = ackHeard;
      return false;
    }
    if ((flags & FIN) != 0) {
      finPosition = position + length;
    } else if ((flags & RST) != 0) {
      challenge.ringBy(driver.loop.now() + CHALLENGE_NANOS);
    }
    boolean afterFin = position == finPosition && (flags & FIN) == 0;
    toDriver(pau, flags, afterFin ? position + 1 : position, ack, bytes, start, length);
    return true;
  }

  /** A socket shows no segments, so each read stands for as few of them as the MTU allows. */
  @Override
  public void onSegment(long position, ByteBuffer bytes, int start, int length) {
    for (int at = 0; at < length && !closed; at += Frame.MAX_PAYLOAD) {
      arrive(position + at, bytes, start + at, Math.min(Frame.MAX_PAYLOAD, length - at));
    }
    while (pau == null && !backlog.isEmpty()) {
      List<Backlog.Segment> due = backlog.take(stream.received(), stream.received());
      if (due.isEmpty()) {
        return;
      }
      due.forEach(next -> arrive(next.position(), next.payload(), 0, next.payload().limit()));
    }
  }

  @Override
  public void onClose() {
    closed = true;
    resend.cancel();
    challenge.cancel();
    backlog.clear();
    if (pau != null) {
      pau.close();
    }
  }

  @Override
  public void download(Frame frame) {
    long ack = ackHeard + (frame.ack() - (int) (ackHeard + 1));
    ackTaken = Math.max(ackTaken, ack);
    ByteBuffer payload = frame.payload();
    stream.takeBack(frame.flags(), ack, payload, 0, payload.limit());
  }

  @Override
  public void dropped(Frame segment) {
    if (segment.payloadLength() > 0 || segment.has(FIN)) {
      backlog.add(
          new Backlog.Segment(positionOf(segment.sequence()), segment.flags(), segment.payload()));
    }
    resendSoon();
  }

  @Override
  public void stalled() {
    resendSoon();
  }

  @Override
  public void fail(String reason) {
    stream.breakOff(reason);
  }

  private void arrive(long position, ByteBuffer bytes, int start, int length) {
    QueuePair qp = stream.qp();
    if (qp != null && firstFpdu < 0) {
      firstFpdu = stream.received();
    }
    if (pau != null && !pau.isClosed()) {
      toDriver(pau, ACK, position, ackHeard, bytes, start, length);
    } else if (position < stream.received()) {
      meters.dropped(Drop.OUT_OF_SEQUENCE);
    } else if (position > stream.received()) {
      backlog.add(
          new Backlog.Segment(
              position, ACK, ByteBuffer.allocate(length).put(0, bytes, start, length)));
    } else if (qp == null || (isOneFpdu(bytes, start, length) && !driver.isInPauMode(qp))) {
      stream.receive(bytes, start, length);
    } else if (driver.hasPau()) {
      pau = driver.enterPauMode(qp, this, sequenceOf(position));
      toDriver(pau, ACK, position, ackHeard, bytes, start, length);
    } else {
      driver.statistics.add(Count.FRAMING_ERRORS);
      fail(
          "A framing error: a segment of %d bytes was not one FPDU, and PAU is off."
              .formatted(length));
    }
  }

  private static boolean isOneFpdu(ByteBuffer bytes, int start, int length) {
    return length >= Fpdu.SEGMENT_OFFSET && length == Frame.framedLength(bytes.getChar(start));
  }

  private void toDriver(
      PauQp qp, int flags, long position, long ack, ByteBuffer bytes, int start, int length) {
    driver.receive(
        qp,
        Frame.arriving(
            stream.ends(),
            address,
            flags,
            sequenceOf(position),
            (int) (ack + 1),
            bytes.slice(start, length)));
    if (ackTaken < ackHeard || !backlog.isEmpty()) {
      resendSoon();
    }
  }

  private void resendSoon() {
    if (!closed) {
      resend.ringBy(driver.loop.now() + RESEND_NANOS);
    }
  }

  /** Brings back what the window has room for. A bare ACK wakes a driver that has stalled. */
  private void resend() {
    PauQp qp = pau;
    if (qp == null || qp.isClosed()) {
      return;
    }
    long wanted = positionOf(qp.reframer.wanted());
    for (Backlog.Segment again :
        backlog.take(wanted, positionOf(qp.reframer.next()) + driver.window)) {
      driver.statistics.add(Count.RESENT_SEGMENTS);
      toDriver(
          qp,
          again.flags(),
          again.position(),
          ackHeard,
          again.payload(),
          0,
          again.payload().limit());
    }
    if (qp.reframer.isStalled() || (ackTaken < ackHeard && qp.isIdle())) {
      driver.statistics.add(Count.RESENT_SEGMENTS);
      // One that is too old to be queued is enough for a stall, however long that lasts.
      toDriver(
          qp,
          ACK,
          qp.reframer.isStalled() ? positionOf(qp.reframer.next()) - 1 : wanted,
          ackHeard,
          NOTHING,
          0,
          0);
    }
    if (!backlog.isEmpty() || ackTaken < ackHeard) {
      resendSoon();
    }
  }

  private int sequenceOf(long position) {
    // The SYN takes one sequence number.
    return (int)
        (options.hasFirstSequence()
            ? position - firstFpdu + options.getFirstSequence()
            : position + 1);
  }

  private long positionOf(int sequence) {
    return stream.received() + (sequence - sequenceOf(stream.received()));
  }
}
