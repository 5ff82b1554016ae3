package dev.weft.cli.commands;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.cli.client.Api;
import dev.weft.cli.client.Json;
import dev.weft.cli.shell.Branching;
import dev.weft.cli.shell.Exit;
import dev.weft.cli.shell.Units;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Predicate;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

/** {@code weft fabric}. */
@Command(
    name = "fabric",
    description = "Makes, shows, exports and routes fabrics.",
    subcommands = FabricCommand.Traffic.class,
    footer = {
      "  weft fabric create fat-tree lab --hosts 128",
      "  weft fabric import dgx.topo dgx",
      "  weft fabric ports lab leaf0001"
    })
public final class FabricCommand extends ApiCommand implements Branching {
  @Override
  public void branch(CommandSpec spec, Predicate<String> wanted) {
    CommandSpec create =
        command(
            new Object(),
            "Generates a fabric.",
            List.of(
                "  weft fabric create fat-tree lab --radix 36 --hosts 648",
                "  weft fabric create rail-optimized gpu --hosts 32 --rails 8",
                "  weft fabric create torus ring --dimensions 8 --link-layer ethernet"));
    spec.addSubcommand("create", create);
    if (wanted.test("create")) {
      addGenerators(create, wanted);
    }
    addForm(spec, wanted, "import", "ImportFabricRequest", "file", "id");
    addForm(spec, wanted, "reroute", "RerouteFabricRequest", "name");
    addForm(child(spec, "traffic"), wanted, "start", "CreateTrafficRequest", "parent", "id");
  }

  private void addGenerators(CommandSpec create, Predicate<String> wanted) {
    var form = new Form(wanted);
    for (Form.Choice shape : form.choices("CreateFabricRequest", "generator")) {
      Runnable action = () -> create(shape.field());
      CommandSpec command = command(action, shape.description(), List.of());
      command.addPositional(
          parameter(0, "ID", "Made up if not given.").arity("0..1").required(false).build());
      form.add(command, shape);
      form.add(command, "CreateFabricRequest", "id", "generator");
      String size = command.optionsMap().containsKey("--hosts") ? " --hosts 128" : "";
      command.usageMessage().footer("  weft fabric create " + shape.command() + " lab" + size);
      create.addSubcommand(shape.command(), command);
    }
  }

  private void create(String generator) {
    Json request = formWith(generator).with("id", argument(0));
    made(during("Building and routing", () -> api().post("fabrics", request)));
  }

  @Command(
      name = "import",
      description = "Makes a fabric from ibnetdiscover's or iblinkinfo's output, or an ibsim file.",
      footer = {
        "  weft fabric import dgx.topo.gz dgx",
        "  ssh login ibnetdiscover | weft fabric import - prod"
      })
  void importFile(
      @Parameters(paramLabel = "FILE", description = "Plain or gzipped. - is standard input.")
          Path file,
      @Parameters(
              paramLabel = "ID",
              arity = "0..1",
              defaultValue = "",
              description = "Made up if not given.")
          String id)
      throws IOException {
    String path = Api.query("fabrics:import", "id", id);
    Json options = form();
    for (String field : options.fields()) {
      path = Api.query(path, field, options.text(field));
    }
    boolean piped = file.equals(Output.STANDARD);
    check(!Files.isDirectory(file), file + " is a folder.");
    Json fabric;
    try (InputStream in = piped ? terminal().in() : Files.newInputStream(file);
        var progress = terminal().progress("Reading " + (piped ? "standard input" : file))) {
      fabric =
          api()
              .upload(
                  path,
                  in,
                  sent -> progress.show("Importing, " + Units.showBytes((double) sent) + " sent"));
    }
    made(fabric);
  }

  private void made(Json fabric) {
    fabric.texts("warnings").forEach(warning -> terminal().note("warning: " + warning));
    report(
        fabric,
        "Made %s: %s switches, %s CAs, %s links."
            .formatted(
                fabric.text("name"),
                fabric.text("switchCount"),
                fabric.text("caCount"),
                fabric.text("linkCount")));
  }

  @Command(
      name = "list",
      aliases = "ls",
      description = "Lists the fabrics.",
      footer = "  weft fabric list --json | jq -r '.fabrics[].name'")
  void list() {
    reportList("fabrics", "fabrics", FabricViews::list);
  }

  @Command(name = "show", description = "Shows a fabric.", footer = "  weft fabric show lab")
  void show(@Parameters(paramLabel = "FABRIC") String fabric) {
    Json answer = api().get(path("fabrics", fabric));
    report(answer, () -> FabricViews.show(answer));
  }

  @Command(
      name = "nodes",
      description = "Lists a fabric's switches and hosts.",
      footer = "  weft fabric nodes gpu --host host00001")
  void nodes(
      @Parameters(paramLabel = "FABRIC") String fabric,
      @Option(
              names = "--host",
              paramLabel = "HOST",
              defaultValue = "",
              description = "Only this host's CAs.")
          String host) {
    reportList(
        Api.query(path("fabrics", fabric) + "/nodes", "host", host), "nodes", FabricViews::nodes);
  }

