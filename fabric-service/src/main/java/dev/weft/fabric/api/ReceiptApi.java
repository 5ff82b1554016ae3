package dev.weft.fabric.api;

import static dev.weft.kit.store.Table.Type.TEXT;

import com.google.protobuf.Empty;
import dev.weft.api.v1.DeleteReceiptRequest;
import dev.weft.api.v1.ListReceiptsRequest;
import dev.weft.api.v1.ListReceiptsResponse;
import dev.weft.api.v1.Receipt;
import dev.weft.api.v1.ReceiptServiceGrpc;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Page;
import dev.weft.kit.rpc.Change;
import dev.weft.kit.store.Database;
import dev.weft.kit.store.Table;
import io.grpc.ServerServiceDefinition;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;

/** The handlers of ReceiptService. Nothing else in the service reads a receipt. */
public final class ReceiptApi {
  private static final int MAX_RECEIPTS = 100_000;
  private static final Table RECEIPTS =
      Table.named("receipts")
          .key("id", TEXT)
          .column("resource", TEXT)
          .column("host", TEXT)
          .column("file", TEXT)
          .column("request", TEXT)
          .column("made", TEXT)
          .column("outcome", TEXT);

  private final NavigableMap<String, Receipt> byId = new TreeMap<>();

  public ReceiptApi(Database database) {
    database.query(
        "select * from receipts",
        row ->
            byId.put(
                row.getString("id"),
                Receipt.newBuilder()
                    .setId(row.getString("id"))
                    .setHost(row.getString("host"))
                    .setResource(row.getString("resource"))
                    .setFile(row.getString("file"))
                    .setRequest(row.getString("request"))
                    .setMade(row.getString("made"))
                    .setOutcome(row.getString("outcome"))
                    .build()));
  }

  public ServerServiceDefinition bind(ServiceKit kit) {
    return kit.rpcs(ReceiptServiceGrpc.getServiceDescriptor())
        .change(ReceiptServiceGrpc.getSetReceiptMethod(), this::set)
        .query(ReceiptServiceGrpc.getListReceiptsMethod(), this::list)
        .change(ReceiptServiceGrpc.getDeleteReceiptMethod(), this::delete)
        .build();
  }

  private synchronized Receipt set(Receipt receipt, Change<Receipt> change) {
    String id = receipt.getId();
    if (byId.size() >= MAX_RECEIPTS && !byId.containsKey(id)) {
      throw ApiException.resourceExhausted(
          "TOO_MANY_RECEIPTS",
          "Lab files have made " + MAX_RECEIPTS + " resources. Run weft delete on some of them.");
    }
    var row =
        RECEIPTS.put(
            id,
            receipt.getResource(),
            receipt.getHost(),
            receipt.getFile(),
            receipt.getRequest(),
            receipt.getMade(),
            receipt.getOutcome());
    var _ = change.commit(receipt, List.of(row));
    byId.put(id, receipt);
    return receipt;
  }

  private synchronized ListReceiptsResponse list(ListReceiptsRequest request) {
    Page<Receipt> page =
        Page.ofIds(byId, _ -> true, "receipts", request.getPageSize(), request.getPageToken());
    return ListReceiptsResponse.newBuilder()
        .addAllReceipts(page.items())
        .setNextPageToken(page.nextPageToken())
        .build();
  }

  private synchronized Empty delete(DeleteReceiptRequest request, Change<Empty> change) {
    Empty answer = Empty.getDefaultInstance();
    var _ = change.commit(answer, List.of(RECEIPTS.delete(request.getId())));
    byId.remove(request.getId());
    return answer;
  }
}
