package dev.weft.fabric.madsocket;

import dev.weft.fabric.agents.Agents;
import dev.weft.fabric.agents.Caller;
import dev.weft.kit.error.ApiException;
import java.io.IOException;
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

  Client(int id, Socket socket, Caller caller, Agents agents, MadMeters meters) {
    this.id = id;
    this.socket = socket;
    this.caller = caller;
    this.agents = agents;
    this.meters = meters;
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
        if (envelope.open() && Agents.isRequest(envelope.mad())) {
          answer(envelope);
          envelope.send(socket);
        } else {
          meters.malformed.increment();
        }
      } catch (IOException goneOrDeaf) {
        meters.undelivered.increment();
      }
    }
  }

  void close() {
    socket.close();
  }

  private void answer(Envelope envelope) {
    int length = Agents.LOST;
    try {
      length = agents.answer(caller, envelope.dlid(), envelope.mad());
    } catch (ApiException e) {
      LOG.info("A MAD was not served: {}", e.getMessage());
    } catch (RuntimeException e) {
      LOG.error("A MAD was not served", e);
    }
    if (length == Agents.LOST) {
      meters.timedOut.increment();
      envelope.timeOut();
    } else {
      meters.answered.increment();
      envelope.answer(length);
    }
  }
}
