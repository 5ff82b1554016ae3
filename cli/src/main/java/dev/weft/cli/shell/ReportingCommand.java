package dev.weft.cli.shell;

import dev.weft.cli.client.Json;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** A client command whose result is text for people or, with {@code --json}, the API's JSON. */
public abstract class ReportingCommand extends ClientCommand {
  @Option(
      names = "--json",
      scope = ScopeType.INHERIT,
      order = 100,
      description = "Prints the API's JSON.")
  protected boolean json;

  /** Prints an answer, or the lines that describe it. */
  protected final void report(Json answer, Supplier<List<String>> lines) {
    if (json) {
      terminal().write(answer.indented());
    } else {
      terminal().print(lines.get());
    }
  }

  protected final void report(Json answer, String line) {
    report(answer, () -> List.of(line));
  }

  /** Prints every page of a list as one. */
  protected final void reportList(String path, String field, Function<List<Json>, Table> table) {
    Json all = during("Listing " + field, () -> api().list(path, field));
    report(all, () -> table.apply(all.list(field)).lines());
  }

  /** Does work that may take long. */
  protected final <T> T during(String work, Supplier<T> task) {
    try (var _ = terminal().progress(work)) {
      return task.get();
    }
  }
}
