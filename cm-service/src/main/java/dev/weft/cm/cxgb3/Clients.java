package dev.weft.cm.cxgb3;

import dev.weft.api.v1.CreateCxgb3ClientRequest;
import dev.weft.api.v1.Cxgb3Client;
import dev.weft.api.v1.TidEntry;
import dev.weft.api.v1.TidRequest;
import dev.weft.cm.tid.Client;
import dev.weft.cm.tid.Demultiplexer;
import dev.weft.cm.tid.Owner;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Names;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;

/** The clients that T3 devices have: the iWARP client, then those that users registered. */
public final class Clients {
  private static final String COLLECTION = "cxgb3Clients";
  private static final int MAX_PROBES = 64;

  private final Demultiplexer demultiplexer;
  private final Cxgb3Client builtIn;
  private final Map<String, Probe> probes = new HashMap<>();
  private long registrations;

  public Clients(Demultiplexer demultiplexer, IwchClient iwarp) {
    this.demultiplexer = demultiplexer;
    builtIn =
        Cxgb3Client.newBuilder().setName(IwchClient.NAME).addAllOpcodes(iwarp.opcodes()).build();
  }

  /** Describes an entry that is in use. */
  public static TidEntry entry(T3Device t3, TidEntry.Table table, int id) {
    Owner owner = Objects.requireNonNull(t3.table(table).owner(id));
    var view = TidEntry.newBuilder().setId(id);
    if (owner.context() instanceof Probe.Context context) {
      view.setClient(nameOf(owner.client())).setContext(context.text());
    } else {
      IwchClient.describe(owner.context(), view);
    }
    return view.build();
  }

  static String nameOf(Client client) {
    return client instanceof Probe probe ? probe.name() : IwchClient.NAME;
  }

  public Cxgb3Client register(CreateCxgb3ClientRequest request) {
    var client =
        Cxgb3Client.newBuilder()
            .setName(COLLECTION + "/" + Names.chosenOrNewId(request.getId(), "k"))
            .addAllOpcodes(
                request.getOpcodesList().stream().map(Clients::opcode).distinct().toList())
            .setResult(request.hasResult() ? request.getResult() : Client.BUF_DONE);
    if (probes.containsKey(client.getName()) || client.getName().equals(IwchClient.NAME)) {
      throw ApiException.alreadyExists(
          "CLIENT_EXISTS", client.getName() + " already exists. Choose another id.");
    }
    if (probes.size() == MAX_PROBES) {
      throw ApiException.resourceExhausted(
          "TOO_MANY_CLIENTS", MAX_PROBES + " clients are registered. Delete one first.");
    }
    return restore(client.build());
  }

  /** Registers a client that has been checked. */
  public Cxgb3Client restore(Cxgb3Client description) {
    var probe = new Probe(description, ++registrations);
    probes.put(probe.name(), probe);
    demultiplexer.register(probe);
    return probe.view();
  }

  public Cxgb3Client unregister(String name) {
    Probe probe = require(name);
    probes.remove(probe.name());
    demultiplexer.unregister(probe);
    return probe.view();
  }

  public Cxgb3Client get(String name) {
    return Names.qualify(COLLECTION, name).equals(IwchClient.NAME) ? builtIn : require(name).view();
  }

  /** Each under a number that rises with each registration. */
  public NavigableMap<Long, Cxgb3Client> all() {
    NavigableMap<Long, Cxgb3Client> all = new TreeMap<>(Map.of(0L, builtIn));
    probes.values().forEach(probe -> all.put(probe.order, probe.view()));
    return all;
  }

  public TidEntry take(T3Device t3, TidRequest request) {
    return entry(t3, request.getTable(), require(request.getClient()).take(t3, request));
  }

  public void free(T3Device t3, TidRequest request) {
    require(request.getClient()).free(t3, request);
  }

  private static String opcode(String text) {
    var opcode = Opcodes.known(Opcodes.parse(text));
    if (opcode == null) {
      throw Opcodes.notRegistered(text);
    }
    return opcode.name();
  }

  private Probe require(String nameOrId) {
    String name = Names.qualify(COLLECTION, nameOrId);
    if (name.equals(IwchClient.NAME)) {
      throw ApiException.failedPrecondition(
          "CLIENT_BUILT_IN",
          name + " serves listeners and connections. Register another with POST /v1/cxgb3Clients.");
    }
    Probe probe = probes.get(name);
    if (probe == null) {
      throw ApiException.notFound(
          "CLIENT_NOT_FOUND", name + " does not exist. GET /v1/cxgb3Clients lists those that do.");
    }
    return probe;
  }
}
