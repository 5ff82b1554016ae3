package dev.weft.fabric.madsocket;

import dev.weft.fabric.subnet.Manager;
import dev.weft.wire.mad.MadField;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Sends a client what its own thread does not: traps, others' requests, and late responses. */
final class Inbox implements Manager {
  /** OpenSM drops requests during its first sweep, and a client waits until it is told. */
  private static final Duration PATIENCE = Duration.ofSeconds(3);

  /** The top of the transaction id, which clients leave to the server. */
  private static final MadField TICKET = new MadField(8, 0, 16);

  private final Socket socket;
  private final MadMeters meters;
  private final Envelope envelope = new Envelope();
  private final AtomicInteger lastTicket = new AtomicInteger();
  private final Map<Integer, CompletableFuture<byte[]>> asked = new ConcurrentHashMap<>();

  Inbox(Socket socket, MadMeters meters) {
    this.socket = socket;
    this.meters = meters;
  }

  @Override
  public synchronized void tell(int slid, int dlid, byte[] mad) {
    envelope.address(slid, dlid, mad);
    send();
  }

  @Override
  public CompletableFuture<byte[]> ask(int slid, int dlid, byte[] mad) {
    int ticket = (char) lastTicket.incrementAndGet();
    int own = TICKET.get(mad);
    var response = new CompletableFuture<byte[]>();
    asked.put(ticket, response);
    byte[] request = mad.clone();
    TICKET.set(request, ticket);
    tell(slid, dlid, request);
    return response
        .orTimeout(PATIENCE.toMillis(), TimeUnit.MILLISECONDS)
        .whenComplete((_, _) -> asked.remove(ticket, response))
        .thenApply(
            answer -> {
              TICKET.set(answer, own);
              return answer;
            });
  }

  /** Takes a response from the client, and says whether anybody waited for it. */
  boolean takeResponse(byte[] mad) {
    CompletableFuture<byte[]> response = asked.get(TICKET.get(mad));
    return response != null && response.complete(mad);
  }

  /** Gives up on the requests that the client has not answered. */
  void abandon() {
    asked.values().forEach(response -> response.cancel(false));
  }

  /** Ends a request of the client's that was passed on, with its response or as lost. */
  synchronized void reply(byte[] request, byte @Nullable [] response) {
    envelope.restore(request);
    if (response == null) {
      meters.timedOut.increment();
      envelope.timeOut();
    } else {
      meters.answered.increment();
      System.arraycopy(response, 0, envelope.mad(), 0, response.length);
      envelope.answer(response.length);
    }
    send();
  }

  private void send() {
    try {
      envelope.send(socket);
    } catch (IOException goneOrDeaf) {
      meters.undelivered.increment();
    }
  }
}
