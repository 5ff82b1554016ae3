package dev.weft.it.crash;

import static com.google.common.util.concurrent.Uninterruptibles.sleepUninterruptibly;

import dev.weft.it.rig.Rest;
import dev.weft.it.rig.Rest.Answer;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.net.http.HttpTimeoutException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** Calls as the manual says to: it repeats, with the same key, until the outcome is known. */
final class Caller {
  /** How long Weft may take over anything. Only a hang should use it up. */
  static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("crash.patience", 300));

  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private static final Duration BETWEEN_TRIES = Duration.ofMillis(100);

  /** A request. A read has no key. */
  record Call(String method, String path, String body, String key) {
    @Override
    public String toString() {
      return String.join(" ", key, method, path, body);
    }
  }

  final String name;
  private final Rest weft;
  private final History history;
  private final Summary summary;
  private final Duration patience;
  private int keys;
  private boolean repeated;

  Caller(String name, Rest weft, History history, Summary summary, Duration patience) {
    this.name = name;
    this.weft = weft;
    this.history = history;
    this.summary = summary;
    this.patience = patience;
  }

  /** Makes a change with a new key. The body is JSON with single quotes. */
  Call change(String method, String path, String body) {
    return new Call(method, path, body.replace('\'', '"'), name + "-" + ++keys);
  }

  JsonNode get(String path) {
    return ok(new Call("GET", path, "", "")).json();
  }

  /** A list that fits one page. */
  List<JsonNode> list(String path) {
    return get(path).get(path.replaceAll(".*/", "")).valueStream().toList();
  }

  String text(String path) {
    return ok(new Call("GET", path, "", "")).body();
  }

  byte[] read(String region) {
    return ok(new Call("POST", region + ":read", "{}", "")).json().get("data").binaryValue();
  }

  /** Sends a call that has no reason to be refused. */
  Answer ok(Call call) {
    Answer answer = send(call);
    if (answer.status() != 200) {
      throw refusal(call, answer);
    }
    return answer;
  }

  static Violation refusal(Call call, Answer answer) {
    Check check =
        switch (answer.status()) {
          case 404 -> Check.ACKNOWLEDGED_EXISTS;
          case 409 -> Check.ACTS_ONCE;
          default -> Check.WORK_GOES_ON;
        };
    return check.broken(call, "was refused:", answer.body());
  }

  Answer send(Call call) {
    Instant start = Instant.now();
    boolean unknown = false;
    // A short first wait makes a repeat overtake a call that is only held up.
    Duration wait = Duration.ofSeconds(2);
    for (int retries = 0; ; retries++) {
      Answer answer;
      try {
        answer = attempt(call, wait);
      } catch (IOException e) {
        answer = new Answer(0, e.toString());
        unknown |= !(e instanceof ConnectException);
        wait = e instanceof HttpTimeoutException ? wait.multipliedBy(2) : wait;
      }
      boolean again = answer.status() == 0 || answer.status() == 503 || isBusy(answer);
      if (again || !call.key.isEmpty()) {
        history.add(name, brief(call) + " -> " + answer.status() + " " + answer.body());
      }
      Duration spent = Duration.between(start, Instant.now());
      if (!again) {
        repeated = retries > 0;
        summary.called(!call.key.isEmpty(), retries, unknown, spent);
        return answer;
      }
      if (spent.compareTo(patience) > 0) {
        throw Check.WORK_GOES_ON.broken(brief(call), "still gets", answer.body(), "after", spent);
      }
      unknown |= answer.status() == 503 && !answer.body().contains("DATABASE_UNAVAILABLE");
      sleepUninterruptibly(BETWEEN_TRIES.multipliedBy(Math.min(retries + 1, 5)));
    }
  }

  /** Whether the last call took more than one try. */
  boolean repeated() {
    return repeated;
  }

  private static boolean isBusy(Answer answer) {
    return answer.status() == 409 && answer.body().contains("IDEMPOTENCY_KEY_IN_USE");
  }

  private static String brief(Call call) {
    return call.toString().replaceFirst("(\"data\": \".{8})[^\"]*", "$1...");
  }

  private Answer attempt(Call call, Duration wait) throws IOException {
    String path = call.path.startsWith("/") ? call.path : "/v1/" + call.path;
    var request =
        HttpRequest.newBuilder(URI.create(weft.baseUrl() + path))
            .timeout(wait)
            .method(call.method, BodyPublishers.ofString(call.body));
    weft.headers().forEach(request::header);
    if (!call.key.isEmpty()) {
      request.header("Idempotency-Key", call.key);
    }
    try {
      var response = HTTP.send(request.build(), BodyHandlers.ofString());
      return new Answer(response.statusCode(), response.body());
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }
}
