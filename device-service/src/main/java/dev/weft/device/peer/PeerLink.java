package dev.weft.device.peer;

import dev.weft.api.internal.v1.PeerBookings;
import dev.weft.api.internal.v1.PeerBurst;
import dev.weft.api.internal.v1.PeerHello;
import dev.weft.api.internal.v1.PeerMessage;
import dev.weft.api.internal.v1.WorkerEntry;
import dev.weft.device.carrier.Burst;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.rpc.Receiver;
import dev.weft.kit.rpc.Sender;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What passes between this run of a worker and one run of another. A message is kept until the peer
 * has taken it, so a stream that breaks and opens again loses nothing. A peer that is dead, or
 * silent for too long, is given up: packets for it are lost at once, until it says hello again.
 */
final class PeerLink {
  static final Duration SILENCE_LIMIT = Duration.ofSeconds(5);

  /** The most silence that one look can find, because this process too may have been paused. */
  private static final long LONGEST_STEP_NANOS = 1_000_000_000;

  private record Untaken(PeerMessage message, int packets, Runnable done) {}

  private final PeerCarrier carrier;
  private final PeerHello hello;
  private final WorkerEntry peer;
  private final Map<Long, Untaken> untaken = new LinkedHashMap<>();
  private final PeerMessage.Builder taken = PeerMessage.newBuilder();

  /** Null until the peer's hello, and between streams. */
  private @Nullable Sender<PeerMessage> stream;

  private long lastReceived;
  private long silentNanos;
  private long lastLookNanos = System.nanoTime();
  private boolean live;
  private volatile boolean givenUp;
  private boolean closed;

  PeerLink(PeerCarrier carrier, PeerHello hello, WorkerEntry peer) {
    this.carrier = carrier;
    this.hello = hello;
    this.peer = peer;
    live = peer.getLive();
    givenUp = !live && !peer.getAwaited();
  }

  boolean leadsTo(WorkerEntry worker) {
    return worker.getIncarnation() == peer.getIncarnation()
        && worker.getAddress().equals(peer.getAddress());
  }

  synchronized boolean isOpen() {
    return stream != null;
  }

  boolean isGivenUp() {
    return givenUp;
  }

  /** A stream that is open counts for more: a fabric service that restarts knows of nobody. */
  synchronized void setLive(boolean nowLive) {
    if (nowLive && !live) {
      givenUp = false;
    } else if (!nowLive && live && stream == null) {
      giveUp();
    }
    live = nowLive;
  }

  void send(long adapterUid, int port, Burst burst, Runnable done) {
    carrier.sentPackets.increment(burst.packets());
    var packets = PeerBurst.newBuilder().setAdapterUid(adapterUid).setPort(port);
    send(
        PeerMessage.newBuilder().setBurst(packets.setPackets(burst.lend())), burst.packets(), done);
  }

  void send(PeerBookings bookings) {
    send(PeerMessage.newBuilder().setBookings(bookings), 0, () -> {});
  }

  /** Says whether this is the first of the peer's messages that it has yet to be told of. */
  synchronized boolean noteTaken(long number) {
    return taken.addTaken(number).getTakenCount() == 1;
  }

  synchronized void sendTaken() {
    if (stream != null && taken.getTakenCount() > 0) {
      stream.send(taken.build());
    }
    taken.clear();
  }

  synchronized void checkSilence(long nowNanos) {
    long step = Math.clamp(nowNanos - lastLookNanos, 0, LONGEST_STEP_NANOS);
    lastLookNanos = nowNanos;
    silentNanos = untaken.isEmpty() ? 0 : silentNanos + step;
    if (silentNanos > SILENCE_LIMIT.toNanos()) {
      giveUp();
    }
  }

  /** Refuses a hello that is from another run, or for another. Addresses get reused. */
  void check(PeerHello theirs) {
    if (theirs.getIncarnation() != hello.getPeerIncarnation()
        || theirs.getPeerIncarnation() != hello.getIncarnation()) {
      throw PeerCarrier.unknownRun();
    }
  }

  /** Says hello on a new stream, which takes the place of any other once the peer has too. */
  Receiver<PeerMessage> open(Sender<PeerMessage> sender) {
    sender.send(PeerMessage.newBuilder().setHello(hello).build());
    return new Receiver<>() {
      @Override
      public void onMessage(PeerMessage message) {
        if (message.hasHello()) {
          check(message.getHello());
          resume(sender);
        } else {
          receive(sender, message);
        }
      }

      @Override
      public void onClose() {
        lose(sender);
      }
    };
  }

  synchronized void close() {
    closed = true;
    giveUp();
  }

  private synchronized void send(PeerMessage.Builder message, int packets, Runnable done) {
    if (givenUp) {
      carrier.lostPackets.increment(packets);
      done.run();
      return;
    }
    message.setNumber(carrier.lastNumber.incrementAndGet()).addAllTaken(taken.getTakenList());
    taken.clear();
    var kept = new Untaken(message.build(), packets, done);
    untaken.put(message.getNumber(), kept);
    if (stream != null) {
      stream.send(kept.message);
    }
  }

  private synchronized void resume(Sender<PeerMessage> sender) {
    if (closed) {
      throw PeerCarrier.unknownRun();
    }
    endStream("Another stream has taken its place.");
    stream = sender;
    givenUp = false;
    untaken.values().forEach(kept -> sender.send(kept.message));
  }

  private synchronized void receive(Sender<PeerMessage> from, PeerMessage message) {
    if (!from.equals(stream)) {
      return;
    }
    for (long number : message.getTakenList()) {
      Untaken kept = untaken.remove(number);
      if (kept != null) {
        silentNanos = 0;
        kept.done.run();
      }
    }
    long number = message.getNumber();
    boolean isNew = number > lastReceived;
    lastReceived = Math.max(lastReceived, number);
    if (isNew && message.hasBurst()) {
      carrier.deliver(this, number, message.getBurst());
    } else if (number != 0) {
      if (isNew) {
        carrier.onBookings.accept(message.getBookings().getOctetsMap());
      }
      taken.addTaken(number);
      sendTaken();
    }
  }

  private synchronized void lose(Sender<PeerMessage> ended) {
    if (ended.equals(stream)) {
      stream = null;
      if (!live) {
        giveUp();
      }
    }
  }

  private void giveUp() {
    givenUp = true;
    silentNanos = 0;
    endStream("The other worker is gone, or took no packets in time.");
    for (Untaken kept : untaken.values()) {
      carrier.lostPackets.increment(kept.packets);
      kept.done.run();
    }
    untaken.clear();
  }

  private void endStream(String why) {
    Sender<PeerMessage> ended = stream;
    stream = null;
    if (ended != null) {
      ended.close(ApiException.unavailable("STREAM_CLOSED", why));
    }
  }
}
