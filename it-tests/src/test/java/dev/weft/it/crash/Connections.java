package dev.weft.it.crash;

import static dev.weft.it.rig.End.name;

import dev.weft.it.crash.Caller.Call;
import dev.weft.it.rig.Rest.Answer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import tools.jackson.databind.JsonNode;

/** A client's connections between workers, and the RDMA on them. */
final class Connections {
  static final String TRANSFERS = "RDMA transfers between workers";

  /** How a connect may fail when a service that it needs does. */
  private static final Set<String> CASUALTIES = Set.of("TIMED_OUT", "RESET", "PEER_LOST");

  private static final Set<String> WORKER_CASUALTIES = Set.of("WORKER_RESTARTED", "WORKER_LOST");

  private record Pair(String active, String passive) {}

  private final Client client;
  private final Caller caller;
  private final Promises promises;
  private final BooleanSupplier workersHit;
  private final Summary summary;
  private final List<Pair> pairs = new ArrayList<>();
  private long lastWrId;

  Connections(Client client, BooleanSupplier workersHit, Summary summary) {
    this.client = client;
    this.workersHit = workersHit;
    this.summary = summary;
    caller = client.caller;
    promises = client.promises;
  }

  void openOrClose() {
    if (client.random.nextInt(4) >= pairs.size()) {
      open();
      return;
    }
    Pair pair = client.any(pairs);
    if (client.random.nextBoolean()) {
      client.post(pair.active + ":disconnect", "{}");
    }
    drop(pair);
  }

  void transfer() {
    if (pairs.isEmpty()) {
      open();
    } else {
      transfer(client.any(pairs));
    }
  }

  /** Tries each connection, drops those that the round broke, and uses a new one. */
  void prove() {
    List.copyOf(pairs).forEach(this::transfer);
    Instant limit = Instant.now().plus(Caller.PATIENCE);
    while (!open() || !transfer(pairs.getLast())) {
      if (Instant.now().isAfter(limit)) {
        throw Check.WORK_GOES_ON.broken(caller.name, "cannot connect and transfer");
      }
    }
    if (pairs.size() > 3) {
      drop(pairs.getFirst());
    }
  }

  /** Deletes the ends whose peers went with their adapters. */
  void dropHalves() {
    for (Pair pair : List.copyOf(pairs)) {
      if (!promises.resources.keySet().containsAll(List.of(pair.active, pair.passive))) {
        drop(pair);
      }
    }
  }

  private boolean open() {
    List<String> adapters = new ArrayList<>(promises.all("adapters"));
    String from = adapters.remove(client.random.nextInt(adapters.size()));
    String to = client.any(adapters);
    List<String> listeners = promises.of(to, "listeners");
    String listener = listeners.isEmpty() ? client.listen(to) : client.any(listeners);
    String fields =
        "'adapter': '%s', 'peer': '%s', 'port': %s, 'timeout': '4s'"
            .formatted(from, to, promises.field(listener, "port"));
    Call call = caller.change("POST", "connections", client.creation(fields));
    Answer answer = caller.send(call);
    if (caller.repeated() || answer.status() != 200) {
      promises.triedInVain.addAll(List.of(from, to));
    }
    if (answer.status() != 200) {
      String reason = answer.json().at("/error/details/0/reason").asString("");
      if (!CASUALTIES.contains(reason)
          && !(WORKER_CASUALTIES.contains(reason) && workersHit.getAsBoolean())) {
        throw Caller.refusal(call, answer);
      }
      summary.count("Connects that failed with a reason", 1);
      return false;
    }
    JsonNode active = client.keep(call, answer.json());
    JsonNode passive = caller.get(active.get("peerConnection").asString());
    for (JsonNode end : List.of(active, passive)) {
      promises.made(end, end.get("adapter").asString());
      promises.made(caller.get(end.get("qp").asString()), name(end));
    }
    pairs.add(new Pair(name(active), name(passive)));
    summary.count("Connections", 1);
    return true;
  }

