package dev.weft.fabric.ufm;

import com.google.protobuf.Empty;
import com.google.protobuf.Message;
import dev.weft.api.internal.v1.EditUfmPartitionRequest;
import dev.weft.api.internal.v1.ReadUfmSystemsRequest;
import dev.weft.api.internal.v1.SetUfmHealthRequest;
import dev.weft.api.internal.v1.StartUfmJobRequest;
import dev.weft.api.internal.v1.UfmAdmission;
import dev.weft.api.internal.v1.UfmCredentials;
import dev.weft.api.internal.v1.UfmJob;
import dev.weft.api.internal.v1.UfmQuery;
import dev.weft.api.internal.v1.UfmServiceGrpc;
import dev.weft.api.internal.v1.UfmToken;
import dev.weft.fabric.adapters.Adapters;
import dev.weft.fabric.counters.Reading;
import dev.weft.fabric.endpoints.Door;
import dev.weft.fabric.endpoints.StoredEndpoint;
import dev.weft.fabric.ledger.Ledger;
import dev.weft.fabric.registry.Epoch;
import dev.weft.fabric.registry.EpochChange;
import dev.weft.fabric.registry.Epochs;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.fabric.traffic.CounterAccess;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.rpc.Change;
import dev.weft.kit.rpc.Download;
import dev.weft.kit.store.Row;
import io.grpc.ServerServiceDefinition;
import java.io.IOException;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;

/** The handlers of UfmService. */
public final class UfmApi implements AutoCloseable {
  private static final int TOKEN_BYTES = 20;
  private static final Empty DONE = Empty.getDefaultInstance();

  private final Ledger ledger;
  private final Epochs epochs;
  private final Adapters adapters;
  private final CounterAccess counters;
  private final Records records;
  private final Gateways gateways;
  private final FabricEvents events;
  private final RequestFaults faults = new RequestFaults();

  public UfmApi(
      ServiceKit kit, Ledger ledger, Epochs epochs, Adapters adapters, CounterAccess counters) {
    this.ledger = ledger;
    this.epochs = epochs;
    this.adapters = adapters;
    this.counters = counters;
    records = new Records(kit.database());
    gateways = new Gateways(records);
    events = new FabricEvents(kit.events(), records);
    kit.every(Duration.ofSeconds(1), gateways::retry);
  }

  /** What opens UFM endpoints. */
  public Door door() {
    return gateways;
  }

  public ServerServiceDefinition bind(ServiceKit kit) {
    return kit.rpcs(UfmServiceGrpc.getServiceDescriptor()).stream(
            UfmServiceGrpc.getWatchDoorsMethod(), gateways::watch)
        .query(UfmServiceGrpc.getAdmitMethod(), this::admit)
        .change(UfmServiceGrpc.getCreateTokenMethod(), this::createToken)
        .download(UfmServiceGrpc.getReadSystemsMethod(), this::readSystems)
        .query(
            UfmServiceGrpc.getReadPartitionsMethod(),
            query -> PartitionEdits.read(epoch(query), query.getId()))
        .change(UfmServiceGrpc.getEditPartitionMethod(), this::editPartition)
        .change(UfmServiceGrpc.getSetHealthMethod(), this::setHealth)
        .change(UfmServiceGrpc.getStartJobMethod(), this::startJob)
        .query(UfmServiceGrpc.getGetJobMethod(), this::getJob)
        .query(
            UfmServiceGrpc.getReadEventsMethod(),
            query -> events.withPorts(gateways.require(query.getDoor())))
        .change(UfmServiceGrpc.getDeleteEventMethod(), this::deleteEvent)
        .build();
  }

  @Override
  public void close() {
    gateways.close();
  }

  private UfmAdmission admit(UfmCredentials shown) {
    StoredEndpoint endpoint = gateways.require(shown.getDoor());
    boolean accepted =
        shown.getToken().isEmpty()
            ? shown.getUsername().equals(endpoint.settings().getUfm().getUsername())
                && Objects.requireNonNull(endpoint.password()).matches(shown.getPassword())
            : records.hasToken(endpoint.uid(), shown.getToken());
    return faults.draw(endpoint).setAccepted(accepted).build();
  }

  private UfmToken createToken(UfmQuery query, Change<UfmToken> call) {
    byte[] secret = new byte[TOKEN_BYTES];
    new SecureRandom().nextBytes(secret);
    String token = HexFormat.of().formatHex(secret);
    return keep(
        call,
        UfmToken.newBuilder().setToken(token).build(),
        rows -> records.addToken(query.getDoor(), ledger.newUid(), token, rows));
  }

  private void readSystems(ReadUfmSystemsRequest request, Download answer) throws IOException {
    LiveFabric fabric = gateways.require(request.getDoor()).fabric();
    Reading reading = request.getCounters() ? counters.read(fabric) : null;
    new Survey(fabric.committed(), reading).write(request, answer.open("application/x-protobuf"));
  }

  private Empty editPartition(EditUfmPartitionRequest request, Change<Empty> call) {
    return enforce(
        request.getDoor(),
        call,
        DONE,
        change -> {
          PartitionEdits.apply(change, request);
          adapters.followPkeys(change);
        });
  }

  private Empty setHealth(SetUfmHealthRequest request, Change<Empty> call) {
    return enforce(
        request.getDoor(),
        call,
        DONE,
        change -> Health.mark(change, request.getPortsList(), request.getHealthy()));
  }

  private UfmJob startJob(StartUfmJobRequest request, Change<UfmJob> call) {
    UfmJob job =
        UfmJob.newBuilder()
            .setId(ledger.newUid())
            .setAction(request.getAction())
            .setSystemCount(request.getSystemsCount())
            .setStartMillis(System.currentTimeMillis())
            .build();
    return enforce(
        request.getDoor(),
        call,
        job,
        change -> {
          Health.run(change, job, request.getSystemsList());
          change.check(() -> records.checkOpen(request.getDoor()));
          change.onApply(
              rows -> {
                records.addJob(request.getDoor(), job, rows);
                rows.add(ledger.uidRow());
              });
        });
  }

  private UfmJob getJob(UfmQuery query) {
    UfmJob job = records.job(query.getDoor(), query.getId());
    return job.toBuilder().setRunning(Health.isRunning(epoch(query), job)).build();
  }

  private Empty deleteEvent(UfmQuery query, Change<Empty> call) {
    if (events.of(gateways.require(query.getDoor())).stream()
        .noneMatch(event -> event.getSequence() == query.getId())) {
      throw ApiException.notFound(
          "EVENT_NOT_FOUND",
          "There is no event %s. GET /app/events lists them.".formatted(query.getId()));
    }
    return keep(call, DONE, rows -> records.deleteEvent(query.getDoor(), query.getId(), rows));
  }

  private Epoch epoch(UfmQuery query) {
    return gateways.require(query.getDoor()).fabric().committed();
  }

  private <R extends Message> R enforce(
      long door, Change<R> call, R answer, Consumer<EpochChange> edit) {
    var _ =
        epochs.change(
            gateways.require(door).fabric(), edit, (_, rows) -> call.commit(answer, rows));
    return answer;
  }

  private <R extends Message> R keep(Change<R> call, R answer, Consumer<List<Row>> edit) {
    List<Row> rows = new ArrayList<>();
    synchronized (ledger) {
      edit.accept(rows);
      rows.add(ledger.uidRow());
      var _ = call.commit(answer, rows);
    }
    return answer;
  }
}
