package dev.weft.device.api;

import com.google.protobuf.ByteString;
import com.google.protobuf.Empty;
import dev.weft.api.v1.Amso1100;
import dev.weft.api.v1.Amso1100AddressRequest;
import dev.weft.api.v1.Amso1100ServiceGrpc;
import dev.weft.api.v1.ProbeAmso1100Request;
import dev.weft.api.v1.ReadAmso1100BarResponse;
import dev.weft.api.v1.ReceiveAmso1100FramesRequest;
import dev.weft.api.v1.ReceiveAmso1100FramesResponse;
import dev.weft.api.v1.SetAmso1100MtuRequest;
import dev.weft.device.amso1100.Amso1100Engine;
import dev.weft.device.amso1100.Driver;
import dev.weft.device.amso1100.Ethernet;
import dev.weft.device.verbs.Verbs;
import dev.weft.device.worker.AdapterModel;
import dev.weft.device.worker.Adapters;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.error.Waits;
import dev.weft.kit.rpc.Change;
import dev.weft.kit.store.Commit;
import io.grpc.ServerServiceDefinition;
import java.time.Duration;
import java.util.List;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Amso1100Service: an Ammasso 1100's insides, its addresses and its Ethernet interface. */
public final class Amso1100Api {
  private static final int DEFAULT_MAX = 16;

  private record Probe(Amso1100 view, @Nullable ApiException failure, Commit commit) {}

  private final Adapters adapters;

  public Amso1100Api(Adapters adapters) {
    this.adapters = adapters;
  }

  public ServerServiceDefinition bind(ServiceKit kit) {
    return kit.rpcs(Amso1100ServiceGrpc.getServiceDescriptor())
        .query(
            Amso1100ServiceGrpc.getGetAmso1100Method(),
            q -> call(q.getName(), (_, driver) -> driver.view()))
        .query(
            Amso1100ServiceGrpc.getListAmso1100QueuesMethod(),
            q -> call(q.getParent(), (_, driver) -> driver.listQueues(q)))
        .query(
            Amso1100ServiceGrpc.getReadAmso1100BarMethod(),
            q -> {
              byte[] data =
                  call(
                      q.getName(),
                      (_, driver) -> driver.read(q.getBar(), q.getOffset(), q.getLength()));
              return ReadAmso1100BarResponse.newBuilder()
                  .setData(ByteString.copyFrom(data))
                  .build();
            })
        .change(Amso1100ServiceGrpc.getProbeAmso1100Method(), this::probe)
        .change(
            Amso1100ServiceGrpc.getAddAmso1100AddressMethod(),
            (q, change) -> changeAddress(q, true, change))
        .change(
            Amso1100ServiceGrpc.getDeleteAmso1100AddressMethod(),
            (q, change) -> changeAddress(q, false, change))
        .change(Amso1100ServiceGrpc.getSetAmso1100MtuMethod(), this::setMtu)
        .action(
            Amso1100ServiceGrpc.getSendAmso1100FramesMethod(),
            q ->
                call(
                    q.getName(),
                    (_, driver) -> {
                      driver.claimedEthernet().send(q.getFramesList(), q.getFragmentBytes());
                      return Empty.getDefaultInstance();
                    }))
        .action(Amso1100ServiceGrpc.getReceiveAmso1100FramesMethod(), this::receive)
        .build();
  }

  /** A probe that fails has still changed the card, so its refusal too waits for the commit. */
  private Amso1100 probe(ProbeAmso1100Request request, Change<Amso1100> change) {
    Probe probe =
        call(
            request.getName(),
            (verbs, driver) -> {
              ApiException failure = driver.probe(request);
              Amso1100 view = driver.view();
              return new Probe(
                  view,
                  failure,
                  failure == null
                      ? verbs.ledger().commit(rows -> change.commit(view, rows))
                      : verbs.ledger().commit());
            });
    probe.commit.await();
    if (probe.failure != null) {
      throw probe.failure;
    }
    return probe.view;
  }

  private Empty changeAddress(Amso1100AddressRequest request, boolean add, Change<Empty> change) {
    Empty answer = Empty.getDefaultInstance();
    Waits.get(
        call(
            request.getName(),
            (verbs, driver) ->
                driver.changeAddress(
                    request,
                    add,
                    () -> verbs.ledger().commit(rows -> change.commit(answer, rows)))));
    return answer;
  }

  private Amso1100.Ethernet setMtu(
      SetAmso1100MtuRequest request, Change<Amso1100.Ethernet> change) {
    return call(
        request.getName(),
        (verbs, driver) -> {
          driver.claimedEthernet().setMtu(request.getMtu());
          Amso1100.Ethernet view = driver.claimedEthernet().view();
          var _ = verbs.ledger().commit(rows -> change.commit(view, rows));
          return view;
        });
  }

  private ReceiveAmso1100FramesResponse receive(ReceiveAmso1100FramesRequest request) {
    Duration timeout = Waiting.checked("timeout", request.getTimeout());
    try (var waiting = new Waiting<List<ByteString>>()) {
      var _ =
          call(
              request.getName(),
              (_, driver) -> {
                Ethernet ethernet = driver.claimedEthernet();
                ethernet.read(
                    request.getMax() == 0 ? DEFAULT_MAX : request.getMax(), waiting.answer);
                return ethernet;
              });
      return ReceiveAmso1100FramesResponse.newBuilder()
          .addAllFrames(waiting.getOr(timeout, List.of()))
          .build();
    }
  }

  private <T> T call(String name, BiFunction<Verbs, Driver, T> task) {
    return adapters.callModel(
        name,
        AdapterModel.AMSO1100,
        Amso1100Engine.class,
        (verbs, engine) -> task.apply(verbs, engine.driver()));
  }
}
