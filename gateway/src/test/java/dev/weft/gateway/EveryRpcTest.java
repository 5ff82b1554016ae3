package dev.weft.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.api.HttpBody;
import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import com.google.protobuf.util.JsonFormat;
import dev.weft.api.v1.Owner;
import dev.weft.gateway.api.Endpoint;
import dev.weft.gateway.api.PathTemplate;
import dev.weft.gateway.api.Rpc;
import dev.weft.kit.rpc.IdempotencyKeys;
import io.grpc.CallOptions;
import io.grpc.ClientInterceptors;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.MetadataUtils;
import java.net.URLEncoder;
import java.net.http.HttpRequest.BodyPublishers;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Walks the descriptors. Protobuf's own JSON printer is the judge of both directions. */
class EveryRpcTest {
  private static final JsonFormat.Printer PRINTER =
      JsonFormat.printer().alwaysPrintFieldsWithNoPresence();

  @RegisterExtension final Rig rig = new Rig();

  @Test
  void everyRpcReachesItsOwnerOverRest() throws Exception {
    assertThat(StandIn.API.endpoints()).hasSizeGreaterThan(40);
    assertThat(StandIn.API.rpcs())
        .filteredOn(rpc -> rpc.grpc().getType() != MethodDescriptor.MethodType.BIDI_STREAMING)
        .hasSameSizeAs(StandIn.API.endpoints());
    for (long seed = 0; seed < 4; seed++) {
      var random = new RandomMessages(seed);
      for (Endpoint endpoint : StandIn.API.endpoints()) {
        if (endpoint.eventStream()) {
          var open =
              rig.request(path(endpoint))
                  .method(endpoint.rpc().change() ? "POST" : "HEAD", BodyPublishers.noBody());
          rig.worker.onRequest = call -> call.answer(StandIn.emptyAnswer(endpoint.rpc()));
          assertThat(rig.send(open).headers()).contains("text/event-stream");
        } else if (endpoint.rpc().owner() == Owner.Kind.GATEWAY) {
          assertThat(rig.get(path(endpoint)).status()).isEqualTo(200);
        } else {
          callOverRest(endpoint, random, "seed " + seed + ", " + endpoint.rpc().name());
        }
      }
    }
  }

  @Test
  void everyRpcReachesItsOwnerOverGrpc() {
    var random = new RandomMessages(1);
    var headers = new Metadata();
    headers.put(IdempotencyKeys.HEADER, "k1");
    var channel =
        ClientInterceptors.intercept(
            rig.channel(), MetadataUtils.newAttachHeadersInterceptor(headers));
    for (Rpc rpc : StandIn.API.rpcs()) {
      if (rpc.owner() != Owner.Kind.GATEWAY) {
        Message.Builder request = random.like(rpc.request()).toBuilder();
        if (rpc.owner() == Owner.Kind.WORKER) {
          request.setField(rpc.resource(), "adapters/a/things/1");
        }
        Message expected = random.like(StandIn.emptyAnswer(rpc));
        owner(rpc).onRequest = call -> call.answer(expected);
        var unary = rpc.grpc().toBuilder().setType(MethodDescriptor.MethodType.UNARY).build();

        Message answer =
            ClientCalls.blockingUnaryCall(channel, unary, CallOptions.DEFAULT, request.build());

        assertThat(answer).as(rpc.name()).isEqualTo(expected);
        assertArrived(rpc, request.build(), rpc.name());
      }
    }
  }

