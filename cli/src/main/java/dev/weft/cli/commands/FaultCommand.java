package dev.weft.cli.commands;

import com.google.common.base.CaseFormat;
import dev.weft.cli.client.Json;
import dev.weft.cli.shell.Branching;
import dev.weft.cli.shell.Table;
import dev.weft.cli.shell.Units;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;

/** {@code weft fault}. */
@Command(
    name = "fault",
    description = "Breaks cables, nodes, adapters and endpoints, and mends them.",
    footer = {
      "  weft fault cut lab leaf0001/5 --duration 30s",
      "  weft fault add bad-crc adapters/a --nth 3",
      "  weft fault reset lab"
    })
public final class FaultCommand extends ApiCommand implements Branching {
  private static final String REQUEST = "CreateFaultRequest";
  private static final String OWNER = "A fabric, or adapters/ID.";

  /** A command beside {@code add}, for a common kind. */
  private record ShortForm(String name, String kind, String description, String example) {}

  private static final List<ShortForm> SHORT_FORMS =
      List.of(
          new ShortForm(
              "cut", "link-down", "Pulls a cable.", "leaf0001/5 --start-delay 10s --duration 1m"),
          new ShortForm(
              "flap",
              "flap",
              "Takes a link down and up, again and again.",
              "leaf0001/5 --down 200ms --up 5s"),
          new ShortForm(
              "degrade", "degrade", "Makes a link narrower or slower.", "leaf0001/5 --width 1X"),
          new ShortForm(
              "drop", "drop", "Loses some of a cable's packets.", "leaf0001/5 --probability 1%%"),
          new ShortForm("kill", "dead-switch", "Cuts a switch's power.", "spine0000"));

  @Override
  public void branch(CommandSpec spec, Predicate<String> wanted) {
    var add =
        command(
            new Object(),
            "Sets a fault of any kind.",
            List.of(
                "  weft fault add symbol-errors lab leaf0001/5 --per-second 100",
                "  weft fault add rate-limit lab leaf0001/5 --bits-per-second 10Mb/s",
                "  weft fault add unresponsive-host lab host00007",
                "  weft fault add api-error lab endpoints/ufm --status 503",
                "  weft fault add split adapters/a --sizes 1,7"));
    spec.addSubcommand("add", add);
    if (wanted.test("add")) {
      var form = new Form(wanted);
      for (Form.Choice kind : form.choices(REQUEST, "kind")) {
        var command =
            injector(
                add,
                kind.command(),
                kind.description(),
                "add " + kind.command() + " FABRIC TARGET --duration 1m");
        if (wanted.test(kind.command())) {
          shape(command, form, kind);
        }
      }
    }
    for (ShortForm brief : SHORT_FORMS) {
      var command =
          injector(spec, brief.name, brief.description, brief.name + " lab " + brief.example);
      if (wanted.test(brief.name)) {
        var form = new Form(wanted);
        form.choices(REQUEST, "kind").stream()
            .filter(kind -> kind.command().equals(brief.kind))
            .forEach(kind -> shape(command, form, kind));
      }
    }
  }

  private CommandSpec injector(CommandSpec group, String name, String description, String example) {
    Runnable action = () -> inject(name);
    CommandSpec command = command(action, description, List.of("  weft fault " + example));
    group.addSubcommand(name, command);
    return command;
  }

  private static void shape(CommandSpec command, Form form, Form.Choice kind) {
    command.addPositional(parameter(0, "FABRIC", OWNER).build());
    command.addPositional(
        parameter(
                1,
                "TARGET",
                "NODE/PORT for a cable, NODE, or endpoints/ID. None after adapters/ID.")
            .arity("0..1")
            .required(false)
            .build());
    form.add(command, kind);
    form.add(command, REQUEST, "parent", "kind", "fabric_port", "node", "endpoint", "adapter");
  }

  private void inject(String name) {
    String kind =
        SHORT_FORMS.stream()
            .filter(brief -> brief.name.equals(name))
            .map(ShortForm::kind)
            .findAny()
            .orElse(name);
    String owner = owner(argument(0));
    Json request =
        aim(owner, formWith(CaseFormat.LOWER_HYPHEN.to(CaseFormat.LOWER_CAMEL, kind)), argument(1));
    check(
        owner.startsWith("adapters/") || !argument(1).isEmpty(),
        "Say what to break: NODE/PORT, NODE, endpoints/ID or adapters/ID.");
    Json fault = during("Setting the fault", () -> api().post(owner + "/faults", request));
    noteAbsent(fault);
    report(fault, () -> table(List.of(fault), new Labels(api())).lines());
  }

  private Json aim(String owner, Json request, String given) {
    if (given.startsWith("adapters/")) {
      return request.with("adapter", given);
    }
    if (given.matches("(fabrics/[^/]+/)?endpoints/.*")) {
      return request.with("endpoint", id(given));
    }
    Target target = Target.of(given);
    String node = owner.startsWith("fabrics/") ? node(owner, target.node()) : target.node();
    return target.port().isEmpty()
        ? request.with("node", node)
        : request.with("fabricPort", node + "/ports/" + target.port());
  }

  @Command(
      name = "list",
      aliases = "ls",
      description = "Lists faults, those that have ended too.",
      footer = "  weft fault list lab")
  void list(@Parameters(paramLabel = "FABRIC", description = OWNER) String owner) {
    String path = owner(owner) + "/faults";
    var labels = new Labels(api());
    reportList(path, "faults", faults -> table(faults, labels));
  }

  @Command(
      name = "lift",
      description = "Lifts and deletes one fault.",
      footer = {"  weft fault cut lab leaf0001/5 --id cut1", "  weft fault lift lab cut1"})
  void lift(
      @Parameters(paramLabel = "FABRIC", description = OWNER) String given,
      @Parameters(paramLabel = "FAULT") String id) {
    String owner = owner(given);
    String fabric = owner.startsWith("adapters/") ? api().get(owner).text("fabric") : owner;
    Json fault = during("Lifting the fault", () -> api().delete(path(fabric + "/faults", id)));
    noteAbsent(fault);
    report(fault, "Lifted " + fault.text("name") + ".");
  }

  @Command(
      name = "reset",
      description = "Lifts and deletes all faults.",
      footer = "  weft fault reset lab")
  void reset(@Parameters(paramLabel = "FABRIC", description = OWNER) String owner) {
    Json answer =
        during("Lifting the faults", () -> api().post(owner(owner) + "/faults:reset", Json.of()));
    noteAbsent(answer);
    report(answer, "Faults lifted: " + answer.text("deletedCount") + ".");
  }

  private String owner(String given) {
    return path(given.startsWith("adapters/") ? "adapters" : "fabrics", given);
  }

  private void noteAbsent(Json answer) {
    answer
        .texts("absentWorkers")
        .forEach(
            worker ->
                terminal()
                    .note("warning: " + worker + " is away, and takes this when it returns."));
  }

  private static Table table(List<Json> faults, Labels labels) {
    var table = new Table("FAULT", "KIND", "STATE", "ON", "ENDS", "SETTINGS");
    for (Json fault : faults) {
      String kind =
          fault.fields().stream()
              .filter(field -> fault.get(field).value() instanceof Map)
              .findAny()
              .orElse("");
      String on =
          Stream.of("adapter", "endpoint", "fabricPort", "node")
              .filter(fault::has)
              .findFirst()
              .map(fault::text)
              .orElse("");
      table.row(
          id(fault.text("name")),
          Form.dashed(kind),
          fault.text("state"),
          labels.of(on),
          Units.showTime(fault.text("endTime")),
          settings(fault.get(kind)));
    }
    return table;
  }
}
