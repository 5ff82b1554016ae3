package dev.weft.it.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.End;
import java.util.List;
import java.util.stream.DoubleStream;
import tools.jackson.databind.JsonNode;

/**
 * One kind of work, timed with {@code :repeat} and with UCX.
 *
 * @param count how many messages UCX moves in a run of about a second
 */
record Transfer(String name, boolean reads, int size, long count) {
  /**
   * Adds its row, in microseconds for each message.
   *
   * @param peers UCX under each of its settings, of which the best counts
   * @param seconds about how long a run takes
   */
  void compare(End end, List<Ucx> peers, int runs, double seconds, Ratios table) {
    byte[] bytes = End.randomBytes(size, size);
    JsonNode local = reads ? end.register(size) : end.register(bytes);
    JsonNode remote = reads ? end.peer().register(bytes) : end.peer().register(size);
    var theirs = DoubleStream.builder();
    var ours = DoubleStream.builder();
    repeat(end, local, remote, 2 * seconds); // For the JIT compiler.
    for (int run = 0; run < runs; run++) {
      ours.add(1e6 / repeat(end, local, remote, seconds));
      for (Ucx peer : peers) {
        long messages = Math.max(2, (long) (count * seconds));
        theirs.add(1e6 / peer.rate(reads ? "ucp_get" : "ucp_put_bw", size, messages));
      }
    }
    assertThat(end.read(reads ? local : remote)).isEqualTo(bytes);
    table.add(name + ", µs each", theirs.build(), ours.build());
  }

  /** Adds a row that has another connection of Weft's as its peer. The two take turns. */
  void compare(String row, End end, End other, int runs, double seconds, Ratios table) {
    var theirs = DoubleStream.builder();
    var ours = DoubleStream.builder();
    for (int run = 0; run < runs; run++) {
      theirs.add(1e6 / repeat(other, other.register(size), other.peer().register(size), seconds));
      ours.add(1e6 / repeat(end, end.register(size), end.peer().register(size), seconds));
    }
    double median = theirs.build().sorted().toArray()[runs / 2];
    table.add(row + ", µs each", DoubleStream.of(median), ours.build());
  }

  private double repeat(End end, JsonNode local, JsonNode remote, double seconds) {
    JsonNode answer =
        end.rest()
            .post(
                end.qp() + ":repeat",
                "{'request': %s, 'count': %d, 'depth': 1024, 'duration': '%ss'}",
                End.rdmaRequest(reads ? "RDMA_READ" : "RDMA_WRITE", local, remote),
                Long.MAX_VALUE,
                seconds);
    assertThat(answer.get("status").asString()).as(answer.toString()).isEqualTo("SUCCESS");
    assertThat(answer.get("completed").asLong()).isPositive();
    return answer.get("requestsPerSecond").asDouble();
  }
}
