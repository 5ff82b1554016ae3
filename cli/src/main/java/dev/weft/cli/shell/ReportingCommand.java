package dev.weft.cli.shell;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.cli.client.Json;
import java.util.Arrays;
import java.util.Iterator;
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

  /** Prints every page of a list as one, and keeps no page. */
  protected final void reportList(String path, String field, Function<List<Json>, Table> table) {
    if (json) {
      printJsonOfList(path, field);
    } else {
      terminal().print(during("Listing " + field, () -> tableOfList(path, field, table)).lines());
    }
  }

  /** Prints each page's items as they come, between the brackets of one list. */
  private void printJsonOfList(String path, String field) {
    String opening = "{\n  \"" + field + "\": [";
    String closing = "\n  ]\n}\n";
    boolean begun = false;
    for (Iterator<Json> pages = api().pages(path, "").iterator(); pages.hasNext(); ) {
      Json page = pages.next();
      if (!page.list(field).isEmpty()) {
        byte[] alone = Json.of(field, page.get(field).value()).indented();
        terminal().write((begun ? "," : opening).getBytes(UTF_8));
        terminal()
            .write(Arrays.copyOfRange(alone, opening.length(), alone.length - closing.length()));
        begun = true;
      }
    }
    terminal()
        .write(((begun ? "\n  " : opening) + "],\n  \"nextPageToken\": \"\"\n}\n").getBytes(UTF_8));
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
