package dev.weft.it.rig;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Runs the README's first block of curl lines, unchanged. */
public final class Readme {
  private Readme() {}

  public static void runCurlLines(Deployment weft, Path folder) throws IOException {
    String lines =
        Pattern.compile("```sh\n(curl .*?)```", Pattern.DOTALL)
            .matcher(Files.readString(Program.ROOT.resolve("README.md")))
            .results()
            .findFirst()
            .orElseThrow()
            .group(1);
    // curl's own settings file sends the lines to this test's Weft, never to one on the usual port.
    Files.writeString(
        folder.resolve(".curlrc"),
        """
        connect-to = "::127.0.0.1:%d"
        noproxy = "*"
        header = "Authorization: Bearer %s"
        silent
        fail-with-body
        """
            .formatted(weft.port(), weft.token()));

    String output =
        new Program(folder, Map.of("CURL_HOME", folder.toString()), List.of("sh", "-ec", lines))
            .succeeded();

    assertThat(output).contains("\"state\": \"ESTABLISHED\"");
  }
}
