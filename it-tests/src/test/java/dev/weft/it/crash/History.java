package dev.weft.it.crash;

import com.google.common.base.Ascii;
import dev.weft.it.rig.Program;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.List;

/** Every blow, call and answer, in a file beside the processes' logs. */
final class History implements AutoCloseable {
  final Path file;
  private final PrintWriter out;

  History(long seed) throws IOException {
    Path logs = Files.createDirectories(Program.ROOT.resolve("it-tests/target/logs"));
    file = logs.resolve("crash-" + seed + ".history");
    out = new PrintWriter(Files.newBufferedWriter(file), true);
  }

  void add(String who, String what) {
    String line = Ascii.truncate(what.replaceAll("\\s+", " "), 600, "...");
    out.println(
        LocalTime.now(ZoneId.systemDefault()).truncatedTo(ChronoUnit.MILLIS)
            + " "
            + who
            + " "
            + line);
  }

  String tail(int count) throws IOException {
    List<String> lines = Files.readAllLines(file);
    return String.join("\n", lines.subList(Math.max(0, lines.size() - count), lines.size()));
  }

  @Override
  public void close() {
    out.close();
  }
}
