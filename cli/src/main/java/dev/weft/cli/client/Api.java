package dev.weft.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.rpc.Code;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.rpc.Token;
import dev.weft.kit.rpc.Trust;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.ObjIntConsumer;
import java.util.stream.Stream;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSocketFactory;
import org.jspecify.annotations.Nullable;

/**
 * The REST API, by paths below {@code /v1/}. A refusal is an {@link ApiException}, and no answer is
 * {@link Unreachable}. The JDK's newer HTTP client is not used, because it is slow to start.
 */
public final class Api {
  private static final Duration CONNECT_LIMIT = Duration.ofSeconds(10);
  private static final Duration READ_LIMIT = Duration.ofMinutes(2);
  // A connect may wait an hour for its peer.
  private static final Duration CHANGE_LIMIT = Duration.ofMinutes(61);
  // Six keep-alive comments.
  private static final Duration SILENCE_LIMIT = Duration.ofSeconds(30);
  private static final int CHUNK = 1 << 16;
  // A page of ports is 2 KB for each. A larger one outlives the young generation while it is read.
  private static final int PAGE_SIZE = 2_000;
  private static final long JUST_USED_NANOS = Duration.ofMillis(100).toNanos();

  static {
    // Or the JDK would send a change a second time, in silence, if its connection broke.
    System.setProperty("sun.net.http.retryPost", "false");
  }

  private final String server;
  private final Token token;
  private final @Nullable SSLSocketFactory sockets;
  private final String idempotencyKey;
  private final AtomicLong lastAnswerNanos;

  /** Without a {@link Trust}, HTTPS trusts the JDK's authorities. */
  public Api(String server, Token token, @Nullable Trust trust) {
    this(
        server,
        token,
        trust == null ? null : trust.sockets(),
        "",
        new AtomicLong(System.nanoTime() - JUST_USED_NANOS));
  }

  private Api(
      String server,
      Token token,
      @Nullable SSLSocketFactory sockets,
      String idempotencyKey,
      AtomicLong lastAnswerNanos) {
    this.lastAnswerNanos = lastAnswerNanos;
    this.sockets = sockets;
    this.server = server;
    this.token = token;
    this.idempotencyKey = idempotencyKey;
  }

  /** For one change, whose repeat then gets the first answer. */
  public Api withIdempotencyKey(String key) {
    return new Api(server, token, sockets, key, lastAnswerNanos);
  }

  /** Escapes one part of a path, or one value of a query. */
  public static String escape(String text) {
    return URLEncoder.encode(text, UTF_8).replace("+", "%20");
  }

  /** Adds names and values in turn to a path's query. A list repeats, and "" is left out. */
  public static String query(String path, Object... namesAndValues) {
    var query = new StringJoiner("&", path.contains("?") ? "&" : "?", "").setEmptyValue("");
    for (int i = 0; i < namesAndValues.length; i += 2) {
      Object given = namesAndValues[i + 1];
      for (Object value : given instanceof List<?> list ? list : List.of(given)) {
        if (!value.equals("")) {
          query.add(namesAndValues[i] + "=" + escape(value.toString()));
        }
      }
    }
    return path + query;
  }

  public Json get(String path) {
    return call("GET", path, new byte[0]);
  }

  public Json post(String path, Json body) {
    return call("POST", path, body.line());
  }

  public Json delete(String path) {
    return call("DELETE", path, new byte[0]);
  }

  /**
   * Gives each page of a list, from a page token or "". The next is read only when it is wanted.
   */
  public Stream<Json> pages(String path, String from) {
    Json none = Json.of();
    return Stream.iterate(
        page(path, from),
        page -> !page.equals(none),
        page -> page.has("nextPageToken") ? page(path, page.text("nextPageToken")) : none);
  }

  /** Gives the items of every page. */
  public Stream<Json> list(String path, String field) {
    return pages(path, "").flatMap(page -> page.list(field).stream());
  }

  private Json page(String path, String token) {
    return get(query(path, "pageSize", PAGE_SIZE, "pageToken", token));
  }

  /** Sends a file. Only a failure to read it is an {@code IOException}. */
  public Json upload(String path, InputStream file, Consumer<Long> sent) throws IOException {
    HttpURLConnection http = reach(() -> open("POST", path, CHANGE_LIMIT));
    http.setChunkedStreamingMode(CHUNK);
    try {
      OutputStream out = reach(http::getOutputStream);
      long total = 0;
      for (byte[] chunk = file.readNBytes(CHUNK);
          chunk.length > 0;
          chunk = file.readNBytes(CHUNK)) {
        try {
          out.write(chunk);
        } catch (IOException refusedEarly) {
          break; // The answer says why.
        }
        total += chunk.length;
        sent.accept(total);
      }
      return reach(() -> Json.parse(whole(http)));
    } finally {
      http.disconnect();
    }
  }

