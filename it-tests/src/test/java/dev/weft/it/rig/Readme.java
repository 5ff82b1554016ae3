package dev.weft.it.rig;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Runs the README's curl lines, and the RDMA write that it points to next, unchanged. */
public final class Readme {
  private Readme() {}

  public static void runCurlLines(Deployment weft, Path folder) throws IOException {
    String lines = firstBlockWithCurl("README.md") + firstBlockWithCurl("docs/verbs.md");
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

    assertThat(output)
        .containsSubsequence("\"state\": \"ESTABLISHED\"", "\"status\": \"SUCCESS\"", "aGVsbG8=");
  }

  private static String firstBlockWithCurl(String page) throws IOException {
    return Pattern.compile("```sh\n(.*?)```", Pattern.DOTALL)
        .matcher(Files.readString(Program.ROOT.resolve(page)))
        .results()
        .map(block -> block.group(1))
        .filter(block -> block.contains("curl "))
        .findFirst()
        .orElseThrow();
  }
}
