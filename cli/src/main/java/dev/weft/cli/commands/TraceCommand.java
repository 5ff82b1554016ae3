package dev.weft.cli.commands;

import dev.weft.cli.client.Api;
import dev.weft.cli.client.Json;
import dev.weft.cli.shell.Exit;
import dev.weft.cli.shell.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** {@code weft trace}. */
@Command(
    name = "trace",
    description = "Follows a packet, hop by hop. Exits with 3 unless it is delivered.",
    footer = {
      "  weft trace lab host00001 host00127",
      "  weft trace lab adapters/a adapters/b --json"
    })
public final class TraceCommand extends ApiCommand implements Callable<Integer> {
  @Parameters(index = "0", paramLabel = "FABRIC")
  String fabric = "";

  @Parameters(
      index = "1",
      paramLabel = "FROM",
      description = "A host, a node's description or GUID, or adapters/ID.")
  String from = "";

  @Parameters(index = "2", paramLabel = "TO", description = "The same.")
  String to = "";

  @Override
  public Integer call() {
    Json route =
        api().get(Api.query(path("fabrics", fabric) + ":trace", "from", end(from), "to", end(to)));
    report(route, () -> hops(route));
    return route.text("result").equals("DELIVERED") ? Exit.OK : Exit.NEGATIVE;
  }

  private String end(String given) {
    return given.startsWith("adapters/")
        ? api().get(path("adapters", given)).text("node")
        : node(path("fabrics", fabric), given);
  }

  private List<String> hops(Json route) {
    var labels = new Labels(api());
    List<String> out = route.texts("egressPorts");
    List<String> in = route.texts("ingressPorts");
    var table = new Table("HOP", "FROM", "TO", "LINK", "FAULTS");
    for (int hop = 0; hop < out.size(); hop++) {
      Json port = api().get(out.get(hop));
      table.row(
          hop + 1,
          labels.of(out.get(hop)),
          hop < in.size() ? labels.of(in.get(hop)) : "",
          port.text("state").equals("ACTIVE") ? FabricViews.link(port) : port.text("state"),
          FabricViews.faults(port));
    }
    var lines = new ArrayList<>(Table.stack(table));
    lines.add(
        "%s after %d %s."
            .formatted(route.text("result"), in.size(), in.size() == 1 ? "hop" : "hops"));
    return lines;
  }
}
