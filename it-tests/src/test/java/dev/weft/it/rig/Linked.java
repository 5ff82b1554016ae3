package dev.weft.it.rig;

import static dev.weft.it.rig.End.name;

import tools.jackson.databind.JsonNode;

/** Two adapters, of which {@code b} accepts by itself on a port that was free. */
public record Linked(Rest rest, String a, String b, JsonNode listener) implements AutoCloseable {
  public static final String LOOPBACK = "127.0.0.1";

  /** With an empty host address, they are linked by the default fabric. */
  public static Linked at(Rest rest, String model, String hostAddress) {
    String a = adapter(rest, model, hostAddress);
    String b = adapter(rest, model, hostAddress);
    return new Linked(
        rest, a, b, rest.post("listeners", "{'adapter': '%s', 'autoAccept': true}", b));
  }

  public static String adapter(Rest rest, String model, String hostAddress) {
    return name(rest.post("adapters", "{'model': '%s', 'hostAddress': '%s'}", model, hostAddress));
  }

  public int port() {
    return listener.get("port").asInt();
  }

  public End connect() {
    return new End(rest, tryConnect("").ok());
  }

  /** Connects with more fields, each followed by a comma. */
  public Rest.Answer tryConnect(String fields) {
    return rest.tryPost(
        "connections", "{" + fields + "'adapter': '%s', 'peer': '%s', 'port': %d}", a, b, port());
  }

  @Override
  public void close() {
    rest.tryDelete(a + "?force=true");
    rest.tryDelete(b + "?force=true");
  }
}
