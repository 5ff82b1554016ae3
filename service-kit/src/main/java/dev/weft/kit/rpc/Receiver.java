package dev.weft.kit.rpc;

/** The inbound half of a stream between services. Its calls come one at a time, and may block. */
public interface Receiver<T> {
  /** Takes the next message. Throwing ends the stream. */
  void onMessage(T message);

  /** Called once, last, whichever end closed the stream. */
  default void onClose() {}
}
