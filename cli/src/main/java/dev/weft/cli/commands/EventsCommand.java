package dev.weft.cli.commands;

import dev.weft.cli.client.Api;
import dev.weft.cli.client.Json;
import dev.weft.cli.client.Unreachable;
import dev.weft.cli.shell.Exit;
import dev.weft.cli.shell.Units;
import dev.weft.kit.error.ApiException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code weft events}. */
@Command(
    name = "events",
    description = "Lists what has happened, or follows it. With --json, each event is one line.",
    footer = {
      "  weft events --resource fabrics/lab --last 20",
      "  weft events --follow --type port-down,port-up",
      "  weft events --follow --cursor \"$(tail -n 1 seen.jsonl | jq -r .cursor)\" --json >> seen.jsonl"
    })
public final class EventsCommand extends ApiCommand implements Runnable {
  private static final Duration RETRY = Duration.ofSeconds(1);
  private static final int MAX_LAST = 10_000; // The largest page.

  /** Unwinds a list or a stream when {@code --count} is reached. */
  private static final class Enough extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  @Option(
      names = {"-f", "--follow"},
      description = "Shows events from now on, and misses none while Weft is away.")
  boolean follow;

  @Option(
      names = "--resource",
      paramLabel = "NAME",
      description = "Only of this resource and those below it, such as fabrics/lab.")
  String resource = "";

  @Option(names = "--type", paramLabel = "TYPE", split = ",", description = "Only of these types.")
  List<String> types = new ArrayList<>();

  @Option(
      names = "--cursor",
      paramLabel = "CURSOR",
      description = "Begins after the event that had this cursor.")
  String cursor = "";

  @Option(
      names = {"-n", "--count"},
      paramLabel = "N",
      converter = Converters.Count.class,
      description = "Ends after this many events.")
  long left = Long.MAX_VALUE;

  @Option(
      names = "--last",
      paramLabel = "N",
      converter = Converters.Count.class,
      description = "Begins with the newest N, up to 10,000.")
  long last;

  private boolean subscribed;
  private boolean away;

  @Override
  public void run() {
    check(last <= MAX_LAST, "--last takes at most 10,000.");
    try {
      if (last > 0) {
        String newest = Api.query(filtered("events:list"), "newest", true, "pageSize", last);
        list(Stream.of(api().get(Api.query(newest, "pageToken", cursor))));
      } else if (!follow) {
        list(api().pages(filtered("events:list"), cursor));
      }
      if (follow) {
        follow();
      }
    } catch (Enough enough) {
      return;
    }
  }

  private void list(Stream<Json> pages) {
    var labels = new Labels(api());
    var missing = new TreeSet<String>();
    pages.forEachOrdered(
        page -> {
          missing.addAll(page.texts("unreachable"));
          page.list("events").forEach(event -> show(event, labels));
          cursor = page.text("cursor");
        });
    missing.forEach(
        source ->
            terminal().note("warning: " + source + " did not answer, so its events are missing."));
  }

  private void follow() {
    do {
      try {
        api().watch(Api.query(filtered("events"), "cursor", cursor), this::take);
      } catch (Unreachable | ApiException e) {
        if (!subscribed || Exit.codeOf(e) != Exit.UNREACHABLE) {
          throw e;
        }
      }
      if (!away) {
        terminal().note("Weft is away. Its events will follow when it returns.");
      }
      away = true;
    } while (terminal().pause(RETRY));
  }

  private void take(Json event) {
    if (!subscribed || away) {
      terminal().note(away ? "Weft answers again." : "Following events. Ctrl-C stops.");
    }
    subscribed = true;
    away = false;
    if (event.has("type")) {
      show(event, new Labels(api())); // Nodes come and go, so nothing is remembered.
    }
    cursor = event.text("cursor");
  }

  private void show(Json event, Labels labels) {
    if (json) {
      terminal().write(event.line());
    } else {
      String name = event.text("resource");
      String label = labels.of(name);
      String shown =
          label.equals(name) ? name : name.replaceFirst("^fabrics/([^/]+).*", "$1 ") + label;
      terminal()
          .print(
              "%s  %-18s  %-28s  %s"
                  .formatted(
                      Units.showTime(event.text("time")),
                      event.text("type"),
                      shown,
                      labels.within(event.text("message"))));
    }
    if (--left == 0) {
      throw new Enough();
    }
  }

  private String filtered(String path) {
    return Api.query(
        path, "resource", resource, "types", types.stream().map(Form::constant).toList());
  }
}
