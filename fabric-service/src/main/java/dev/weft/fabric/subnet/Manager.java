package dev.weft.fabric.subnet;

import java.util.concurrent.CompletableFuture;

/** A running subnet manager. */
public interface Manager {
  /** Sends it a MAD that needs no response. */
  void tell(int slid, int dlid, byte[] mad);

  /** Sends it a request. The future has its response, or fails if none comes in time. */
  CompletableFuture<byte[]> ask(int slid, int dlid, byte[] mad);
}
