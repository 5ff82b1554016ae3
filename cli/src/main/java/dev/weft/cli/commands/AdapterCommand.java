package dev.weft.cli.commands;

import dev.weft.cli.client.Api;
import dev.weft.cli.client.Json;
import dev.weft.cli.shell.Branching;
import dev.weft.cli.shell.Table;
import dev.weft.cli.shell.Units;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code weft adapter}. */
@Command(
    name = "adapter",
    description = "Makes and shows adapters, which move real bytes.",
    footer = {"  weft adapter create a --model ib --fabric lab", "  weft adapter show a"})
public final class AdapterCommand extends ApiCommand implements Branching {
  @Override
  public void branch(CommandSpec spec, Predicate<String> wanted) {
    addForm(spec, wanted, "create", "CreateAdapterRequest", "id", "model");
  }

  @Command(
      name = "create",
      description = "Attaches an adapter to a host.",
      footer = {
        "  weft adapter create a --model ib --fabric lab --node host00001",
        "  weft adapter create t3 --model cxgb3 --cxgb3-revision t3b --max-qp 16",
        "  weft adapter create real --model iwarp --host-address 127.0.0.1"
      })
  void create(
      @Parameters(
              paramLabel = "ID",
              arity = "0..1",
              defaultValue = "",
              description = "Made up if not given.")
          String id,
      @Option(
              names = "--model",
              paramLabel = "MODEL",
              required = true,
              order = -200,
              description = "One from `weft adapter models`.")
          String model) {
    Json given = form().with("id", id).with("model", model);
    Json request =
        given.has("fabric")
            ? given.with("node", node(path("fabrics", given.text("fabric")), given.text("node")))
            : given;
    Json adapter = during("Making the adapter", () -> api().post("adapters", request));
    report(
        adapter,
        () ->
            List.of(
                "Made %s on %s of %s, at %s."
                    .formatted(
                        adapter.text("name"),
                        new Labels(api()).of(adapter.text("node")),
                        adapter.text("fabric"),
                        adapter.text("ipAddress"))));
  }

  @Command(
      name = "list",
      aliases = "ls",
      description = "Lists the adapters.",
      footer = "  weft adapter list --fabric lab")
  void list(
      @Option(
              names = "--fabric",
              paramLabel = "FABRIC",
              defaultValue = "",
              description = "Only this fabric's.")
          String fabric) {
    var labels = new Labels(api());
    reportList(
        Api.query("adapters", "fabric", fabric),
        "adapters",
        adapters -> {
          var table = new Table("ADAPTER", "MODEL", "STATE", "FABRIC", "NODE", "ADDRESS");
          for (Json adapter : adapters) {
            table.row(
                id(adapter.text("name")),
                id(adapter.text("model")),
                adapter.text("state"),
                id(adapter.text("fabric")),
                labels.of(adapter.text("node")),
                adapter.text("ipAddress"));
          }
          return table;
        });
  }

  @Command(
      name = "show",
      description = "Shows an adapter with its QPs, CQs, regions and TID tables.",
      footer = "  weft adapter show a --json | jq '.qps[].state'")
  void show(@Parameters(paramLabel = "ADAPTER") String adapter) {
    String name = path("adapters", adapter);
    Json all = api().get(name);
    if (all.text("state").equals("READY")) {
      for (String part : List.of("qps", "cqs", "mrs")) {
        all = all.with(part, api().list(name + "/" + part, part).map(Json::value).toList());
      }
      all = all.with("tidTables", api().get(name + "/tidTables").value());
    }
    Json whole = all;
    report(
        whole,
        () ->
            Table.stack(
                facts(whole),
                qps(whole),
                cqs(whole),
                regions(whole),
                tidTables(whole.get("tidTables"))));
  }

  private Table facts(Json adapter) {
    var labels = new Labels(api());
    return new Table()
        .fact("Name", adapter.text("name"))
        .fact("Model", adapter.text("model"))
        .fact("State", adapter.text("state"))
        .fact("Fabric", adapter.text("fabric"))
        .fact(
            "Ports",
            adapter.texts("fabricPorts").stream().map(labels::of).collect(Collectors.joining(", ")))
        .fact(adapter.has("hostAddress") ? "Host address" : "Address", adapter.text("ipAddress"))
        .fact("Worker", adapter.text("worker"))
        .fact("Options", settings(adapter.get("options")));
  }

  private static Table qps(Json adapter) {
    var table =
        new Table(
            "QP", "TYPE", "STATE", "SENDS", "RECVS", "SEND CQ", "RECV CQ", "CONNECTION", "REASON");
    for (Json qp : adapter.list("qps")) {
      table.row(
          id(qp.text("name")),
          qp.text("type"),
          qp.text("state"),
          qp.text("postedSends"),
          qp.text("postedRecvs"),
          id(qp.text("sendCq")),
          id(qp.text("recvCq")),
          id(qp.text("connection")),
          qp.text("stateReason"));
    }
    return table;
  }

  private static Table cqs(Json adapter) {
    var table = new Table("CQ", "SIZE", "PENDING", "STATE");
    for (Json cq : adapter.list("cqs")) {
      table.row(
          id(cq.text("name")),
          cq.text("cqe"),
          cq.text("pending"),
          cq.is("overrun") ? "OVERRUN" : cq.text("arming"));
    }
    return table;
  }

  private static Table regions(Json adapter) {
    var table = new Table("REGION", "STATE", "ADDRESS", "LENGTH", "LKEY", "RKEY", "ACCESS");
    for (Json mr : adapter.list("mrs")) {
      table.row(
          id(mr.text("name")),
          mr.text("state"),
          hex(mr.text("address")),
          Units.showBytes(mr.number("length")),
          hex(mr.text("lkey")),
          hex(mr.text("rkey")),
          String.join(",", mr.texts("access")));
    }
    return table;
  }

  private static String hex(String number) {
    return "0x" + Long.toHexString(Long.parseUnsignedLong(number));
  }

  private static Table tidTables(Json tables) {
    var table = new Table("TID TABLE", "FIRST", "SIZE", "IN USE");
    for (String name : List.of("tids", "stids", "atids")) {
      Json one = tables.get(name);
      if (tables.has(name)) {
        table.row(name, one.text("first"), one.text("size"), one.text("inUse"));
      }
    }
    return table;
  }

  @Command(
      name = "models",
      description = "Lists the models that an adapter can be.",
      footer = "  weft adapter models")
  void models() {
    reportList(
        "models",
        "models",
        models -> {
          var table = new Table("MODEL", "TRANSPORT", "LINK LAYER", "QPS", "DESCRIPTION");
          for (Json model : models) {
            table.row(
                id(model.text("name")),
                model.text("transport"),
                model.text("linkLayer"),
                model.get("limits").text("maxQp"),
                model.text("description"));
          }
          return table;
        });
  }

  @Command(
      name = "delete",
      aliases = "rm",
      description = "Deletes an adapter and all that it holds.",
      footer = "  weft adapter delete a --force")
  void delete(
      @Parameters(paramLabel = "ADAPTER") String adapter,
      @Option(names = "--force", description = "Ends its live connections too.") boolean force) {
    remove(path("adapters", adapter), force);
  }
}
