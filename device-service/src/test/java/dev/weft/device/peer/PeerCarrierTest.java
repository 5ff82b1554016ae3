package dev.weft.device.peer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.DirectoryUpdate;
import dev.weft.api.internal.v1.PeerMessage;
import dev.weft.api.internal.v1.PeerServiceGrpc;
import dev.weft.api.internal.v1.WorkerEntry;
import dev.weft.device.carrier.Burst;
import dev.weft.device.carrier.Carrier;
import dev.weft.device.carrier.CarrierContract;
import dev.weft.kit.directory.DirectoryCache;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.rpc.Channels;
import dev.weft.kit.rpc.Receiver;
import dev.weft.kit.rpc.Sender;
import dev.weft.kit.rpc.Token;
import dev.weft.wire.bytes.Bytes;
import io.grpc.Server;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Worker a dials worker b, over a real socket. */
class PeerCarrierTest extends CarrierContract {
  private static final long ON_B = 3;
  private static final long ON_A = 4;

  private final Channels channels = new Channels(Token.NONE);
  private final DirectoryCache directory = new DirectoryCache();
  private final Queue<Map<String, Long>> bookings = new ConcurrentLinkedQueue<>();
  private final Queue<Integer> atA = new ConcurrentLinkedQueue<>();
  private final Queue<Integer> atB = new ConcurrentLinkedQueue<>();
  private final AtomicInteger done = new AtomicInteger();
  private final AtomicInteger streams = new AtomicInteger();
  private final PeerCarrier a = carrier("a", 1);
  private final Server server;
  private volatile PeerCarrier b = carrier("b", 2);
  private volatile Sender<PeerMessage> stream;

  PeerCarrierTest() throws IOException {
    server =
        NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
            .addService(new Door())
            .build()
            .start();
    var update = DirectoryUpdate.newBuilder();
    for (long uid = 1; uid <= ON_A; uid++) {
      update.addAdapters(AdapterEntry.newBuilder().setUid(uid).setWorker(uid == ON_A ? "a" : "b"));
    }
    directory.apply(update.build());
    b.follow(news("a", 1, true));
    a.follow(news("b", 2, true));
  }

  @Override
  protected Carrier sending() {
    return a;
  }

  @Override
  protected Carrier receiving() {
    return b;
  }

  @AfterEach
  void close() {
    a.close();
    b.close();
    channels.close();
    server.shutdownNow();
  }

  @Test
  void aStreamThatKeepsBreakingLosesAndRepeatsNothingEitherWay() {
    listen(a, ON_A, Runnable::run, atA);
    listen(b, ON_B, Runnable::run, atB);

    for (int i = 0; i < 200; i++) {
      send(a, ON_B, i);
      send(b, ON_A, i);
      if (i % 50 == 25) {
        int wanted = i / 50 + 1;
        await().until(() -> streams.get() >= wanted);
        stream.close(ApiException.unavailable("CUT", "The test has cut it."));
      }
    }

    await().until(() -> done.get() == 400);
    List<Integer> all = IntStream.range(0, 200).boxed().toList();
    assertThat(atA).containsExactlyElementsOf(all);
    assertThat(atB).containsExactlyElementsOf(all);
  }

  @Test
  void aSilentWorkerIsGivenUpAndIsTakenUpAgainWhenItAnswers() {
    Queue<Runnable> stuck = new ConcurrentLinkedQueue<>();
    listen(b, ON_B, stuck::add, atB);
    send(a, ON_B, 1);
    await().until(() -> !stuck.isEmpty());

    long now = System.nanoTime() + 3_600_000_000_000L;
    for (int second = 1; second <= PeerLink.SILENCE_LIMIT.toSeconds(); second++) {
      a.checkSilence(now + second * 1_000_000_000L); // The first hour was this end's own pause.
    }
    assertThat(done).hasValue(0);
    assertThat(a.isAway(ON_B)).isFalse();
    a.checkSilence(now + 6_000_000_000L);
    assertThat(done).hasValue(1);
    assertThat(a.lostPackets.count()).isEqualTo(1);

    listen(b, ON_B, Runnable::run, atB);
    await()
        .until(
            () -> {
              send(a, ON_B, 2);
              return atB.contains(2);
            });
  }

