package dev.weft.device.api;

import com.google.protobuf.Empty;
import dev.weft.api.v1.Hfi1ServiceGrpc;
import dev.weft.device.hfi1.Hfi1Engine;
import dev.weft.device.hfi1.PkeyGuard;
import dev.weft.device.worker.AdapterModel;
import dev.weft.device.worker.Adapters;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.rpc.Change;
import io.grpc.ServerServiceDefinition;
import java.util.function.Consumer;

/** Hfi1Service: the insides of an {@code hfi1} adapter. */
public final class Hfi1Api {
  private Hfi1Api() {}

  public static ServerServiceDefinition bind(ServiceKit kit, Adapters adapters) {
    return kit.rpcs(Hfi1ServiceGrpc.getServiceDescriptor())
        .query(
            Hfi1ServiceGrpc.getGetHfi1Method(),
            request ->
                adapters.callModel(
                    request.getParent(),
                    AdapterModel.HFI1,
                    Hfi1Engine.class,
                    (_, hfi1) -> hfi1.view(request)))
        .change(
            Hfi1ServiceGrpc.getRepressTrapMethod(),
            (request, change) ->
                change(
                    adapters,
                    request.getParent(),
                    change,
                    pkeys -> pkeys.repress(request.getTransactionId())))
        .change(
            Hfi1ServiceGrpc.getClearErrorInfoMethod(),
            (request, change) ->
                change(adapters, request.getParent(), change, PkeyGuard::forgetOffenders))
        .build();
  }

  private static Empty change(
      Adapters adapters, String name, Change<Empty> change, Consumer<PkeyGuard> edit) {
    return adapters.callModel(
        name,
        AdapterModel.HFI1,
        Hfi1Engine.class,
        (verbs, hfi1) -> {
          edit.accept(hfi1.pkeys());
          var _ = verbs.ledger().commit(rows -> change.commit(Empty.getDefaultInstance(), rows));
          return Empty.getDefaultInstance();
        });
  }
}
