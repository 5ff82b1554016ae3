package dev.weft.it.crash;

import dev.weft.it.crash.Caller.Call;
import dev.weft.it.rig.End;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import java.util.function.BooleanSupplier;
import tools.jackson.databind.JsonNode;

/** A user with a fabric of its own, who makes, uses and deletes things at random. */
final class Client {
  private static final int REPLAYABLE = 200;
  private static final List<String> MODELS = List.of("ib", "iwarp", "roce", "cxgb3", "hfi1", "nes");

  /** None of them can keep work from completing. One cable of a leaf's two is the only one cut. */
  private static final List<String> FAULTS =
      List.of(
          "'fabricPort': 'leaf0000/ports/3', 'linkDown': {}",
          "'fabricPort': 'leaf0001/ports/3', 'symbolErrors': {'perSecond': 1000}",
          "'fabricPort': 'leaf0000/ports/1', 'duplicate': {'probability': 0.1}",
          "'fabricPort': 'leaf0000/ports/4', 'delay': {'latency': '0.001s'}");

  private record Answered(Call call, JsonNode answer) {}

  final Promises promises = new Promises();
  final Caller caller;
  final Random random;
  final Connections connections;
  private final List<String> workers;
  private final List<Answered> answered = new ArrayList<>();
  private int ids;
  private int fabrics;

  /**
   * Makes no call yet.
   *
   * @param workersHit whether this round's blows may break connections
   */
  Client(
      int number,
      long seed,
      Caller caller,
      List<String> workers,
      BooleanSupplier workersHit,
      Summary summary) {
    this.caller = caller;
    this.workers = workers;
    random = new Random(seed);
    fabrics = number;
    connections = new Connections(this, workersHit, summary);
  }

  /** Does one thing, having first made what that needs. */
  void step() {
    String fabric = furnish();
    String adapter = any(promises.all("adapters"));
    int dice = random.nextInt(100);
    if (dice < 22) {
      connections.transfer();
    } else if (dice < 36) {
      connections.openOrClose();
    } else if (dice < 44) {
      write(region(adapter));
    } else if (dice < 48) {
      String region = region(adapter);
      promises.checkBytes(region, caller.read(region));
    } else if (dice < 55) {
      makeOrDelete(adapter, "mrs", 3, () -> register(adapter));
    } else if (dice < 67) {
      String kind = any(List.of("qps", "qps", "cqs", "pds"));
      makeOrDelete(adapter, kind, 2, () -> make(adapter + "/" + kind, adapter, ""));
    } else if (dice < 69) {
      makeOrDelete(adapter, "captures", 1, () -> make(adapter + "/captures", adapter, ""));
    } else if (dice < 73) {
      makeOrDelete(adapter, "listeners", 2, () -> listen(adapter));
    } else if (dice < 79) {
      makeOrDelete(fabric, "faults", 3, () -> make(fabric + "/faults", fabric, any(FAULTS)));
    } else if (dice < 83) {
      if (!promises.field(fabric, "linkLayer").equals("ETHERNET")) {
        makeOrDelete(fabric, "partitions", 2, () -> partition(fabric));
      }
    } else if (dice < 89) {
      promises.checkCounters(caller, fabric);
    } else if (dice < 96) {
      replay();
    } else if (dice < 99) {
      delete(adapter + "?force=true");
      connections.dropHalves();
    } else {
      delete(fabric + "?force=true");
      connections.dropHalves();
    }
  }

  /** Sees that it has a fabric with an adapter on each worker, and returns the fabric. */
  String furnish() {
    if (promises.all("fabrics").isEmpty()) {
      fabrics++;
      String layer =
          switch (model()) {
            case "ib" -> "INFINIBAND";
            case "hfi1" -> "OMNI_PATH";
            default -> "ETHERNET";
          };
      make("fabrics", "", "'linkLayer': '" + layer + "', 'fatTree': {'radix': 4, 'hosts': 4}");
    }
    String fabric = promises.all("fabrics").getFirst();
    for (int i = 0; i < workers.size(); i++) {
      String worker = workers.get(i);
      if (promises.all("adapters").stream()
          .noneMatch(adapter -> promises.field(adapter, "worker").equals(worker))) {
        String place = "'fabric': '%s', 'node': 'host0000%d HCA-1'".formatted(fabric, 2 * i);
        make(
            "adapters",
            fabric,
            "'model': '%s', 'worker': '%s', %s".formatted(model(), worker, place));
      }
    }
    return fabric;
  }

