package dev.weft.cli.demo;

import dev.weft.api.v1.Fabric.LinkLayer;
import dev.weft.cli.client.Api;
import dev.weft.cli.client.Client;
import dev.weft.cli.client.GrpcClient;
import dev.weft.cli.client.RestClient;
import dev.weft.cli.host.Endpoints;
import dev.weft.cli.host.Tls;
import dev.weft.kit.rpc.Token;
import dev.weft.kit.rpc.Trust;
import java.io.PrintStream;

/** Moves data over each transport through the public API, and says what to try next. */
public final class Demo {
  private Demo() {}

  public static void run(Endpoints weft, PrintStream out) {
    Token token = weft.security().token();
    Tls tls = weft.security().tls();
    Trust trust = tls == null ? null : tls.ownCertificate();
    try (Client rest = new RestClient(new Api(weft.httpUrl(), token, trust));
        Client grpc = new GrpcClient(weft.grpcTarget(), token, trust)) {
      out.println("\nInfiniBand, over REST");
      Lab ib = Lab.build(rest, "ib", LinkLayer.INFINIBAND, out);
      String lastPort = new Exchange(rest, ib, "demo-ib", out).run();

      out.println("\niWARP, over REST");
      Lab iwarp = Lab.build(rest, "iwarp", LinkLayer.ETHERNET, out);
      new Exchange(rest, iwarp, "demo-iwarp", out).run();

      out.println("\niWARP, over gRPC");
      new Exchange(grpc, iwarp, "demo-iwarp-grpc", out).run();

      String curl =
          "curl"
              + (tls == null ? "" : " --cacert \"$CA\"")
              + (token.isSet() ? " -H \"Authorization: Bearer $TOKEN\"" : "");
      out.print(
          """

          Try next, in another terminal:
            # The connection, with its TID and its REQ, REP and RTU
            CURL URL/v1/connections/demo-ib
            # The counters of the last switch port on its route
            CURL URL/v1/PORT
            # Every port, as Prometheus scrapes it
            CURL URL/v1/fabrics/demo-ib/metrics
            # Your own fabric, from the output of ibnetdiscover
            CURL --data-binary @fabric.topo 'URL/v1/fabrics:import?id=mine'

          The whole API is at URL/openapi.json. Ctrl-C stops Weft.
          """
              .replace("CURL", curl)
              .replace("URL", weft.httpUrl())
              .replace("PORT", lastPort));
    }
  }
}
