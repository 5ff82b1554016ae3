package dev.weft.fabric.adapters;

import dev.weft.api.v1.CreateAdapterRequest;
import dev.weft.api.v1.Fabric;
import dev.weft.api.v1.Model;
import dev.weft.api.v1.Node;
import dev.weft.fabric.ledger.Ledger;
import dev.weft.fabric.registry.DefaultFabrics;
import dev.weft.fabric.registry.Fabrics;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.fabric.registry.NodeFinder;
import dev.weft.fabric.topology.Topology;
import dev.weft.fabric.workers.KnownWorker;
import dev.weft.fabric.workers.Models;
import dev.weft.fabric.workers.Workers;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.error.Waits;
import dev.weft.kit.resource.Ipv4;
import dev.weft.kit.resource.Names;
import dev.weft.kit.store.Commit;
import dev.weft.kit.store.Row;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Gives a new adapter a fabric, a node, an address and a worker. */
public final class Placement {
  private final Ledger ledger;
  private final Fabrics fabrics;
  private final DefaultFabrics defaults;
  private final Workers workers;
  private final Models models;
  private final Adapters adapters;
  private final Duration waitForWorker;

  /** A new adapter, and its change. */
  public record Placed(AttachedAdapter adapter, Ledger.Entry change) {}

  public Placement(
      Ledger ledger,
      Fabrics fabrics,
      DefaultFabrics defaults,
      Workers workers,
      Models models,
      Adapters adapters,
      Duration waitForWorker) {
    this.ledger = ledger;
    this.fabrics = fabrics;
    this.defaults = defaults;
    this.workers = workers;
    this.models = models;
    this.adapters = adapters;
    this.waitForWorker = waitForWorker;
  }

  /** Attaches an adapter. A request that is refused changes nothing. */
  public Placed place(
      CreateAdapterRequest request, BiFunction<AttachedAdapter, List<Row>, Commit> commit) {
    String name = Adapters.COLLECTION + "/" + Names.chosenOrNewId(request.getId(), "adapter");
    long deadlineNanos = System.nanoTime() + waitForWorker.toNanos();
    boolean onHost = !request.getHostAddress().isEmpty();
    int hostAddress = onHost ? Ipv4.parse("hostAddress", request.getHostAddress()) : 0;
    KnownWorker asked = null;
    Map<KnownWorker, ApiException> refusals = new LinkedHashMap<>();
    // Waiting for a worker, asking one and growing a fabric let go of the ledger, and start over.
    while (true) {
      Runnable unlocked;
      synchronized (ledger) {
        adapters.checkUnused(name);
        if (models.isEmpty()) {
          awaitJoin(deadlineNanos, "");
          continue;
        }
        Model model = models.require(request.getModel());
        if (onHost) {
          checkHasSockets(model);
        }
        var settings = AdapterSettings.of(request, model);
        LiveFabric fabric = fabricFor(request, model);
        Occupancy occupancy = adapters.occupancy(fabric);
        int node = fabric == null ? Topology.NONE : nodeFor(request, fabric, occupancy);
        KnownWorker worker = workerFor(request, model, refusals.keySet());
        if (worker == null && !refusals.isEmpty()) {
          throw refusals.values().iterator().next();
        }
        if (worker == null) {
          awaitJoin(deadlineNanos, request.getWorker());
          continue;
        }
        if (onHost && !worker.equals(asked)) {
          asked = worker;
          unlocked = () -> checkAddress(worker, hostAddress, model, refusals);
        } else if (fabric == null || node == Topology.NONE) {
          Topology full = fabric == null ? Topology.EMPTY : fabric.latest().topology();
          unlocked = () -> defaults.grow(model.getLinkLayer(), full);
        } else {
          int address = onHost ? hostAddress : occupancy.freeIpAddress();
          var site = new AttachedAdapter.Site(fabric, node, address, onHost, worker);
          Instant now = Instant.now().truncatedTo(ChronoUnit.MILLIS);
          var adapter =
              new AttachedAdapter(ledger.newUid(), name, Models.id(model), settings, site, now);
          return new Placed(adapter, adapters.add(adapter, rows -> commit.apply(adapter, rows)));
        }
      }
      unlocked.run();
    }
  }

  private static void checkHasSockets(Model model) {
    if (model.getLinkLayer() != Fabric.LinkLayer.ETHERNET) {
      throw ApiException.invalidArgument(
              "WRONG_LINK_LAYER",
              "The model %s does not run over IP, so it takes no hostAddress. Choose an Ethernet model."
                  .formatted(Models.id(model)))
          .withErrno("EINVAL");
    }
  }

