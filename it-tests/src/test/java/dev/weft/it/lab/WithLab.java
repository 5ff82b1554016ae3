package dev.weft.it.lab;

import dev.weft.it.rig.Labs;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.WeftUp;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;

/** A lab file in a folder of its own, and the shared Weft. */
abstract class WithLab {
  final Rest rest = WeftUp.shared().rest();
  @TempDir Path folder;

  Path file() {
    return folder.resolve("lab.yaml");
  }

  Labs apply(String text, String... options) {
    try {
      Files.writeString(file(), text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return run("apply", file(), options);
  }

  Labs delete(String... options) {
    return run("delete", file(), options);
  }

  static Labs run(String command, Path file, String... options) {
    return Labs.run(WeftUp.shared(), command, file, options);
  }

  boolean exists(String name) {
    return rest.tryGet(name).status() == 200;
  }
}