  @Test
  void whatWasSentToOneRunNeverReachesTheNextAtTheSameAddress() {
    PeerCarrier first = b;
    b = carrier("b", 5);
    b.follow(news("a", 1, true));
    listen(b, ON_B, Runnable::run, atB);
    first.close();
    int before = streams.get();

    send(a, ON_B, 1);
    await().until(() -> streams.get() > before + 1);
    a.follow(news("b", 5, true));
    send(a, ON_B, 2);

    await().until(() -> done.get() == 2);
    assertThat(atB).containsExactly(2);
  }

  @Test
  void aWorkerThatIsNotListedAsLiveIsGivenUpOnlyWithItsStream() {
    listen(b, ON_B, Runnable::run, atB);
    send(a, ON_B, 1);
    await().until(() -> done.get() == 1);

    assertThat(a.missedWorkers()).isEmpty();
    a.follow(news("b", 2, false));
    send(a, ON_B, 2);
    await().until(() -> done.get() == 2);
    b.close();
    send(a, ON_B, 3);

    await().until(() -> done.get() == 3);
    assertThat(a.missedWorkers()).containsExactly("b");
    assertThat(atB).containsExactly(1, 2);
  }

  @Test
  void aWorkerThatWasDeadBeforeThisOneHeardOfItIsAwayUntilItReturns() {
    a.follow(news("b", 5, false));
    assertThat(a.isAway(ON_B)).isTrue();
    assertThat(a.isAway(ON_A)).isFalse();

    a.follow(news("b", 6, true));
    assertThat(a.isAway(ON_B)).isFalse();
  }

  @Test
  void bookingsReachTheOtherWorker() {
    a.share(Map.of("limit", 4_096L));

    await().until(() -> List.copyOf(bookings).equals(List.of(Map.of("limit", 4_096L))));
  }

  private PeerCarrier carrier(String worker, long incarnation) {
    return new PeerCarrier(
        worker, incarnation, directory, channels, new SimpleMeterRegistry(), bookings::add);
  }

  private DirectoryUpdate news(String worker, long incarnation, boolean live) {
    return DirectoryUpdate.newBuilder()
        .addWorkers(
            WorkerEntry.newBuilder()
                .setName(worker)
                .setIncarnation(incarnation)
                .setLive(live)
                .setAddress("127.0.0.1:" + server.getPort()))
        .build();
  }

  private static void listen(Carrier carrier, long uid, Executor loop, Queue<Integer> into) {
    carrier.attach(uid, loop, (_, bytes, start, _) -> into.add(Bytes.get32(bytes, start)));
  }

  private void send(Carrier from, long uid, int number) {
    var burst = new Burst();
    Bytes.put32(burst.bytes(), burst.next(), number);
    burst.add(Integer.BYTES, Integer.BYTES);
    from.send(uid, 1, burst, done::incrementAndGet);
  }

  private final class Door extends PeerServiceGrpc.PeerServiceImplBase {
    @Override
    public StreamObserver<PeerMessage> carry(StreamObserver<PeerMessage> out) {
      ((ServerCallStreamObserver<PeerMessage>) out).setOnCancelHandler(() -> {});
      var sender = new Sender<>(out);
      Receiver<PeerMessage> receiver = b.accept(sender);
      stream = sender;
      streams.incrementAndGet();
      return new StreamObserver<>() {
        @Override
        public void onNext(PeerMessage message) {
          try {
            receiver.onMessage(message);
          } catch (ApiException refusal) {
            sender.close(refusal);
          }
        }

        @Override
        public void onError(Throwable failure) {
          receiver.onClose();
        }

        @Override
        public void onCompleted() {
          receiver.onClose();
        }
      };
    }
  }
}
