package dev.weft.fabric;

import static dev.weft.fabric.Rig.refusal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.rpc.Code;
import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.v1.Adapter;
import dev.weft.api.v1.CreateAdapterRequest;
import dev.weft.api.v1.Fabric.LinkLayer;
import dev.weft.api.v1.GetNodeRequest;
import dev.weft.api.v1.ListAdaptersRequest;
import dev.weft.api.v1.ListModelsRequest;
import dev.weft.api.v1.Model;
import dev.weft.api.v1.Route;
import dev.weft.kit.directory.DirectoryCache;
import dev.weft.kit.error.Waits;
import dev.weft.kit.rpc.Channels;
import dev.weft.kit.rpc.IdempotencyKeys;
import dev.weft.testkit.TestDatabase;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.stub.MetadataUtils;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class AdaptersTest {
  private final Rig rig = new Rig();

  @AfterEach
  void stop() {
    rig.close();
  }

  @Test
  void anAdapterTakesTheNodeThatItNamesOrTheFirstFreeHost() {
    rig.join("w", 1);
    rig.importFile(
        "lab", Samples.GROUPED.replace("gpu01 mlx5_0", "Mellanox Technologies Aggregation Node"));

    Adapter login = rig.attach("a", "ib", "", "fabrics/lab/nodes/0x0200000400000100");
    Adapter first = rig.attach("b", "models/ib", "lab", "");

    assertThat(login.getFabricPortsList())
        .containsExactly(login.getNode() + "/ports/1", login.getNode() + "/ports/2");
    assertThat(login.getLimits().getMaxQp()).isEqualTo(100);
    assertThat(login.getState()).isEqualTo(Adapter.State.READY);
    assertThat(List.of(login.getIpAddress(), first.getIpAddress()))
        .containsExactly("198.18.0.1", "198.18.0.2");
    assertThat(first.getNode()).endsWith("0x0200000400000200");
    assertThat(rig.entry("a").getPortsList())
        .extracting(AdapterEntry.Port::getLid)
        .containsExactly(2, 6);
    assertThat(
            rig.fabrics
                .getNode(GetNodeRequest.newBuilder().setName(first.getNode()).build())
                .getAdapter())
        .isEqualTo("adapters/b");

    refusal(Code.RESOURCE_EXHAUSTED, "NO_FREE_HOST", () -> rig.attach("c", "ib", "lab", ""));
    refusal(
        Code.FAILED_PRECONDITION,
        "NODE_IN_USE",
        () -> rig.attach("c", "ib", "lab", "gpu00 mlx5_0"));
    refusal(Code.INVALID_ARGUMENT, "NOT_A_CA", () -> rig.attach("c", "ib", "lab", "split-leaf"));
    refusal(Code.INVALID_ARGUMENT, "WRONG_LINK_LAYER", () -> rig.attach("c", "iwarp", "lab", ""));
    refusal(
        Code.INVALID_ARGUMENT, "FABRIC_REQUIRED", () -> rig.attach("c", "ib", "", "gpu00 mlx5_0"));
    refusal(Code.NOT_FOUND, "FABRIC_NOT_FOUND", () -> rig.attach("c", "ib", "other", ""));
    refusal(Code.ALREADY_EXISTS, "ADAPTER_EXISTS", () -> rig.attach("a", "iwarp", "", ""));
    assertThat(
            refusal(Code.INVALID_ARGUMENT, "UNKNOWN_MODEL", () -> rig.attach("c", "mlx9", "", "")))
        .contains("ib, iwarp");
    assertThat(rig.listFabrics()).hasSize(1);
  }

  @Test
  void aDefaultFabricGrowsUnderItsAdaptersAndReusesFreedHosts() {
    rig.join("w", 1);
    Adapter a = rig.attach("a", "iwarp", "", "");
    Adapter b = rig.attach("b", "iwarp", "", "");
    Route before = rig.trace(a.getFabric(), a.getNode(), b.getNode());

    List<Future<Adapter>> creates;
    try (ExecutorService pool = Executors.newFixedThreadPool(32)) {
      creates =
          IntStream.range(0, 1_000)
              .mapToObj(_ -> pool.submit(() -> rig.attach("", "iwarp", "", "")))
              .toList();
    }

    List<Adapter> many = creates.stream().map(Waits::get).toList();
    assertThat(a.getFabric()).isEqualTo("fabrics/default-ethernet");
    assertThat(many).extracting(Adapter::getNode).doesNotHaveDuplicates();
    assertThat(many).extracting(Adapter::getIpAddress).doesNotHaveDuplicates();
    assertThat(rig.listFabrics().getFirst().getCaCount()).isEqualTo(1_024);
    rig.detach("b", false);
    assertThat(rig.attach("c", "iwarp", "", "").getNode()).isEqualTo(b.getNode());

    rig.restart();
    assertThat(rig.trace(a.getFabric(), a.getNode(), b.getNode()).getEgressPortsList())
        .isEqualTo(before.getEgressPortsList());
    assertThat(many)
        .allMatch(
            to ->
                rig.trace(a.getFabric(), a.getNode(), to.getNode()).getResult()
                    == Route.Result.DELIVERED);
  }

  @Test
  void aCreateWaitsForTheFirstWorker() {
    var create =
        CompletableFuture.supplyAsync(
            () -> rig.attach("a", "ib", "", ""), Channels.VIRTUAL_THREADS);
    assertThat(Waits.within(create, Duration.ofMillis(200))).isFalse();

    rig.join("w", 1);

    assertThat(Waits.get(create).getWorker()).isEqualTo("workers/w");
  }

  @Test
  void whatIsInUseIsDeletedOnlyByForce() {
    ScriptedWorker worker = rig.join("w", 1);
    rig.attach("a", "ib", "", "");
    rig.attach("b", "ib", "", "");
    worker.connection = "connections/c1";
    assertThat(
            rig.kit
                .meters()
                .get("weft.fabric.adapters")
                .tags("fabric", "default-infiniband", "model", "ib")
                .gauge()
                .value())
        .isEqualTo(2);

    assertThat(refusal(Code.FAILED_PRECONDITION, "ADAPTER_IN_USE", () -> rig.detach("a", false)))
        .contains("connections/c1");
    refusal(
        Code.FAILED_PRECONDITION,
        "FABRIC_IN_USE",
        () -> rig.deleteFabric("default-infiniband", false));
    try (DirectoryCache cache = rig.watch()) {
      rig.detach("a", true);
      refusal(Code.NOT_FOUND, "ADAPTER_NOT_FOUND", () -> cache.requireAdapter("a"));
      rig.deleteFabric("default-infiniband", true);
      refusal(Code.NOT_FOUND, "ADAPTER_NOT_FOUND", () -> cache.requireAdapter("b"));
      assertThat(cache.fabrics()).isEmpty();
    }
    assertThat(rig.kit.meters().getMeters())
        .noneMatch(meter -> meter.getId().getTag("fabric") != null);
    assertThat(
            TestDatabase.query(
                rig.jdbcUrl,
                "select (select count(*) from fabric.adapters), (select count(*) from fabric.cables)"))
        .containsExactly("0|0");
  }

  @Test
  void aRestartKeepsAdaptersAndModelsAndReusesNoUid() {
    rig.join("w", 1);
    Adapter a = rig.attach("a", "ib", "", "");
    rig.attach("b", "ib", "", "");
    AdapterEntry entry = rig.entry("a");
    long lastUid = rig.entry("b").getUid();
    rig.detach("b", false);

    rig.restart();

    assertThat(rig.adapter("a"))
        .isEqualTo(a.toBuilder().setState(Adapter.State.UNAVAILABLE).build());
    assertThat(rig.entry("a")).isEqualTo(entry);
    assertThat(rig.adapters.listModels(ListModelsRequest.getDefaultInstance()).getModelsList())
        .isEqualTo(ScriptedWorker.MODELS);

    Model upgraded =
        ScriptedWorker.model("ib", Model.Transport.INFINIBAND, LinkLayer.INFINIBAND, 7);
    var _ = new ScriptedWorker(rig.channel, "w", 2, List.of(upgraded));
    rig.attach("b", "ib", "", "");
    assertThat(rig.entry("b").getUid()).isGreaterThan(lastUid);
    assertThat(rig.entry("a").getModel()).isEqualTo(upgraded);
  }

  @Test
  void aNewJoinReplacesTheOldAndASilentWorkerIsDropped() {
    ScriptedWorker old = rig.join("w", 1);
    ScriptedWorker current = rig.join("w", 1);

    assertThat(Waits.get(old.ended).getCode()).isEqualTo(Status.Code.ABORTED);
    assertThat(rig.isLive("w")).isTrue();

    try (DirectoryCache cache = rig.watch()) {
      current.silent = true;
      assertThat(Waits.get(current.ended).getDescription()).contains("did not answer");
      assertThat(rig.isLive("w")).isFalse();
      await().until(() -> !cache.worker("workers/w").getLive());
    }
  }

  @Test
  void aChangeWaitsForEachWatcherUntilItIsDroppedForSilence() {
    var release = new CountDownLatch(1);
    try (var stuck = new DirectoryCache()) {
      stuck.watch(
          rig.channel,
          update -> {
            if (!update.getSnapshot()) {
              Uninterruptibles.awaitUninterruptibly(release);
            }
          });
      stuck.awaitCurrent();

      var create =
          CompletableFuture.supplyAsync(
              () -> rig.generate("t", LinkLayer.INFINIBAND, 4, 2), Channels.VIRTUAL_THREADS);
      await().until(() -> !stuck.fabrics().isEmpty());

      assertThat(create).isNotDone();
      assertThat(Waits.get(create).getName()).isEqualTo("fabrics/t");
    } finally {
      release.countDown();
    }
  }

  @Test
  void aRepeatedKeyGetsTheFirstAdapterAcrossARestart() {
    rig.join("w", 1);
    var headers = new Metadata();
    headers.put(IdempotencyKeys.HEADER, "once");
    var request = CreateAdapterRequest.newBuilder().setModel("ib").build();
    Supplier<Adapter> create =
        () ->
            rig.adapters
                .withInterceptors(MetadataUtils.newAttachHeadersInterceptor(headers))
                .createAdapter(request);

    Adapter first = create.get();
    rig.restart();

    assertThat(create.get()).isEqualTo(first);
    assertThat(
            rig.adapters.listAdapters(ListAdaptersRequest.getDefaultInstance()).getAdaptersCount())
        .isEqualTo(1);
  }
}
