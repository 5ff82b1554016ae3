package dev.weft.cli.shell;

import java.util.function.Predicate;
import picocli.CommandLine.Model.CommandSpec;

/** A command with options or subcommands that are costly to describe. */
public interface Branching {
  /** Adds those that belong to the subcommands whose names are wanted. */
  void branch(CommandSpec spec, Predicate<String> wanted);
}
