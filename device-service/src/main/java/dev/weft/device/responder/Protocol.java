package dev.weft.device.responder;

import dev.weft.api.v1.Completion;
import java.net.ProtocolException;

/** What a responder says to one client. It has posted its first receives once it is made. */
interface Protocol {
  /** Takes a successful completion, and posts what follows from it. */
  void onCompletion(Completion done) throws ProtocolException;
}
