package dev.weft.kit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.weft.kit.error.ApiException;
import dev.weft.kit.limit.Share;
import dev.weft.testkit.TestDatabase;
import io.grpc.ServerServiceDefinition;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.Test;

class InstanceTest {
  private final String url = TestDatabase.create();
  private final List<String> story = new CopyOnWriteArrayList<>();
  private final AtomicBoolean loadFails = new AtomicBoolean();

  private Instance start(String name) {
    var instance =
        new Instance(
            "sample", List.of(), () -> new ServiceKit("sample", url), kit -> load(name, kit));
    instance.start();
    return instance;
  }

  private Service load(String name, ServiceKit kit) {
    kit.stored().add(1_000);
    if (loadFails.get()) {
      throw new IllegalStateException("its rows are unreadable");
    }
    kit.claimSchema();
    story.add(name + " loads");
    return new Service() {
      @Override
      public List<ServerServiceDefinition> definitions() {
        return List.of(kit.telemetry(() -> {}));
      }

      @Override
      public void close() {
        story.add(name + " stops");
      }
    };
  }

  private static ConditionFactory soon() {
    return await().atMost(Duration.ofMinutes(1)).ignoreExceptions();
  }

  private static void awaitStandby(Instance instance, String reason, String why) {
    soon()
        .untilAsserted(
            () ->
                assertThatThrownBy(instance::checkReady)
                    .hasMessageContaining(why)
                    .isInstanceOfSatisfying(
                        ApiException.class, e -> assertThat(e.reason()).isEqualTo(reason)));
  }

  @Test
  void aStandbySaysWhyAndLoadsOnlyOnceTheActiveHasStopped() {
    Instance a = start("a");
    soon().untilAsserted(a::checkReady);
    try (Instance b = start("b")) {
      awaitStandby(b, "STANDBY", "holds the lease");

      a.close();

      soon().untilAsserted(b::checkReady);
    }
    assertThat(story).containsExactly("a loads", "a stops", "b loads", "b stops");
  }

  @Test
  void aDeposedInstanceDropsItsStateAndContendsAgainUntilItCanLoad() {
    long stored = Share.STORED.budget().usedBytes();
    try (Instance a = start("a")) {
      soon().untilAsserted(a::checkReady);

      loadFails.set(true);
      TestDatabase.query(url, "update sample.lease set term = term + 1");

      awaitStandby(a, "NOT_STARTED", "its rows are unreadable");
      loadFails.set(false);
      soon().untilAsserted(a::checkReady);
      assertThat(story).containsExactly("a loads", "a stops", "a loads");
      assertThat(Share.STORED.budget().usedBytes()).isEqualTo(stored + 1_000);
    }
  }
}
