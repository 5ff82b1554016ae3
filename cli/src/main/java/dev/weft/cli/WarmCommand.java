package dev.weft.cli;

import dev.weft.cli.shell.Exit;
import dev.weft.cli.warm.Training;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;

/** {@code weft warm}. */
@Command(
    name = "warm",
    description =
        "Trains this build's AOT cache, once, so that Weft and its commands start sooner.",
    footer = "  weft warm")
final class WarmCommand implements Callable<Integer> {
  @Override
  public Integer call() throws IOException {
    System.out.println("The cache is in " + Training.now());
    return Exit.OK;
  }
}
