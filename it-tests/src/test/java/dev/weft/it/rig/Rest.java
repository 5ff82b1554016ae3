package dev.weft.it.rig;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublisher;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Plain HTTP and JSON, sharing no code with the gateway. A path with no first slash is a name. */
public record Rest(String baseUrl, Map<String, String> headers) {
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  /** Any answer. */
  public record Answer(int status, String body) {
    public JsonNode json() {
      return JsonMapper.shared().readTree(body);
    }

    public JsonNode ok() {
      assertThat(status).as(body).isEqualTo(200);
      return json();
    }

    /** Checks that this is a refusal whose message has each of the words. */
    public JsonNode refused(int expectedStatus, String... words) {
      assertThat(status).as(body).isEqualTo(expectedStatus);
      JsonNode error = json().get("error");
      assertThat(error.get("code").asInt()).isEqualTo(expectedStatus);
      assertThat(error.get("message").asString()).contains(words);
      return error;
    }
  }

  public static String errno(JsonNode error) {
    return error.at("/details/0/metadata/errno").asString();
  }

  public Rest with(String header, String value) {
    var more = new TreeMap<>(headers);
    more.put(header, value);
    return new Rest(baseUrl, more);
  }

  public JsonNode get(String path) {
    return tryGet(path).ok();
  }

  /** Posts JSON, written with single quotes. A JsonNode argument goes in as its JSON. */
  public JsonNode post(String path, String body, Object... arguments) {
    return tryPost(path, body, arguments).ok();
  }

  public void delete(String path) {
    tryDelete(path).ok();
  }

  /** Follows the pages of a list. */
  public List<JsonNode> list(String path) {
    String collection = path.replaceAll("\\?.*", "").replaceAll(".*/", "");
    List<JsonNode> all = new ArrayList<>();
    String token = "";
    do {
      JsonNode page = get(path + (path.contains("?") ? "&" : "?") + "pageToken=" + token);
      page.get(collection).forEach(all::add);
      token = page.get("nextPageToken").asString();
    } while (!token.isEmpty());
    return all;
  }

  /** Gets a file. */
  public HttpResponse<byte[]> download(String path) {
    var response =
        send("GET", path, BodyPublishers.noBody(), HttpResponse.BodyHandlers.ofByteArray());
    assertThat(response.statusCode()).isEqualTo(200);
    return response;
  }

  public Answer tryGet(String path) {
    return send("GET", path, BodyPublishers.noBody());
  }

  public Answer tryPost(String path, String body, Object... arguments) {
    return send(
        "POST", path, BodyPublishers.ofString(body.replace('\'', '"').formatted(arguments)));
  }

  public Answer tryUpload(String path, byte[] file) {
    return send("POST", path, BodyPublishers.ofByteArray(file));
  }

  public Answer tryDelete(String path) {
    return send("DELETE", path, BodyPublishers.noBody());
  }

  Answer send(String method, String path, BodyPublisher body) {
    var response = send(method, path, body, HttpResponse.BodyHandlers.ofString());
    return new Answer(response.statusCode(), response.body());
  }

  private <T> HttpResponse<T> send(
      String method, String path, BodyPublisher body, HttpResponse.BodyHandler<T> reader) {
    var request =
        HttpRequest.newBuilder(URI.create(baseUrl + (path.startsWith("/") ? "" : "/v1/") + path))
            .timeout(Duration.ofSeconds(90))
            .method(method, body);
    headers.forEach(request::header);
    try {
      return HTTP.send(request.build(), reader);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }
}
