package dev.weft.it.amso1100;

import static dev.weft.it.amso1100.Card.assertErrno;
import static dev.weft.it.amso1100.Card.base64;
import static dev.weft.it.rig.End.name;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.End;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.WeftUp;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** Connections that are made through the firmware. */
class Amso1100ConnectionTest {
  private final Rest rest = WeftUp.shared().rest();
  private final Card a = Card.make(rest, "");
  private final Card b = Card.make(rest, "");

  private Rest.Answer connect(int dataBytes, boolean async) {
    return rest.tryPost(
        "connections",
        "{'adapter': '%s', 'peer': '%s', 'port': %d, 'privateData': '%s', 'async': %b}",
        a.name(),
        b.name(),
        End.PORT,
        base64(End.randomBytes(1, dataBytes)),
        async);
  }

  private JsonNode awaitRequest(Card at) {
    String waiting = "connections?state=REQUESTED&adapter=" + at.name();
    return await().until(() -> rest.list(waiting), list -> !list.isEmpty()).getFirst();
  }

  /** Waits for a connection's end, and returns each of its events as a type and a status. */
  private List<String> eventsAtEnd(JsonNode connection) {
    JsonNode ended =
        await().until(() -> rest.get(name(connection)), now -> now.hasNonNull("closeTime"));
    return ended
        .get("cmEvents")
        .valueStream()
        .map(event -> event.get("type").asString() + " " + event.get("status"))
        .toList();
  }

  @Test
  void twoHundredBytesOfPrivateDataArriveAndOneMoreSendsNoConnect() {
    End.listen(rest, b.name(), true);

    assertErrno(connect(201, false), "EINVAL");
    assertThat(a.recent("requests")).doesNotContain("QP_CONNECT");
    var end = new End(rest, connect(200, false).ok());

    byte[] data = End.randomBytes(1, 200);
    assertThat(end.peer().connection().get("peerPrivateData").binaryValue()).isEqualTo(data);
    assertThat(a.recent("requests")).endsWith("CQ_CREATE", "QP_CREATE", "QP_MODIFY", "QP_CONNECT");
    assertThat(a.insides().at("/requests/recent/7/data").binaryValue()).endsWith(data);
    assertThat(b.insides().at("/events/recent/0/data").binaryValue()).endsWith(data);
    assertThat(b.recent("requests")).endsWith("QP_CREATE", "QP_MODIFY", "CR_ACCEPT");
  }

  @Test
  void aConnectGivesTheFirmwareTheDepthsThatWereChosen() {
    End.listen(rest, b.name(), true);
    String body = "{'adapter': '%s', 'peer': '%s', 'port': %d, 'mpa': {'ord': 128, 'ird': 3}}";
    JsonNode connection = rest.post("connections", body, a.name(), b.name(), End.PORT);

    assertThat(connection.at("/mpa/agreed/ord").asInt()).isEqualTo(128);
    assertThat(HexFormat.of().formatHex(a.insides().at("/requests/recent/6/data").binaryValue()))
        .as("QP_MODIFY")
        .endsWith("00000080" + "00000003");
  }

  @Test
  void aRejectIsAConnectErrorWithEnetresetAndNoData() {
    End.listen(rest, b.name(), false);
    JsonNode active = connect(0, true).ok();

    rest.post(name(awaitRequest(b)) + ":reject", "{'privateData': 'bm8='}");

    assertThat(eventsAtEnd(active)).endsWith("CONNECT_ERROR -102");
    assertThat(rest.get(name(active)).get("peerPrivateData").asString()).isEmpty();
    assertThat(a.number("/events/recent/0/result")).isEqualTo(67);
    assertThat(b.recent("requests")).endsWith("CR_REJECT");
    assertThat(a.recent("requests")).endsWith("QP_DESTROY", "CQ_DESTROY");
  }

