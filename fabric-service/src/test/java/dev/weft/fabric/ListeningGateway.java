package dev.weft.fabric;

import dev.weft.api.internal.v1.UfmDoorList;
import dev.weft.api.internal.v1.UfmDoorReport;
import dev.weft.api.internal.v1.UfmServiceGrpc;
import io.grpc.Channel;
import io.grpc.stub.StreamObserver;
import java.util.concurrent.CompletableFuture;

/** A gateway that opens no port, and reports that each UFM endpoint listens. */
final class ListeningGateway implements StreamObserver<UfmDoorList>, AutoCloseable {
  private final CompletableFuture<StreamObserver<UfmDoorReport>> reports =
      new CompletableFuture<>();

  ListeningGateway(Channel channel) {
    reports.complete(UfmServiceGrpc.newStub(channel).watchDoors(this));
  }

  @Override
  public void onNext(UfmDoorList list) {
    var report = UfmDoorReport.newBuilder().setRevision(list.getRevision());
    list.getDoorsList().forEach(door -> report.putProblems(door.getUid(), ""));
    var _ = reports.thenAccept(stream -> stream.onNext(report.build()));
  }

  @Override
  public void onError(Throwable failure) {}

  @Override
  public void onCompleted() {}

  @Override
  public void close() {
    reports.join().onCompleted();
  }
}
