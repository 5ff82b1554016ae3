package dev.weft.it.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.End;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.DoubleStream;
import tools.jackson.databind.JsonNode;

/**
 * One kind of work, timed with {@code :repeat} and with UCX.
 *
 * @param count how many messages UCX moves in a run of about a second
 */
record Transfer(String name, boolean reads, int size, long count) {
  /** So little that a run drains before it answers. What it left would hold up the next. */
  private static final int MOST_BYTES_POSTED = 64 << 20;

  /** Moves a region's bytes again and again for a time, and returns the messages a second. */
  interface Mover {
    double rate(End end, JsonNode local, JsonNode remote, double seconds);
  }

  /**
   * Adds its row, in microseconds for each message.
   *
   * @param peers UCX under each of its settings, of which the one with the best median counts
   * @param seconds about how long a run takes
   */
  void compare(End end, List<Ucx> peers, int runs, double seconds, Ratios table) {
    compare(end, this::repeat, peers, runs, seconds, table);
  }

  /** The same, with another way to post the work. */
  void compare(End end, Mover weft, List<Ucx> peers, int runs, double seconds, Ratios table) {
    byte[] bytes = End.randomBytes(size, size);
    JsonNode local = reads ? end.register(size) : end.register(bytes);
    JsonNode remote = reads ? end.peer().register(bytes) : end.peer().register(size);
    double[][] theirs = new double[peers.size()][runs];
    var ours = DoubleStream.builder();
    weft.rate(end, local, remote, 2 * seconds); // For the JIT compiler.
    for (int run = 0; run < runs; run++) {
      ours.add(1e6 / weft.rate(end, local, remote, seconds));
      for (int peer = 0; peer < theirs.length; peer++) {
        long messages = Math.max(2, (long) (count * seconds));
        theirs[peer][run] =
            1e6 / peers.get(peer).rate(reads ? "ucp_get" : "ucp_put_bw", size, messages);
      }
    }
    assertThat(end.read(reads ? local : remote)).isEqualTo(bytes);
    double[] best = Collections.min(List.of(theirs), Comparator.comparingDouble(Ratios::median));
    table.add(name + ", µs each", DoubleStream.of(best), ours.build());
  }

  /** Runs it untimed. */
  void warmUp(End end, double seconds) {
    var _ = repeat(end, end.register(size), end.peer().register(size), seconds);
  }

  /** Adds a row that has another connection of Weft's as its peer. The two take turns. */
  void compare(String row, End end, End other, int runs, double seconds, Ratios table) {
    var theirs = DoubleStream.builder();
    var ours = DoubleStream.builder();
    for (int run = 0; run < runs; run++) {
      theirs.add(1e6 / repeat(other, other.register(size), other.peer().register(size), seconds));
      ours.add(1e6 / repeat(end, end.register(size), end.peer().register(size), seconds));
    }
    table.add(row + ", µs each", theirs.build(), ours.build());
  }

  private double repeat(End end, JsonNode local, JsonNode remote, double seconds) {
    JsonNode answer =
        end.rest()
            .post(
                end.qp() + ":repeat",
                "{'request': %s, 'count': %d, 'depth': %d, 'duration': '%ss'}",
                End.rdmaRequest(reads ? "RDMA_READ" : "RDMA_WRITE", local, remote),
                Long.MAX_VALUE,
                Math.min(1_024, MOST_BYTES_POSTED / size),
                seconds);
    assertThat(answer.get("status").asString()).as(answer.toString()).isEqualTo("SUCCESS");
    assertThat(answer.get("completed").asLong()).isPositive();
    return answer.get("requestsPerSecond").asDouble();
  }
}
