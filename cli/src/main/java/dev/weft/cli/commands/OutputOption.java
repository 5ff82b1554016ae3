package dev.weft.cli.commands;

import java.nio.file.Path;
import picocli.CommandLine.Option;

/** The option of the commands that write a document. */
final class OutputOption {
  @Option(
      names = {"-o", "--output"},
      paramLabel = "FILE",
      description = "Default: standard output.")
  Path file = Output.STANDARD;
}
