package dev.weft.device.amso1100;

import com.google.protobuf.ByteString;
import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.v1.Amso1100;
import dev.weft.device.iwarp.LinkTap;
import dev.weft.device.loop.EventLoop;
import dev.weft.device.meters.Drop;
import dev.weft.device.offload.AdapterParts;
import dev.weft.device.path.Outlet;
import dev.weft.device.path.Route;
import dev.weft.device.path.Routes;
import dev.weft.device.verbs.Errors;
import dev.weft.kit.error.ApiException;
import dev.weft.wire.ethernet.Ipv4Frame;
import dev.weft.wire.ethernet.Mac;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The interface for raw frames: the driver's two rings, and the adapter's port onto the fabric. */
public final class Ethernet {
  private static final int USUAL_MTU = 1_500;
  private static final int MIN_MTU = 60;
  private static final int MAX_MTU = 9_000;
  private static final int MAX_WAITING_FRAMES = 1_000;
  private static final Duration TRANSMIT_TIMEOUT = Duration.ofSeconds(6);

  /** An address that no adapter has, for frames that nobody takes. */
  private static final int NOBODY = 1;

  private record Reader(int max, CompletableFuture<List<ByteString>> answer) {}

  private final AdapterParts parts;
  private final Registers registers;
  private final Routes routes;
  private final Supplier<@Nullable LinkTap> tap;
  private final TransmitRing transmit;
  private final ReceiveRing receive;
  private final EventLoop.Alarm watchdog;
  private final Queue<ByteString> frames = new ArrayDeque<>(0);
  private final Queue<Reader> readers = new ArrayDeque<>(0);

  /** The addresses of the fabric's other Ammasso adapters, as of the last send. */
  private List<Integer> stations = List.of();

  /** A frame awaits its turn on the port. */
  private boolean sending;

  private long ringClears;
  private long transmitTimeouts;
  private boolean paused;

  Ethernet(AdapterParts parts, Registers registers, Supplier<@Nullable LinkTap> tap) {
    this.tap = tap;
    this.parts = parts;
    this.registers = registers;
    routes = parts.routes().forDatagrams(parts.entry());
    transmit = new TransmitRing(registers);
    receive = new ReceiveRing(registers);
    watchdog =
        parts
            .loop()
            .alarm(
                () -> {
                  transmitTimeouts++;
                  clearTransmitRing();
                });
    receive.fill(mtu());
  }

  /**
   * The RDMA interface has the MAC address that goes with the IP address. This one is beside it.
   */
  static long hostMac(int address) {
    return Mac.ofIp(address) | 1L << 32;
  }

  /** Puts frames on the transmit ring. Those before a refused one stay there. */
  public void send(List<ByteString> toSend, int fragmentBytes) {
    if (parts.entry().getOnHost()) {
      throw ApiException.failedPrecondition(
              "NO_RAW_FRAMES",
              "Raw frames travel only in a fabric. Send them from an adapter with no hostAddress.")
          .withErrno("ENETDOWN");
    }
    stations =
        parts.directory().adapters().stream()
            .filter(this::isStation)
            .map(AdapterEntry::getIpAddress)
            .toList();
    for (int i = 0; i < toSend.size(); i++) {
      try {
        post(toSend.get(i), fragmentBytes == 0 ? toSend.get(i).size() : fragmentBytes);
      } catch (ApiException e) {
        throw e.prefixed("frames[" + i + "]: ").with("posted", Integer.toString(i));
      }
    }
  }

  /** Answers as soon as there is a frame. The caller withdraws by completing the future itself. */
  public void read(int max, CompletableFuture<List<ByteString>> answer) {
    readers.removeIf(reader -> reader.answer.isDone());
    readers.add(new Reader(max, answer));
    serveReaders();
  }

  /** Restarts the interface, which drops what it has not sent. */
  public void setMtu(int mtu) {
    if (mtu < MIN_MTU || mtu > MAX_MTU) {
      throw Errors.invalid("INVALID_MTU", "mtu is " + mtu + ", but must be from 60 to 9000.");
    }
    parts.verbs().modelState().put("ethernet", "mtu", mtu);
    clearTransmitRing();
    receive.fill(mtu);
  }

  public Amso1100.Ethernet view() {
    var view =
        Amso1100.Ethernet.newBuilder()
            .setMacAddress(Mac.format(registers.mac(Registers.HOST_MAC)))
            .setMtu(mtu())
            .setTransmit(transmit.view())
            .setStopped(transmit.isStopped())
            .setTransmitTimeouts(transmitTimeouts)
            .setWaitingFrames(frames.size());
    receive.describeTo(view);
    return view.build();
  }

