package dev.weft.cli.sysfs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FileTreeTest {
  @TempDir Path folder;

  @Test
  void aLaterRunTakesOverTheTreeAndRemovesOnlyItsOwnFiles() throws IOException {
    show(Map.of("a/x", "1", "b/in/x", "2", "c/x", "3"));
    Files.writeString(at("c/notes"), "mine");

    show(Map.of("a/x", "4"));

    assertThat(at("a/x")).hasContent("4");
    assertThat(at("b")).doesNotExist();
    assertThat(at("c").toFile().list()).containsExactly("notes");
  }

  @Test
  void anothersFolderIsRefusedAndNothingChanges() throws IOException {
    Files.writeString(Files.createDirectories(at("b")).resolve("x"), "mine");

    assertThatIOException()
        .isThrownBy(() -> show(Map.of("a/x", "1", "b/x", "2")))
        .withMessageContaining("not made by weft sysfs");

    assertThat(at("b/x")).hasContent("mine");
    assertThat(at("a")).doesNotExist();
  }

  @Test
  void aLinkInPlaceOfAFolderIsNotFollowed() throws IOException {
    show(Map.of("a/x", "1"));
    Path moved = Files.move(at("a"), folder.resolve("moved"));
    Files.createSymbolicLink(at("a"), moved);

    assertThatIOException().isThrownBy(() -> show(Map.of("a/x", "2")));

    assertThat(moved.resolve("x")).hasContent("1");
  }

  @Test
  void aLinkAboveTheTreeLeadsNothingOutOfTheFolder(@TempDir Path outside) throws IOException {
    for (String name : List.of(".weft-sysfs", "class", "class/infiniband")) {
      Files.createDirectories(folder.resolve(name).getParent());
      Path link = Files.createSymbolicLink(folder.resolve(name), outside);

      assertThatIOException()
          .isThrownBy(() -> show(Map.of("a/x", "1")))
          .withMessageContaining(name + " was not made");

      assertThat(outside).isEmptyDirectory();
      Files.delete(link);
    }
  }

  @Test
  void aFileIsReplacedAndNotRewritten() throws IOException {
    try (var tree = new FileTree(folder)) {
      tree.show(Map.of("a/x", "1"));
      try (var opened = Files.newInputStream(at("a/x"))) {
        tree.show(Map.of("a/x", "2"));

        assertThat(opened).hasContent("1");
        assertThat(at("a/x")).hasContent("2");
      }
    }
  }

  private void show(Map<String, String> files) throws IOException {
    try (var tree = new FileTree(folder)) {
      tree.show(files);
    }
  }

  private Path at(String path) {
    return folder.resolve("class/infiniband").resolve(path);
  }
}
