package dev.weft.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.v1.CreateMrRequest;
import dev.weft.api.v1.GetNodeRequest;
import dev.weft.api.v1.ListPortsRequest;
import dev.weft.api.v1.Pd;
import dev.weft.api.v1.WriteMrRequest;
import dev.weft.kit.error.ApiException;
import java.io.ByteArrayInputStream;
import java.net.http.HttpRequest.BodyPublishers;
import java.util.Base64;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class RestTest {
  private static final String HOST = "Host: localhost";

  @RegisterExtension final Rig rig = new Rig();

  @Test
  void answersAreIndentedAndEndInANewline() throws Exception {
    assertThat(rig.send(rig.request("/v1/adapters/a").DELETE()).body()).isEqualTo("{}\n");
    rig.worker.onRequest = call -> call.answer(Pd.newBuilder().setName("a/b='c'").build());
    assertThat(rig.get("/v1/adapters/a/pds/1").body()).startsWith("{\n  \"name\": \"a/b='c'\"");
    assertThat(rig.raw("HEAD /v1/adapters/a/pds/1", HOST, ""))
        .extracting(Rig.Answer::status, Rig.Answer::body)
        .containsExactly(200, "");
  }

  @Test
  void aBodyIsJsonWhateverItsContentTypeAndMayBeEmpty() throws Exception {
    String body = "{\"length\": 4.096e3, \"pd\": null, \"parent\": \"a\"}";
    rig.send(
        rig.request("/v1/adapters/a/mrs")
            .header("Content-Type", "application/x-www-form-urlencoded")
            .POST(BodyPublishers.ofString(body)));
    rig.raw("POST /v1/adapters/a/mrs", HOST, "");

    var empty = CreateMrRequest.newBuilder().setParent("adapters/a");
    assertThat(rig.worker.calls)
        .extracting(StandIn.Call::request)
        .containsExactly(empty.clone().setLength(4096).build(), empty.build());
  }

  @Test
  void aDescriptionCanStandForANode() throws Exception {
    rig.get("/v1/fabrics/f/nodes/MF0;leaf%201:MQM8700%2FU1+%C3%A9%5C%25");
    rig.raw("GET /v1/fabrics/f/nodes/n[1]|a:trace", HOST, "");
    rig.get("/v1/fabrics/f/nodes/a:b%2Fc/ports?page_size=3&pageToken=x+y%2B");

    assertThat(rig.fabric.calls)
        .extracting(StandIn.Call::request)
        .containsExactly(
            GetNodeRequest.newBuilder()
                .setName("fabrics/f/nodes/MF0;leaf 1:MQM8700/U1+é\\%")
                .build(),
            GetNodeRequest.newBuilder().setName("fabrics/f/nodes/n[1]|a:trace").build(),
            ListPortsRequest.newBuilder()
                .setParent("fabrics/f/nodes/a:b/c")
                .setPageSize(3)
                .setPageToken("x y+")
                .build());
  }

  @Test
  void aBadFieldIsRefusedByName() throws Exception {
    String[][] cases = {
      {
        "mrs",
        "{'lenght': 1}",
        "UNKNOWN_FIELD",
        "\"lenght\". The fields here are parent, id, length"
      },
      {"mrs", "{'length': -1}", "INVALID_FIELD", "length: must be a whole number from 0 to 1844"},
      {"mrs", "{'length': 18446744073709551616}", "INVALID_FIELD", "not 18446744073709551616"},
      {"mrs", "{'length': 1.5}", "INVALID_FIELD", "not 1.5"},
      {"mrs", "{'length': '0x10'}", "INVALID_FIELD", "not \"0x10\""},
      {"mrs", "{'length': [1]}", "INVALID_FIELD", "not a list"},
      {"mrs", "{'id': 7}", "INVALID_FIELD", "id: must be a string"},
      {"mrs", "{'id': 'a\\u0000'}", "INVALID_FIELD", "without NUL"},
      {"mrs", "{'id': '\\ud800'}", "INVALID_FIELD", "Unicode text"},
      {"mrs", "{'access': 'LOCAL_WRITE'}", "INVALID_FIELD", "access: must be a list"},
      {
        "mrs",
        "{'access': ['ALL']}",
        "INVALID_FIELD",
        "[0]: must be one of LOCAL_WRITE, REMOTE_WRITE"
      },
      {"mrs", "{'access': [99]}", "INVALID_FIELD", "access[0]: must be one of"},
      {"mrs", "{'access': [null]}", "INVALID_FIELD", "not null"},
      {"mrs", "{'id': 'a', 'id': 'b'}", "DUPLICATE_FIELD", "id: is given twice"},
      {"mrs", "{'parent': 'adapters/b'}", "INVALID_FIELD", "contradicts the path"},
      {"mrs", "[]", "INVALID_FIELD", "The body: must be an object"},
      {"mrs", "{'id': " + "[".repeat(100_000), "INVALID_FIELD", "not a list"},
      {"mrs?id=x", "{}", "UNKNOWN_FIELD", "\"id\". This call takes its fields in a JSON body"},
      {"mrs/1:write", "{'data': 'hello'}", "INVALID_FIELD", "data: must be a base64 string"},
      {
        "cqs/1:poll", "{'timeout': 2}", "INVALID_FIELD", "timeout: must be a number of seconds such"
      },
      {"cqs/1:poll", "{'timeout': '2ms'}", "INVALID_FIELD", "not \"2ms\""},
      {"qps/1:postSend", "{'requests': [{'wrId': 1, 'wr_id': 2}]}", "DUPLICATE_FIELD", "[0].wrId"},
      {
        "qps/1:postSend", "{'requests': [{'unsignaled': 'true'}]}", "INVALID_FIELD", "true or false"
      },
      {
        "qps/1:postSend",
        "{'requests': [{}, {'sges': [{'lkey': 4294967296}]}]}",
        "INVALID_FIELD",
        "requests[1].sges[0].lkey: must be a whole number from 0 to 4294967295"
      },
      {"qps/1:postRecv", "{'requests': [" + "{},".repeat(1_000_001), "BODY_TOO_LARGE", "a million"},
    };
    for (String[] bad : cases) {
      Rig.Answer answer = rig.post("/v1/adapters/a/" + bad[0], bad[1].replace('\'', '"'));
      assertThat(answer.refusal(400, bad[2])).contains(bad[3]);
    }
    assertThat(rig.post("/v1/connections", "{\"peer\": \"b\", \"peerAddress\": \"c\"}").body())
        .contains("Give peer or peerAddress, not both.");
    assertThat(rig.worker.calls).isEmpty();
  }

  @Test
  void malformedJsonIsRefused() throws Exception {
    for (String body :
        List.of(
            "{",
            "{id: \"a\"}",
            "{'id': 'a'}",
            "{\"id\": a}",
            "{\"id\": \"a\",}",
            "{} {}",
            "{} x",
            "{\"length\": 010}",
            "{\"length\": NaN}",
            "{/* */}",
            "id=a",
            "{\"id\"=\"a\"}")) {
      rig.post("/v1/adapters/a/mrs", body).refusal(400, "MALFORMED_JSON");
    }
    assertThat(rig.post("/v1/adapters/a/mrs", "{\n\"id\": a}").body()).contains("line 2");
    rig.raw("POST /v1/adapters/a/mrs", HOST + "\r\nContent-Length: 10", "{\"id\":\"\u00ff\"}")
        .refusal(400, "MALFORMED_JSON");
    assertThat(rig.worker.calls).isEmpty();
  }

  @Test
  void aBadQueryIsRefusedByName() throws Exception {
    assertThat(rig.get("/v1/fabrics?limit=1").refusal(400, "UNKNOWN_FIELD")).contains("\"limit\"");
    rig.get("/v1/fabrics?pageSize.x=1").refusal(400, "UNKNOWN_FIELD");
    rig.get("/v1/fabrics?pageSize=1&page_size=2").refusal(400, "DUPLICATE_FIELD");
    rig.get("/v1/fabrics?pageSize=many").refusal(400, "INVALID_FIELD");
    rig.get("/v1/fabrics/a?name=fabrics/b").refusal(400, "INVALID_FIELD");
    rig.post("/v1/fabrics:import?file.data=AA", "").refusal(400, "UNKNOWN_FIELD");
    rig.raw("GET /v1/fabrics?pageToken=%zz", HOST, "").refusal(400, "MALFORMED_URL");
    rig.raw("GET /v1/fabrics", HOST + "\r\nIdempotency-Key: \u00e9", "")
        .refusal(400, "INVALID_IDEMPOTENCY_KEY");
    rig.send(
            rig.request("/v1/fabrics/a")
                .method("DELETE", BodyPublishers.ofString("{\"force\": true}")))
        .refusal(400, "UNEXPECTED_BODY");
    assertThat(rig.fabric.calls).isEmpty();
  }

  @Test
  void aBodyMayHoldSixteenMibOfDataButNotPassItsLimit() throws Exception {
    String write = "/v1/adapters/a/mrs/1:write";
    rig.post(
        write, "{\"data\": \"" + Base64.getEncoder().encodeToString(new byte[16 << 20]) + "\"}");
    assertThat(((WriteMrRequest) rig.worker.calls.getLast().request()).getData().size())
        .isEqualTo(16 << 20);

    // No byte of this body is sent, so the refusal cannot have waited for it.
    rig.raw("POST " + write, HOST + "\r\nExpect: 100-continue\r\nContent-Length: 33554433", "")
        .refusal(400, "BODY_TOO_LARGE");
    byte[] blanks = " ".repeat(40 << 20).getBytes(UTF_8);
    rig.send(
            rig.request(write)
                .POST(BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(blanks))))
        .refusal(400, "BODY_TOO_LARGE");
  }

  @Test
  void aWrongPathOrMethodGetsTheErrorShape() throws Exception {
    rig.get("/v1/nothing").refusal(404, "NO_SUCH_PATH");
    rig.get("/v1/fabrics/").refusal(404, "NO_SUCH_PATH");
    rig.post("/v1/adapters/a/qps/1:explode", "").refusal(404, "NO_SUCH_PATH");
    String[][] cases = {
      {"PUT /v1/fabrics/a", "DELETE, GET, HEAD"},
      {"TRACE /v1/fabrics", "GET, HEAD, POST"},
      {"GET /v1/adapters/a/qps/1:postSend", "POST"},
      {"POST /healthz", "GET, HEAD"},
    };
    for (String[] wrong : cases) {
      Rig.Answer answer = rig.raw(wrong[0], HOST, "");
      answer.refusal(405, "METHOD_NOT_ALLOWED");
      assertThat(answer.headers()).contains("Allow: " + wrong[1] + "\r\n");
    }
  }

  @Test
  void tomcatsOwnErrorsGetTheErrorShape() throws Exception {
    rig.raw("GET /v1/fabrics/a b", HOST, "").refusal(400, "MALFORMED_HTTP");
    rig.raw("GET /v1/fabrics/%", HOST, "").refusal(400, "MALFORMED_HTTP");
    rig.raw("GET /", HOST + "\r\nX: " + "x".repeat(9_000), "").refusal(400, "MALFORMED_HTTP");
    rig.raw("GET /WEB-INF/x", HOST, "").refusal(404, "NO_SUCH_PATH");
    rig.raw("POST /v1/fabrics", HOST + "\r\nContent-Length: 9", "{}")
        .refusal(400, "MALFORMED_HTTP");
    rig.raw("POST /v1/fabrics", HOST + "\r\nTransfer-Encoding: chunked", "zz\r\n")
        .refusal(400, "MALFORMED_HTTP");
    assertThat(rig.fabric.calls).isEmpty();
  }

  @Test
  void aServicesRefusalKeepsItsDetails() throws Exception {
    rig.cm.onRequest =
        call -> call.refuse(ApiException.alreadyExists("TAKEN", "It's é.").withErrno("EADDRINUSE"));

    Rig.Answer answer = rig.post("/v1/listeners", "");

    assertThat(answer.refusal(409, "TAKEN")).isEqualTo("It's é.");
    assertThat(answer.json().at("/error/status").textValue()).isEqualTo("ALREADY_EXISTS");
    assertThat(answer.json().at("/error/details/0/metadata/errno").asText())
        .isEqualTo("EADDRINUSE");
  }

  @Test
  void aFileThatTheBrowserHasIsNotSentAgain() throws Exception {
    String tag = rig.get("/").headers().replaceFirst("(?i).*etag=\\[(.*?)].*", "$1");

    assertThat(rig.send(rig.request("/").header("If-None-Match", tag)))
        .extracting(Rig.Answer::status, Rig.Answer::body)
        .containsExactly(304, "");
    assertThat(rig.send(rig.request("/dashboard/app.js").header("If-None-Match", tag)).status())
        .isEqualTo(200);
  }

  @Test
  void servesTheDashboardsFilesAndNothingElseFromTheClassPath() throws Exception {
    Rig.Answer page = rig.get("/");
    assertThat(page.headers()).contains("text/html", "default-src 'self'");
    assertThat(rig.get("/webjars/lit-html/3.2.1/lit-html.js").headers())
        .contains("text/javascript");
    for (String path :
        List.of(
            "/dashboard/none.js",
            "/dashboard/",
            "/webjars/../../../dashboard/index.html",
            "/dashboard/x/../index.html",
            "/weft-api.binpb")) {
      assertThat(rig.get(path).status()).as(path).isIn(400, 404);
    }
  }
}
