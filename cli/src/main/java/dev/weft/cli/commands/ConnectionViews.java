package dev.weft.cli.commands;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.cli.client.Json;
import dev.weft.cli.shell.Table;
import dev.weft.cli.shell.Units;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.stream.Collectors;

/** Listeners and connections, for people. */
final class ConnectionViews {
  private ConnectionViews() {}

  static Table listeners(List<Json> listeners) {
    var table = new Table("LISTENER", "ADAPTER", "PORT", "ANSWERS", "PROBLEM");
    for (Json listener : listeners) {
      String accepts = listener.is("autoAccept") ? "ACCEPT" : "MANUAL";
      table.row(
          ApiCommand.id(listener.text("name")),
          ApiCommand.id(listener.text("adapter")),
          listener.text("port"),
          listener.has("served") ? listener.text("responder") : accepts,
          listener.text("problem"));
    }
    return table;
  }

  static Table list(List<Json> connections) {
    var table =
        new Table("CONNECTION", "STATE", "SIDE", "ADAPTER", "LOCAL", "PEER", "QP", "REASON");
    for (Json one : connections) {
      table.row(
          ApiCommand.id(one.text("name")),
          one.text("state"),
          one.text("side"),
          ApiCommand.id(one.text("adapter")),
          end(one, "local"),
          end(one, "peer"),
          ApiCommand.id(one.text("qp")),
          one.text("closeReason"));
    }
    return table;
  }

  static String end(Json connection, String which) {
    return connection.text(which + "Address") + ":" + connection.text(which + "Port");
  }

  static List<String> show(Json one) {
    var facts =
        new Table()
            .fact("Name", one.text("name"))
            .fact("State", one.text("state"))
            .fact("Side", one.text("side"))
            .fact("Local", end(one, "local"))
            .fact("Peer", end(one, "peer"))
            .fact("Other end", one.text("peerConnection"))
            .fact("QP", one.text("qp"))
            .fact("TID", one.text("tid"))
            .fact("P_Key", one.text("pkey"))
            .fact("MPA", ApiCommand.settings(one.get("mpa").get("agreed")))
            .fact("IB", ApiCommand.settings(one.get("ib").get("agreed")))
            .fact("Private data", text(one.text("peerPrivateData")).replaceFirst("\0+$", ""))
            .fact(
                "Events",
                one.list("cmEvents").stream()
                    .map(event -> event.text("type"))
                    .collect(Collectors.joining(", ")))
            .fact("Began", Units.showTime(one.text("createTime")))
            .fact("Ended", one.text("closeMessage"));
    var handshake = new Table("AFTER", "WAY", "MESSAGE", "CARRIES");
    List<Json> trace = one.list("trace");
    for (Json entry : trace) {
      Duration after =
          Duration.between(
              Instant.parse(trace.getFirst().text("time")), Instant.parse(entry.text("time")));
      handshake.row(
          Units.showDuration(Units.seconds(after.abs())),
          entry.text("direction").equals("OUT") ? "-->" : "<--",
          entry.text("opcode"),
          entry.text("detail"));
    }
    return Table.stack(facts, handshake);
  }

  static String text(String base64) {
    return new String(Base64.getDecoder().decode(base64), UTF_8);
  }
}
