package dev.weft.it.install;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.Iterables;
import dev.weft.it.rig.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The launcher's use of the cache. ImageTest sees a server run on a trained one. */
class AotCacheTest {
  @TempDir Path folder;
  private Path library;

  /** A copy whose jars may be touched. */
  @BeforeEach
  void install() throws IOException {
    String script =
        """
        mkdir bin && cp "$0"/src/dist/weft bin
        cp -R "$0"/target/dist libexec && cp "$0"/src/dist/launch.sh libexec
        mkdir -p libexec/lib && : >libexec/lib/other.jar
        """;
    shell(Map.of(), script, Program.ROOT.resolve("cli").toString()).succeeded();
    library = folder.resolve("libexec/lib/other.jar");
  }

  @Test
  void aCacheIsOfferedOnlyToItsOwnBuildAndOnlyIfOthersCannotWriteIt() throws IOException {
    Path cache = plantBrokenCache();
    assertThat(flags()).contains("AOTCache=" + cache);

    Files.setPosixFilePermissions(cache, PosixFilePermissions.fromString("rw-rw-rw-"));
    assertThat(flags()).doesNotContain("AOTCache");

    Files.setPosixFilePermissions(cache, PosixFilePermissions.fromString("rw-------"));
    Files.setLastModifiedTime(library, FileTime.fromMillis(0));
    assertThat(flags()).doesNotContain("AOTCache");
  }

  @Test
  void aCacheThatJavaCannotUseIsPassedOverInSilence() throws IOException {
    plantBrokenCache();

    assertThat(weft("", "--version")).startsWith("weft ").hasLineCount(1);
    assertThat(weft("-Xshare:off", "--version")).startsWith("weft ").hasLineCount(1);
    assertThat(weft("-XX:+UseZGC", "up --help")).startsWith("Usage: weft up");
  }

  @Test
  @Tag("interop")
  void aTerminalsWeftTrainsAndItsTrainingEndsWithIt() {
    String up = "unset CI; exec script -qc 'exec bin/weft up --ephemeral --port 0' /dev/null";
    String options = Program.QUICK_START + " -Djava.io.tmpdir=" + folder;
    var environment = Map.of("WEFT_JAVA_OPTS", options, "XDG_CACHE_HOME", "" + folder.resolve("c"));
    try (var terminal = shell(environment, up, "sh")) {
      terminal.awaitOutput("Weft is up.");
      ProcessHandle weft =
          Iterables.getOnlyElement(
              ProcessHandle.of(terminal.pid()).orElseThrow().children().toList());
      await().atMost(Duration.ofMinutes(1)).until(() -> trainers().findAny().isPresent());

      weft.destroyForcibly();

      await().atMost(Duration.ofMinutes(1)).until(() -> trainers().findAny().isEmpty());
    }
    assertThat(folder.resolve("c/weft/aot").toFile().list())
        .noneMatch(name -> name.matches("\\d+"));
  }

  private Stream<String> trainers() {
    return ProcessHandle.allProcesses()
        .flatMap(process -> process.info().commandLine().stream())
        .filter(line -> line.contains("AOTMode=record") && line.contains(folder.toString()));
  }

  private Path plantBrokenCache() throws IOException {
    String properties = weft("-XshowSettings:properties", "up --help");
    Path place = Path.of(properties.replaceFirst("(?s).*weft\\.aot = ([^\n]*).*", "$1"));
    assertThat(place.startsWith(folder)).isTrue();
    Files.createDirectories(place);
    for (String name : List.of("client.aot", "server.aot")) {
      Files.writeString(place.resolve(name), "This is no cache. ".repeat(1000));
      Files.setPosixFilePermissions(
          place.resolve(name), PosixFilePermissions.fromString("rw-------"));
    }
    return place.resolve("client.aot");
  }

  private String flags() {
    return weft("-XX:+PrintCommandLineFlags", "--version");
  }

  private String weft(String javaOptions, String words) {
    var environment = Map.of("WEFT_JAVA_OPTS", javaOptions, "XDG_CACHE_HOME", "" + folder);
    return shell(environment, "exec bin/weft " + words, "sh").succeeded();
  }

  private Program shell(Map<String, String> environment, String script, String argument) {
    return new Program(folder, environment, List.of("sh", "-ec", script, argument));
  }
}
