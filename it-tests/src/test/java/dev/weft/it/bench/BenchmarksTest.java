package dev.weft.it.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.testkit.SharedFiles;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BenchmarksTest {
  /** Only that they run: a shared machine's timings prove nothing. */
  @Test
  @Tag("interop")
  void runOnSmallFabrics(@TempDir Path scratch) throws Exception {
    String table = Benchmarks.run(scratch, 1, 8, 128, SharedFiles.get("topologies/k4-n3.topo"));

    assertThat(table)
        .contains("beside ftree: up", "k4-n3, beside minhop: memory", "128 hosts: ibnetdiscover");
  }
}
