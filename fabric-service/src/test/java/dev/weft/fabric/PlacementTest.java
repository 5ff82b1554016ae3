package dev.weft.fabric;

import static dev.weft.fabric.Rig.refusal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.rpc.Code;
import dev.weft.api.internal.v1.DirectoryUpdate;
import dev.weft.api.v1.CreateAdapterRequest;
import dev.weft.api.v1.DeleteWorkerRequest;
import dev.weft.api.v1.GetWorkerRequest;
import dev.weft.kit.directory.DirectoryCache;
import dev.weft.kit.resource.Ipv4;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Which worker an adapter goes to, as workers come and go. */
class PlacementTest {
  private final Rig rig = new Rig();
  private final ScriptedWorker one = rig.join("one", 1);
  private final ScriptedWorker two = rig.join("two", 1);

  @AfterEach
  void stop() {
    rig.close();
  }

  @Test
  void anAdapterGoesWhereItIsPinnedOrToTheLiveWorkerWithTheFewest() {
    assertThat(Stream.of("two", "workers/two", "", "", "", "").map(pin -> place(pin, "")).toList())
        .containsExactly("two", "two", "one", "one", "one", "two");
    refusal(Code.NOT_FOUND, "WORKER_NOT_FOUND", () -> place("three", ""));

    one.leave();
    await().until(() -> !rig.isLive("one"));

    assertThat(place("", "")).isEqualTo("two");
    assertThat(refusal(Code.UNAVAILABLE, "NO_LIVE_WORKER", () -> place("one", "")))
        .contains("workers/one");
  }

  @Test
  void hostAddressesGoToAWorkerThatHasThemAndStayTogether() {
    two.ownAddress = Ipv4.parse("address", "127.0.0.1");
    assertThat(place("", "127.0.0.1")).isEqualTo("two");
    refusal(Code.FAILED_PRECONDITION, "NOT_MINE", () -> place("one", "127.0.0.1"));
    refusal(Code.FAILED_PRECONDITION, "NOT_MINE", () -> place("", "127.0.0.2"));

    one.ownAddress = two.ownAddress;

    assertThat(place("", "127.0.0.1")).isEqualTo("two");
  }

  @Test
  void anAbsentWorkerLosesItsAddressToAnother() {
    one.leave();
    await().until(() -> !rig.isLive("one"));

    var _ = new ScriptedWorker(rig.channel, "two", 2, ScriptedWorker.MODELS, "in-process:one");

    try (DirectoryCache cache = rig.watch()) {
      await().until(() -> cache.worker("workers/two").getIncarnation() == 2);
      assertThat(cache.worker("workers/one").getAddress()).isEmpty();
    }
  }

  @Test
  void aDeletedWorkerStaysDeletedUntilItJoinsAgain() {
    String adapter = rig.attach("a", "ib", "", "").getName();
    long uid;
    try (DirectoryCache cache = rig.watch()) {
      uid = cache.requireAdapter(adapter).getUid();
    }
    refusal(Code.FAILED_PRECONDITION, "WORKER_LIVE", () -> delete(true));
    one.leave();
    await().until(() -> !rig.isLive("one"));
    refusal(Code.FAILED_PRECONDITION, "WORKER_IN_USE", () -> delete(false));

    delete(true);
    rig.restart();

    var get = GetWorkerRequest.newBuilder().setName("one").build();
    refusal(Code.NOT_FOUND, "WORKER_NOT_FOUND", () -> rig.adapters.getWorker(get));
    refusal(Code.NOT_FOUND, "ADAPTER_NOT_FOUND", () -> rig.adapter(adapter));
    try (var cache = new DirectoryCache()) {
      var snapshot = new CompletableFuture<DirectoryUpdate>();
      cache.watch(rig.channel, snapshot::complete);
      assertThat(snapshot.join().getUidLimit()).isGreaterThan(uid);
    }
    rig.join("one", 2);
    assertThat(rig.adapters.getWorker(get).getAdapterCount()).isZero();
  }

  private void delete(boolean force) {
    var request = DeleteWorkerRequest.newBuilder().setName("one").setForce(force);
    var _ = rig.adapters.deleteWorker(request.build());
  }

  private String place(String worker, String hostAddress) {
    var request = CreateAdapterRequest.newBuilder().setWorker(worker).setHostAddress(hostAddress);
    String name = rig.adapters.createAdapter(request.setModel("iwarp").build()).getWorker();
    return name.substring("workers/".length());
  }
}
