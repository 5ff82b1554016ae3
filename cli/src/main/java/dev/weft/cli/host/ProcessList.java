package dev.weft.cli.host;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.base.Splitter;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import org.slf4j.LoggerFactory;

/** This process's arguments, as {@code ps} shows them to every user of the machine. */
public final class ProcessList {
  // Of /proc/self/stat, counted from the state, which follows the program's name.
  private static final int ARG_START = 45;

  private ProcessList() {}

  /** Overwrites the passwords in them, as database clients do. Only Linux allows it. */
  public static void hidePasswords() {
    try (var memory = new RandomAccessFile("/proc/self/mem", "rw")) {
      String shown = Files.readString(Path.of("/proc/self/cmdline"), ISO_8859_1);
      String stat = Files.readString(Path.of("/proc/self/stat"), ISO_8859_1);
      var fields = Splitter.on(' ').splitToList(stat.substring(stat.lastIndexOf(')') + 2));
      memory.seek(Long.parseLong(fields.get(ARG_START)));
      memory.write(JdbcUrls.mask(shown).getBytes(ISO_8859_1));
    } catch (IOException e) {
      LoggerFactory.getLogger(ProcessList.class)
          .warn("The process list shows the password in --database; use --database-password-file");
    }
  }
}
