package dev.weft.it.bench;

import static dev.weft.it.rig.End.name;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.v1.EventServiceGrpc;
import dev.weft.api.v1.WatchEventsRequest;
import dev.weft.it.rig.Deployment;
import dev.weft.it.rig.End;
import dev.weft.it.rig.IwarpPair;
import dev.weft.it.rig.OpenCall;
import dev.weft.it.rig.Program;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.TwoHosts;
import io.grpc.ManagedChannel;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import tools.jackson.databind.JsonNode;

/** Makes, uses and deletes one of everything, in rounds that leave Weft as they found it. */
final class Churn {
  static final List<String> MODELS =
      List.of("ib", "iwarp", "roce", "cxgb3", "amso1100", "nes", "hfi1");

  private final Deployment weft;
  private final Rest rest;
  private final int ufmPort = Program.freePorts();
  private final TwoHosts lasting;
  private int rounds;

  Churn(Deployment weft) {
    this.weft = weft;
    rest = weft.rest();
    lasting = TwoHosts.on(rest, "ib");
  }

  int rounds() {
    return rounds;
  }

  /** Leaves two records of closed connections, on adapters that outlast the rounds. */
  void connectAndClose() {
    rest.post(name(lasting.connect().connection()) + ":disconnect", "{}");
  }

  void round() {
    String model = MODELS.get(rounds++ % MODELS.size());
    try (TwoHosts hosts = TwoHosts.on(rest, model)) {
      String capture = name(rest.post(hosts.a() + "/captures", "{}"));
      End end = hosts.connect();
      JsonNode remote = end.peer().register(16_384);
      end.roundTrip(remote, rounds);
      rest.post(capture + ":stop", "{}");
      rest.download(capture + ":download");
      faults(hosts, end, remote);
      scrapes(hosts);
      droppedStreams(end);
      end.postRecv(1, end.register(64)); // Goes with its adapter, as do the rest.
      switch (model) {
        case "ib" -> infiniband(hosts);
        case "iwarp", "nes" -> sockets(model);
        default -> rest.post(name(end.connection()) + ":abort", "{}");
      }
    }
    objects();
    connectAndClose();
  }

  private void faults(TwoHosts hosts, End end, JsonNode remote) {
    rest.post(hosts.fabric() + "/traffic", "{'pattern': 'ALL_TO_ALL'}");
    String cut = hosts.inject("'fabricPort': '%s', 'linkDown': {}", hosts.route().get(1));
    hosts.inject("'fabricPort': '%s', 'symbolErrors': {'perSecond': 5}", hosts.port(hosts.b()));
    end.roundTrip(remote, rounds);
    rest.delete(cut);
  }

  private void scrapes(TwoHosts hosts) {
    rest.with("Accept-Encoding", "gzip").download(hosts.fabric() + "/metrics");
    rest.download("/metrics");
    rest.list(hosts.fabric() + "/nodes/-/ports");
    rest.get("events:list?pageSize=20");
  }

  private void droppedStreams(End end) {
    String cq = rest.get(end.qp()).get("sendCq").asString();
    try (var _ = new OpenCall(weft, "POST", cq + ":poll", "{\"timeout\": \"60s\"}");
        var events = new OpenCall(weft, "GET", "events", "");
        var scrape = new OpenCall(weft, "GET", "/metrics", "")) {
      assertThat(events.head()).startsWith("HTTP/1.1 200");
      assertThat(scrape.head()).startsWith("HTTP/1.1 200");
    }
    ManagedChannel channel = OpenCall.channel(weft);
    try {
      EventServiceGrpc.newBlockingStub(channel)
          .watchEvents(WatchEventsRequest.getDefaultInstance())
          .next();
    } finally {
      channel.shutdownNow();
    }
  }

  private void infiniband(TwoHosts hosts) {
    String fabric = hosts.fabric();
    rest.post(fabric + "/partitions", "{'pkey': '0x12', 'members': [{'guid': 'ALL_CAS'}]}");
    rest.post(fabric + "/multicastGroups", "{'members': ['%s']}", hosts.port(hosts.a()));
    byte[] file = rest.download(fabric + ":export?format=ibnetdiscover").body();
    rest.delete(name(rest.tryUpload("fabrics:import", file).ok()));
    String endpoint =
        name(
            rest.post(
                fabric + "/endpoints",
                "{'ufm': {'port': %d, 'username': 'u', 'password': 'p'}}",
                ufmPort));
    new Rest("http://127.0.0.1:" + ufmPort, Map.of("Authorization", "Basic dTpw"))
        .get("/ufmRest/resources/ports");
    rest.delete(endpoint);
  }

  private void sockets(String model) {
    try (var pair = new IwarpPair(rest, true, "\"model\": \"" + model + "\"", "")) {
      pair.send(100, 20_000);
      pair.assertDelivered();
    }
  }

  /** These are deleted one by one, from an adapter that stays. */
  private void objects() {
    String adapter = lasting.a();
    Rest keyed = rest.with("Idempotency-Key", UUID.randomUUID().toString());
    String pd = name(keyed.post(adapter + "/pds", "{}"));
    assertThat(name(keyed.post(adapter + "/pds", "{}"))).isEqualTo(pd);
    String cq = name(rest.post(adapter + "/cqs", "{}"));
    String srq = name(rest.post(adapter + "/srqs", "{'pd': '%s'}", pd));
    rest.post(srq + ":postRecv", "{'requests': [{}]}");
    rest.post(adapter + "/qps", "{'pd': '%s', 'sendCq': '%s', 'srq': '%s'}", pd, cq, srq);
    rest.post(adapter + "/ahs", "{'pd': '%s', 'dlid': 1}", pd);
    String mr = name(rest.post(adapter + "/mrs", "{'pd': '%s', 'length': 4096}", pd));
    rest.post(mr + ":write", "{'data': 'aGVsbG8='}");
    rest.delete(pd + "?force=true");
    rest.delete(cq);
    rest.delete(name(rest.post("listeners", "{'adapter': '%s'}", adapter)));
  }
}
