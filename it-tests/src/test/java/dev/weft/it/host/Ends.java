package dev.weft.it.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.End;
import java.time.Duration;
import tools.jackson.databind.JsonNode;

/** Checks on how connections and calls end. */
final class Ends {
  private Ends() {}

  /** Waits until an end is closed, checks why, and returns the message. */
  static String assertCloses(End end, String reason) {
    JsonNode closed =
        await()
            .atMost(Duration.ofMinutes(1))
            .until(end::now, now -> now.get("state").asString().equals("CLOSED"));
    String message = closed.get("closeMessage").asString();
    assertThat(closed.get("closeReason").asString()).as(message).isEqualTo(reason);
    return message;
  }
}
