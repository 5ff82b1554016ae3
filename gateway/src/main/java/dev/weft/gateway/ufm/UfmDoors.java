package dev.weft.gateway.ufm;

import com.google.common.base.Throwables;
import dev.weft.api.internal.v1.UfmDoorList;
import dev.weft.api.internal.v1.UfmDoorReport;
import dev.weft.api.internal.v1.UfmServiceGrpc;
import dev.weft.kit.call.Drain;
import dev.weft.kit.error.Waits;
import dev.weft.kit.rpc.Receiver;
import dev.weft.kit.rpc.Reconnector;
import dev.weft.kit.rpc.Sender;
import io.grpc.Channel;
import io.grpc.ManagedChannel;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.net.InetAddress;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.apache.catalina.LifecycleException;

/** Keeps a listener open for each UFM endpoint that the fabric service lists. */
public final class UfmDoors implements AutoCloseable {
  private static final Duration WAIT_FOR_FIRST_LIST = Duration.ofSeconds(10);

  private final InetAddress address;
  private final Channel calls;
  private final Drain drain;
  private final MeterRegistry meters;
  private final Map<Long, Listener> listeners = new HashMap<>();
  private final CompletableFuture<Void> tried = new CompletableFuture<>();
  private final Reconnector<UfmDoorReport, UfmDoorList> watch;
  private boolean closed;

  /**
   * Starts watching.
   *
   * @param calls the same service as {@code fabricService}, with its errors explained
   */
  public UfmDoors(
      InetAddress address,
      ManagedChannel fabricService,
      Channel calls,
      Drain drain,
      MeterRegistry meters) {
    this.drain = drain;
    this.address = address;
    this.calls = calls;
    this.meters = meters;
    watch = new Reconnector<>(fabricService, UfmServiceGrpc.getWatchDoorsMethod(), Watch::new);
  }

  /** Waits briefly until the stored endpoints have been tried, so that a ready Weft has them. */
  public void awaitFirstList() {
    var _ = Waits.within(tried, WAIT_FOR_FIRST_LIST);
  }

  @Override
  public synchronized void close() {
    watch.close();
    var _ = follow(UfmDoorList.getDefaultInstance());
    closed = true;
  }

  private synchronized UfmDoorReport follow(UfmDoorList list) {
    List<UfmDoorList.Door> doors = closed ? List.of() : list.getDoorsList();
    Set<Long> wanted = doors.stream().map(UfmDoorList.Door::getUid).collect(Collectors.toSet());
    listeners.forEach(
        (uid, listener) -> {
          if (!wanted.contains(uid)) {
            listener.close();
          }
        });
    listeners.keySet().retainAll(wanted);
    var report = UfmDoorReport.newBuilder().setRevision(list.getRevision());
    doors.forEach(door -> report.putProblems(door.getUid(), open(door)));
    return report.build();
  }

  /** Returns why a door does not listen, or an empty string. */
  private String open(UfmDoorList.Door door) {
    try {
      if (!listeners.containsKey(door.getUid())) {
        var dialect = new Dialect(door, calls, drain, meters);
        listeners.put(door.getUid(), Listener.open(address, door, dialect));
      }
      return "";
    } catch (IOException | GeneralSecurityException | LifecycleException e) {
      return String.valueOf(Throwables.getRootCause(e).getMessage());
    }
  }

  private final class Watch implements Receiver<UfmDoorList> {
    private final Sender<UfmDoorReport> reports;

    Watch(Sender<UfmDoorReport> reports) {
      this.reports = reports;
    }

    @Override
    public void onMessage(UfmDoorList list) {
      reports.send(follow(list));
      tried.complete(null);
    }

    @Override
    public void onClose() {
      tried.complete(null);
    }
  }
}
