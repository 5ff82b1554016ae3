package dev.weft.it.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.v1.Completion;
import dev.weft.api.v1.CompletionBatch;
import dev.weft.api.v1.QpServiceGrpc;
import dev.weft.api.v1.SendWr;
import dev.weft.api.v1.Sge;
import dev.weft.api.v1.StreamWorkRequest;
import dev.weft.it.rig.Deployment;
import dev.weft.it.rig.Linked;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.StatusException;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** Small writes that this process posts on {@code StreamWork}, beside UCX over TCP. */
final class StreamBenchmark {
  private static final int SIZE = 64;
  private static final int BATCH = 512;
  private static final int DEPTH = 8 * BATCH;

  private StreamBenchmark() {}

  static void run(Deployment weft, int runs, double seconds, Ratios table) {
    ManagedChannel channel =
        ManagedChannelBuilder.forAddress(Linked.LOOPBACK, weft.port() + 1).usePlaintext().build();
    try {
      for (var model : List.of(Map.entry("iwarp", "iWARP"), Map.entry("ib", "InfiniBand"))) {
        try (var pair = Linked.at(weft.rest(), model.getKey(), "")) {
          new Transfer("gRPC stream, " + model.getValue() + ": 64 B writes", false, SIZE, 500_000)
              .compare(
                  pair.connect(),
                  (end, local, remote, time) -> rate(channel, end.qp(), local, remote, time),
                  TcpBenchmark.peers(),
                  runs,
                  seconds,
                  table);
        }
      }
    } finally {
      channel.shutdownNow();
    }
  }

  /** Every write is built anew and signalled, and its completion is checked. */
  private static double rate(
      ManagedChannel channel, String qp, JsonNode local, JsonNode remote, double seconds) {
    Sge sge =
        Sge.newBuilder()
            .setAddress(local.get("address").asLong())
            .setLength(SIZE)
            .setLkey((int) local.get("lkey").asLong())
            .build();
    SendWr.Builder write =
        SendWr.newBuilder()
            .setOpcode(SendWr.Opcode.RDMA_WRITE)
            .addSges(sge)
            .setRemoteAddress(remote.get("address").asLong())
            .setRkey((int) remote.get("rkey").asLong());
    var stream = QpServiceGrpc.newBlockingV2Stub(channel).streamWork();
    long start = System.nanoTime();
    long posted = 0;
    long completed = 0;
    try {
      do {
        var batch = StreamWorkRequest.newBuilder().setName(qp);
        for (int i = 0; i < BATCH; i++) {
          batch.addSends(write.setWrId(posted++));
        }
        stream.write(batch.build());
        while (posted - completed >= DEPTH) {
          completed = checked(stream.read(), completed);
        }
      } while (System.nanoTime() - start < seconds * 1e9);
      stream.halfClose();
      for (var last = stream.read(); last != null; last = stream.read()) {
        completed = checked(last, completed);
      }
    } catch (InterruptedException | StatusException e) {
      throw new AssertionError(e);
    }
    assertThat(completed).isEqualTo(posted);
    return completed * 1e9 / (System.nanoTime() - start);
  }

  /** Returns the id that must come next. */
  private static long checked(CompletionBatch batch, long firstId) {
    long id = firstId;
    for (Completion completion : batch.getCompletionsList()) {
      if (completion.getWrId() != id++ || completion.getStatus() != Completion.Status.SUCCESS) {
        throw new AssertionError("Expected the success of " + (id - 1) + ": " + completion);
      }
    }
    return id;
  }
}