  private void drop(Pair pair) {
    pairs.remove(pair);
    for (String end : List.of(pair.active, pair.passive)) {
      if (promises.resources.containsKey(end)) {
        client.delete(end + "?force=true");
      }
    }
  }

  /** Writes, reads or adds. An add that acted twice would show in the bytes. */
  private boolean transfer(Pair pair) {
    String local = client.region(promises.field(pair.active, "adapter"));
    String remote = client.region(promises.field(pair.passive, "adapter"));
    byte[] near = promises.bytes.get(local).clone();
    byte[] far = promises.bytes.get(remote).clone();
    int length = 1 + client.random.nextInt(Math.min(near.length, far.length));
    String opcode = "'RDMA_WRITE'";
    int dice = client.random.nextInt(4);
    if (dice == 0 && client.model().equals("ib")) {
      opcode = "'ATOMIC_FETCH_AND_ADD', 'compareAdd': 1";
      length = Long.BYTES;
      System.arraycopy(far, 0, near, 0, length);
      var word = ByteBuffer.wrap(far).order(ByteOrder.LITTLE_ENDIAN);
      word.putLong(0, word.getLong(0) + 1);
    } else if (dice == 1) {
      opcode = "'RDMA_READ'";
      System.arraycopy(far, 0, near, 0, length);
    } else {
      System.arraycopy(near, 0, far, 0, length);
    }
    String request =
        "{'wrId': %d, 'opcode': %s, 'sges': [{'address': %s, 'length': %d, 'lkey': %s}], 'remoteAddress': %s, 'rkey': %s}"
            .formatted(
                ++lastWrId,
                opcode,
                promises.field(local, "address"),
                length,
                promises.field(local, "lkey"),
                promises.field(remote, "address"),
                promises.field(remote, "rkey"));
    String outcome = run(pair.active, request);
    if (outcome.equals("SUCCESS")) {
      promises.bytes.put(local, near);
      promises.bytes.put(remote, far);
      summary.count(TRANSFERS, 1);
      return true;
    }
    if (!workersHit.getAsBoolean()) {
      throw Check.CONNECTIONS_LAST.broken(
          "no worker was hit, yet",
          caller.get(pair.active),
          "to",
          caller.get(pair.passive),
          "gave",
          outcome);
    }
    summary.count("Connections that a blow broke", 1);
    drop(pair);
    discard(local, near);
    discard(remote, far);
    return false;
  }

  private String run(String connection, String request) {
    String qp = promises.field(connection, "qp");
    Call post = caller.change("POST", qp + ":postSend", "{'requests': [" + request + "]}");
    Answer posted = caller.send(post);
    if (posted.status() == 400) {
      return posted.body();
    } else if (posted.status() != 200) {
      throw Caller.refusal(post, posted);
    }
    client.keep(post, posted.json());
    Instant limit = Instant.now().plus(Caller.PATIENCE);
    while (Instant.now().isBefore(limit)) {
      JsonNode done =
          client
              .post(promises.field(qp, "sendCq") + ":poll", "{'timeout': '0.3s'}")
              .get("completions");
      if (!done.isEmpty()) {
        if (done.size() > 1 || done.at("/0/wrId").asLong() != lastWrId) {
          throw Check.ACTS_ONCE.broken(qp, "completed", done, "for request", lastWrId);
        }
        return done.at("/0/status").asString();
      }
      JsonNode now = caller.get(connection);
      if (!now.get("state").asString().equals("ESTABLISHED")) {
        return now.get("closeReason").asString();
      }
    }
    throw Check.WORK_GOES_ON.broken(qp, "neither completes its work nor loses its connection");
  }

  /** Failed work may have placed any part of its bytes, and may yet place more. */
  private void discard(String region, byte[] intended) {
    byte[] before = promises.bytes.get(region);
    byte[] found = caller.read(region);
    for (int i = 0; i < found.length; i++) {
      before[i] = found[i] == intended[i] ? intended[i] : before[i];
    }
    promises.checkBytes(region, found);
    client.delete(region);
  }
}
