package dev.weft.device.amso1100;

import java.nio.ByteBuffer;

/**
 * A request, a reply or an event: wqeCount:32 id:8 result:8 sgeCount:8 flags:8 context:64, then a
 * body. It is read from a copy of its slot, so the body may end in padding.
 */
record Message(int id, int result, long context, ByteBuffer body) {
  static final int HEADER_BYTES = 16;

  /** Makes a body of 32-bit words. */
  static ByteBuffer words(int... words) {
    ByteBuffer body = ByteBuffer.allocate(words.length * Integer.BYTES);
    body.asIntBuffer().put(words);
    return body;
  }

  static ByteBuffer join(ByteBuffer words, byte[] more) {
    return ByteBuffer.allocate(words.capacity() + more.length).put(words).put(more);
  }

  static Message decode(byte[] slot) {
    ByteBuffer bytes = ByteBuffer.wrap(slot);
    return new Message(
        slot[4] & 0xFF,
        slot[5] & 0xFF,
        bytes.getLong(8),
        bytes.slice(HEADER_BYTES, slot.length - HEADER_BYTES));
  }

  byte[] encode() {
    return ByteBuffer.allocate(HEADER_BYTES + body.capacity())
        .put(4, (byte) id)
        .put(5, (byte) result)
        .putLong(8, context)
        .put(HEADER_BYTES, body.duplicate().clear(), 0, body.capacity())
        .array();
  }

  /** Returns one 32-bit word of the body. */
  int word(int number) {
    return body.getInt(number * Integer.BYTES);
  }
}
