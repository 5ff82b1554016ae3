package dev.weft.it.amso1100;

import static dev.weft.it.amso1100.Card.assertErrno;
import static dev.weft.it.amso1100.Card.texts;
import static dev.weft.it.rig.End.name;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.End;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.WeftUp;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** The register window, the probe, and the queues between the driver and the firmware. */
class Amso1100FirmwareTest {
  private static final int WINDOW = 0x1_0000;
  private static final String IMPATIENT =
      ", 'options': {'amso1100': {'queueSlots': 2, 'requestTimeout': '0.05s'}}";

  private final Rest rest = WeftUp.shared().rest();

  @Test
  void theWindowHoldsTheMagicTheVersionAndTheIvn() {
    Card card = Card.make(rest, "");

    assertThat(card.read(4, WINDOW, 16)).isEqualTo("4345504845555300" + "00000004" + "00000012");
    assertThat(card.read(4, WINDOW + 0x14, 12)).isEqualTo("00000040" + "00000200" + "00000100");
    assertThat(card.read(4, WINDOW + 0x100 + 4, 1)).as("INIT in the first slot").isEqualTo("32");
    assertErrno(rest.tryGet(card.name() + "/amso1100:read?offset=16384&length=1"), "EINVAL");
    assertThat(rest.get(card.name()).at("/limits/maxQp").asInt()).isEqualTo(16_000);
    String other = name(rest.post("adapters", "{'model': 'iwarp'}"));
    rest.tryGet(other + "/amso1100").refused(400, "amso1100");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "'magic': 'CEPHEUZ', 'version': 3 | EIO",
        "'version': 3 | EINVAL",
        "'ivn': 17 | EINVAL",
        "'bar2Bytes': 4096, 'magic': '' | ENODEV"
      })
  void aWrongCardFailsTheProbeAndStaysUnclaimed(String flaw, String errno) {
    Card card = Card.make(rest, "");

    assertErrno(card.call("probe", "{" + flaw + "}"), errno);

    assertThat(card.insides().get("probeErrno").asString()).isEqualTo(errno);
    assertThat(card.recent("requests")).endsWith("RNIC_SETCONFIG", "RNIC_CLOSE", "TERM");
    assertThat(card.read(0, 0x20, 4)).as("interrupts are off").isEqualTo("01000000");
    assertErrno(card.create("cqs", "{}"), "ENODEV");
    assertErrno(rest.tryPost("listeners", "{'adapter': '%s'}", card.name()), "ENODEV");
    assertThat(card.call("probe", "{}").ok().get("claimed").asBoolean()).isTrue();
    card.create("cqs", "{}").ok();
    assertErrno(card.call("probe", "{}"), "EBUSY");
  }

  @Test
  void startUpSendsInitOpenAndQueryAndOnlyTheLastTwoGetReplies() {
    JsonNode insides = Card.make(rest, "").insides();

    assertThat(texts(insides.at("/requests/recent"), "id")).containsExactly("50", "1", "2", "3");
    assertThat(texts(insides.at("/replies/recent"), "id")).containsExactly("1", "2", "3");
    assertThat(insides.get("cells").asInt()).isEqualTo(4);
  }

  @Test
  void withTheFirmwarePausedSevenRequestsQueueAndTheEighthWaits() throws Exception {
    Card card = Card.make(rest, ", 'options': {'amso1100': {'queueSlots': 8}}");
    String pause = card.pause();
    try (var callers = Executors.newVirtualThreadPerTaskExecutor()) {
      List<Future<Rest.Answer>> calls =
          IntStream.range(0, 8)
              .mapToObj(_ -> callers.submit(() -> card.create("cqs", "{}")))
              .toList();

      await().until(() -> card.number("/waitingRequests") == 1);
      assertThat(card.number("/requests/pending")).isEqualTo(7);
      assertThat(card.insides().get("requestTimeout").asString()).isEqualTo("60s");
      card.create("pds", "{}").ok();
      for (int loop = 0; loop < 4; loop++) {
        Card.make(rest, "").create("cqs", "{}").ok();
      }
      assertThat(calls).noneMatch(Future::isDone);

      rest.delete(pause);
      for (Future<Rest.Answer> call : calls) {
        call.get().ok();
      }
    }
    assertThat(texts(rest.get(card.name() + "/amso1100/queues").get("queues"), "index"))
        .containsExactly("3", "4", "5", "6", "7", "8", "9", "10");
  }

  @Test
  void aRequestThatIsNeverAnsweredTimesOutAndLeavesNothingHalfMade() {
    Card card = Card.make(rest, IMPATIENT);
    String region = name(card.create("mrs", "{'length': 1}").ok());
    List<Runnable> calls =
        List.of(
            () -> assertErrno(card.create("qps", "{'id': 'q'}"), "ETIMEDOUT"),
            () -> assertErrno(rest.tryDelete(region), "ETIMEDOUT"),
            () -> assertErrno(card.call("addAddress", "{'address': '192.0.2.1'}"), "ETIMEDOUT"),
            () ->
                assertErrno(
                    rest.tryPost("listeners", "{'adapter': '%s'}", card.name()), "ETIMEDOUT"),
            () ->
                assertErrno(
                    rest.tryPost(
                        "connections",
                        "{'adapter': '%s', 'peerAddress': '10.9.9.9', 'port': 1}",
                        card.name()),
                    "ETIMEDOUT"));
    for (Runnable call : calls) {
      String pause = card.pause();
      call.run();
      call.run(); // This one finds no room.
      rest.delete(pause);
    }

    assertThat(card.number("/timedOutRequests")).isEqualTo(10);
    assertThat(card.number("/lateReplies")).isEqualTo(5);
    assertThat(rest.list(card.name() + "/cqs")).isEmpty();
    assertThat(rest.list("listeners?adapter=" + card.name())).isEmpty();
    rest.delete(region);
    card.call("addAddress", "{'address': '192.0.2.1'}").ok();
    card.create("qps", "{'id': 'q'}").ok();
    assertThat(card.queues()).extracting(q -> q.get("index").asInt()).containsExactly(3, 4, 5);
  }

  @Test
  void deletingAPausedAdapterEndsTheCallsThatWait() throws Exception {
    Card card = Card.make(rest, "");
    card.pause();
    try (var callers = Executors.newVirtualThreadPerTaskExecutor()) {
      Future<Rest.Answer> call = callers.submit(() -> card.create("cqs", "{}"));
      await().until(() -> card.number("/requests/pending") == 1);

      rest.delete(card.name());

      call.get().refused(404, "deleted");
    }
  }

  @ParameterizedTest
  @CsvSource({"62,EADDRINUSE", "30,EBUSY", "44,EINVAL", "13,EAGAIN", "70,EAGAIN", "68,ENOMEM"})
  void aReplysStatusGivesItsErrnoAndTheCallIsUndone(int status, String errno) {
    Card card = Card.make(rest, "");
    card.force("QP_CREATE", status);

    JsonNode facts = assertErrno(card.create("qps", "{}"), errno);

    assertThat(facts.get("firmwareStatus").asInt()).isEqualTo(status);
    assertThat(card.recent("requests")).endsWith("CQ_CREATE", "QP_CREATE", "CQ_DESTROY");
    assertThat(rest.list(card.name() + "/cqs")).isEmpty();
  }

  @Test
  void theFirmwareChecksDepthsAndStates() {
    Card card = Card.make(rest, "");
    String qp = name(card.create("qps", "{}").ok());

    assertThat(
            Stream.of(
                card.create("cqs", "{'cqe': 4097}"),
                card.create("qps", "{'maxSendWr': 513}"),
                card.create("qps", "{'maxRecvWr': 513}"),
                rest.tryPost(qp + ":modify", "{'state': 'RTS'}"),
                rest.tryPost(qp + ":modify", "{'attributes': {'maxRdAtomic': 129}}")))
        .map(answer -> assertErrno(answer, "EAGAIN").get("firmwareStatus").asInt())
        .containsExactly(34, 22, 23, 18, 24);
    assertThat(rest.get(qp).at("/attributes/maxRdAtomic").asInt()).isEqualTo(128);
  }

  @Test
  void aRegionsPagesThatDoNotFitItsFirstMessageFollowInPblMessages() {
    Card card = Card.make(rest, "");
    String pd = name(card.create("pds", "{}").ok());

    // The first message has room for 60 pages, and each later one for 61.
    card.create("mrs", "{'length': %d, 'pd': '%s'}", 122 * 4096, pd).ok();
    card.create("qps", "{'pd': '%s'}", pd).ok();
    rest.delete(pd + "?force=true");

    assertThat(card.recent("requests").stream().skip(4))
        .containsExactly(
            "NSMR_REGISTER",
            "NSMR_PBL",
            "NSMR_PBL",
            "CQ_CREATE",
            "QP_CREATE",
            "QP_DESTROY",
            "CQ_DESTROY",
            "STAG_DEALLOC");
    assertErrno(card.create("mrs", "{'length': 0}"), "EINTR");
    card.force("NSMR_PBL", 1);
    assertErrno(card.create("mrs", "{'length': 1000000}"), "ENOMEM");
    assertThat(card.recent("requests")).endsWith("NSMR_REGISTER", "NSMR_PBL", "STAG_DEALLOC");
  }

  @Test
  void addressesAreAddedOnceAndAListenerNeedsTheAdaptersOwn() {
    Card card = Card.make(rest, "");
    String own = "{'address': '%s'}".formatted(rest.get(card.name()).get("ipAddress").asString());

    assertErrno(card.call("addAddress", own), "EADDRINUSE");
    card.call("deleteAddress", own).ok();

    assertErrno(card.call("deleteAddress", own), "EADDRNOTAVAIL");
    assertErrno(rest.tryPost("listeners", "{'adapter': '%s'}", card.name()), "EADDRNOTAVAIL");
    String connect = "{'adapter': '%s', 'peerAddress': '10.9.9.9', 'port': 1}";
    assertErrno(rest.tryPost("connections", connect, card.name()), "EADDRNOTAVAIL");
    card.call("addAddress", own).ok();
    assertErrno(rest.tryPost("connections", connect, card.name()), "EHOSTUNREACH");
    rest.delete(name(End.listen(rest, card.name(), true)));
    assertThat(card.recent("requests")).endsWith("EP_LISTEN_CREATE", "EP_LISTEN_DESTROY");
  }

  @Test
  void numbersAddressesTheMtuAndAFailedProbeSurviveAKill(@TempDir Path folder) {
    try (var weft = new WeftUp("--data", folder.toString())) {
      Card card = Card.make(weft.rest(), "");
      Card unclaimed = Card.make(weft.rest(), "");
      assertErrno(unclaimed.call("probe", "{'ivn': 17}"), "EINVAL");
      List<String> doomed =
          List.of(name(card.create("pds", "{}").ok()), name(card.create("cqs", "{}").ok()));
      card.create("pds", "{}").ok();
      String qp = name(card.create("qps", "{}").ok());
      String region = name(card.create("mrs", "{'length': 9}").ok());
      doomed.forEach(weft.rest()::delete);
      card.call("addAddress", "{'address': '192.0.2.1', 'prefixLength': 24}").ok();
      card.call("setMtu", "{'mtu': 4000}").ok();
      End.listen(weft.rest(), card.name(), true);
      JsonNode before = card.insides();

      weft.killAndRestart();

      JsonNode after = card.insides();
      for (String part : List.of("pds", "addresses", "ethernet", "cells")) {
        assertThat(after.get(part)).isEqualTo(before.get(part));
      }
      assertThat(card.queues()).extracting(q -> q.get("index").asInt()).containsExactly(4, 5, 6);
      assertThat(card.queue(5).get("resource").asString()).isEqualTo(qp);
      card.create("pds", "{}").ok();
      assertThat(texts(card.insides().get("pds"), "pdId")).containsExactly("0", "2", "3");
      assertErrno(card.call("addAddress", "{'address': '192.0.2.1'}"), "EADDRINUSE");
      weft.rest().delete(region);
      assertErrno(unclaimed.create("cqs", "{}"), "ENODEV");
      unclaimed.call("probe", "{}").ok();
      await().until(() -> card.recent("replies").contains("EP_LISTEN_CREATE"));
      End end = End.connect(weft.rest(), unclaimed.name(), card.name());
      end.roundTrip(end.peer().register(1000), 1);
    }
  }
}
