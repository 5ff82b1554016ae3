package dev.weft.testkit;

import java.nio.file.Files;
import java.nio.file.Path;

/** Published sample files, which have licences of their own and live outside the project. */
public final class SharedFiles {
  private SharedFiles() {}

  /** Finds one, for a test tagged {@code interop}. A missing file fails the test. */
  public static Path get(String relativePath) {
    String folder = System.getenv("WEFT_SHARED");
    Path root =
        folder != null
            ? Path.of(folder)
            : Path.of(System.getProperty("weft.root")).resolveSibling("shared");
    Path path = root.resolve(relativePath);
    if (!Files.exists(path)) {
      throw new AssertionError(path + " is missing; set WEFT_SHARED to the folder of samples");
    }
    return path;
  }
}
