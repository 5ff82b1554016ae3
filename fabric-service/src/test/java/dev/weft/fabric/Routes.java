package dev.weft.fabric;

import com.google.api.HttpBody;
import com.google.common.collect.Streams;
import com.google.protobuf.ByteString;
import dev.weft.api.v1.AnalyzeRoutesRequest;
import dev.weft.api.v1.CreateFaultRequest;
import dev.weft.api.v1.ExportFabricRequest;
import dev.weft.api.v1.ExportServiceGrpc;
import dev.weft.api.v1.Fabric;
import dev.weft.api.v1.Fabric.Engine;
import dev.weft.api.v1.Fault;
import dev.weft.api.v1.FaultServiceGrpc;
import dev.weft.api.v1.LoadRoutesRequest;
import dev.weft.api.v1.LoadRoutesResponse;
import dev.weft.api.v1.RerouteFabricRequest;
import dev.weft.api.v1.ResetFaultsRequest;
import dev.weft.api.v1.RouteAnalysis;
import dev.weft.api.v1.RoutingServiceGrpc;
import io.grpc.CallOptions;
import io.grpc.stub.ClientCalls;
import java.util.Iterator;

/** The calls about one fabric's routes. */
record Routes(Rig rig, String id) {
  RouteAnalysis analyze() {
    return stub().analyzeRoutes(AnalyzeRoutesRequest.newBuilder().setName(id).build());
  }

  Fabric reroute(Engine engine) {
    return stub()
        .rerouteFabric(
            RerouteFabricRequest.newBuilder().setName(id).setRoutingEngine(engine).build());
  }

  LoadRoutesResponse load(String dump) {
    return load(ByteString.copyFromUtf8(dump));
  }

  LoadRoutesResponse load(ByteString dump) {
    return ClientCalls.blockingUnaryCall(
        rig.channel,
        RoutingServiceGrpc.getLoadRoutesMethod(),
        CallOptions.DEFAULT,
        LoadRoutesRequest.newBuilder()
            .setName(id)
            .setFile(HttpBody.newBuilder().setData(dump))
            .build());
  }

  String dump() {
    return ByteString.copyFrom(Streams.stream(export("lfts")).map(HttpBody::getData).toList())
        .toStringUtf8();
  }

  Iterator<HttpBody> export(String format) {
    return ExportServiceGrpc.newBlockingStub(rig.channel)
        .exportFabric(ExportFabricRequest.newBuilder().setName(id).setFormat(format).build());
  }

  void cut(String node, int number) {
    var _ =
        FaultServiceGrpc.newBlockingStub(rig.channel)
            .createFault(
                CreateFaultRequest.newBuilder()
                    .setParent(id)
                    .setFabricPort("fabrics/%s/nodes/%s/ports/%s".formatted(id, node, number))
                    .setLinkDown(Fault.LinkDown.getDefaultInstance())
                    .build());
  }

  void restoreAll() {
    var _ =
        FaultServiceGrpc.newBlockingStub(rig.channel)
            .resetFaults(ResetFaultsRequest.newBuilder().setParent(id).build());
  }

  RoutingServiceGrpc.RoutingServiceBlockingStub stub() {
    return RoutingServiceGrpc.newBlockingStub(rig.channel);
  }
}
