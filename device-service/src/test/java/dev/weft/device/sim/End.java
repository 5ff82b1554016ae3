package dev.weft.device.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.v1.Access;
import dev.weft.api.v1.Completion;
import dev.weft.api.v1.CreateMrRequest;
import dev.weft.api.v1.CreateQpRequest;
import dev.weft.api.v1.Mr;
import dev.weft.api.v1.RecvWr;
import dev.weft.api.v1.SendWr;
import dev.weft.device.Work;
import dev.weft.device.memory.Region;
import dev.weft.device.memory.RegionFiles;
import dev.weft.device.meters.ModelMeters;
import dev.weft.device.verbs.Commons;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.Verbs;
import dev.weft.device.verbs.WorkRequest;
import dev.weft.device.worker.AdapterModel;
import dev.weft.kit.limit.Budget;
import dev.weft.kit.limit.Share;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongSupplier;

/** One QP with its own adapter's memory, on the test's thread. */
final class End implements AutoCloseable {
  private static final AtomicInteger UIDS = new AtomicInteger();

  final Verbs verbs;
  final QueuePair qp;

  End(Path folder) {
    this(folder, () -> Long.MAX_VALUE);
  }

  End(Path folder, LongSupplier freeDiskBytes) {
    var entry =
        AdapterEntry.newBuilder()
            .setUid(UIDS.incrementAndGet())
            .setName("adapters/a")
            .setModel(AdapterModel.IB.describe());
    var files = new RegionFiles(folder, Long.MAX_VALUE, freeDiskBytes);
    // Its loop runs nothing, so no row is ever handed to a journal.
    verbs =
        new Verbs(
            entry.build(),
            _ -> {},
            new Commons(
                null,
                null,
                files,
                new Budget(Share.STORED, Long.MAX_VALUE),
                new Budget(Share.QUEUED, Long.MAX_VALUE),
                new Random()),
            new ModelMeters(new SimpleMeterRegistry(), "sim"));
    verbs.initialize();
    qp = verbs.createQp(CreateQpRequest.getDefaultInstance());
    qp.set(Work.init().build());
  }

  Mr mr(long length) {
    return mr(length, "", Work.ALL_RIGHTS);
  }

  Mr mr(long length, String pd, List<Access.Flag> rights) {
    return verbs
        .regions()
        .view(
            verbs
                .regions()
                .create(
                    CreateMrRequest.newBuilder()
                        .setLength(length)
                        .setPd(pd)
                        .addAllAccess(rights)
                        .build()));
  }

  Mr mr(byte[] data) {
    Mr mr = mr(data.length);
    assertThat(verbs.mrs().require(mr.getName()).store(0, data, 0, data.length)).isTrue();
    return mr;
  }

  byte[] read(Mr mr) {
    byte[] data = new byte[(int) mr.getLength()];
    assertThat(verbs.mrs().require(mr.getName()).load(0, data, 0, data.length)).isTrue();
    return data;
  }

  void delete(Mr mr) {
    verbs.regions().delete(verbs.mrs().require(mr.getName()));
  }

  void post(SendWr.Builder... requests) {
    for (SendWr.Builder request : requests) {
      qp.post(qp.sends(), WorkRequest.of(request.build(), verbs.limits()));
    }
  }

  void post(RecvWr request) {
    qp.post(qp.receives(), WorkRequest.of(request, verbs.limits()));
  }

  List<Completion> poll() {
    var answer = new CompletableFuture<List<Completion>>();
    verbs.cqs().require(qp.view().getSendCq()).poll(Integer.MAX_VALUE, answer);
    answer.complete(List.of());
    return answer.join();
  }

  void expect(String... outcomes) {
    assertThat(Work.outcomes(poll())).containsExactly(outcomes);
  }

  @Override
  public void close() {
    verbs.mrs().all().forEach(Region::close);
  }
}