  /** Returns null for a default fabric that is yet to be made. */
  private @Nullable LiveFabric fabricFor(CreateAdapterRequest request, Model model) {
    String defaultName = DefaultFabrics.name(model.getLinkLayer());
    String name = defaultName;
    if (!request.getFabric().isEmpty()) {
      name = Names.qualify(Fabrics.COLLECTION, request.getFabric());
    } else if (NodeFinder.isName(request.getNode())) {
      name = Names.root(request.getNode());
    } else if (!request.getNode().isEmpty() && fabrics.named(name) == null) {
      throw ApiException.invalidArgument(
          "FABRIC_REQUIRED",
          "Say which fabric the node \"%s\" is in, or give its whole name."
              .formatted(request.getNode()));
    }
    if (name.equals(defaultName) && request.getNode().isEmpty()) {
      return fabrics.named(name);
    }
    LiveFabric fabric = fabrics.require(name);
    if (fabric.linkLayer() != model.getLinkLayer()) {
      throw ApiException.invalidArgument(
          "WRONG_LINK_LAYER",
          "The model %s needs an %s fabric, and %s is %s. Choose another model or fabric."
              .formatted(Models.id(model), model.getLinkLayer(), name, fabric.linkLayer()));
    }
    return fabric;
  }

  /** Returns no node for a default fabric that must grow. */
  private static int nodeFor(CreateAdapterRequest request, LiveFabric fabric, Occupancy occupancy) {
    Topology topology = fabric.latest().topology();
    if (request.getNode().isEmpty()) {
      int node = occupancy.freeHost(topology);
      if (node == Topology.NONE && !DefaultFabrics.isDefault(fabric.name())) {
        throw ApiException.resourceExhausted(
            "NO_FREE_HOST",
            fabric.name()
                + " has no cabled host without an adapter. Delete one, or use a larger fabric.");
      }
      return node;
    }
    int node = NodeFinder.find(fabric, topology, request.getNode());
    String name = fabric.nodeName(topology, node);
    if (topology.nodes().type(node) != Node.Type.CA) {
      throw ApiException.invalidArgument(
          "NOT_A_CA", "%s is a %s. Choose a CA.".formatted(name, topology.nodes().type(node)));
    }
    if (!topology.isCabled(topology.mainPort(node))) {
      throw ApiException.failedPrecondition(
          "NODE_NOT_CABLED", name + " has no cable. Choose another node.");
    }
    AttachedAdapter present = occupancy.onNode(node);
    if (present != null) {
      throw ApiException.failedPrecondition(
          "NODE_IN_USE",
          "%s already has %s. Delete that, or choose another node."
              .formatted(name, present.name()));
    }
    return node;
  }

  /**
   * Adapters with real sockets stay together where they can, because two workers' loopback
   * addresses may not reach each other.
   */
  private @Nullable KnownWorker workerFor(
      CreateAdapterRequest request, Model model, Set<KnownWorker> refused) {
    Stream<KnownWorker> able = workers.ableToHost(model).filter(w -> !refused.contains(w));
    if (!request.getWorker().isEmpty()) {
      able = able.filter(workers.require(request.getWorker())::equals);
    }
    ToIntFunction<KnownWorker> rank =
        request.getHostAddress().isEmpty()
            ? worker -> worker.adapterCount().get()
            : worker -> -worker.hostAdapterCount().get();
    return able.min(Comparator.comparingInt(rank)).orElse(null);
  }

  /**
   * Notes a worker that does not have an address. Where the address is in use, no other is tried.
   */
  private void checkAddress(
      KnownWorker worker, int address, Model model, Map<KnownWorker, ApiException> refusals) {
    try {
      workers.checkHostAddress(worker, address, model.getTransport() == Model.Transport.INFINIBAND);
    } catch (ApiException refusal) {
      if (refusal.metadata("errno").equals("EADDRINUSE")) {
        throw refusal;
      }
      refusals.put(worker, refusal);
    }
  }

  private void awaitJoin(long deadlineNanos, String pinned) {
    long left = deadlineNanos - System.nanoTime();
    if (left <= 0) {
      throw ApiException.unavailable(
          "NO_LIVE_WORKER",
          pinned.isEmpty()
              ? "No running worker can host this adapter. Start a device service."
              : "%s is not running, or lacks the model. Start it, or choose another worker."
                  .formatted(workers.require(pinned).name()));
    }
    try {
      TimeUnit.NANOSECONDS.timedWait(ledger, left);
    } catch (InterruptedException e) {
      throw Waits.interrupted();
    }
  }
}
