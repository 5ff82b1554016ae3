package dev.weft.wire.pcapng;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.wire.bytes.Bytes;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Writes a pcapng file of one interface, little-endian. A block is type:32 length:32 | body |
 * options | length:32, and an option is code:16 length:16 | value, each padded to 4 bytes.
 */
public final class Pcapng {
  /** Link types. */
  public static final int ETHERNET = 1;

  public static final int ERF = 197;

  /** Wireshark reads no longer packet. */
  public static final int MAX_SNAP_LENGTH = 262_144;

  /** A block's type and length. */
  public static final int BLOCK_PREFIX = 8;

  private static final int SECTION = 0x0A0D_0D0A;
  private static final int INTERFACE = 1;
  private static final int PACKET = 6;
  private static final int BYTE_ORDER_MAGIC = 0x1A2B_3C4D;
  private static final int COMMENT = 1;
  private static final int INTERFACE_NAME = 2;
  private static final int PACKET_FLAGS = 2;
  private static final int INBOUND = 1;
  private static final int OUTBOUND = 2;
  private static final int PACKET_OVERHEAD = 44;

  private Pcapng() {}

  /** Returns the blocks that a file starts with. */
  public static byte[] header(int linkType, int snapLength, String interfaceName) {
    byte[] name = interfaceName.getBytes(UTF_8);
    byte[] header = new byte[56 + padded(name.length)];
    ByteBuffer out = ByteBuffer.wrap(header).order(ByteOrder.LITTLE_ENDIAN);
    out.putInt(SECTION).putInt(28).putInt(BYTE_ORDER_MAGIC).putInt(1).putLong(-1).putInt(28);
    int length = out.remaining();
    out.putInt(INTERFACE).putInt(length).putInt(linkType).putInt(snapLength);
    putText(out, INTERFACE_NAME, name);
    out.putInt(0).putInt(length);
    return header;
  }

  /** Makes a buffer that {@link #putPacket} can fill. */
  public static ByteBuffer buffer(int capacity) {
    return ByteBuffer.allocate(capacity).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** The bytes that a packet takes in the file. */
  public static int blockLength(int captured, String comment) {
    int forComment = comment.isEmpty() ? 0 : 4 + padded(comment.getBytes(UTF_8).length);
    return PACKET_OVERHEAD + padded(captured) + forComment;
  }

  /** Adds the first {@code captured} bytes of a packet, with a comment unless that is empty. */
  public static void putPacket(
      ByteBuffer out,
      long epochMicros,
      boolean outbound,
      byte[] packet,
      int captured,
      int original,
      String comment) {
    int length = blockLength(captured, comment);
    out.putInt(PACKET).putInt(length).putInt(0);
    out.putInt((int) (epochMicros >>> 32))
        .putInt((int) epochMicros)
        .putInt(captured)
        .putInt(original);
    putPadded(out, packet, captured);
    out.putShort((short) PACKET_FLAGS).putShort((short) 4).putInt(outbound ? OUTBOUND : INBOUND);
    if (!comment.isEmpty()) {
      putText(out, COMMENT, comment.getBytes(UTF_8));
    }
    out.putInt(0).putInt(length);
  }

  /** Returns the length of the packet's block that starts so, or 0 if none does. */
  public static int packetBlockLength(byte[] prefix) {
    int length = Bytes.get32Le(prefix, 4);
    return Bytes.get32Le(prefix, 0) == PACKET && length >= PACKET_OVERHEAD ? length : 0;
  }

  private static void putText(ByteBuffer out, int code, byte[] text) {
    putPadded(out.putShort((short) code).putShort((short) text.length), text, text.length);
  }

  private static void putPadded(ByteBuffer out, byte[] bytes, int length) {
    out.put(bytes, 0, length);
    for (int i = length; i < padded(length); i++) {
      out.put((byte) 0);
    }
  }

  private static int padded(int length) {
    return (length + 3) & ~3;
  }
}
