package dev.weft.it.docs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.Program;
import dev.weft.it.rig.WeftUp;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the tutorial's commands as printed, and looks for the answers that it shows. */
class TutorialTest {
  private static final Pattern STEP =
      Pattern.compile("```sh\n(.*?)```\n(?:```text\n(.*?)```)?", Pattern.DOTALL);

  @Test
  void eachStepGivesItsAnswer(@TempDir Path folder) throws IOException {
    List<MatchResult> steps =
        STEP.matcher(Files.readString(Program.ROOT.resolve("docs/tutorial.md"))).results().toList();
    // The shared Weft was started by that command, on a port of its own.
    assertThat(steps.getFirst().group(1)).isEqualTo("./weft up --ephemeral\n");
    var environment =
        Map.of(
            "PATH",
            Program.ROOT + ":" + System.getenv("PATH"),
            "WEFT_SERVER",
            WeftUp.shared().rest().baseUrl());

    for (MatchResult step : steps.subList(1, steps.size())) {
      String output =
          new Program(folder, environment, List.of("sh", "-ec", step.group(1))).succeeded();
      if (step.group(2) != null) {
        assertThat(squeezed(output))
            .containsSubsequence(
                Pattern.compile("[…\n]")
                    .splitAsStream(step.group(2))
                    .map(TutorialTest::squeezed)
                    .filter(part -> !part.isEmpty())
                    .toList());
      }
    }
    assertThat(folder.resolve("left.pcapng")).isNotEmptyFile();
    assertThat(WeftUp.shared().rest().tryGet("fabrics/tour").status()).isEqualTo(404);
  }

  private static String squeezed(String text) {
    return text.strip().replaceAll(" +", " ");
  }
}
