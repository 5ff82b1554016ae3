package dev.weft.device;

import static dev.weft.device.Work.outcomes;
import static dev.weft.device.Work.recv;
import static dev.weft.device.Work.send;
import static dev.weft.device.Work.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.google.protobuf.ByteString;
import dev.weft.api.v1.Completion;
import dev.weft.api.v1.CompletionBatch;
import dev.weft.api.v1.CqServiceGrpc;
import dev.weft.api.v1.GetCqRequest;
import dev.weft.api.v1.Mr;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.QpServiceGrpc;
import dev.weft.api.v1.StreamCqRequest;
import dev.weft.api.v1.StreamWorkRequest;
import dev.weft.device.worker.AdapterModel;
import dev.weft.kit.error.ApiException;
import io.grpc.stub.BlockingClientCall;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Timeout(60)
class StreamsTest extends WithWorker {
  @ParameterizedTest
  @EnumSource(names = {"IB", "IWARP"})
  void batchesOfAnySizeWaitForRoomAndCompleteOnceInOrder(AdapterModel model) throws Exception {
    long seed = 1;
    var random = new Random(seed);
    Rig.Link link = rig.link(model);
    Mr target = rig.mr(link.b(), 256);
    byte[] expected = new byte[256];
    List<Long> signalled = new ArrayList<>();
    var call = openWork();
    try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
      var completions = threads.submit(() -> readAll(call));
      for (long id = 0; id < 20_000; ) {
        StreamWorkRequest.Builder batch = batchFor(link.qa());
        for (int left = random.nextInt(3_000); left > 0; left--, id++) {
          int at = random.nextInt(expected.length);
          expected[at] = (byte) id;
          var wr = write(id, target, at).setData(ByteString.copyFrom(expected, at, 1));
          batch.addSends(wr.setUnsignaled(random.nextBoolean()));
          if (!wr.getUnsignaled()) {
            signalled.add(id);
          }
        }
        call.write(batch.build());
      }
      call.halfClose();

      assertThat(completions.get().stream().map(Completion::getWrId).toList())
          .as("seed %d", seed)
          .isEqualTo(signalled);
    }
    assertThat(rig.read(target)).isEqualTo(expected);
    rig.expect(link.qa());
  }

  @Test
  void aRefusalEndsTheStreamAndWhatWasPostedCompletesInTheCq() throws Exception {
    Rig.Link link = rig.link(AdapterModel.IB);
    var call = openWork();
    call.write(batchFor(link.qa()).addReceives(recv(1)).addSends(send(2).clearOpcode()).build());

    ApiException refusal = ApiException.from(catchThrowable(() -> readAll(call)));

    assertThat(refusal.reason() + " " + refusal.metadata("posted")).isEqualTo("INVALID_OPCODE 1");
    rig.post(link.qb(), send(3));
    rig.expect(link.qa(), "1:SUCCESS");
  }

  @Test
  void aStreamEndsWithItsQpAndNeedsItsName() throws Exception {
    Rig.Link link = rig.link(AdapterModel.IB);
    rig.postRecv(link.qb(), recv(9));
    var call = openWork();
    call.write(batchFor(link.qa()).addReceives(recv(1)).addSends(send(2)).build());
    assertThat(outcomes(call.read().getCompletionsList())).containsExactly("2:SUCCESS");

    rig.delete(link.qa(), true);

    assertThat(catchThrowable(call::read)).hasMessageContaining("reset or deleted");
    var nameless = openWork();
    nameless.write(StreamWorkRequest.getDefaultInstance());
    assertThat(catchThrowable(nameless::read)).hasMessageContaining("must name a QP");
  }

  @Test
  void aSlowSubscriberLeavesCompletionsInTheCqAndLosesNone() throws Exception {
    Qp qp = rig.modify(rig.qp(rig.fabric.add(AdapterModel.IWARP)), Qp.State.ERR);
    var call =
        CqServiceGrpc.newBlockingV2Stub(rig.channel)
            .streamCompletions(StreamCqRequest.newBuilder().setName(qp.getSendCq()).build());
    assertThat(call.read().getCompletionsList()).isEmpty();
    var cq = GetCqRequest.newBuilder().setName(qp.getSendCq()).build();
    long posted = 0;
    while (rig.cqs.getCq(cq).getPending() < 200) {
      rig.postRecv(qp, recv(posted++));
    }

    List<Long> ids = new ArrayList<>();
    while (ids.size() < posted) {
      call.read().getCompletionsList().forEach(completion -> ids.add(completion.getWrId()));
    }

    assertThat(ids).isEqualTo(LongStream.range(0, posted).boxed().toList());
    rig.delete(qp, false);
    assertThat(catchThrowable(call::read)).hasMessageContaining("does not exist");
  }

  private static BlockingClientCall<StreamWorkRequest, CompletionBatch> openWork() {
    return QpServiceGrpc.newBlockingV2Stub(rig.channel).streamWork();
  }

  private static StreamWorkRequest.Builder batchFor(Qp qp) {
    return StreamWorkRequest.newBuilder().setName(qp.getName());
  }

  private static List<Completion> readAll(BlockingClientCall<?, CompletionBatch> call)
      throws Exception {
    List<Completion> all = new ArrayList<>();
    for (CompletionBatch batch; (batch = call.read()) != null; ) {
      all.addAll(batch.getCompletionsList());
    }
    return all;
  }
}