  @Command(
      name = "ports",
      description = "Lists ports with their peers and counters, or shows one in full.",
      footer = {"  weft fabric ports lab leaf0001", "  weft fabric ports lab leaf0001/5"})
  void ports(
      @Parameters(paramLabel = "FABRIC") String fabric,
      @Parameters(
              paramLabel = "NODE[/PORT]",
              arity = "0..1",
              defaultValue = "-",
              description = "A host, a description or a GUID. Default: every node.")
          String where) {
    Target target = Target.of(where);
    String name = path("fabrics", fabric);
    String ports = path(name + "/nodes", node(name, target.node())) + "/ports";
    var labels = new Labels(api());
    if (target.port().isEmpty()) {
      reportList(ports, "ports", all -> FabricViews.ports(all, labels));
    } else {
      Json port = api().get(ports + "/" + target.port());
      report(port, () -> FabricViews.port(port, labels));
    }
  }

  @Command(
      name = "export",
      description = "Writes a fabric as a file for another tool.",
      footer = {
        "  weft fabric export lab -o lab.topo",
        "  weft fabric export lab --format dot | dot -Tsvg > lab.svg"
      })
  void export(
      @Parameters(paramLabel = "FABRIC") String fabric,
      @Option(
              names = "--format",
              paramLabel = "FORMAT",
              defaultValue = "",
              description = "ibnetdiscover (the default), lfts, slurm or dot.")
          String format,
      @Mixin OutputOption to)
      throws IOException {
    Path file = to.file;
    check(
        !json,
        "An export is not JSON. Try `weft fabric nodes --json` or `weft fabric ports --json`.");
    String path = Api.query(path("fabrics", fabric) + ":export", "format", format);
    if (file.equals(Output.STANDARD) && terminal().outIsTty()) {
      var text = new ByteArrayOutputStream();
      api().download(path, (bytes, count) -> text.write(bytes, 0, count));
      terminal().print(text.toString(UTF_8).replace("\t", "    ").lines().toList());
    } else {
      Output.save(api(), path, terminal(), file);
    }
  }

  @Command(
      name = "analyze",
      description = "Follows every route. Exits with 3 if one fails, or on a credit loop.",
      footer = "  weft fabric analyze lab")
  int analyze(@Parameters(paramLabel = "FABRIC") String fabric) {
    Json analysis =
        during("Following every route", () -> api().get(path("fabrics", fabric) + ":analyze"));
    report(analysis, () -> FabricViews.analysis(analysis));
    boolean sound =
        analysis.number("unreachablePairs") + analysis.number("unreachableHostCount") == 0
            && analysis.list("creditLoops").isEmpty();
    return sound ? Exit.OK : Exit.NEGATIVE;
  }

  @Command(
      name = "reroute",
      description = "Routes a fabric from scratch.",
      footer = "  weft fabric reroute lab --routing-engine minhop")
  void reroute(@Parameters(paramLabel = "FABRIC") String fabric) {
    Json answer = during("Routing", () -> api().post(path("fabrics", fabric) + ":reroute", form()));
    report(
        answer, "Routed %s with %s.".formatted(answer.text("name"), answer.text("routingEngine")));
  }

  @Command(
      name = "delete",
      aliases = "rm",
      description = "Deletes a fabric.",
      footer = "  weft fabric delete lab --force")
  void delete(
      @Parameters(paramLabel = "FABRIC") String fabric,
      @Option(names = "--force", description = "Deletes its adapters too.") boolean force) {
    remove(path("fabrics", fabric), force);
  }

  /** {@code weft fabric traffic}. */
  @Command(
      name = "traffic",
      description = "Runs background traffic, which moves port counters.",
      footer = "  weft fabric traffic start lab --pattern all-to-all")
  static final class Traffic {
    @ParentCommand FabricCommand parent = new FabricCommand();

    @Command(
        name = "start",
        description = "Starts traffic.",
        footer = {
          "  weft fabric traffic start lab --pattern ring-all-reduce --duration 5m",
          "  weft fabric traffic start lab --pattern incast --demand-bytes-per-second 10Gb/s"
        })
    void start(
        @Parameters(paramLabel = "FABRIC") String fabric,
        @Parameters(
                paramLabel = "ID",
                arity = "0..1",
                defaultValue = "",
                description = "Made up if not given.")
            String id) {
      parent.startTraffic(fabric, id);
    }

    @Command(
        name = "list",
        aliases = "ls",
        description = "Lists a fabric's traffic, with its rates.",
        footer = "  weft fabric traffic list lab")
    void list(@Parameters(paramLabel = "FABRIC") String fabric) {
      parent.reportList(parent.trafficOf(fabric), "traffic", FabricViews::traffic);
    }

    @Command(
        name = "stop",
        description = "Stops and deletes traffic.",
        footer = "  weft fabric traffic stop lab job1")
    void stop(
        @Parameters(paramLabel = "FABRIC") String fabric,
        @Parameters(paramLabel = "ID") String id) {
      parent.remove(parent.path(parent.trafficOf(fabric), id), false);
    }
  }

  private void startTraffic(String fabric, String id) {
    String name = path("fabrics", fabric);
    Json given = form();
    Json request =
        given
            .with("id", id)
            .with("target", node(name, given.text("target")))
            .with("hosts", given.texts("hosts").stream().map(host -> node(name, host)).toList());
    Json traffic = during("Sharing out the links", () -> api().post(trafficOf(fabric), request));
    report(traffic, () -> FabricViews.traffic(List.of(traffic)).lines());
  }

  private String trafficOf(String fabric) {
    return path("fabrics", fabric) + "/traffic";
  }
}
