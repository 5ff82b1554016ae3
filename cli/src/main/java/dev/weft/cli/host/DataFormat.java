package dev.weft.cli.host;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;

/** The mark that says how a data folder is laid out. */
public final class DataFormat {
  /** Raise it when an earlier Weft would misread the folder, or delete what it does not know. */
  private static final String CURRENT = "1";

  private static final String FILE = "weft-format";

  private DataFormat() {}

  /** Refuses a folder from a later version, and touches nothing. */
  public static void check(Path data) {
    Path mark = data.resolve(FILE);
    try {
      String found = Files.exists(mark) ? Files.readString(mark).strip() : CURRENT;
      if (!found.equals(CURRENT)) {
        throw new IllegalStateException(
            ("%s is from a newer Weft: its format is %s, and this one reads %s. Nothing was"
                    + " changed. Run the newer Weft, or use another --data")
                .formatted(data, found, CURRENT));
      }
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot read " + mark, e);
    }
  }

  /** Marks a folder that has no mark. Several workers may do so at once. */
  static void mark(Path data) {
    try {
      if (!Files.exists(data.resolve(FILE))) {
        Path draft = Files.createTempFile(Files.createDirectories(data), FILE, null);
        Files.writeString(draft, CURRENT + "\n", StandardOpenOption.SYNC);
        Files.move(draft, data.resolve(FILE), StandardCopyOption.ATOMIC_MOVE);
      }
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot use the data folder " + data, e);
    }
  }
}
