package dev.weft.it.rig;

import com.sun.security.auth.module.UnixSystem;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A user who is not root, with a new home: nobody if the tests run as root, and else their own. */
public final class OrdinaryUser {
  public static final Path MAVEN_REPOSITORY =
      Path.of(System.getProperty("user.home"), ".m2", "repository");

  private static final boolean ROOT = new UnixSystem().getUid() == 0;

  private static final String AS_NOBODY =
      """
      chown -R 65534:65534 "$HOME"
      exec setpriv --reuid=65534 --regid=65534 --clear-groups "$@"
      """;

  private final Path home;

  /** Opens the folder to everyone, and makes the home in it. */
  public OrdinaryUser(Path folder) throws IOException {
    Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-xr-x"));
    home = Files.createDirectory(folder.resolve("home"));
  }

  /** Root's own Maven repository is closed to others, and the tests may have no network. */
  public OrdinaryUser withMavenRepository() throws IOException {
    if (ROOT) {
      Path maven = Files.createDirectory(home.resolve(".m2"));
      Files.writeString(
          maven.resolve("settings.xml"), "<settings><offline>true</offline></settings>");
      new Program(maven, Map.of(), List.of("cp", "-R", MAVEN_REPOSITORY.toString(), "."))
          .succeeded();
    }
    return this;
  }

  /** All that is put here becomes the user's. */
  public Path home() {
    return home;
  }

  public Program run(Path folder, Map<String, String> environment, List<String> command) {
    var all = new HashMap<>(environment);
    all.put("HOME", home.toString());
    all.put("XDG_CACHE_HOME", home.resolve("cache").toString());
    all.put("XDG_DATA_HOME", home.resolve("data").toString());
    all.put("MAVEN_OPTS", ROOT ? "-Duser.home=" + home : "");
    List<String> wrapper = ROOT ? List.of("sh", "-ec", AS_NOBODY, "sh") : List.of();
    return new Program(folder, all, Stream.concat(wrapper.stream(), command.stream()).toList());
  }
}
