package dev.weft.fabric.madsocket;

import dev.weft.fabric.agents.Agents;
import dev.weft.fabric.agents.Caller;
import dev.weft.kit.error.ApiException;
import dev.weft.wire.mad.Mad;
import dev.weft.wire.mad.Trap;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One connected program. It has a thread of its own, so its slow requests delay nobody else. */
final class Client {
  private static final Logger LOG = LoggerFactory.getLogger(Client.class);

  private final int id;
  private final Socket socket;
  private final Caller caller;
  private final Agents agents;
  private final MadMeters meters;
  private final Inbox inbox;
  private final AtomicBoolean heard = new AtomicBoolean();
  private volatile boolean working;
  private volatile boolean dismissed;

  Client(int id, Socket socket, Caller caller, Agents agents, MadMeters meters) {
    this.id = id;
    this.socket = socket;
    this.caller = caller;
    this.agents = agents;
    this.meters = meters;
    inbox = new Inbox(socket, meters);
  }

  int id() {
    return id;
  }

  Caller caller() {
    return caller;
  }

  /** Answers MADs until it is closed. */
  void serve() {
    var envelope = new Envelope();
    while (true) {
      try {
        if (!envelope.receive(socket)) {
          return;
        }
        working = true;
        if (!envelope.open() || !take(envelope)) {
          meters.malformed.increment();
        }
      } catch (IOException goneOrDeaf) {
        meters.undelivered.increment();
      } finally {
        heard.set(true);
        working = false;
      }
    }
  }

  /** Makes it the subnet manager at its port, or no longer. False if the fabric has its own. */
  boolean manage(boolean isManager) {
    agents.unseat(inbox);
    return !isManager || agents.seat(caller, inbox);
  }

  /** Times out each request from now on, as if its cable had been pulled. */
  void dismiss() {
    dismissed = true;
    heard.set(true);
    resign();
  }

  /** Says whether it has been served since the last call, or is being served. */
  boolean wasActive() {
    boolean busy = working;
    return heard.getAndSet(false) || busy;
  }

  void close() {
    resign();
    socket.close();
  }

  private void resign() {
    agents.unseat(inbox);
    inbox.abandon();
  }

  /** Returns false for a response that nobody waits for. */
  private boolean take(Envelope envelope) throws IOException {
    byte[] mad = envelope.mad();
    if (!Agents.isRequest(mad)) {
      return inbox.takeResponse(envelope.madAsSent());
    }
    if (Mad.METHOD.get(mad) == Trap.REPRESS) {
      return true;
    }
    try {
      if (!dismissed && relay(envelope)) {
        return true;
      }
      answer(envelope);
    } catch (RuntimeException e) {
      if (e instanceof ApiException) {
        LOG.info("A MAD was not served: {}", e.getMessage());
      } else {
        LOG.error("A MAD was not served", e);
      }
      meters.failed.increment();
      envelope.timeOut();
    }
    envelope.send(socket);
    return true;
  }

  /** Passes a request on if it is for an external manager, whose response is sent later. */
  private boolean relay(Envelope envelope) {
    CompletableFuture<byte[]> relayed = agents.relay(caller, envelope.dlid(), envelope.mad());
    if (relayed != null) {
      byte[] request = envelope.save();
      // On a thread of its own, so that a client that does not read cannot hold up the manager.
      var _ =
          relayed.whenCompleteAsync(
              (response, _) -> inbox.reply(request, response), Thread::startVirtualThread);
    }
    return relayed != null;
  }

  private void answer(Envelope envelope) {
    int length = dismissed ? Agents.LOST : agents.answer(caller, envelope.dlid(), envelope.mad());
    if (length == Agents.LOST) {
      meters.timedOut.increment();
      envelope.timeOut();
    } else {
      meters.answered.increment();
      envelope.answer(length);
    }
  }
}
