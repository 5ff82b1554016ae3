package dev.weft.fabric.madsocket;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.weft.fabric.agents.Agents;
import dev.weft.fabric.agents.Caller;
import java.io.IOException;
import java.net.BindException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The connected clients, by the slot that names each one's data socket. */
final class Slots implements AutoCloseable {
  static final int COUNT = 256;

  private static final Duration QUIET = Duration.ofMillis(100);
  private static final int MAX_WAITS_FOR_QUIET = 50;

  private final Transport transport;
  private final Agents agents;
  private final MadMeters meters;
  private final Map<Integer, Client> clients = new HashMap<>();
  private boolean closed;

  Slots(Transport transport, Agents agents, MadMeters meters) {
    this.transport = transport;
    this.agents = agents;
    this.meters = meters;
  }

  /** Starts to serve a client, and returns its slot. */
  synchronized int connect(int clientId, Caller caller) throws IOException {
    // An id that comes again belongs to a new program.
    freeIf(client -> client.id() == clientId);
    if (clients.size() == COUNT) {
      freeDead();
    }
    for (int slot = 0; slot < COUNT && !closed; slot++) {
      Socket socket = clients.containsKey(slot) ? null : open(slot, clientId);
      if (socket != null) {
        var client = new Client(clientId, socket, caller, agents, meters);
        clients.put(slot, client);
        meters.clients.set(clients.size());
        Thread.ofPlatform().name("mad-client-" + slot).daemon().start(client::serve);
        return slot;
      }
    }
    throw new IOException("all " + COUNT + " slots are taken");
  }

  synchronized @Nullable Client get(int slot) {
    return clients.get(slot);
  }

  synchronized void disconnect(Client client) {
    freeIf(client::equals);
  }

  /** Frees the slots of programs that ended without a word. */
  synchronized void freeDead() {
    freeIf(client -> !transport.isAlive(client.id()));
  }

  /** Lets the clients fall quiet first: one whose request is dropped would wait for ever. */
  @Override
  public void close() {
    List<Client> leaving;
    synchronized (this) {
      closed = true;
      leaving = List.copyOf(clients.values());
    }
    leaving.forEach(Client::dismiss);
    for (int waits = 0; waits < MAX_WAITS_FOR_QUIET && anyWasActive(leaving); waits++) {
      Uninterruptibles.sleepUninterruptibly(QUIET);
    }
    synchronized (this) {
      freeIf(_ -> true);
    }
  }

  private static boolean anyWasActive(List<Client> clients) {
    boolean any = false;
    for (Client client : clients) {
      any |= client.wasActive(); // Asking resets it, so each is asked.
    }
    return any;
  }

  private @Nullable Socket open(int slot, int clientId) throws IOException {
    try {
      return transport.openData(slot, clientId);
    } catch (BindException heldByAnotherProgram) {
      return null;
    }
  }

  private void freeIf(Predicate<Client> which) {
    List<Client> leaving = clients.values().stream().filter(which).toList();
    clients.values().removeAll(leaving);
    leaving.forEach(Client::close);
    meters.clients.set(clients.size());
  }
}