  /** Takes a frame from the carrier. */
  void arrive(byte[] bytes, int start, int carriedLength) {
    int length = Frames.check(bytes, start, carriedLength);
    if (length < 0) {
      parts.meters().dropped(Drop.BAD_FCS);
    } else {
      show(false, bytes, start, length);
      receive.place(bytes, start + Frames.MARK_BYTES, length);
      interrupt();
    }
  }

  void setPaused(boolean paused) {
    this.paused = paused;
    sendNext();
  }

  /** Takes the interface down. */
  void stop(ApiException why) {
    clearTransmitRing();
    frames.clear();
    readers.forEach(reader -> reader.answer.completeExceptionally(why));
    readers.clear();
  }

  private int mtu() {
    return parts.verbs().modelState().number("ethernet", "mtu", USUAL_MTU);
  }

  private boolean isStation(AdapterEntry other) {
    AdapterEntry self = parts.entry();
    return other.getFabricUid() == self.getFabricUid()
        && !other.getOnHost()
        && other.getUid() != self.getUid()
        && other.getModel().getName().equals(self.getModel().getName());
  }

  private void post(ByteString frame, int fragmentBytes) {
    if (frame.size() < Frames.HEADER_BYTES || frame.size() > Frames.HEADER_BYTES + mtu()) {
      throw ApiException.invalidArgument(
              "INVALID_FRAME",
              "It has %d bytes, but a frame has a 14-byte header and at most the MTU of %d more."
                  .formatted(frame.size(), mtu()))
          .withErrno(frame.size() < Frames.HEADER_BYTES ? "EINVAL" : "EMSGSIZE");
    }
    if (Math.ceilDiv(frame.size(), fragmentBytes) > TransmitRing.MAX_FRAGMENTS) {
      throw Errors.invalid(
          "TOO_MANY_FRAGMENTS", "A frame has at most 18 fragments. Raise fragmentBytes.");
    }
    if (transmit.isStopped()) {
      throw ApiException.resourceExhausted(
              "TRANSMIT_RING_FULL", "The transmit ring is full. Send the rest once it has drained.")
          .withErrno("EBUSY");
    }
    transmit.post(frame, Math.min(fragmentBytes, frame.size()));
    watchdog.ringBy(parts.loop().now() + TRANSMIT_TIMEOUT.toNanos());
    sendNext();
  }

  /** The adapter starts on the next READY frame, unless it is busy with one. */
  private void sendNext() {
    ByteString frame = paused || sending ? null : transmit.gather();
    if (frame == null) {
      return;
    }
    long clears = ringClears;
    sending = true;
    Outlet.sendOne(
        routeTo(Frames.destination(frame)),
        out -> {
          if (clears == ringClears) {
            int start = out.next();
            Frames.add(out, frame);
            show(true, out.bytes(), start, Math.max(Ipv4Frame.MIN_LENGTH, frame.size()));
            sending = false;
            transmit.finish();
            interrupt();
            sendNext();
          }
        });
  }

  private Route routeTo(long mac) {
    if (Frames.isGroup(mac)) {
      return routes.toEveryone(parts.firstPort());
    }
    int owner = stations.stream().filter(other -> hostMac(other) == mac).findAny().orElse(NOBODY);
    return routes.toAddress(parts.firstPort(), owner, 0);
  }

  private void show(boolean outbound, byte[] bytes, int start, int length) {
    LinkTap capture = tap.get();
    if (capture != null) {
      capture.onFrame(outbound, bytes, start + Frames.MARK_BYTES, length);
    }
  }

  /** The host serves the receive ring, and then the transmit ring. */
  private void interrupt() {
    int status = registers.acknowledge(Registers.NETWORK_STATUS);
    if ((status & Registers.RECEIVE_BIT) != 0) {
      receive.drain(frame -> frames.size() < MAX_WAITING_FRAMES && frames.add(frame));
      serveReaders();
    }
    if ((status & Registers.TRANSMIT_BIT) != 0) {
      transmit.reclaim();
      watchdog.cancel();
      if (transmit.inUse() > 0) {
        watchdog.ringBy(parts.loop().now() + TRANSMIT_TIMEOUT.toNanos());
      }
    }
  }

  private void serveReaders() {
    while (!frames.isEmpty() && !readers.isEmpty()) {
      Reader reader = readers.remove();
      List<ByteString> taken = frames.stream().limit(reader.max).toList();
      if (reader.answer.complete(taken)) {
        taken.forEach(_ -> frames.remove());
      }
    }
  }

  private void clearTransmitRing() {
    transmit.clear();
    watchdog.cancel();
    sending = false;
    ringClears++;
  }
}
