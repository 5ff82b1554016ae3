package dev.weft.cli.rping;

import com.google.protobuf.Empty;
import com.google.protobuf.Message;
import com.google.rpc.Code;
import dev.weft.cli.client.Client;
import dev.weft.cli.client.Unreachable;
import dev.weft.cli.shell.Terminal;
import dev.weft.kit.error.ApiException;
import io.grpc.MethodDescriptor;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** One run's calls. It deletes what the run made, also when a signal ends the process. */
public final class Session implements AutoCloseable {
  private static final Duration PAUSE = Duration.ofMillis(20);

  private record Deletion(String name, Runnable call) {}

  final Terminal terminal;
  private final Client weft;
  private final Deque<Deletion> deletions = new ArrayDeque<>();

  public Session(Client weft, Terminal terminal) {
    this.terminal = terminal;
    this.weft = weft;
    terminal.catchStop();
  }

  /** A signal takes effect between calls, so that nothing is made unnoticed. */
  <Q extends Message, R extends Message> R call(MethodDescriptor<Q, R> method, Q request) {
    if (!terminal.pause(Duration.ZERO)) {
      throw new CancellationException("stopped by a signal");
    }
    return weft.call(method, request);
  }

  /** Asks until there is an answer. */
  <T> T await(Supplier<Optional<T>> ask) {
    Optional<T> answer = ask.get();
    while (answer.isEmpty()) {
      terminal.pause(PAUSE);
      answer = ask.get();
    }
    return answer.get();
  }

  /** Notes a deletion for the end of the run. The last one noted goes first. */
  <Q extends Message> void atEnd(MethodDescriptor<Q, Empty> delete, Q request) {
    String name = (String) request.getField(request.getDescriptorForType().findFieldByName("name"));
    deletions.push(new Deletion(name, () -> weft.call(delete, request)));
  }

  @Override
  public void close() {
    for (; !deletions.isEmpty(); deletions.pop()) {
      try {
        deletions.element().call.run();
      } catch (ApiException e) {
        if (e.code() != Code.NOT_FOUND) {
          terminal.note("weft: could not clean up: " + e.getMessage());
        }
      } catch (Unreachable e) {
        terminal.note(
            "weft: left behind, to delete once Weft is back: "
                + deletions.stream().map(Deletion::name).collect(Collectors.joining(", ")));
        throw e;
      }
    }
  }
}
