package dev.weft.wire.rping;

import dev.weft.wire.bytes.Bytes;
import java.nio.ByteBuffer;

/** A buffer that rping's client lends to the server: address:64 rkey:32 length:32. */
public record Advertisement(long address, int rkey, int length) {
  /** Every Send has this length. The server's hold zeros. */
  public static final int LENGTH = 16;

  public static Advertisement decode(byte[] bytes) {
    return new Advertisement(Bytes.get64(bytes, 0), Bytes.get32(bytes, 8), Bytes.get32(bytes, 12));
  }

  public byte[] encode() {
    return ByteBuffer.allocate(LENGTH).putLong(address).putInt(rkey).putInt(length).array();
  }
}
