package dev.weft.device.verbs;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.v1.CreateQpRequest;
import dev.weft.api.v1.CreateSrqRequest;
import dev.weft.api.v1.Limits;
import dev.weft.api.v1.Model;
import dev.weft.device.memory.Region;
import dev.weft.device.meters.AdapterCounters;
import dev.weft.device.meters.ModelMeters;
import dev.weft.device.slots.Slots;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.limit.Budget;
import dev.weft.kit.limit.Footprint;
import dev.weft.kit.limit.Hold;
import dev.weft.kit.store.Row;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Makes and deletes one adapter's objects. Each change is checked whole before it is applied. */
public final class Verbs {
  private static final String DEFAULT_PD = "default";
  static final int DEFAULT_CQE = 4_096;
  private static final int QPN_LIMIT = 0xFF_FFFF; // That number is for multicast.

  /** The next numbers to hand out. They are stored, so that a restart reuses none. */
  record Cursors(long id, int qpn, int keySlot, long address) {}

  final long uid;
  final Executor loop;
  final Ledger ledger;
  private final ModelState modelState;
  final ModelMeters meters;
  final Budget budget;
  final Hold stored;
  final int qpBytes;
  VerbsHooks hooks = new VerbsHooks() {};
  private final AsyncEvents events;
  private final AdapterCounters counters = new AdapterCounters();
  private final AdapterEntry adapter;
  private final Limits limits;
  private final Random random;
  private final Catalog<ProtectionDomain> pds;
  private final Catalog<CompletionQueue> cqs;
  private final Regions regions;
  private final Catalog<QueuePair> qps;
  private final Datagrams datagrams;
  private final Catalog<SharedReceiveQueue> srqs;
  private final Slots<QueuePair> qpns = new Slots<>(0, QPN_LIMIT);
  private Consumer<QueuePair> beforeQpDeleted = _ -> {};
  private long nextId = 1;

  public Verbs(AdapterEntry adapter, Executor loop, Commons commons, ModelMeters meters) {
    this.adapter = adapter;
    this.loop = loop;
    budget = commons.queued();
    stored = new Hold(commons.stored());
    String model = adapter.getModel().getName().replace("models/", "");
    stored.add(Footprint.adapter(model));
    qpBytes = Footprint.qp(model);
    random = commons.random();
    this.meters = meters;
    uid = adapter.getUid();
    limits = adapter.getModel().getLimits();
    events = new AsyncEvents(this, adapter.getPortsList());
    ledger = new Ledger(uid, commons, events, loop);
    modelState = new ModelState(uid, ledger);
    pds = new Catalog<>(adapter.getName(), "PD", limits.getMaxPd(), stored, Footprint.PD);
    cqs = new Catalog<>(adapter.getName(), "CQ", limits.getMaxCq(), stored, Footprint.CQ);
    regions = new Regions(this, commons.files());
    qps = new Catalog<>(adapter.getName(), "QP", limits.getMaxQp(), stored, qpBytes);
    datagrams = new Datagrams(this, adapter.getName(), limits.getMaxAh());
    srqs = new Catalog<>(adapter.getName(), "SRQ", limits.getMaxSrq(), stored, Footprint.SRQ);
  }

  /** Sets up an adapter that has no rows yet. */
  public void initialize() {
    addPd(DEFAULT_PD);
    record(Tables.PDS.put(uid, DEFAULT_PD));
  }

  /** Lets a model change what follows, and tells it of the objects that exist. */
  public void use(VerbsHooks modelHooks) {
    hooks = modelHooks;
    List.of(pds, cqs, mrs(), qps).forEach(catalog -> catalog.all().forEach(hooks::created));
  }

  public VerbsHooks hooks() {
    return hooks;
  }

  String name() {
    return adapter.getName();
  }

  public Model model() {
    return adapter.getModel();
  }

  public AsyncEvents events() {
    return events;
  }

  /** The adapter's one source of chance. */
  public Random random() {
    return random;
  }

  public Limits limits() {
    return limits;
  }

  public AdapterCounters counters() {
    return counters;
  }

  public ModelState modelState() {
    return modelState;
  }

  public Ledger ledger() {
    return ledger;
  }

  public Catalog<ProtectionDomain> pds() {
    return pds;
  }

  public Catalog<CompletionQueue> cqs() {
    return cqs;
  }

  public Catalog<Region> mrs() {
    return regions.mrs;
  }

  public Regions regions() {
    return regions;
  }

  public Catalog<QueuePair> qps() {
    return qps;
  }

  public Catalog<SharedReceiveQueue> srqs() {
    return srqs;
  }

