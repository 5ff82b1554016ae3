package dev.weft.it;

import static dev.weft.it.rig.End.name;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.End;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.WeftUp;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;

/** What holds for every model that {@code /v1/models} lists. */
class ModelsTest {
  private final Rest rest = WeftUp.shared().rest();
  private final List<String> made = new ArrayList<>();

  static Stream<String> models() {
    return WeftUp.shared().rest().list("models").stream().map(End::name);
  }

  static Stream<Arguments> iwarpPairs() {
    List<String> iwarp =
        WeftUp.shared().rest().list("models").stream()
            .filter(model -> model.get("transport").asString().equals("IWARP"))
            .map(End::name)
            .toList();
    assertThat(iwarp).contains("models/iwarp", "models/cxgb3", "models/amso1100", "models/nes");
    return iwarp.stream().flatMap(a -> iwarp.stream().map(b -> Arguments.of(a, b)));
  }

  @AfterEach
  void deleteAdapters() {
    made.forEach(adapter -> rest.delete(adapter + "?force=true"));
  }

  @ParameterizedTest
  @MethodSource("iwarpPairs")
  void everyPairOfIwarpModelsMovesDataBothWaysAndCloses(String initiator, String responder) {
    String b = adapter(responder, "");
    End.listen(rest, b, true);
    End active = End.connect(rest, adapter(initiator, ""), b);
    End passive = active.peer();

    sendWriteAndRead(active, passive, 1);
    sendWriteAndRead(passive, active, 2);
    for (End end : List.of(active, passive)) {
      assertThat(end.connection().at("/mpa/agreed/ord").asInt())
          .as("the reads that may be in flight, against those that the peer serves")
          .isBetween(1, end.peer().connection().at("/mpa/agreed/ird").asInt());
    }

    rest.post(name(active.connection()) + ":disconnect", "{}");
    assertThat(List.of(active.now().get("closeReason"), passive.now().get("closeReason")))
        .allMatch(reason -> reason.asString().equals("DISCONNECTED"));
  }

  /** Each call either works or is refused in words. None fails inside, and none hangs. */
  @ParameterizedTest
  @MethodSource("models")
  void anAdapterWithEveryLimitAtOneServesWhatFitsAndRefusesTheRest(String model) {
    JsonNode usual = rest.get(adapter(model, "")).get("limits");
    String ones =
        usual.properties().stream()
            .filter(limit -> limit.getValue().asLong() > 0)
            .map(limit -> "'" + limit.getKey() + "': 1")
            .collect(Collectors.joining(", "));
    String tiny = adapter(model, "'limits': {" + ones + "},");
    assertThat(rest.get(tiny).get("limits")).allMatch(limit -> limit.asLong() <= 1);

    End.listen(rest, tiny, true);
    rest.tryPost("listeners", "{'adapter': '%s'}", tiny).refused(429, "STID");
    End end = End.connect(rest, made.getFirst(), tiny);
    end.roundTrip(end.peer().register(1), 1);

    rest.tryPost(tiny + "/qps", "{}").refused(429, "1");
    rest.tryPost(tiny + "/mrs", "{'length': 1}").refused(429, "1");
    rest.tryPost("connections", "{'adapter': '%s', 'peer': '%s', 'port': 1}", tiny, made.getFirst())
        .refused(429, "TID");
  }

  @ParameterizedTest
  @MethodSource("models")
  void anAdapterWithLoweredReadDepthsConnectsAndKeepsToThem(String model) {
    String shallow = adapter(model, "'limits': {'maxQpRdAtom': 2, 'maxQpInitRdAtom': 1},");
    String peer = adapter(model, "");
    End.listen(rest, peer, true);

    End end = End.connect(rest, shallow, peer);

    end.roundTrip(end.peer().register(100), 1);
    JsonNode attributes = rest.get(end.qp()).get("attributes");
    assertThat(attributes.get("maxRdAtomic").asInt()).isOne();
    assertThat(attributes.get("maxDestRdAtomic").asInt()).isBetween(1, 2);
  }

  @ParameterizedTest
  @MethodSource("models")
  void aListenerWhoseTidTableIsFullShowsThatCauseAndSoDoesTheConnect(String model) {
    String a = adapter(model, "");
    String b = adapter(model, "'limits': {'maxTid': 1},");
    String listener = name(End.listen(rest, b, true));
    End first = End.connect(rest, a, b);

    JsonNode error =
        rest.tryPost("connections", "{'adapter': '%s', 'peer': '%s', 'port': %d}", a, b, End.PORT)
            .refused(429, b, "TID table");

    assertThat(error.at("/details/0/reason").asString()).isEqualTo("PEER_TID_TABLE_FULL");
    assertThat(rest.get(listener).get("tidTableFullCount").asInt()).isOne();
    rest.post(name(first.connection()) + ":disconnect", "{}");
    End.connect(rest, a, b);
    assertThat(rest.get("events:list?resource=" + listener).findValuesAsString("type"))
        .containsExactly("LISTENER_CREATED", "LISTENER_TID_TABLE_FULL");
  }

  @ParameterizedTest
  @CsvSource({"T3C, 16384, 15744, 7872", "T3A, 32768, 32256, 16128", "T3B, 131072, 130432, 65216"})
  void anOptionMaySetTheLimitsThatCanThenBeLowered(String revision, int tcam, int tids, int atids) {
    String options =
        "'options': {'cxgb3': {'revision': '%s', 'tcamSize': %d}},".formatted(revision, tcam);
    JsonNode tables =
        rest.get(adapter("cxgb3", options + "'limits': {'maxStid': 3},") + "/tidTables");

    assertThat(Stream.of("/tids/size", "/stids/first", "/stids/size", "/atids/size"))
        .map(field -> tables.at(field).asInt())
        .containsExactly(tids, tids, 3, atids);
    tryAdapter("cxgb3", options + "'limits': {'maxTid': " + (tids + 1) + "},")
        .refused(400, "limits.maxTid", "at most " + tids);
  }

  @Test
  void limitsAndOptionsThatAModelCannotHaveAreRefused() {
    tryAdapter("ib", "'limits': {'maxQp': -1},").refused(400, "limits.maxQp");
    tryAdapter("cxgb3", "'limits': {'maxSrq': 1},").refused(400, "limits.maxSrq", "at most 0");
    tryAdapter("iwarp", "'options': {'cxgb3': {}},").refused(400, "options.cxgb3", "none");
    tryAdapter("cxgb3", "'options': {'cxgb3': {'tcamSize': 5}},").refused(400, "16384");
  }

  private static void sendWriteAndRead(End from, End to, long seed) {
    byte[] message = End.randomBytes(seed, 20_000);
    JsonNode sink = to.register(message.length);
    to.postRecv(1, sink);
    from.postSend(2, from.register(message));
    assertThat(List.of(from.poll(1).getFirst(), to.poll(1).getFirst()))
        .allMatch(completion -> completion.get("status").asString().equals("SUCCESS"));
    assertThat(to.read(sink)).isEqualTo(message);
    from.roundTrip(sink, -seed);
  }

  private Rest.Answer tryAdapter(String model, String fields) {
    return rest.tryPost("adapters", "{" + fields + "'model': '%s'}", model);
  }

  private String adapter(String model, String fields) {
    made.add(name(tryAdapter(model, fields).ok()));
    return made.getLast();
  }
}
