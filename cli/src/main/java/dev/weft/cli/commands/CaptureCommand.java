package dev.weft.cli.commands;

import dev.weft.cli.client.Api;
import dev.weft.cli.client.Json;
import dev.weft.cli.shell.Branching;
import dev.weft.cli.shell.Exit;
import dev.weft.cli.shell.Table;
import dev.weft.cli.shell.Units;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.Predicate;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;

/** {@code weft capture}. */
@Command(
    name = "capture",
    description = "Records an adapter's packets for Wireshark.",
    footer = {"  weft capture run a -o a.pcapng", "  weft capture run a | wireshark -k -i -"})
public final class CaptureCommand extends ApiCommand implements Branching {
  private static final Duration POLL = Duration.ofMillis(200);

  @Override
  public void branch(CommandSpec spec, Predicate<String> wanted) {
    addForm(spec, wanted, "run", "CreateCaptureRequest", "parent", "id");
    addForm(spec, wanted, "start", "CreateCaptureRequest", "parent", "id");
  }

  @Command(
      name = "run",
      description = "Writes packets as they come, until Ctrl-C or a limit. Weft keeps no copy.",
      footer = {
        "  weft capture run a -o a.pcapng --max-duration 30s",
        "  weft capture run a --max-packets 100 | tshark -r -"
      })
  int run(@Parameters(paramLabel = "ADAPTER") String adapter, @Mixin OutputOption to)
      throws IOException {
    Path file = to.file;
    checkOutput(file);
    String captures = capturesOf(adapter);
    terminal().catchStop();
    String name = api().post(captures, form()).text("name");
    Json capture;
    try (var output = new Output(terminal(), file)) {
      terminal().note("Capturing on " + path("adapters", adapter) + ". Ctrl-C stops.");
      capture = follow(name, output);
    } finally {
      api().delete(name);
    }
    finish(capture, file);
    return capture.text("endReason").matches("STOPPED|MAX_.*") ? Exit.OK : Exit.FAILED;
  }

  private Json follow(String name, Output output) {
    try (var progress = terminal().progress("Capturing")) {
      Json capture = api().get(name);
      while (true) {
        if (capture.number("bytes") > output.length()) {
          api().download(Api.query(name + ":download", "offset", output.length()), output::write);
        }
        if (!capture.text("state").equals("RUNNING")) {
          return capture;
        }
        progress.show("Captured " + size(capture));
        capture = terminal().pause(POLL) ? api().get(name) : api().post(name + ":stop", Json.of());
      }
    }
  }

  @Command(
      name = "start",
      description = "Starts a capture that Weft keeps.",
      footer = "  weft capture start a first --max-bytes 10M")
  void start(
      @Parameters(paramLabel = "ADAPTER") String adapter,
      @Parameters(
              paramLabel = "ID",
              arity = "0..1",
              defaultValue = "",
              description = "Made up if not given.")
          String id) {
    Json capture = api().post(capturesOf(adapter), form().with("id", id));
    report(capture, "Started " + capture.text("name") + ".");
  }

  @Command(name = "stop", description = "Ends a capture.", footer = "  weft capture stop a first")
  void stop(
      @Parameters(paramLabel = "ADAPTER") String adapter,
      @Parameters(paramLabel = "CAPTURE") String id) {
    Json capture = api().post(path(capturesOf(adapter), id) + ":stop", Json.of());
    report(capture, capture.text("name") + " holds " + size(capture) + ".");
  }

  @Command(
      name = "list",
      aliases = "ls",
      description = "Lists an adapter's captures.",
      footer = "  weft capture list a")
  void list(@Parameters(paramLabel = "ADAPTER") String adapter) {
    reportList(
        capturesOf(adapter),
        "captures",
        captures -> {
          var table = new Table("CAPTURE", "STATE", "PACKETS", "SIZE", "BEGAN");
          for (Json capture : captures) {
            table.row(
                id(capture.text("name")),
                capture.text(capture.has("endTime") ? "endReason" : "state"),
                capture.text("packets"),
                Units.showBytes(capture.number("bytes")),
                Units.showTime(capture.text("createTime")));
          }
          return table;
        });
  }

  @Command(
      name = "download",
      description = "Writes a capture as pcapng.",
      footer = "  weft capture download a first -o first.pcapng")
  void download(
      @Parameters(paramLabel = "ADAPTER") String adapter,
      @Parameters(paramLabel = "CAPTURE") String id,
      @Mixin OutputOption to)
      throws IOException {
    Path file = to.file;
    checkOutput(file);
    String name = path(capturesOf(adapter), id);
    Json capture = api().get(name);
    Output.save(api(), name + ":download", terminal(), file);
    finish(capture, file);
  }

  @Command(
      name = "delete",
      aliases = "rm",
      description = "Deletes a capture.",
      footer = "  weft capture delete a first")
  void delete(
      @Parameters(paramLabel = "ADAPTER") String adapter,
      @Parameters(paramLabel = "CAPTURE") String id) {
    remove(path(capturesOf(adapter), id), false);
  }

  private void checkOutput(Path file) {
    if (file.equals(Output.STANDARD)) {
      check(!json, "--json needs -o FILE, because the packets take standard output.");
      check(!terminal().outIsTty(), "A capture is binary. Give -o FILE, or pipe it to a program.");
    }
  }

  private void finish(Json capture, Path file) {
    String summary =
        "Wrote "
            + size(capture)
            + (capture.has("endTime") ? " (" + capture.text("endReason") + ")." : ", so far.");
    if (file.equals(Output.STANDARD)) {
      terminal().note(summary);
    } else {
      report(capture, summary);
    }
  }

  private static String size(Json capture) {
    return capture.text("packets") + " packets in " + Units.showBytes(capture.number("bytes"));
  }

  private String capturesOf(String adapter) {
    return path("adapters", adapter) + "/captures";
  }
}