  public Datagrams datagrams() {
    return datagrams;
  }

  public @Nullable QueuePair qp(int qpn) {
    return qpns.get(qpn);
  }

  /** Sets who is told of each QP that is about to be deleted. */
  public void beforeQpDeleted(Consumer<QueuePair> listener) {
    beforeQpDeleted = listener;
  }

  public ProtectionDomain createPd(String id) {
    pds.checkFree(id);
    pds.checkRoom(1);
    ProtectionDomain pd = addPd(chosenOrNext(id));
    record(Tables.PDS.put(uid, pd.id));
    return pd;
  }

  public void deletePd(ProtectionDomain pd, boolean force) {
    if (pd.id.equals(DEFAULT_PD)) {
      throw Errors.busy(
          "DEFAULT_PD",
          pd.name + " lasts as long as its adapter. Delete its QPs and regions instead.");
    }
    if (!force && !(pd.qps.isEmpty() && pd.regions.isEmpty() && pd.srqs.isEmpty())) {
      throw Errors.busy(
          "PD_IN_USE",
          "%s has %d QPs, %d SRQs and %d regions. Delete them first, or pass force=true."
              .formatted(pd.name, pd.qps.size(), pd.srqs.size(), pd.regions.size()));
    }
    if (!force && !pd.ahs.isEmpty()) {
      throw Errors.busy(
          "PD_IN_USE", pd.name + " has address handles. Delete them first, or pass force=true.");
    }
    List.copyOf(pd.ahs).forEach(id -> datagrams.deleteAh(datagrams.ahs().require(id)));
    List.copyOf(pd.qps).forEach(qp -> deleteQp(qp, true));
    List.copyOf(pd.srqs).forEach(srq -> deleteSrq(srq, true));
    List.copyOf(pd.regions).forEach(regions::delete);
    pds.remove(pd.id);
    hooks.destroyed(pd);
    ledger.add(Tables.PDS.delete(uid, pd.id));
  }

  public CompletionQueue createCq(String id, int cqe) {
    cqs.checkFree(id);
    Errors.checkAtMost("cqe", cqe, limits.getMaxCqe());
    cqs.checkRoom(1);
    CompletionQueue cq =
        addCq(cqId(id), cqe == 0 ? Math.min(DEFAULT_CQE, limits.getMaxCqe()) : cqe, false);
    record(Tables.put(uid, cq));
    return cq;
  }

  public void deleteCq(CompletionQueue cq, boolean force) {
    deleteUsers("CQ", cq.name(), cq.users, force);
    if (!cq.automatic) {
      removeCq(cq);
    }
  }

  public SharedReceiveQueue createSrq(CreateSrqRequest request) {
    if (limits.getMaxSrq() == 0) {
      throw ApiException.invalidArgument("NO_SRQS", model().getName() + " has no SRQs.")
          .withErrno("EOPNOTSUPP");
    }
    srqs.checkFree(request.getId());
    String pd = pdOrDefault(request.getPd()).id;
    int maxWr = QpMaker.depthOr(request.getMaxWr(), limits.getMaxSrqWr());
    SharedReceiveQueue.checkSizes(this, maxWr, request.getLimit());
    srqs.checkRoom(1);
    var shape =
        new SharedReceiveQueue.Shape(chosenOrNext(request.getId()), pd, maxWr, request.getLimit());
    record(Tables.put(uid, shape));
    return addSrq(shape);
  }

  public void deleteSrq(SharedReceiveQueue srq, boolean force) {
    deleteUsers("SRQ", srq.name(), srq.users, force);
    srq.discard();
    srqs.remove(srq.shape.id());
    pds.require(srq.shape.pd()).srqs.remove(srq);
    ledger.add(Tables.SRQS.delete(uid, srq.shape.id()));
  }

  public QueuePair createQp(CreateQpRequest request) {
    QueuePair qp = new QpMaker(this).makeOne(request);
    recordCursors();
    return qp;
  }

  /** Makes all of them or none. */
  public List<QueuePair> createQps(List<CreateQpRequest> requests) {
    List<QueuePair> made = new QpMaker(this).makeAll(requests);
    recordCursors();
    return made;
  }

