package dev.weft.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.rpc.Code;
import dev.weft.api.v1.DeleteReceiptRequest;
import dev.weft.api.v1.ListReceiptsRequest;
import dev.weft.api.v1.Receipt;
import dev.weft.api.v1.ReceiptServiceGrpc;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class ReceiptTest {
  @Test
  void theLastFormOfEachReceiptSurvivesARestart() {
    try (var rig = new Rig()) {
      var receipts = ReceiptServiceGrpc.newBlockingStub(rig.channel);
      Receipt begun =
          Receipt.newBuilder()
              .setId(UUID.randomUUID().toString())
              .setHost("here")
              .setResource("adapters/a")
              .setFile("/é.yaml")
              .setRequest("id: a\nmodel: ib")
              .build();
      Receipt finished =
          begun.toBuilder().setMade("2030-01-31T12:00:00.5Z").setOutcome("qos: {}").build();
      receipts.setReceipt(begun);
      receipts.setReceipt(finished);
      String rival = UUID.randomUUID().toString();
      receipts.setReceipt(begun.toBuilder().setId(rival).build());
      receipts.deleteReceipt(DeleteReceiptRequest.newBuilder().setId(rival).build());
      Rig.refusal(
          Code.INVALID_ARGUMENT,
          "INVALID_FIELD",
          () -> receipts.setReceipt(begun.toBuilder().setFile("\0").build()));

      rig.restart();

      assertThat(
              ReceiptServiceGrpc.newBlockingStub(rig.channel)
                  .listReceipts(ListReceiptsRequest.getDefaultInstance())
                  .getReceiptsList())
          .containsExactly(finished);
    }
  }
}
