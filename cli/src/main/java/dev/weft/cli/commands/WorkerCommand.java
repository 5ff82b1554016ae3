package dev.weft.cli.commands;

import dev.weft.cli.client.Json;
import dev.weft.cli.shell.Table;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code weft worker}. */
@Command(
    name = "worker",
    description = "Shows the processes that host adapters.",
    footer = "  weft worker list")
public final class WorkerCommand extends ApiCommand {
  @Command(
      name = "list",
      aliases = "ls",
      description = "Lists the workers, live or absent.",
      footer = "  weft worker list")
  void list() {
    reportList(
        "workers",
        "workers",
        workers -> {
          var table = new Table("WORKER", "STATE", "ADAPTERS", "ADDRESS");
          for (Json worker : workers) {
            table.row(
                id(worker.text("name")),
                worker.is("live") ? "LIVE" : "ABSENT",
                worker.text("adapterCount"),
                worker.text("address"));
          }
          return table;
        });
  }

  @Command(
      name = "delete",
      aliases = "rm",
      description = "Forgets a worker that has gone for good.",
      footer = "  weft worker delete w-1 --force")
  void delete(
      @Parameters(paramLabel = "WORKER") String worker,
      @Option(names = "--force", description = "Deletes its adapters too.") boolean force) {
    remove(path("workers", worker), force);
  }
}
