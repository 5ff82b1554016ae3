package dev.weft.device.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.v1.Completion;
import dev.weft.api.v1.RecvWr;
import dev.weft.api.v1.StreamWorkRequest;
import dev.weft.device.verbs.WorkQueue;
import dev.weft.device.verbs.WorkStream;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WorkStreamTest {
  @Test
  void whatACallerLeavesUnreadFitsTheCq(@TempDir Path folder) {
    try (var end = new End(folder)) {
      var batch = StreamWorkRequest.newBuilder();
      for (int id = 0; id < 10_000; id++) {
        batch.addReceives(RecvWr.newBuilder().setWrId(id));
      }
      var stream = new WorkStream(end.qp, _ -> {}, () -> {});
      stream.offer(batch.build(), new CompletableFuture<>());
      WorkQueue receives = end.qp.receives();
      for (int message = 0; message < 4_000; message++) {
        receives.succeed(0);
        stream.take(CompletableFuture.completedFuture(List.of())); // A turn that takes nothing.
      }
      int posted = 4_000 + receives.occupied();

      stream.close();
      end.qp.fail("The test is over.");

      assertThat(receives.cq().view().getOverrun()).isFalse();
      assertThat(end.poll().stream().map(Completion::getWrId))
          .isEqualTo(LongStream.range(0, posted).boxed().toList());
    }
  }
}
