package dev.weft.kit.rpc;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** Reads the small files that hold tokens, passwords, keys and certificates. */
public final class SecretFiles {
  private static final int MAX_BYTES = 4 << 20;

  private SecretFiles() {}

  /** The file as UTF-8, without the mark that some editors put first. */
  public static String text(Path file) throws IOException {
    if (Files.isDirectory(file)) {
      // Docker makes a folder where the source of a mount is missing.
      throw new IOException(file + ": is a folder, and must be a file");
    }
    try (InputStream in = Files.newInputStream(file)) {
      return new String(in.readNBytes(MAX_BYTES), UTF_8).replaceFirst("^\uFEFF", "");
    }
  }
}
