package dev.weft.cli.shell;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;

/** Asks whether this process's output is a terminal. */
public final class Tty {
  private Tty() {}

  /** Java's own check needs standard input too, and its native calls start slower than a shell. */
  public static boolean is(int descriptor) {
    try {
      return new ProcessBuilder("/bin/sh", "-c", "test -t " + descriptor)
              .redirectOutput(Redirect.INHERIT)
              .redirectError(Redirect.INHERIT)
              .start()
              .onExit()
              .join()
              .exitValue()
          == 0;
    } catch (IOException noShell) {
      return false;
    }
  }
}