  @Test
  void junkNeverGivesAServerError() throws Exception {
    List<String> junk =
        List.of(
            "",
            "{",
            "}",
            "[",
            "]",
            "\"",
            ":",
            ",",
            "null",
            "true",
            "-",
            "1e999999999",
            "0x10",
            "%",
            "%00",
            "%2F",
            "%ff",
            "%zz",
            "/",
            "..",
            ";",
            "?",
            "&",
            "=",
            ".",
            "\\",
            "\\ud800",
            "\0",
            "\u00ff",
            "\u00fe\u00ff",
            "name",
            "[[",
            "{}",
            "99999999999999999999999",
            "*",
            "#");
    List<Endpoint> endpoints = // An event stream has no end to read to.
        StandIn.API.endpoints().stream().filter(endpoint -> !endpoint.eventStream()).toList();
    for (long seed = 0; seed < 2_000; seed++) {
      var random = new Random(seed);
      Endpoint endpoint = endpoints.get(random.nextInt(endpoints.size()));
      String json = JsonFormat.printer().print(unboundFields(endpoint, new RandomMessages(seed)));
      var target = new StringBuilder(path(endpoint));
      var body = new StringBuilder();
      if (endpoint.takesJson()) {
        body.append(json.replaceAll("[^\\x00-\\x7f]", "x"));
      } else {
        target.append(query(json));
      }
      StringBuilder victim = body.isEmpty() || random.nextInt(4) == 0 ? target : body;
      for (int i = random.nextInt(3); i >= 0; i--) {
        int at = random.nextInt(victim.length() + 1);
        victim.replace(at, at + random.nextInt(3), junk.get(random.nextInt(junk.size())));
      }
      String method = random.nextInt(10) == 0 ? "PATCH" : endpoint.method();

      Rig.Answer answer =
          rig.raw(
              method + " " + target,
              "Host: localhost\r\nContent-Length: " + body.length(),
              body.toString());

      String label = "seed %d: %s %s %s gave %s".formatted(seed, method, target, body, answer);
      assertThat(answer.status()).as(label).isLessThan(500);
      if (answer.status() != 200) {
        assertThat(answer.json().at("/error/code").intValue()).as(label).isEqualTo(answer.status());
        assertThat(answer.body()).as(label).doesNotContain("Exception", "java.", "jackson");
      }
    }
  }

  private void callOverRest(Endpoint endpoint, RandomMessages random, String label)
      throws Exception {
    Rpc rpc = endpoint.rpc();
    Message.Builder request = unboundFields(endpoint, random);
    String json = JsonFormat.printer().print(request);
    String body = endpoint.takesJson() ? json : "";
    if (endpoint.upload() != null) {
      body = "a file";
      var file = HttpBody.newBuilder().setData(ByteString.copyFromUtf8(body));
      request.setField(endpoint.upload(), file.build());
    }
    for (PathTemplate.Variable variable : endpoint.path().variables()) {
      List<String> part = endpoint.path().segments().subList(variable.start(), variable.end());
      request.setField(variable.field(), String.join("/", part).replace("*", "a"));
    }
    Message expected =
        endpoint.download()
            ? StandIn.chunk(ByteString.copyFromUtf8("[1]"))
            : random.like(StandIn.emptyAnswer(rpc));
    owner(rpc).onRequest = call -> call.answer(expected);

    Rig.Answer answer =
        rig.send(
            rig.request(path(endpoint) + (endpoint.takesJson() ? "" : query(json)))
                .header("Idempotency-Key", "k1")
                .method(endpoint.method(), BodyPublishers.ofString(body)));

    assertThat(answer.json())
        .as(label)
        .isEqualTo(
            new ObjectMapper().readTree(endpoint.download() ? "[1]" : PRINTER.print(expected)));
    assertArrived(rpc, request.build(), label);
  }

  private void assertArrived(Rpc rpc, Message request, String label) {
    StandIn.Call call = owner(rpc).calls.getLast();
    assertThat(call.rpc().name()).isEqualTo(rpc.name());
    assertThat(call.requests()).as(label).containsExactly(request);
    assertThat(call.headers().get(IdempotencyKeys.HEADER)).isEqualTo("k1");
  }

  private StandIn owner(Rpc rpc) {
    return switch (rpc.owner()) {
      case FABRIC -> rig.fabric;
      case CM -> rig.cm;
      case WORKER -> rig.worker;
      default -> throw new AssertionError(rpc.name() + " has no owner");
    };
  }

  private static Message.Builder unboundFields(Endpoint endpoint, RandomMessages random) {
    Message.Builder request = random.like(endpoint.rpc().request()).toBuilder();
    request.getDescriptorForType().getFields().stream()
        .filter(endpoint::binds)
        .forEach(request::clearField);
    return request;
  }

  static String path(Endpoint endpoint) {
    String verb = endpoint.path().verb();
    return "/"
        + String.join("/", endpoint.path().segments()).replace("*", "a")
        + (verb.isEmpty() ? "" : ":" + verb);
  }

  private static String query(String json) throws Exception {
    List<String> pairs = new ArrayList<>();
    flatten("", new ObjectMapper().readTree(json), pairs);
    return "?" + String.join("&", pairs);
  }

  private static void flatten(String name, JsonNode value, List<String> pairs) {
    if (value.isObject()) {
      String prefix = name.isEmpty() ? "" : name + ".";
      value
          .properties()
          .forEach(field -> flatten(prefix + field.getKey(), field.getValue(), pairs));
    } else if (value.isArray()) {
      value.forEach(entry -> flatten(name, entry, pairs));
    } else {
      pairs.add(name + "=" + URLEncoder.encode(value.asText(), UTF_8));
    }
  }
}
