package dev.weft.fabric.directory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.internal.v1.DirectoryAck;
import dev.weft.api.internal.v1.DirectoryUpdate;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.rpc.Receiver;
import dev.weft.kit.rpc.Sender;
import io.grpc.stub.StreamObserver;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class DirectoryTest {
  private final Directory directory = new Directory(Duration.ofHours(1));

  @Test
  void aStalledWatcherIsDroppedWhileOneThatKeepsUpStays() {
    var stalled = new Watcher();
    var quick = new Watcher();

    for (int i = 0; i < 12_000; i++) {
      quick.acks.onMessage(DirectoryAck.newBuilder().setRevision(quick.last.getRevision()).build());
      directory.publish(DirectoryUpdate.newBuilder());
    }

    assertThat(stalled.ending).isEqualTo("WATCHER_SILENT");
    assertThat(stalled.last.getRevision()).isBetween(10_000L, 10_002L);
    assertThat(quick.ending).isEmpty();
    assertThat(quick.last.getRevision()).isEqualTo(12_001);
    for (Watcher watcher : List.of(stalled, quick)) {
      watcher.acks.onMessage(DirectoryAck.newBuilder().setPing(true).build());
    }
    assertThat(stalled.last.getPong()).isFalse();
    assertThat(quick.last.getPong()).isTrue();
    DirectoryUpdate again = new Watcher().last;
    assertThat(again.getSnapshot()).isTrue();
    assertThat(again.getRevision()).isEqualTo(12_001);
  }

  private final class Watcher implements StreamObserver<DirectoryUpdate> {
    DirectoryUpdate last = DirectoryUpdate.getDefaultInstance();
    String ending = "";
    final Receiver<DirectoryAck> acks = directory.watch(new Sender<>(this));

    @Override
    public void onNext(DirectoryUpdate update) {
      last = update;
    }

    @Override
    public void onError(Throwable failure) {
      ending = ApiException.from(failure).reason();
    }

    @Override
    public void onCompleted() {
      ending = "completed";
    }
  }
}
