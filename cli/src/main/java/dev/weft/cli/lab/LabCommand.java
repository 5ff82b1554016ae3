package dev.weft.cli.lab;

import dev.weft.cli.client.Json;
import dev.weft.cli.shell.Exit;
import dev.weft.cli.shell.ReportingCommand;
import dev.weft.cli.shell.Table;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code weft apply} and {@code weft delete}. */
public abstract class LabCommand extends ReportingCommand implements Callable<Integer> {
  @Parameters(paramLabel = "FILE", description = "A lab file, in YAML or JSON.")
  Path file = Path.of("");

  @Option(
      names = "--dry-run",
      description = "Checks the file, says what would be done, and changes nothing.")
  boolean dryRun;

  /** Applies a lab file. */
  @Command(
      name = "apply",
      description = "Makes all that a lab file describes, or none of it.",
      footer = {"  weft apply examples/incast.yaml", "  weft apply lab.yaml --dry-run"})
  public static final class ApplyCommand extends LabCommand {
    @Override
    List<Step> run(Lab lab, Consumer<String> progress) {
      return new Apply(lab).run(dryRun, progress);
    }
  }

  /** Undoes a lab file. */
  @Command(
      name = "delete",
      description = "Deletes what a lab file made, and nothing else.",
      footer = {"  weft delete examples/incast.yaml", "  weft delete lab.yaml --dry-run"})
  public static final class DeleteCommand extends LabCommand {
    @Option(
        names = "--force",
        description =
            "Deletes what the file made even if it holds others' resources, or was applied on another machine.")
    boolean force;

    @Override
    List<Step> run(Lab lab, Consumer<String> progress) {
      return new Delete(lab, dryRun, force).run(progress);
    }
  }

  abstract List<Step> run(Lab lab, Consumer<String> progress);

  @Override
  public final Integer call() throws IOException {
    List<Step> steps;
    try (var progress = terminal().progress("Checking " + file)) {
      steps = run(Lab.read(file, api()), progress::show);
    }
    var table = new Table("RESOURCE", dryRun ? "WOULD BE" : "RESULT", "NOTE");
    steps.forEach(
        step -> table.row(step.name(), step.action().name().toLowerCase(Locale.ROOT), step.note()));
    List<Object> all =
        steps.stream()
            .map(
                step ->
                    Json.of(
                            "name",
                            step.name(),
                            "result",
                            step.action().name(),
                            "note",
                            step.note())
                        .value())
            .toList();
    report(Json.of("dryRun", dryRun, "resources", all), table::lines);
    return Exit.OK;
  }
}
