package dev.weft.cli.commands;

import dev.weft.cli.client.Api;
import dev.weft.cli.shell.Terminal;
import dev.weft.cli.shell.Units;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Where a document goes. A file is opened with the first bytes, so a refusal leaves it alone. */
final class Output implements AutoCloseable {
  static final Path STANDARD = Path.of("-");

  private final Terminal terminal;
  private final Path file;
  private @Nullable OutputStream stream;
  private long length;

  Output(Terminal terminal, Path file) {
    this.terminal = terminal;
    this.file = file;
  }

  /** Saves one whole document. */
  static void save(Api api, String path, Terminal terminal, Path file) throws IOException {
    try (var progress = terminal.progress("Downloading");
        var output = new Output(terminal, file)) {
      api.download(
          path,
          (bytes, count) -> {
            output.write(bytes, count);
            progress.show("Downloading, " + Units.showBytes((double) output.length));
          });
    }
  }

  long length() {
    return length;
  }

  void write(byte[] bytes, int count) {
    length += count;
    if (file.equals(STANDARD)) {
      terminal.write(bytes, count);
      return;
    }
    try {
      if (stream == null) {
        stream = Files.newOutputStream(file);
      }
      stream.write(bytes, 0, count);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() throws IOException {
    if (stream != null) {
      stream.close();
    }
  }
}
