package dev.weft.cli.demo;

import com.google.rpc.Code;
import dev.weft.api.v1.Adapter;
import dev.weft.api.v1.AdapterServiceGrpc;
import dev.weft.api.v1.ConnectionServiceGrpc;
import dev.weft.api.v1.CreateAdapterRequest;
import dev.weft.api.v1.CreateFabricRequest;
import dev.weft.api.v1.CreateListenerRequest;
import dev.weft.api.v1.Fabric;
import dev.weft.api.v1.FabricServiceGrpc;
import dev.weft.api.v1.FatTree;
import dev.weft.api.v1.GetAdapterRequest;
import dev.weft.api.v1.GetFabricRequest;
import dev.weft.cli.client.Client;
import dev.weft.kit.error.ApiException;
import java.io.PrintStream;

/** A small fat tree with an adapter on its first host, and a listening one on its last. */
record Lab(Adapter initiator, Adapter target) {
  static final int PORT = 7471;

  /** Makes what an earlier demo on the same data has not made already. */
  static Lab build(Client weft, String model, Fabric.LinkLayer linkLayer, PrintStream out) {
    String id = "demo-" + model;
    unless(
        Code.ALREADY_EXISTS,
        () ->
            weft.call(
                FabricServiceGrpc.getCreateFabricMethod(),
                CreateFabricRequest.newBuilder()
                    .setId(id)
                    .setLinkLayer(linkLayer)
                    .setFatTree(FatTree.newBuilder().setRadix(8).setHosts(32))
                    .build()));
    Fabric fabric =
        weft.call(
            FabricServiceGrpc.getGetFabricMethod(),
            GetFabricRequest.newBuilder().setName("fabrics/" + id).build());
    out.printf(
        "  Generated %s: a fat tree of %d switches, %d hosts and %d cables%n",
        fabric.getName(), fabric.getSwitchCount(), fabric.getCaCount(), fabric.getLinkCount());

    var lab =
        new Lab(
            attach(weft, id + "-a", model, fabric, "host00000 HCA-1"),
            attach(weft, id + "-b", model, fabric, "host00031 HCA-1"));
    unless(
        Code.ALREADY_EXISTS,
        () ->
            weft.call(
                ConnectionServiceGrpc.getCreateListenerMethod(),
                CreateListenerRequest.newBuilder()
                    .setId(id)
                    .setAdapter(lab.target.getName())
                    .setPort(PORT)
                    .setAutoAccept(true)
                    .build()));
    out.printf(
        "  Attached %s and %s to hosts on different leaves%n",
        lab.initiator.getName(), lab.target.getName());
    return lab;
  }

  /** Makes a call for which one kind of refusal is as good as success. */
  static void unless(Code harmless, Runnable call) {
    try {
      call.run();
    } catch (ApiException e) {
      if (e.code() != harmless) {
        throw e;
      }
    }
  }

  private static Adapter attach(Client weft, String id, String model, Fabric fabric, String host) {
    unless(
        Code.ALREADY_EXISTS,
        () ->
            weft.call(
                AdapterServiceGrpc.getCreateAdapterMethod(),
                CreateAdapterRequest.newBuilder()
                    .setId(id)
                    .setModel(model)
                    .setFabric(fabric.getName())
                    .setNode(host)
                    .build()));
    return weft.call(
        AdapterServiceGrpc.getGetAdapterMethod(),
        GetAdapterRequest.newBuilder().setName("adapters/" + id).build());
  }
}
