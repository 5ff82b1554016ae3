package dev.weft.it.rig;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.stream.Stream;

/** The signals that Java cannot send. */
final class Signals {
  private Signals() {}

  /** Passes over a process that has ended. */
  static void send(String signal, List<ProcessHandle> processes) {
    var command =
        Stream.concat(
            Stream.of("sh", "-c", "kill -s \"$0\" \"$@\"", signal),
            processes.stream().filter(ProcessHandle::isAlive).map(process -> "" + process.pid()));
    try {
      new ProcessBuilder(command.toList()).start().onExit().join();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
