package dev.weft.it.bench;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.io.Resources;
import dev.weft.it.rig.Rest;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** An HTTP client that costs as little as pgbench does, and checks every answer. */
record Wrk(Rest rest, int clients, int seconds) {
  /** The successes of a run. Each client may have had one more under way when it ended. */
  record Run(long count, double seconds) {}

  /** Posts until its time is up. The arguments are those of {@code calls.lua}. */
  Run post(String path, String... arguments) {
    List<String> command =
        new ArrayList<>(
            List.of("wrk", "--threads=1", "--connections=" + clients, "--duration=" + seconds));
    command.add("--script=" + Resources.getResource(Wrk.class, "calls.lua").getPath());
    rest.headers().forEach((name, value) -> command.add("--header=" + name + ": " + value));
    command.addAll(List.of(rest.baseUrl() + "/v1/" + path, "--"));
    String output = Tools.run(command, arguments);
    long[] totals =
        Stream.of(output.lines().toList().getLast().split(" "))
            .mapToLong(Long::parseLong)
            .toArray();
    assertThat(totals[1]).as(output).isZero();
    return new Run(totals[0], totals[2] / 1e6);
  }
}
