package dev.weft.it.install;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import dev.weft.it.rig.OrdinaryUser;
import dev.weft.it.rig.Program;
import dev.weft.it.rig.Rest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The archive, unpacked outside the checkout and reached through a link on the PATH. */
@Tag("interop")
class ArchiveTest {
  /** As docs/install.md lists them. Every JRE has these. */
  private static final String MODULES = "java.se,jdk.management,jdk.security.auth,jdk.unsupported";

  @TempDir static Path folder;
  private static Path installed;
  private static Path runtime;
  private static Path bin;

  @BeforeAll
  static void install() throws IOException {
    Path place = Files.createDirectory(folder.resolve("program files"));
    run("tar", "-xzf", only(Program.ROOT.resolve("distribution/target"), "*.tar.gz"), "-C", place);
    installed = only(place, "*");

    runtime = folder.resolve("a runtime");
    Path jlink = Path.of(System.getProperty("java.home"), "bin", "jlink");
    run(jlink, "-J-XX:TieredStopAtLevel=1", "--add-modules", MODULES, "--output", runtime);
    assertThat(runtime.resolve("bin/javac")).doesNotExist();

    // The system's programs, but for its Java and Maven.
    bin = Files.createDirectory(folder.resolve("bin"));
    run("sh", "-ec", "ln -s /usr/bin/* \"$0\"; rm -f \"$0\"/java* \"$0\"/mvn* \"$0\"/weft", bin);
    Files.createSymbolicLink(bin.resolve("weft"), bin.relativize(installed.resolve("bin/weft")));
  }

  /** JUnit would warn of each link. */
  @AfterAll
  static void removeLinks() {
    run("rm", "-rf", bin, folder.resolve("old"));
  }

  @Test
  void itHoldsTheLicenceAndTheManual() {
    assertThat(installed.resolve("LICENSE"))
        .hasSameTextualContentAs(Program.ROOT.resolve("LICENSE"));
    assertThat(installed.resolve("docs/install.md")).content().contains(MODULES);
  }

  @Test
  void itRunsFromAReadOnlyPlaceOnARuntimeAlone(@TempDir Path data) throws IOException {
    String script =
        "mount --bind -o ro \"$0\" \"$0\" && exec weft up --demo --port 0 --data 'my data'";
    try (var weft = new Program(data, withRuntime(), inOwnMounts(script, installed))) {
      weft.awaitOutput("Ctrl-C stops Weft.");

      assertThat(weft.output()).contains("equal").doesNotContain("WARN", "ERROR");
      assertThat(Path.of("/proc/" + weft.pid() + "/exe").toRealPath()).startsWith(runtime);
      var rest = new Rest(weft.awaitUrl(), Map.of());
      assertThat(rest.tryGet("/").body()).contains("<title>Weft");
      assertThat(rest.tryGet("/metrics").body()).contains("process_files_open");
      rest.post("fabrics", "{'id': 'lab', 'torus': {}}");
      var list = List.of("" + bin.resolve("weft"), "fabric", "list", "--server", rest.baseUrl());
      assertThat(new Program(data, withRuntime(), list).succeeded()).contains("lab");
      var version = List.of("" + bin.resolve("weft"), "--version");
      assertThat(new Program(data, withRuntime(), version).succeeded()).containsPattern("weft \\d");
      rest.post(
          "fabrics/lab/endpoints",
          "{'ufm': {'port': %d, 'username': 'u', 'password': 'p', 'tls': true}}",
          Program.freePorts());
    }
    assertThat(data.resolve("my data/postgres")).isDirectory();
  }

  @Test
  void aUserWhoIsNotRootRunsTheShellExampleAndItLeavesNothing() throws IOException {
    var user = new OrdinaryUser(folder);
    Path temporary = Files.createDirectory(user.home().resolve("tmp"));
    String options = Program.QUICK_START + " -Djava.io.tmpdir=" + temporary;
    var environment = Map.of("TMPDIR", temporary.toString(), "WEFT_JAVA_OPTS", options);
    String path = "PATH=" + withRuntime().get("PATH");
    String script = installed.resolve("examples/test-fabric.sh").toString();

    String output =
        user.run(user.home(), environment, List.of("env", "JAVA_HOME=", path, script)).succeeded();

    assertThat(output).isEqualTo("2 ports counted the cut.\n");
    assertThat(temporary).isEmptyDirectory();
  }

  @Test
  void itSaysWhenJavaIsMissingOrTooOld() throws IOException {
    Path old = folder.resolve("old");
    Files.createSymbolicLink(
        Files.createDirectories(old.resolve("bin")).resolve("java"), Path.of("/bin/false"));
    Files.writeString(old.resolve("release"), "JAVA_VERSION=\"1.8.0_392\"\n");

    assertThat(refusal("")).contains("needs Java 25 or later", "none was found", "JAVA_HOME");
    assertThat(refusal(old.toString())).contains(old + " is Java 8, which is too old");
  }

  @Test
  void aUsersMavenProjectTakesTheTestLibraryFromIt() throws IOException {
    // The build's own repository stands in for Maven Central, and is only read.
    Path settings =
        Files.writeString(
            folder.resolve("settings.xml"),
            """
            <settings><localRepository>%s</localRepository><mirrors><mirror>
              <id>copy</id><mirrorOf>central</mirrorOf><url>%s</url>
            </mirror></mirrors></settings>
            """
                .formatted(folder.resolve("repository"), OrdinaryUser.MAVEN_REPOSITORY.toUri()));

    var maven =
        new Program(
            installed.resolve("examples/junit"),
            Map.of(
                "PATH",
                bin + ":" + System.getenv("PATH"),
                "MAVEN_OPTS",
                Program.QUICK_START,
                "WEFT_JAVA_OPTS",
                Program.QUICK_START),
            List.of("mvn", "-B", "-ntp", "-s", "" + settings, "-gs", "" + settings, "test"));

    assertThat(maven.succeeded()).contains("Tests run: 1, Failures: 0, Errors: 0, Skipped: 0");
  }

  private static String refusal(String javaHome) {
    String script =
        """
        for place in /usr/lib/jvm /opt/java; do [ ! -d $place ] || mount -t tmpfs none $place; done
        exec weft --help
        """;
    var environment = Map.of("PATH", "" + bin, "JAVA_HOME", javaHome, "HOME", "" + folder);
    var weft = new Program(folder, environment, inOwnMounts(script, folder));
    assertThat(weft.exitCode()).isEqualTo(1);
    assertThat(weft.output()).startsWith("weft: ").hasLineCount(1);
    return weft.output();
  }

  private static Map<String, String> withRuntime() {
    return Map.of("PATH", bin + ":" + runtime.resolve("bin"), "JAVA_HOME", "");
  }

  private static List<String> inOwnMounts(String script, Path argument) {
    return List.of("unshare", "--map-root-user", "--mount", "sh", "-c", script, "" + argument);
  }

  private static Path only(Path folder, String glob) throws IOException {
    try (var found = Files.newDirectoryStream(folder, glob)) {
      return Iterables.getOnlyElement(found);
    }
  }

  private static void run(Object... command) {
    new Program(folder, Map.of(), Stream.of(command).map(String::valueOf).toList()).succeeded();
  }
}