  /** Gives a document piece by piece: a buffer, and how much of it is filled. */
  public void download(String path, ObjIntConsumer<byte[]> sink) {
    try (InputStream in = answer(open("GET", path, READ_LIMIT))) {
      var buffer = new byte[CHUNK];
      for (int length = in.read(buffer); length >= 0; length = in.read(buffer)) {
        sink.accept(buffer, length);
      }
    } catch (IOException e) {
      throw new Unreachable(server, e);
    }
  }

  /** Gives server-sent events until their stream ends. A bare id has only a {@code cursor}. */
  public void watch(String path, Consumer<Json> reader) {
    try (var lines =
        new BufferedReader(
            new InputStreamReader(answer(open("GET", path, SILENCE_LIMIT)), UTF_8))) {
      var fields = new ArrayList<String>();
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        if (line.startsWith("id: ") || line.startsWith("data: ")) {
          fields.add(line);
        } else if (line.isEmpty() && !fields.isEmpty()) {
          String last = fields.getLast();
          String value = last.substring(last.indexOf(' ') + 1);
          reader.accept(
              last.startsWith("id") ? Json.of("cursor", value) : Json.parse(value.getBytes(UTF_8)));
          fields.clear();
        }
      }
    } catch (IOException e) {
      throw new Unreachable(server, e);
    }
  }

  private Json call(String method, String path, byte[] body) {
    return reach(() -> Json.parse(exchange(method, path, body)));
  }

  byte[] exchange(String method, String path, byte[] body) {
    return reach(
        () -> {
          var http = open(method, path, method.equals("GET") ? READ_LIMIT : CHANGE_LIMIT);
          if (http.getDoOutput()) {
            // Before it streams a body, the JDK listens for 1 ms to see that its connection is
            // open.
            if (System.nanoTime() - lastAnswerNanos.get() >= JUST_USED_NANOS) {
              http.setFixedLengthStreamingMode(body.length);
            }
            http.getOutputStream().write(body);
          }
          byte[] answer = whole(http);
          lastAnswerNanos.set(System.nanoTime());
          return answer;
        });
  }

  private HttpURLConnection open(String method, String path, Duration limit) throws IOException {
    var http =
        (HttpURLConnection)
            URI.create(server + "/v1/" + path).toURL().openConnection(Proxy.NO_PROXY);
    if (sockets != null && http instanceof HttpsURLConnection https) {
      https.setSSLSocketFactory(sockets);
    }
    http.setRequestMethod(method);
    http.setDoOutput(method.equals("POST"));
    http.setInstanceFollowRedirects(false);
    http.setConnectTimeout((int) CONNECT_LIMIT.toMillis());
    http.setReadTimeout((int) limit.toMillis());
    token.authorization().ifPresent(value -> http.setRequestProperty("Authorization", value));
    if (!idempotencyKey.isEmpty()) {
      http.setRequestProperty("Idempotency-Key", idempotencyKey);
    }
    return http;
  }

  private byte[] whole(HttpURLConnection http) throws IOException {
    try (InputStream in = answer(http)) {
      if (!isJson(http)) {
        throw new IOException("what listens there does not speak JSON");
      }
      return in.readAllBytes();
    }
  }

  private InputStream answer(HttpURLConnection http) throws IOException {
    int status = http.getResponseCode();
    if (status == HttpURLConnection.HTTP_OK) {
      return http.getInputStream();
    }
    if (status == HttpURLConnection.HTTP_UNAUTHORIZED) {
      throw ApiException.of(
          Code.UNAUTHENTICATED,
          "TOKEN_REQUIRED",
          "The token is missing or wrong. Give it with --token-file or WEFT_TOKEN.");
    }
    try (InputStream in = http.getErrorStream()) {
      byte[] body = in == null ? new byte[0] : in.readAllBytes();
      if (!isJson(http) && new String(body, UTF_8).contains("requires TLS")) {
        throw new SSLException("the port needs TLS, so start its URL with https://");
      }
      Json error = (isJson(http) ? Json.parse(body) : Json.of()).get("error");
      Code code =
          Arrays.stream(Code.values())
              .filter(known -> known.name().equals(error.text("status")))
              .findAny()
              .orElseThrow(() -> new IOException("what listens there answered HTTP " + status));
      Json info = error.list("details").stream().findFirst().orElse(Json.of());
      var refusal = ApiException.of(code, info.text("reason"), error.text("message"));
      for (String fact : info.get("metadata").fields()) {
        refusal = refusal.with(fact, info.get("metadata").text(fact));
      }
      throw refusal;
    }
  }

  private static boolean isJson(HttpURLConnection http) {
    return String.valueOf(http.getContentType()).contains("json");
  }

  private interface Step<T> {
    T take() throws IOException;
  }

  private <T> T reach(Step<T> step) {
    try {
      return step.take();
    } catch (IOException e) {
      throw new Unreachable(server, e);
    }
  }
}
