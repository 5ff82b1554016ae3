package dev.weft.fabric.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.api.v1.ExportFabricRequest;
import dev.weft.api.v1.ExportServiceGrpc;
import dev.weft.api.v1.Fabric.LinkLayer;
import dev.weft.fabric.formats.DotWriter;
import dev.weft.fabric.formats.IbnetdiscoverWriter;
import dev.weft.fabric.formats.SlurmWriter;
import dev.weft.fabric.registry.Epoch;
import dev.weft.fabric.registry.Fabrics;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.fabric.routing.LftDump;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.rpc.Download;
import io.grpc.ServerServiceDefinition;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.util.Locale;

/** The handler of ExportService. An export shows one epoch, however long it takes to read. */
public final class ExportApi {
  private static final String TEXT = "text/plain; charset=utf-8";
  private static final String GRAPHVIZ = "text/vnd.graphviz; charset=utf-8";

  private final Fabrics fabrics;

  public ExportApi(Fabrics fabrics) {
    this.fabrics = fabrics;
  }

  public ServerServiceDefinition bind(ServiceKit kit) {
    return kit.rpcs(ExportServiceGrpc.getServiceDescriptor())
        .download(ExportServiceGrpc.getExportFabricMethod(), this::export)
        .build();
  }

  private void export(ExportFabricRequest request, Download answer) throws IOException {
    LiveFabric fabric = fabrics.require(request.getName());
    Epoch epoch = fabric.committed();
    switch (request.getFormat().toLowerCase(Locale.ROOT)) {
      case "", "ibnetdiscover" -> {
        Writer out = text(answer, TEXT);
        IbnetdiscoverWriter.write(
            epoch.topology(), epoch.active(), fabric.addressing()::shown, out);
        out.flush();
      }
      case "dot" -> {
        Writer out = text(answer, GRAPHVIZ);
        DotWriter.write(fabric.name(), epoch.topology(), epoch.active(), out);
        out.flush();
      }
      case "slurm" -> {
        Writer out = text(answer, TEXT);
        SlurmWriter.write(fabric.name(), epoch.topology(), out);
        out.flush();
      }
      case "lfts" -> {
        if (fabric.linkLayer() == LinkLayer.ETHERNET) {
          throw ApiException.failedPrecondition(
              "NO_LIDS",
              fabric.name()
                  + " is Ethernet, which has no LIDs to dump. Use :trace to see a route.");
        }
        fabric.addressing().checkFitsDump();
        LftDump.write(epoch.active(), epoch.tables(), answer.open(TEXT));
      }
      default ->
          throw ApiException.invalidArgument(
              "UNKNOWN_FORMAT", "format: must be ibnetdiscover, lfts, slurm or dot.");
    }
  }

  private static Writer text(Download answer, String contentType) {
    return new BufferedWriter(new OutputStreamWriter(answer.open(contentType), UTF_8));
  }
}
