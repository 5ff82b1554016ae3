package dev.weft.device.rc;

import dev.weft.device.packet.PacketWriter;
import dev.weft.device.verbs.WorkRequest;

/**
 * A model's own protocol for some of a QP's requests. They take their PSNs and their turns like any
 * other, and only the extension's own responses answer them.
 */
public interface SendExtension {
  /** Says whether a request is one that the extension carries out. */
  boolean wants(WorkRequest fresh);

  /** Says whether a request, of any kind, may begin now. */
  boolean admits(WorkRequest fresh);

  /** Is told that a request has begun. It gives one that it wants a span of its own. */
  void begun(WorkRequest request);

  /**
   * Sends what one of its requests has at the window's next PSN, and moves that on. Says whether it
   * could.
   */
  boolean send(WorkRequest request, PacketWriter out);

  /** Says whether a timer of its own watches the peer, so that the window's need not. */
  boolean watchesPeer();

  /** Takes what a hidden atomic fetched. */
  void hiddenAnswered(long original);

  /** Is told that a hidden atomic has used up its retries. Says whether that is the first time. */
  boolean hiddenUnanswered();
}
