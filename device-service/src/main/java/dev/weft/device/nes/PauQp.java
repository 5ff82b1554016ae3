package dev.weft.device.nes;

import com.google.common.collect.EvictingQueue;
import com.google.common.net.InetAddresses;
import dev.weft.api.v1.Nes;
import dev.weft.device.iwarp.Link;
import dev.weft.device.loop.EventLoop;
import dev.weft.device.nes.Statistics.Count;
import dev.weft.kit.resource.Times;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.TimeUnit;

/** The driver's side of one connection of a QP in PAU mode. */
final class PauQp implements Reframer.Output {
  private static final int SHOWN_FRAMES = 32;
  private static final int SHOWN_SEGMENTS = 64;
  private static final int SHOWN_FRAGMENTS = 16;

  /** The adapter's side of the connection. */
  interface Offload {
    /** Takes a frame that the driver has downloaded. */
    void download(Frame frame);

    /** Is told of a segment that the driver threw away. */
    void dropped(Frame segment);

    /** Is told that the driver waits for any segment, to try again. */
    void stalled();

    void fail(String reason);
  }

  private record Forwarded(Frame headers, int ulpduLength, List<Integer> fragments) {}

  final ManagementQp managementQp;
  final Reframer reframer;
  private final String name;
  private final Driver driver;
  private final Offload adapter;
  private final EventLoop.Alarm hashCommand;
  private final long began;
  private final List<Nes.Step> history = new ArrayList<>();
  private final Queue<Forwarded> recent = EvictingQueue.create(SHOWN_FRAMES);
  private Nes.State state = Nes.State.STATE_UNSPECIFIED;
  private long forwarded;
  private boolean closed;

  PauQp(String name, Driver driver, ManagementQp managementQp, Offload adapter, int next) {
    this.name = name;
    this.driver = driver;
    this.managementQp = managementQp;
    this.adapter = adapter;
    reframer = new Reframer(next, driver.window, driver.statistics, this);
    hashCommand = driver.loop.alarm(this::onHashCommandDone);
    began = driver.loop.now();
  }

  /** Says whether the peer's segments still find the QP in the quad hash. */
  boolean hasRealEntry() {
    return state == Nes.State.STATE_UNSPECIFIED || state == Nes.State.DEL_QH;
  }

  /** Says whether a bare ACK would be forwarded at once. */
  boolean isIdle() {
    return state == Nes.State.READY && reframer.wanted() == reframer.next();
  }

  boolean isClosed() {
    return closed;
  }

  /** The worker has come to one of its segments. */
  void take(Frame segment) {
    reframer.admit(segment);
    switch (state) {
      case STATE_UNSPECIFIED -> submitHashCommand(Nes.State.DEL_QH);
      case READY -> reframer.cut();
      default -> {}
    }
  }

  /** Its connection has ended, or its QP is gone. */
  void close() {
    closed = true;
    hashCommand.cancel();
    reframer.clear();
  }

  @Override
  public boolean canForward() {
    return driver.canDownload();
  }

  @Override
  public void forward(Frame frame, List<Integer> fragments) {
    forwarded++;
    recent.add(
        new Forwarded(
            frame.headers(),
            frame.payloadLength() < 2
                ? 0
                : (frame.payloadByte(0) << Byte.SIZE) | frame.payloadByte(1),
            List.copyOf(fragments.subList(0, Math.min(fragments.size(), SHOWN_FRAGMENTS)))));
    driver.download(
        () -> {
          if (!closed) {
            adapter.download(frame);
          }
        });
  }

  @Override
  public void dropped(Frame segment) {
    adapter.dropped(segment);
  }

  @Override
  public void stalled() {
    adapter.stalled();
  }

  /** The frames that are already on their way to the adapter still arrive first. */
  @Override
  public void fail(String reason) {
    driver.loop.execute(() -> adapter.fail(reason));
  }

  Nes.PauQp view() {
    return Nes.PauQp.newBuilder()
        .setQp(name)
        .setManagementQpn(managementQp.qpn)
        .setState(state)
        .addAllHistory(history)
        .setNextSequence(reframer.next())
        .setQueuedCount(reframer.queuedCount())
        .addAllQueuedSegments(reframer.queued().limit(SHOWN_SEGMENTS).toList())
        .setForwardedCount(forwarded)
        .addAllRecentFrames(recent.stream().map(PauQp::view).toList())
        .build();
  }

  private static Nes.Frame view(Forwarded forwarded) {
    Frame frame = forwarded.headers;
    return Nes.Frame.newBuilder()
        .setSequence(frame.sequence())
        .setLength(frame.payloadLength())
        .setUlpduLength(forwarded.ulpduLength)
        .addAllFragments(forwarded.fragments)
        .setMerged(forwarded.fragments.size() > Reframer.MAX_FRAGMENTS)
        .setIpSource(InetAddresses.fromInteger(frame.source()).getHostAddress())
        .setIpTotalLength(frame.ipTotalLength())
        .setFin(frame.has(Link.FIN))
        .setRst(frame.has(Link.RST))
        .setHeaders(frame.toByteString())
        .build();
  }

  private void submitHashCommand(Nes.State meanwhile) {
    enter(meanwhile);
    hashCommand.ringBy(driver.loop.now() + driver.hashCommandNanos);
  }

  private void onHashCommandDone() {
    if (driver.failsHashCommands()) {
      driver.statistics.add(Count.HASH_FAILURES);
      adapter.fail("The adapter failed the quad-hash command of %s.".formatted(state));
    } else if (state == Nes.State.DEL_QH) {
      submitHashCommand(Nes.State.ADD_LB_QH);
    } else {
      enter(Nes.State.READY);
      reframer.cut();
    }
  }

  private void enter(Nes.State next) {
    state = next;
    history.add(
        Nes.Step.newBuilder()
            .setState(next)
            .setElapsed(Times.ofMillis(TimeUnit.NANOSECONDS.toMillis(driver.loop.now() - began)))
            .setQueuedCount(reframer.queuedCount())
            .setForwardedCount(forwarded)
            .build());
  }
}