  public void deleteQp(QueuePair qp, boolean force) {
    if (!force && !qp.connection().isEmpty()) {
      throw Errors.busy(
          "QP_IN_USE",
          "%s is in %s. Disconnect it first, or pass force=true."
              .formatted(qp.name(), qp.connection()));
    }
    datagrams.release(qp, force);
    beforeQpDeleted.accept(qp);
    halt(qp);
    qps.remove(qp.shape.id());
    stored.give(qp.used ? Footprint.QP_IN_USE : 0);
    qpns.remove(qp.qpn());
    qp.pd.qps.remove(qp);
    if (qp.srq != null) {
      qp.srq.users.remove(qp);
    }
    hooks.destroyed(qp);
    for (WorkQueue queue : List.of(qp.sends(), qp.receives())) {
      CompletionQueue cq = queue.cq();
      if (queue.occupied() > 0) { // Once it has halted, only unpolled completions can hold slots.
        cq.dropFrom(qp);
      }
      if (cq.users.remove(qp) && cq.automatic && cq.users.isEmpty()) {
        removeCq(cq);
      }
    }
    ledger.forget(qp);
    ledger.add(Tables.QPS.delete(uid, qp.shape.id()));
    ledger.add(Tables.QP_ATTRIBUTES.delete(uid, qp.shape.id()));
  }

  /** Stops all work and unmaps all memory. Rows and files stay. */
  public void close(ApiException why) {
    hooks.closed(why);
    qps.all().forEach(this::halt);
    srqs.all().forEach(SharedReceiveQueue::discard);
    cqs.all().forEach(cq -> cq.close(why));
    regions.unmapAll();
    stored.close();
    var _ = ledger.commit();
  }

  /** Deletes the rows and files of an adapter that has been closed. */
  public void purge() {
    Tables.deleteAdapter(uid).forEach(ledger::add);
    regions.deleteFiles();
    var _ = ledger.commit();
  }

  void resume(Cursors cursors) {
    nextId = cursors.id;
    qpns.resumeAt(cursors.qpn);
    regions.keys.resumeAt(cursors.keySlot);
    regions.nextAddress = cursors.address;
  }

  ProtectionDomain addPd(String id) {
    var pd = new ProtectionDomain(id, pds.nameOf(id), regions.keys, ledger);
    pds.put(id, pd);
    hooks.created(pd);
    return pd;
  }

  CompletionQueue addCq(String id, int cqe, boolean automatic) {
    var cq = new CompletionQueue(this, id, cqe, automatic);
    cqs.put(id, cq);
    hooks.created(cq);
    return cq;
  }

  QueuePair addQp(QueuePair.Shape shape) {
    var qp = new QueuePair(this, shape);
    qps.put(shape.id(), qp);
    qpns.put(shape.qpn(), qp);
    qp.pd.qps.add(qp);
    if (qp.srq != null) {
      qp.srq.users.add(qp);
    }
    qp.sends().cq().users.add(qp);
    qp.receives().cq().users.add(qp);
    meters.addQps(1);
    hooks.created(qp);
    return qp;
  }

  int nextQpn() {
    int qpn;
    do {
      qpn = qpns.nextFree();
    } while (qpn < hooks.firstQpn() || hooks.reservesQpn(qpn));
    return qpn;
  }

  SharedReceiveQueue addSrq(SharedReceiveQueue.Shape shape) {
    var srq = new SharedReceiveQueue(this, shape);
    srqs.put(shape.id(), srq);
    pds.require(shape.pd()).srqs.add(srq);
    return srq;
  }

  private void deleteUsers(String kind, String name, Set<QueuePair> users, boolean force) {
    if (!force && !users.isEmpty()) {
      throw Errors.busy(
          kind + "_IN_USE",
          "%s is used by %d QPs. Delete them first, or pass force=true."
              .formatted(name, users.size()));
    }
    List.copyOf(users).forEach(qp -> deleteQp(qp, true));
  }

  private void removeCq(CompletionQueue cq) {
    cq.close(cqs.missing(cq.id));
    cqs.remove(cq.id);
    hooks.destroyed(cq);
    ledger.add(Tables.CQS.delete(uid, cq.id));
  }

  private void halt(QueuePair qp) {
    qp.deleted = true;
    qp.halt();
    meters.addQps(-1);
  }

  public ProtectionDomain pdOrDefault(String nameOrId) {
    return pds.require(nameOrId.isEmpty() ? DEFAULT_PD : nameOrId);
  }

  String cqId(String chosen) {
    nextId = Math.max(nextId, hooks.firstCqn());
    return chosenOrNext(chosen);
  }

  String chosenOrNext(String id) {
    return id.isEmpty() ? Long.toString(nextId++) : id;
  }

  void record(Row row) {
    ledger.add(row);
    recordCursors();
  }

  private void recordCursors() {
    ledger.add(
        Tables.ADAPTERS.put(
            uid,
            adapter.getName(),
            adapter.getWorker(),
            nextId,
            qpns.cursor(),
            regions.keys.cursor(),
            regions.nextAddress));
  }
}
