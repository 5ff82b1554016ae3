package dev.weft.it.rig;

import static dev.weft.it.rig.End.name;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;

/** A generic iWARP sender, connected to a receiver of any model, in a fabric of their own. */
public final class IwarpPair implements AutoCloseable {
  public final String fabric;
  public final String a;
  public final String b;
  public final End sender;
  public final End receiver;
  private final Rest rest;
  private final List<byte[]> messages = new ArrayList<>();
  private final List<JsonNode> buffers = new ArrayList<>();

  /**
   * Connects them. The stream has no FPDU before the first that a test posts.
   *
   * @param receiverFields the receiving adapter's model, and any options
   * @param mpa what the receiver asks for
   */
  public IwarpPair(Rest rest, boolean onSockets, String receiverFields, String mpa) {
    this.rest = rest;
    fabric =
        name(
            rest.post("fabrics", "{'linkLayer': 'ETHERNET', 'fatTree': {'radix': 4, 'hosts': 2}}"));
    String where = "{'fabric': '%s', " + (onSockets ? "'hostAddress': '127.0.0.1', " : "");
    a = name(rest.post("adapters", where + "'model': 'iwarp'}", fabric));
    b = name(rest.post("adapters", where + receiverFields + "}", fabric));
    JsonNode listener =
        rest.post("listeners", "{'adapter': '%s', 'autoAccept': true, 'mpa': {" + mpa + "}}", b);
    sender =
        new End(
            rest,
            rest.post(
                "connections",
                "{'adapter': '%s', 'peer': '%s', 'port': %s, 'mpa': {'revision': 1}}",
                a,
                b,
                listener.get("port")));
    receiver = sender.peer();
  }

  /** Sets a fault on an adapter, and returns its name. */
  public String inject(String adapter, String fields) {
    return name(rest.post(adapter + "/faults", "{" + fields + "}"));
  }

  /** Sets a fault on what the sender's cable carries from it. */
  public String injectOnCable(String fields) {
    JsonNode port = rest.get(a).get("fabricPorts").get(0);
    return name(
        rest.post(
            fabric + "/faults",
            "{'fabricPort': %s, 'direction': 'TRANSMIT', " + fields + "}",
            port));
  }

  /** Posts a receive for each length, and then all the sends at once. */
  public void send(int... lengths) {
    String requests =
        IntStream.of(lengths)
            .mapToObj(
                length -> {
                  messages.add(End.randomBytes(messages.size(), length));
                  buffers.add(receiver.register(length));
                  receiver.postRecv(messages.size(), buffers.getLast());
                  return "{\"opcode\": \"SEND\", \"sges\": [%s]}"
                      .formatted(End.sge(sender.register(messages.getLast())));
                })
            .collect(Collectors.joining(", "));
    rest.post(sender.qp() + ":postSend", "{'requests': [%s]}", requests);
  }

  /** Checks that all that was sent since the last check has completed, with the right bytes. */
  public void assertDelivered() {
    for (End end : List.of(receiver, sender)) {
      assertThat(end.poll(messages.size()))
          .allMatch(done -> done.get("status").asString().equals("SUCCESS"));
    }
    assertThat(buffers.stream().map(receiver::read)).containsExactlyElementsOf(messages);
    messages.clear();
    buffers.clear();
  }

  /** Waits until a resource passes a test, and returns it. */
  public JsonNode once(String path, Predicate<JsonNode> test) {
    return await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(10))
        .atMost(Duration.ofSeconds(30))
        .until(() -> rest.get(path), test);
  }

  /** Waits for an end's QP to fail, and returns why it did. */
  public String failureOf(End end) {
    return once(end.qp(), qp -> qp.get("state").asString().equals("ERR"))
        .get("stateReason")
        .asString();
  }

  @Override
  public void close() {
    rest.delete(fabric + "?force=true");
  }
}
