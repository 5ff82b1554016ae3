package dev.weft.kit.rpc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.weft.api.internal.v1.GetTermRequest;
import dev.weft.api.internal.v1.GetTermResponse;
import dev.weft.api.internal.v1.LeaseServiceGrpc;
import dev.weft.api.v1.Fabric;
import dev.weft.api.v1.FabricServiceGrpc;
import dev.weft.api.v1.GetFabricRequest;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.error.Waits;
import io.grpc.ConnectivityState;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.ServerInterceptors;
import io.grpc.Status;
import io.grpc.inprocess.InProcessChannelBuilder;
import io.grpc.stub.MetadataUtils;
import io.grpc.stub.StreamObserver;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Instances that say what the test tells them to, behind a name whose addresses it changes. */
class ActiveChannelTest {
  private final List<Server> servers = new ArrayList<>();
  private final Scripted first = new Scripted("127.0.0.1");
  private final Scripted second = new Scripted("127.0.0.2");
  private volatile List<Scripted> listed = List.of();
  private final ManagedChannel channel =
      new ActiveChannel(
          "fabric:1",
          this::resolve,
          (address, _) -> InProcessChannelBuilder.forName(address).build());

  private final class Scripted extends FabricServiceGrpc.FabricServiceImplBase {
    final String host;
    final CompletableFuture<Void> holding = new CompletableFuture<>();
    volatile long term;
    volatile boolean inDoubt;
    volatile boolean hangsUp;
    volatile long heardOf;

    Scripted(String host) {
      this.host = host;
      var polls =
          new LeaseServiceGrpc.LeaseServiceImplBase() {
            @Override
            public void getTerm(GetTermRequest request, StreamObserver<GetTermResponse> answer) {
              if (hangsUp) {
                answer.onError(
                    Status.UNAVAILABLE
                        .withDescription("Network closed for unknown reason")
                        .asException());
                return;
              }
              heardOf = request.getNewestTerm();
              var _ = Waits.within(new CompletableFuture<>(), Duration.ofMillis(10));
              answer.onNext(GetTermResponse.newBuilder().setTerm(term).setInDoubt(inDoubt).build());
              answer.onCompleted();
            }
          };
      servers.add(
          Channels.serveInProcess(
              host + ":1",
              List.of(
                  ServerInterceptors.intercept(this, Terms.newestOnly()), polls.bindService())));
    }

    @Override
    public void getFabric(GetFabricRequest request, StreamObserver<Fabric> answer) {
      if (request.getName().equals("held")) {
        holding.complete(null);
      } else {
        answer.onNext(Fabric.newBuilder().setName(host).build());
        answer.onCompleted();
      }
    }
  }

  private InetAddress[] resolve(String name) throws UnknownHostException {
    List<Scripted> now = listed;
    if (now.isEmpty()) {
      throw new UnknownHostException(name);
    }
    return now.stream().map(one -> InetAddress.ofLiteral(one.host)).toArray(InetAddress[]::new);
  }

  private String get(String name) {
    return FabricServiceGrpc.newBlockingStub(channel)
        .getFabric(GetFabricRequest.newBuilder().setName(name).build())
        .getName();
  }

  private static ConditionFactory soon() {
    return await().atMost(Duration.ofMinutes(1)).ignoreExceptions();
  }

  @AfterEach
  void stop() {
    channel.shutdownNow();
    servers.forEach(Server::shutdownNow);
  }

  @Test
  void followsANameToTheNewestTermAndNeverGoesBack() {
    first.term = 5;
    listed = List.of(first);
    soon().until(() -> get(""), first.host::equals);
    var held = CompletableFuture.supplyAsync(() -> get("held"), Channels.VIRTUAL_THREADS);
    first.holding.join();

    second.term = 6;
    listed = List.of(second, first);

    assertThatThrownBy(() -> Waits.get(held))
        .isInstanceOfSatisfying(
            ApiException.class, e -> assertThat(e.reason()).isEqualTo("OUTCOME_UNKNOWN"));
    assertThat(get("")).isEqualTo(second.host);
    soon().until(() -> first.heardOf == 6);

    second.term = 0;
    soon().until(() -> channel.getState(false) != ConnectivityState.READY);
    assertThatThrownBy(() -> get("")).hasMessageContainingAll("UNAVAILABLE", "no instance");

    first.term = 7;
    soon().until(() -> get(""), first.host::equals);
  }

  @Test
  void anInstanceCutOffFromPostgresIsCalledOnlyWhileNoSuccessorCanBeHiding() {
    first.term = 5;
    first.inDoubt = true;
    listed = List.of(first, second);
    soon().until(() -> get(""), first.host::equals);

    servers.getLast().shutdownNow();
    soon().until(() -> channel.getState(false) != ConnectivityState.READY);

    first.inDoubt = false;
    soon().until(() -> get(""), first.host::equals);
  }

  @Test
  void blamesTlsForAHangUpOnlyIfNoInstanceAnswers() {
    first.hangsUp = true;
    listed = List.of(first);
    soon().untilAsserted(() -> assertThatThrownBy(() -> get("")).hasMessageContaining("--tls-ca"));

    listed = List.of(first, second);

    soon()
        .untilAsserted(() -> assertThatThrownBy(() -> get("")).hasMessageContaining("no instance"));
    assertThatThrownBy(() -> get("")).hasMessageContaining("no instance");
  }

  @Test
  void aStreamOfAnOlderTermIsRefusedOnceANewerHasCome() {
    ManagedChannel direct = InProcessChannelBuilder.forName(first.host + ":1").build();
    List<String> outcomes =
        Stream.of(5, 6, 5, 6)
            .map(
                term -> {
                  try {
                    return FabricServiceGrpc.newBlockingStub(direct)
                        .withInterceptors(
                            MetadataUtils.newAttachHeadersInterceptor(Terms.header(term)))
                        .getFabric(GetFabricRequest.getDefaultInstance())
                        .getName();
                  } catch (RuntimeException e) {
                    return ApiException.from(e).reason();
                  }
                })
            .toList();
    direct.shutdownNow();

    assertThat(outcomes).containsExactly(first.host, first.host, "DEPOSED", first.host);
  }

  @Test
  void refusesAnAddressWithNoPort() {
    assertThatThrownBy(() -> Addresses.parse("a:8471,b")).hasMessageContaining("\"b\" is not");
  }
}
