package dev.weft.it.rig;

import static org.awaitility.Awaitility.await;

import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Map;

/** A running Weft, seen from outside. */
public interface Deployment extends AutoCloseable {
  /** The HTTP port, on loopback. gRPC is on the next. */
  int port();

  /** The API's token, or an empty string. */
  String token();

  /** Sends SIGKILL to every process, starts them again, and waits until Weft is ready. */
  void killAndRestart();

  @Override
  void close();

  default Rest rest() {
    return new Rest(
        "http://127.0.0.1:" + port(),
        token().isEmpty() ? Map.of() : Map.of("Authorization", "Bearer " + token()));
  }

  default void awaitReady() {
    await()
        .atMost(Duration.ofMinutes(2))
        .ignoreException(UncheckedIOException.class)
        .untilAsserted(
            () -> {
              Rest.Answer health = rest().tryGet("/healthz");
              if (health.status() != 200) {
                throw new AssertionError(health.body());
              }
            });
  }
}