  @Test
  void aPortWithNoListenerRefuses() {
    assertErrno(connect(0, false), "ECONNREFUSED");

    assertThat(a.number("/events/recent/0/result")).isEqualTo(70);
    assertThat(a.queues()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"65,ENETUNREACH", "69,ETIMEDOUT", "18,EINVAL", "62,EIO"})
  void aConnectsResultHasAMapOfItsOwn(int status, String errno) {
    a.force("QP_CONNECT", status);

    assertErrno(connect(0, false), errno);
  }

  @Test
  void anAcceptWaitsForThePausedFirmware() {
    End.listen(rest, b.name(), true);
    String pause = b.pause();

    JsonNode active = connect(0, true).ok();
    await().until(() -> b.number("/requests/pending") == 1);
    assertThat(rest.get(name(active)).get("state").asString()).isEqualTo("CONNECTING");
    rest.delete(pause);

    await().until(() -> rest.get(name(active)).get("state").asString().equals("ESTABLISHED"));
  }

  @Test
  void aResetStraightAfterAnAcceptIsEstablishedAndThenACloseWithStatusZero() throws Exception {
    Card host = Card.make(rest, ", 'hostAddress': '127.0.0.1'");
    int port = rest.post("listeners", "{'adapter': '%s'}", host.name()).get("port").asInt();
    JsonNode passive;
    try (var socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
      socket.getOutputStream().write("MPA ID Req Frame@\1\0\0".getBytes(StandardCharsets.US_ASCII));
      passive = rest.post(name(awaitRequest(host)) + ":accept", "{}");
      socket.setSoLinger(true, 0);
    }

    assertThat(eventsAtEnd(passive))
        .containsExactly("CONNECT_REQUEST 0", "ESTABLISHED 0", "DISCONNECTED 0");
    assertThat(host.recent("events")).containsExactly("CONNECTION_REQUEST", "LLP_CONNECTION_RESET");
  }

  @Test
  void aRespondersQpAndRegionComeFromTheFirmware() {
    String body = "{'adapter': '%s', 'port': %d, 'responder': 'RPING'}";
    String served = rest.post("listeners", body, b.name(), End.PORT).get("served").asString();
    connect(0, false).ok();

    assertThat(b.recent("requests"))
        .containsSubsequence("QP_CREATE", "NSMR_REGISTER", "QP_MODIFY", "CR_ACCEPT");
    assertThat(b.number("/pds/1/pdId")).isOne();
    assertThat(b.insides().at("/requests/recent").valueStream())
        .filteredOn(request -> request.get("type").asString().matches("QP_CREATE|NSMR_REGISTER"))
        .map(request -> ByteBuffer.wrap(request.get("data").binaryValue()).getInt(16))
        .as("their PD ids")
        .containsExactly(1, 1);

    b.force("NSMR_REGISTER", 1);
    assertErrno(connect(0, false), "ENETRESET");
    assertThat(rest.get(served).get("lastFailure").asString()).contains("NSMR_REGISTER");
    assertThat(rest.list(b.name() + "/qps")).hasSize(1);
    assertThat(b.recent("requests")).contains("QP_DESTROY", "CQ_DESTROY");
  }

  @Test
  void itMovesDataWithEveryIwarpModelOverRealSocketsInBothRoles() {
    String place = ", 'hostAddress': '127.0.0.1'";
    String card = Card.make(rest, place).name();
    List<String> models =
        rest.list("models").stream()
            .filter(model -> model.get("transport").asString().equals("IWARP"))
            .map(model -> name(model).replace("models/", ""))
            .toList();
    assertThat(models).contains("amso1100", "iwarp");
    for (String model : models) {
      String other = name(rest.post("adapters", "{'model': '%s'" + place + "}", model));
      for (List<String> pair : List.of(List.of(card, other), List.of(other, card))) {
        JsonNode port =
            rest.post("listeners", "{'adapter': '%s', 'autoAccept': true}", pair.getLast())
                .get("port");
        String body = "{'adapter': '%s', 'peer': '%s', 'port': %s}";
        var end =
            new End(rest, rest.post("connections", body, pair.getFirst(), pair.getLast(), port));
        end.roundTrip(end.peer().register(100_000), 1);
        end.peer().roundTrip(end.register(100_000), 2);
      }
    }
  }
}
