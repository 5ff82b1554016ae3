package dev.weft.kit.rpc;

import dev.weft.kit.call.CallLog;
import dev.weft.kit.call.RequestId;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.TlsChannelCredentials;
import io.grpc.inprocess.InProcessChannelBuilder;
import io.grpc.inprocess.InProcessServerBuilder;
import io.grpc.netty.NettyChannelBuilder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One channel for each target that a service calls. A target is {@code host:port}, {@code
 * active:host:port,...} for a service with standbys, or {@code in-process:name} for a service in
 * this JVM; no other code knows the difference.
 */
public final class Channels implements AutoCloseable {
  /** Starts a target that is served inside this JVM. */
  public static final String IN_PROCESS = "in-process:";

  /** Starts a list of {@code host:port} that leads to whichever of them holds the lease. */
  public static final String ACTIVE = "active:";

  /** The largest gRPC message: a region's 16 MiB, or a worker's whole state, with room to spare. */
  public static final int MAX_MESSAGE_BYTES = 64 << 20;

  /** How long a connection between services may be silent before it is tested. */
  public static final int KEEP_ALIVE_SECONDS = 10;

  /** Runs each handler on a virtual thread of its own, so that it may block. */
  public static final Executor VIRTUAL_THREADS = Thread::startVirtualThread;

  private final Token token;
  private final @Nullable Trust trust;
  private final Map<String, ManagedChannel> channels = new ConcurrentHashMap<>();

  public Channels(Token token) {
    this(token, null);
  }

  /** With a {@link Trust}, calls that leave this JVM use TLS. */
  public Channels(Token token, @Nullable Trust trust) {
    this.token = token;
    this.trust = trust;
  }

  /** Serves an {@code in-process:} target until the returned server is shut down. */
  public static Server serveInProcess(String target, List<ServerServiceDefinition> services) {
    try {
      return InProcessServerBuilder.forName(target)
          .executor(VIRTUAL_THREADS)
          .addServices(services)
          .intercept(new CallLog(target.substring(IN_PROCESS.length()).split("-", 2)[0]))
          .build()
          .start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public ManagedChannel to(String target) {
    return channels.computeIfAbsent(target, this::open);
  }

  @Override
  public void close() {
    channels.values().forEach(ManagedChannel::shutdownNow);
  }

  private NettyChannelBuilder network(String target, String authority) {
    if (trust == null) {
      return NettyChannelBuilder.forTarget(target).usePlaintext().overrideAuthority(authority);
    }
    return NettyChannelBuilder.forTarget(
            target, TlsChannelCredentials.newBuilder().trustManager(trust.manager()).build())
        .overrideAuthority(trust.name() == null ? authority : trust.name());
  }

  private ManagedChannel open(String target) {
    return target.startsWith(ACTIVE)
        ? new ActiveChannel(
            target.substring(ACTIVE.length()), InetAddress::getAllByName, this::dial)
        : dial(target, target);
  }

  private ManagedChannel dial(String target, String authority) {
    ManagedChannelBuilder<?> builder =
        target.startsWith(IN_PROCESS)
            ? InProcessChannelBuilder.forName(target)
            : network(target, authority)
                .intercept(token.attach())
                .maxInboundMessageSize(MAX_MESSAGE_BYTES)
                .keepAliveTime(KEEP_ALIVE_SECONDS, TimeUnit.SECONDS)
                .keepAliveTimeout(KEEP_ALIVE_SECONDS, TimeUnit.SECONDS);
    return builder.intercept(RequestId.FORWARD).executor(VIRTUAL_THREADS).disableRetry().build();
  }
}
