package dev.weft.wire.mad;

import java.net.ProtocolException;
import java.nio.ByteBuffer;

/**
 * The header of every MAD: baseVersion:8 class:8 classVersion:8 method:8 | status:16
 * classSpecific:16 | transactionId:64 | attributeId:16 reserved:16 | modifier:32.
 */
public record MadHeader(
    int managementClass,
    int classVersion,
    int method,
    int status,
    long transactionId,
    int attributeId,
    int modifier) {
  public static final int LENGTH = 24;

  /** The length of a whole datagram. */
  public static final int MAD_LENGTH = 256;

  private static final byte BASE_VERSION = 1;

  /** Reads the header of a whole datagram. */
  public static MadHeader decode(byte[] mad) throws ProtocolException {
    if (mad.length != MAD_LENGTH || mad[0] != BASE_VERSION) {
      throw new ProtocolException("it is not a 256-byte MAD of base version 1");
    }
    ByteBuffer in = ByteBuffer.wrap(mad);
    return new MadHeader(
        Byte.toUnsignedInt(mad[1]),
        Byte.toUnsignedInt(mad[2]),
        Byte.toUnsignedInt(mad[3]),
        in.getChar(4),
        in.getLong(8),
        in.getChar(16),
        in.getInt(20));
  }

  /** Returns a whole datagram, with zeros after this header. */
  public byte[] newMad() {
    return ByteBuffer.allocate(MAD_LENGTH)
        .put(BASE_VERSION)
        .put((byte) managementClass)
        .put((byte) classVersion)
        .put((byte) method)
        .putShort((short) status)
        .putLong(8, transactionId)
        .putShort(16, (short) attributeId)
        .putInt(20, modifier)
        .array();
  }
}
