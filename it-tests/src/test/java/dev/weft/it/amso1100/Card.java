package dev.weft.it.amso1100;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.End;
import dev.weft.it.rig.Rest;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** One Ammasso adapter, driven over REST. */
record Card(Rest rest, String name) {
  /** Takes more fields of the create request, each after a comma. */
  static Card make(Rest rest, String more) {
    return new Card(rest, End.name(rest.post("adapters", "{'model': 'amso1100'" + more + "}")));
  }

  static JsonNode assertErrno(Rest.Answer answer, String errno) {
    assertThat(answer.status()).as(answer.body()).isNotIn(200, 500);
    JsonNode metadata = answer.json().at("/error/details/0/metadata");
    assertThat(metadata.path("errno").asString()).as(answer.body()).isEqualTo(errno);
    return metadata;
  }

  static List<String> texts(JsonNode array, String field) {
    return array.valueStream().map(item -> item.get(field).asString()).toList();
  }

  static String base64(byte[] bytes) {
    return Base64.getEncoder().encodeToString(bytes);
  }

  JsonNode insides() {
    return rest.get(name + "/amso1100");
  }

  int number(String pointer) {
    return insides().requiredAt(pointer).asInt();
  }

  /** The names of the last messages of "requests", "replies" or "events". */
  List<String> recent(String queue) {
    return texts(insides().get(queue).get("recent"), "type");
  }

  List<JsonNode> queues() {
    return rest.list(name + "/amso1100/queues");
  }

  JsonNode queue(int index) {
    return queues().stream().filter(q -> q.get("index").asInt() == index).findAny().orElseThrow();
  }

  String read(int bar, int offset, int length) {
    String path =
        "%s/amso1100:read?bar=%d&offset=%d&length=%d".formatted(name, bar, offset, length);
    return HexFormat.of().formatHex(rest.get(path).get("data").binaryValue());
  }

  Rest.Answer call(String verb, String body, Object... arguments) {
    return rest.tryPost(name + "/amso1100:" + verb, body, arguments);
  }

  Rest.Answer create(String collection, String body, Object... arguments) {
    return rest.tryPost(name + "/" + collection, body, arguments);
  }

  /** Returns the fault's name. */
  String pause() {
    return End.name(create("faults", "{'firmwarePause': {}}").ok());
  }

  String force(String request, int status) {
    String fault = "{'firmwareStatus': {'request': '%s', 'status': %d}}";
    return End.name(create("faults", fault, request, status).ok());
  }

  List<String> asyncEvents() {
    return texts(rest.get(name + "/asyncEvents").get("asyncEvents"), "type");
  }
}
