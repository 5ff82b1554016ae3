package dev.weft.cli.warm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.fail;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AotFolderTest {
  @TempDir Path temp;

  @Test
  void appearsWholeAndPrivateAndIsMadeOnce() throws IOException {
    AotFolder folder = folder("1", "weft.jar");

    folder.fill(
        partial -> {
          Files.writeString(partial.resolve("server.aot"), "classes");
          Files.writeString(partial.resolve("client.aot"), "classes");
          assertThat(folder.path()).doesNotExist();
        });

    assertThat(folder.path().resolve("server.aot")).hasContent("classes");
    assertThat(mode(folder.path())).isEqualTo("rwx------");
    assertThat(mode(folder.path().resolve("server.aot"))).isEqualTo("rw-------");
    folder.fill(_ -> fail("It was made again"));
  }

  @Test
  void isMadeAgainOnceACacheIsGone() throws IOException {
    AotFolder folder = folder("1", "weft.jar");
    folder.fill(partial -> Files.writeString(partial.resolve("client.aot"), "left over"));

    folder.fill(partial -> Files.writeString(partial.resolve("server.aot"), "classes"));

    assertThat(folder.path().resolve("server.aot")).hasContent("classes");
  }

  @Test
  void aFailureLeavesNothing() throws IOException {
    AotFolder folder = folder("1", "weft.jar");

    assertThatIOException()
        .isThrownBy(
            () ->
                folder.fill(
                    partial -> {
                      Files.writeString(partial.resolve("server.aot"), "half");
                      throw new IOException("No space left on device");
                    }));

    assertThat(temp.resolve("aot").toFile().list()).containsExactly("lock");
  }

  @Test
  void replacesEarlierBuildsAndThoseThatAreGoneButSparesOtherInstallations() throws IOException {
    folder("earlier", "weft.jar").fill(_ -> {});
    folder("other", "other.jar").fill(_ -> {});
    folder("gone", "gone.jar").fill(_ -> {});
    Files.delete(temp.resolve("gone.jar"));
    Files.createDirectories(temp.resolve("aot/partial-killed/scratch"));

    folder("new", "weft.jar").fill(_ -> {});

    assertThat(temp.resolve("aot").toFile().list())
        .containsExactlyInAnyOrder("lock", "new", "other");
    assertThat(temp.resolve("weft.jar")).exists();
  }

  private AotFolder folder(String key, String jar) throws IOException {
    return new AotFolder(temp.resolve("aot/" + key), Files.writeString(temp.resolve(jar), jar));
  }

  private static String mode(Path path) throws IOException {
    return PosixFilePermissions.toString(Files.getPosixFilePermissions(path));
  }
}
