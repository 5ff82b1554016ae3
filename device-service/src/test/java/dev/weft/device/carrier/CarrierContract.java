package dev.weft.device.carrier;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.device.Work;
import dev.weft.device.loop.EventLoop;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What every carrier must do. A carrier's test extends this. */
public abstract class CarrierContract {
  private final EventLoop loop = new EventLoop("receiver");
  private final List<String> arrived = new CopyOnWriteArrayList<>();
  private final AtomicInteger returned = new AtomicInteger();

  /** The carrier as the sending worker sees it. */
  protected abstract Carrier sending();

  /** The carrier as the receiving worker sees it. */
  protected abstract Carrier receiving();

  @BeforeEach
  void attach() {
    receiving()
        .attach(
            1,
            loop,
            (port, bytes, start, length) ->
                arrived.add(
                    Thread.currentThread().getName()
                        + " "
                        + port
                        + " "
                        + HexFormat.of().formatHex(bytes, start, start + length)));
  }

  @AfterEach
  void stop() {
    loop.close();
  }

  @Test
  void packetsArriveOnceWholeAndInOrderOnTheAdaptersLoop() {
    var random = new Random(1);
    List<String> expected = new ArrayList<>();
    for (int i = 0; i < 20; i++) {
      var burst = new Burst();
      while (burst.hasRoom() && random.nextInt(30) > 0) {
        byte[] packet = Work.randomBytes(random.nextLong(), 1 + random.nextInt(Burst.MAX_PACKET));
        expected.add(add(burst, i, packet));
      }
      // A sender may scribble on a burst as soon as it has it back.
      sending()
          .send(1, i, burst, () -> Arrays.fill(burst.bytes(), (byte) returned.incrementAndGet()));
    }
    await().until(() -> arrived.size() >= expected.size() && returned.get() == 20);
    assertThat(arrived).isEqualTo(expected);
  }

  @Test
  void aWideBurstArrivesWholeAndIsNarrowOnceCleared() {
    var burst = new Burst();
    burst.widen();
    List<String> expected = fill(burst);

    sending().send(1, 1, burst, returned::incrementAndGet);

    await().until(() -> returned.get() == 1);
    assertThat(arrived).hasSize(123).isEqualTo(expected);
    burst.clear();
    assertThat(burst.bytes().length).isEqualTo(128 << 10);
    assertThat(fill(burst)).hasSize(30);
  }

  @Test
  void aBurstForNoAdapterComesBack() {
    sendOnePacket(2);
    await().until(() -> returned.get() == 1);
    assertThat(arrived).isEmpty();
  }

  @Test
  void aBusyReceiverHoldsTheSenderBackAndDetachingDropsWhatIsUnderWay() {
    var busy = new CompletableFuture<Void>();
    loop.execute(
        () -> {
          busy.join();
          receiving().detach(1);
        });
    sendOnePacket(1);
    int returnedWhileBusy = returned.get();
    busy.complete(null);

    await().until(() -> returned.get() == 1);
    assertThat(returnedWhileBusy).isZero();
    assertThat(arrived).isEmpty();
  }

  private static List<String> fill(Burst burst) {
    List<String> packets = new ArrayList<>();
    while (burst.hasRoom()) {
      packets.add(add(burst, 1, Work.randomBytes(packets.size(), 4_096)));
    }
    return packets;
  }

  /** Returns how the packet is to arrive. */
  private static String add(Burst burst, int port, byte[] packet) {
    System.arraycopy(packet, 0, burst.bytes(), burst.next(), packet.length);
    burst.add(packet.length, packet.length);
    return "receiver " + port + " " + HexFormat.of().formatHex(packet);
  }

  private void sendOnePacket(long adapterUid) {
    var burst = new Burst();
    burst.add(1, 1);
    sending().send(adapterUid, 1, burst, returned::incrementAndGet);
  }
}
