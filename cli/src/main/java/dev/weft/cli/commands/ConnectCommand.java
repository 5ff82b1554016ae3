package dev.weft.cli.commands;

import dev.weft.cli.client.Api;
import dev.weft.cli.client.Json;
import dev.weft.cli.shell.Branching;
import dev.weft.cli.shell.Exit;
import java.time.Duration;
import java.util.function.Predicate;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code weft connect}. */
@Command(
    name = "connect",
    description = "Listens, connects adapters, and sends data.",
    footer = {
      "  weft connect listen b 7471",
      "  weft connect open a b 7471 --id c",
      "  weft connect send c hello"
    })
public final class ConnectCommand extends ApiCommand implements Branching {
  @Override
  public void branch(CommandSpec spec, Predicate<String> wanted) {
    addForm(spec, wanted, "listen", "CreateListenerRequest", "adapter", "port", "auto_accept");
    addForm(spec, wanted, "open", "CreateConnectionRequest", "adapter", "port", "target");
    addForm(spec, wanted, "accept", "AcceptConnectionRequest", "name");
    addForm(spec, wanted, "reject", "RejectConnectionRequest", "name");
  }

  @Command(
      name = "listen",
      description = "Listens on an adapter's port, and accepts each request.",
      footer = {"  weft connect listen b 7471", "  weft connect listen b 7174 --responder rping"})
  void listen(
      @Parameters(paramLabel = "ADAPTER") String adapter,
      @Parameters(
              paramLabel = "PORT",
              arity = "0..1",
              defaultValue = "0",
              description = "Default: a free one.")
          int port,
      @Option(names = "--manual", description = "Leaves each request for `accept` or `reject`.")
          boolean manual) {
    Json listener =
        api()
            .post(
                "listeners",
                form().with("adapter", adapter).with("port", port).with("autoAccept", !manual));
    report(
        listener,
        "Made %s on port %s of %s."
            .formatted(listener.text("name"), listener.text("port"), listener.text("adapter")));
  }

  @Command(
      name = "listeners",
      description = "Lists the listeners.",
      footer = "  weft connect listeners --adapter b")
  void listeners(
      @Option(
              names = "--adapter",
              paramLabel = "ADAPTER",
              defaultValue = "",
              description = "Only this adapter's.")
          String adapter) {
    reportList(Api.query("listeners", "adapter", adapter), "listeners", ConnectionViews::listeners);
  }

  @Command(
      name = "unlisten",
      description = "Deletes a listener. Its connections go on.",
      footer = "  weft connect unlisten web")
  void unlisten(@Parameters(paramLabel = "LISTENER") String listener) {
    remove(path("listeners", listener), false);
  }

  @Command(
      name = "open",
      aliases = "connect",
      description = "Connects, and waits for the peer to accept.",
      footer = {
        "  weft connect open a b 7471 --id c",
        "  weft connect open real 127.0.0.1 7174 --mpa-crc=false --timeout 5s"
      })
  void open(
      @Parameters(paramLabel = "ADAPTER") String adapter,
      @Parameters(paramLabel = "PEER", description = "An adapter, or an IPv4 address.") String peer,
      @Parameters(paramLabel = "PORT") int port) {
    String field = peer.matches("\\d+(\\.\\d+){3}") ? "peerAddress" : "peer";
    Json request = form().with("adapter", adapter).with(field, peer).with("port", port);
    changed(during("Connecting", () -> api().post("connections", request)));
  }

  @Command(
      name = "accept",
      description = "Accepts a request that waits.",
      footer = "  weft connect accept ID --private-data welcome")
  void accept(@Parameters(paramLabel = "CONNECTION") String connection) {
    act(connection, "accept");
  }

  @Command(
      name = "reject",
      description = "Rejects a request that waits.",
      footer = "  weft connect reject ID")
  void reject(@Parameters(paramLabel = "CONNECTION") String connection) {
    act(connection, "reject");
  }

  @Command(
      name = "disconnect",
      description = "Closes a connection.",
      footer = "  weft connect disconnect c")
  void disconnect(
      @Parameters(paramLabel = "CONNECTION") String connection,
      @Option(names = "--abort", description = "Ends it at once, in any state.") boolean abort) {
    act(connection, abort ? "abort" : "disconnect");
  }

  private void act(String connection, String verb) {
    changed(
        during(
            "Waiting for the peer",
            () -> api().post(path("connections", connection) + ":" + verb, form())));
  }

  private void changed(Json connection) {
    report(
        connection,
        "%s is %s: %s to %s."
            .formatted(
                connection.text("name"),
                connection.text("state"),
                ConnectionViews.end(connection, "local"),
                ConnectionViews.end(connection, "peer")));
  }

  @Command(
      name = "list",
      aliases = "ls",
      description = "Lists the ends of connections, closed ones too.",
      footer = "  weft connect list --adapter b --state requested")
  void list(
      @Option(
              names = "--adapter",
              paramLabel = "ADAPTER",
              defaultValue = "",
              description = "Only this adapter's.")
          String adapter,
      @Option(
              names = "--state",
              paramLabel = "STATE",
              defaultValue = "",
              description = "Only those in this state, such as established.")
          String state) {
    reportList(
        Api.query("connections", "adapter", adapter, "state", Form.constant(state)),
        "connections",
        ConnectionViews::list);
  }

  @Command(
      name = "show",
      description = "Shows a connection and its handshake.",
      footer = "  weft connect show c")
  void show(@Parameters(paramLabel = "CONNECTION") String connection) {
    Json answer = api().get(path("connections", connection));
    report(answer, () -> ConnectionViews.show(answer));
  }

  @Command(
      name = "send",
      description =
          "Moves data over a connection, once or many times. Exits with 3 unless all arrives.",
      footer = {
        "  weft connect send c hello",
        "  weft connect send c --op write --size 64K --count 10k"
      })
  int send(@Mixin Transfer transfer) {
    check(transfer.text == null || transfer.size == null, "Give TEXT or --size, not both.");
    check(
        transfer.duration.isPositive() && transfer.duration.compareTo(Duration.ofMinutes(5)) <= 0,
        "--duration must be above 0, and at most 5m.");
    String name = path("connections", transfer.connectionId);
    Json result = during("Sending", () -> transfer.run(api(), name));
    report(result, () -> transfer.describe(result));
    return transfer.isComplete(result) ? Exit.OK : Exit.NEGATIVE;
  }

  @Command(
      name = "delete",
      aliases = "rm",
      description = "Deletes one end's record, and the QP that was made for it.",
      footer = "  weft connect delete c --force")
  void delete(
      @Parameters(paramLabel = "CONNECTION") String connection,
      @Option(names = "--force", description = "Aborts it if it is live.") boolean force) {
    remove(path("connections", connection), force);
  }
}
