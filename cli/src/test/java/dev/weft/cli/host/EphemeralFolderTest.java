package dev.weft.cli.host;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.util.FileSystemUtils;

class EphemeralFolderTest {
  @TempDir Path temporary;
  @TempDir Path elsewhere;

  @Test
  void anAbandonedFolderGoesButNotWhatItLinksTo() throws IOException {
    Path precious = Files.writeString(elsewhere.resolve("precious"), "kept");
    Path abandoned = abandoned();
    Files.createSymbolicLink(abandoned.resolve("data/link"), elsewhere);

    new EphemeralFolder(temporary).close();

    assertThat(temporary).isEmptyDirectory();
    assertThat(precious).hasContent("kept");
  }

  @Test
  void aCopyOfAnAbandonedFolderStays() throws IOException {
    Path abandoned = abandoned();
    Path copy = Path.of(abandoned + ".saved");
    FileSystemUtils.copyRecursively(abandoned, copy);

    new EphemeralFolder(temporary).close();

    assertThat(abandoned).doesNotExist();
    assertThat(copy.resolve("data/file")).exists();
  }

  @Test
  void aLinkToAFolderThatWasMovedAwayStays() throws IOException {
    Path link = abandoned();
    Files.createSymbolicLink(link, Files.move(link, elsewhere.resolve("moved")));

    new EphemeralFolder(temporary).close();

    assertThat(link.resolve("data/file")).exists();
    Files.delete(link);
  }

  @Test
  @Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void foldersThatOnlyLookLikeOneStay() throws Exception {
    Path withFile = Files.createDirectory(temporary.resolve("weft-ephemeral-1"));
    Files.createFile(withFile.resolve("lock"));
    Path withPipe = Files.createDirectory(temporary.resolve("weft-ephemeral-2"));
    assertThat(new ProcessBuilder("mkfifo", withPipe + "/lock").start().waitFor()).isZero();

    new EphemeralFolder(temporary).close();

    assertThat(withFile.resolve("lock")).exists();
    assertThat(withPipe.resolve("lock")).exists();
  }

  /** What kill -9 leaves: the same files, with no lock on them. */
  private Path abandoned() throws IOException {
    try (var live = new EphemeralFolder(elsewhere)) {
      Files.createFile(Files.createDirectory(live.path()).resolve("file"));
      Path folder = live.path().getParent();
      Path left = temporary.resolve(folder.getFileName());
      FileSystemUtils.copyRecursively(folder, left);
      return left;
    }
  }
}
