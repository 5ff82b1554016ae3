package dev.weft.kit.directory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.DirectoryServiceGrpc;
import dev.weft.api.internal.v1.DirectoryUpdate;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.rpc.Channels;
import dev.weft.kit.rpc.Gate;
import dev.weft.kit.rpc.Token;
import dev.weft.testkit.TestDatabase;
import io.grpc.Server;
import io.grpc.netty.NettyServerBuilder;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class DirectoryCacheTest {
  private static final Token TOKEN = Token.of("0123456789abcdef\n");

  private final ServiceKit kit = new ServiceKit("sample", TestDatabase.create());
  private final DirectoryCache cache = new DirectoryCache();
  private final List<DirectoryUpdate> seen = new CopyOnWriteArrayList<>();
  private final List<Long> acks = new CopyOnWriteArrayList<>();
  private volatile boolean silent;
  private Server server;

  @AfterEach
  void stop() {
    cache.close();
    server.shutdownNow();
    kit.close();
  }

  private int serve(int port, long adapterUid) throws IOException {
    var snapshot =
        DirectoryUpdate.newBuilder()
            .setSnapshot(true)
            .setRevision(adapterUid)
            .addAdapters(AdapterEntry.newBuilder().setUid(adapterUid).setName("adapters/a"))
            .build();
    var service =
        kit.rpcs(DirectoryServiceGrpc.getServiceDescriptor()).stream(
                DirectoryServiceGrpc.getWatchMethod(),
                updates -> {
                  updates.send(snapshot);
                  return ack -> {
                    if (!ack.getPing()) {
                      acks.add(ack.getRevision());
                    } else if (!silent) {
                      updates.send(DirectoryUpdate.newBuilder().setPong(true).build());
                    }
                  };
                })
            .build();
    server =
        NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), port))
            .addService(new Gate(TOKEN).guard(service))
            .build()
            .start();
    return server.getPort();
  }

  @Test
  void servesWhatItHasThroughAnOutageAndThenCatchesUp() throws Exception {
    int port = serve(0, 1);
    try (var channels = new Channels(TOKEN)) {
      cache.watch(channels.to("127.0.0.1:" + port), seen::add);
      await().until(() -> acks.equals(List.of(1L)));
      assertThatThrownBy(() -> cache.requireAdapter("b")).hasMessageContaining("does not exist");

      server.shutdownNow().awaitTermination();
      await()
          .untilAsserted(
              () ->
                  assertThatThrownBy(() -> cache.requireAdapter("b"))
                      .hasMessageContaining("cannot be reached"));
      assertThat(cache.requireAdapter("a").getUid()).isEqualTo(1);

      serve(port, 2);
      await().until(() -> acks.equals(List.of(1L, 2L)));
      assertThat(cache.requireAdapter("adapters/a").getUid()).isEqualTo(2);
      assertThat(seen.getLast().getRemovedAdaptersList()).containsExactly(1L);
    }
  }

  @Test
  void aSilentWatchDoesNotShowThatAnAdapterIsMissing() throws Exception {
    int port = serve(0, 1);
    try (var channels = new Channels(TOKEN)) {
      cache.watch(channels.to("127.0.0.1:" + port), seen::add);
      await().until(cache::isCurrent);

      silent = true;

      assertThatThrownBy(() -> cache.requireAdapter("b")).hasMessageContaining("cannot be reached");
      assertThat(cache.requireAdapter("a").getUid()).isEqualTo(1);
    }
  }

  @Test
  void aWatcherWithTheWrongTokenLearnsNothing() throws Exception {
    int port = serve(0, 1);
    try (var channels = new Channels(Token.of("fedcba9876543210"))) {
      cache.watch(channels.to("127.0.0.1:" + port), seen::add);

      assertThatThrownBy(cache::awaitCurrent).hasMessageContaining("cannot be reached");
      assertThat(seen).isEmpty();
    }
  }
}
