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
    // What is printed is far smaller than the pages that it is made from, so no page is kept.
    String work = "Listing " + field;
    if (json) {
      terminal().write(during(work, () -> jsonOfList(path, field)));
    } else {
      terminal().print(during(work, () -> tableOfList(path, field, table)).lines());
    }
  }

  private byte[] jsonOfList(String path, String field) {
    return Json.of(field, api().list(path, field).map(Json::value), "nextPageToken", "").indented();
  }

  private Table tableOfList(String path, String field, Function<List<Json>, Table> table) {
    Table all = table.apply(List.of());
    api().pages(path, "").forEachOrdered(page -> all.addRowsOf(table.apply(page.list(field))));
    return all;
  }

  /** Does work that may take long. */
  protected final <T> T during(String work, Supplier<T> task) {
    try (var _ = terminal().progress(work)) {
      return task.get();
    }
  }
}
