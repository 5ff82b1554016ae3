package dev.weft.it.rig;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.util.List;

/** Checks that what was made on an adapter has gone. */
public final class Leftovers {
  private Leftovers() {}

  /** Waits until it has only its default PD. */
  public static void assertHoldsNothing(Rest rest, String adapter) {
    await()
        .untilAsserted(
            () -> {
              for (String kind : List.of("/qps", "/cqs", "/mrs")) {
                assertThat(rest.list(adapter + kind)).isEmpty();
              }
              assertThat(rest.list(adapter + "/pds")).hasSize(1);
            });
  }
}