  String model() {
    return MODELS.get(fabrics % MODELS.size());
  }

  /** One of an adapter's regions, made if it has none. */
  String region(String adapter) {
    List<String> regions = promises.of(adapter, "mrs");
    return regions.isEmpty() ? register(adapter) : any(regions);
  }

  String listen(String adapter) {
    String fields =
        "'adapter': '%s', 'port': %d, 'autoAccept': true"
            .formatted(adapter, 1_000 + ++ids % 30_000);
    return make("listeners", adapter, fields);
  }

  /**
   * The body of a create. Half name no id, so that acting twice makes a second resource, and half
   * name one, so that it is refused.
   */
  String creation(String fields) {
    String id = random.nextBoolean() ? "" : "'id': '%s-%d'".formatted(caller.name, ++ids);
    return "{" + id + (id.isEmpty() || fields.isEmpty() ? "" : ", ") + fields + "}";
  }

  JsonNode post(String path, String body) {
    Call call = caller.change("POST", path, body);
    return keep(call, caller.ok(call).json());
  }

  void delete(String path) {
    Call call = caller.change("DELETE", path, "");
    keep(call, caller.ok(call).json());
    promises.deleted(path.replaceFirst("\\?.*", ""));
  }

  /** Keeps a call, to be repeated rounds later. */
  JsonNode keep(Call call, JsonNode answer) {
    answered.add(new Answered(call, answer));
    if (answered.size() > REPLAYABLE) {
      answered.removeFirst();
    }
    return answer;
  }

  <T> T any(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  void write(String region) {
    byte[] image = promises.bytes.get(region);
    int offset = random.nextInt(image.length);
    byte[] data = End.randomBytes(random.nextLong(), 1 + random.nextInt(image.length - offset));
    String text = Base64.getEncoder().encodeToString(data);
    post(region + ":write", "{'offset': %d, 'data': '%s'}".formatted(offset, text));
    System.arraycopy(data, 0, image, offset, data.length);
  }

  private String make(String collection, String owner, String fields) {
    return promises.made(post(collection, creation(fields)), owner);
  }

  private void makeOrDelete(String owner, String kind, int most, Runnable make) {
    List<String> have = promises.of(owner, kind);
    if (random.nextInt(most) < have.size()) {
      delete(any(have));
    } else {
      make.run();
    }
  }

  private String register(String adapter) {
    int length = 4_096 + random.nextInt(20_000);
    String rights = "'LOCAL_WRITE', 'REMOTE_WRITE', 'REMOTE_READ'";
    rights += model().equals("ib") ? ", 'REMOTE_ATOMIC'" : "";
    String region =
        make(adapter + "/mrs", adapter, "'length': %d, 'access': [%s]".formatted(length, rights));
    promises.bytes.put(region, new byte[length]);
    write(region);
    return region;
  }

  private void partition(String fabric) {
    String body =
        "{'pkey': '0x%x', 'members': [{'guid': 'ALL_CAS', 'membership': 'FULL'}]}"
            .formatted(1 + ++ids % 0x7000);
    promises.made(post(fabric + "/partitions", body), fabric);
  }

  /** An old call gets its old answer, and the audit sees that it has had no effect. */
  private void replay() {
    Answered old = any(answered);
    String[] path = old.call.path().split("[/?]", -1);
    // The gateway cannot route to an adapter that is gone.
    if (path[0].equals("adapters")
        && path.length > 2
        && !promises.resources.containsKey("adapters/" + path[1])) {
      return;
    }
    JsonNode again = caller.ok(old.call).json();
    if (!Promises.lasting(again).equals(Promises.lasting(old.answer))) {
      throw Check.ACTS_ONCE.broken(old.call, "got", old.answer, "and then", again);
    }
  }
}
