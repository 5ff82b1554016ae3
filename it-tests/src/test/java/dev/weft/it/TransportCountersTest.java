package dev.weft.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.End;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.TwoHosts;
import dev.weft.it.rig.WeftUp;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** What sysfs shows as {@code hw_counters}. */
class TransportCountersTest {
  private final Rest rest = WeftUp.shared().rest();

  @ParameterizedTest
  @ValueSource(strings = {"ib", "iwarp"})
  void requestsAndRefusalsAreCounted(String model) {
    try (var hosts = TwoHosts.on(rest, model)) {
      End end = hosts.connect();
      End peer = end.peer();
      JsonNode remote = peer.register(20_000);
      end.roundTrip(remote, 1);
      // An iWARP initiator opens its stream with an empty write.
      assertThat(count(hosts.b(), "rxWriteRequests")).isEqualTo(model.equals("ib") ? 1 : 2);
      assertThat(count(hosts.b(), "rxReadRequests")).isEqualTo(1);
      assertThat(count(hosts.a(), "rxWriteRequests")).isZero();
      assertThat(count(hosts.a(), "reqCqeError")).isZero();

      peer.postRecv(1, remote);
      String status = end.rdma("RDMA_READ", end.register(30_000), remote);

      assertThat(count(hosts.b(), "respRemoteAccessErrors")).isEqualTo(1);
      assertThat(count(hosts.a(), "reqCqeError")).isEqualTo(1);
      assertThat(count(hosts.a(), "reqRemoteAccessErrors"))
          .isEqualTo(status.equals("REM_ACCESS_ERR") ? 1 : 0);
      awaitCount(hosts.b(), "respCqeError");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"ib", "iwarp"})
  void atomicsAndSendsThatAreTooLongAreCounted(String model) {
    try (var hosts = TwoHosts.on(rest, model)) {
      End end = hosts.connect();
      JsonNode remote =
          rest.post(
              hosts.b() + "/mrs", "{'length': 8, 'access': ['LOCAL_WRITE', 'REMOTE_ATOMIC']}");
      assertThat(end.rdma("ATOMIC_FETCH_AND_ADD", end.register(8), remote)).isEqualTo("SUCCESS");
      assertThat(count(hosts.b(), "rxAtomicRequests")).isEqualTo(1);

      end.peer().postRecv(1, remote);
      end.postSend(1, end.register(9));

      assertThat(end.peer().poll(1).getFirst().get("status").asString()).isEqualTo("LOC_LEN_ERR");
      assertThat(count(hosts.b(), "respLocalLengthError")).isEqualTo(1);
    }
  }

  @Test
  void lossAndMissingReceivesAreCounted() {
    try (var hosts = TwoHosts.on(rest, "ib")) {
      End end = hosts.connect();
      JsonNode local = end.register(1 << 20);
      JsonNode remote = end.peer().register(1 << 20);
      String port = hosts.port(hosts.a());

      for (String kind : new String[] {"drop", "duplicate"}) {
        String fault =
            hosts.inject("'fabricPort': '%s', '%s': {'probability': 0.03, 'seed': 1}", port, kind);
        assertThat(end.rdma("RDMA_WRITE", local, remote)).isEqualTo("SUCCESS");
        rest.delete(fault);
      }
      assertThat(count(hosts.b(), "outOfSequence")).isPositive();
      assertThat(count(hosts.a(), "packetSeqErr")).isPositive();
      assertThat(count(hosts.b(), "duplicateRequest")).isPositive();
      assertThat(count(hosts.b(), "rxWriteRequests")).isEqualTo(2);

      end.postSend(1, end.register(8));
      awaitCount(hosts.b(), "outOfBuffer");
      awaitCount(hosts.a(), "rnrNakRetryErr");
      hosts.inject("'fabricPort': '%s', 'drop': {'probability': 1}", port);
      awaitCount(hosts.a(), "localAckTimeoutErr");
    }
  }

  private void awaitCount(String adapter, String counter) {
    await(counter).atMost(Duration.ofSeconds(30)).until(() -> count(adapter, counter) > 0);
  }

  private long count(String adapter, String counter) {
    return rest.get(adapter + "/transportCounters").get(counter).asLong();
  }
}
