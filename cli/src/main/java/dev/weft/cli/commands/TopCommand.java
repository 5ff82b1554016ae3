package dev.weft.cli.commands;

import dev.weft.cli.client.Json;
import dev.weft.cli.client.Unreachable;
import dev.weft.cli.shell.Exit;
import dev.weft.kit.error.ApiException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code weft top}. */
@Command(
    name = "top",
    description =
        "Shows the busiest and the sickest links: live on a terminal, and once in a pipe.",
    footer = {"  weft top lab", "  weft top lab --interval 10s --count 6 --json"})
public final class TopCommand extends ApiCommand implements Runnable {
  @Parameters(paramLabel = "FABRIC", arity = "0..1", description = "Needed if there are several.")
  String fabric = "";

  @Option(
      names = "--interval",
      paramLabel = "TIME",
      converter = Converters.Time.class,
      description = "The time between readings. Default: 1s.")
  Duration interval = Duration.ofSeconds(1);

  @Option(
      names = "--limit",
      paramLabel = "N",
      converter = Converters.Count.class,
      description = "The most links in each table. Default: ${DEFAULT-VALUE}.")
  long limit = 8;

  @Option(
      names = {"-n", "--count"},
      paramLabel = "N",
      converter = Converters.Count.class,
      description = "Ends after this many reports.")
  @Nullable Long count;

  private Json map = Json.of();

  @Override
  public void run() {
    check(interval.toMillis() >= 10, "--interval must be 10ms or more.");
    String name = fabric.isEmpty() ? onlyFabric() : path("fabrics", fabric);
    boolean live = !json && terminal().canDraw();
    long left = Objects.requireNonNullElse(count, live ? Long.MAX_VALUE : 1);
    Json before = api().get(name + "/activity");
    while (left > 0 && terminal().pause(interval)) {
      try {
        Json now = api().get(name + "/activity");
        if (!now.text("wiring").equals(map.text("wiring"))) {
          map = api().get(name + "/map");
        }
        if (Stream.of(before, map).allMatch(one -> one.text("wiring").equals(now.text("wiring")))) {
          show(new Ranking(name, map, before, now, limit), live, --left > 0);
        }
        before = now;
      } catch (Unreachable | ApiException e) {
        if (!live || Exit.codeOf(e) != Exit.UNREACHABLE) {
          throw e;
        }
        terminal().draw(List.of("Waiting: " + e.getMessage()));
      }
    }
  }

  private void show(Ranking ranking, boolean live, boolean more) {
    if (json) {
      terminal().write(ranking.json().line());
    } else if (live) {
      terminal().draw(ranking.lines());
    } else {
      terminal().print(ranking.lines());
      terminal().print(more ? List.of("") : List.of());
    }
  }

  private String onlyFabric() {
    List<String> names = api().list("fabrics", "fabrics").map(one -> id(one.text("name"))).toList();
    check(!names.isEmpty(), "There is no fabric yet. Make one with `weft fabric create`.");
    check(names.size() == 1, "Name a fabric: " + String.join(", ", names) + ".");
    return path("fabrics", names.getFirst());
  }
}
