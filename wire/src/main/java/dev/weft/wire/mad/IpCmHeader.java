package dev.weft.wire.mad;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * What the RDMA CM puts before a user's bytes in a REQ or a SIDR_REQ: version:8 ipVersion:4
 * reserved:4 sourcePort:16 | source:128 | destination:128. An IPv4 address fills the last 32 bits
 * of its field. The destination port travels in the service id.
 */
public record IpCmHeader(int sourcePort, int sourceAddress, int destinationAddress) {
  public static final int LENGTH = 36;

  /** What is left for the user in a REQ. */
  public static final int MAX_USER_DATA = CmMessage.Req.PRIVATE_LENGTH - LENGTH;

  /** What is left for the user in a SIDR_REQ. */
  public static final int MAX_SIDR_USER_DATA = CmMessage.SidrReq.PRIVATE_LENGTH - LENGTH;

  private static final int IPV4 = 0x40;
  private static final int SOURCE_OFFSET = 16;
  private static final int DESTINATION_OFFSET = 32;

  /** Reads the header from a REQ's private data. */
  public static IpCmHeader decode(byte[] privateData) throws ProtocolException {
    if (privateData.length < LENGTH || privateData[0] != 0 || (privateData[1] & 0xF0) != IPV4) {
      throw new ProtocolException("it has no IP CM header of version 0 for IPv4");
    }
    ByteBuffer in = ByteBuffer.wrap(privateData);
    return new IpCmHeader(in.getChar(2), in.getInt(SOURCE_OFFSET), in.getInt(DESTINATION_OFFSET));
  }

  /** Returns the bytes after the header in a REQ's private data. */
  public static byte[] userData(byte[] privateData) {
    return Arrays.copyOfRange(privateData, LENGTH, privateData.length);
  }

  /** Returns a REQ's private data: this header, then the user's bytes. */
  public byte[] encode(byte[] userData) {
    return ByteBuffer.allocate(LENGTH + userData.length)
        .put(1, (byte) IPV4)
        .putShort(2, (short) sourcePort)
        .putInt(SOURCE_OFFSET, sourceAddress)
        .putInt(DESTINATION_OFFSET, destinationAddress)
        .put(LENGTH, userData)
        .array();
  }
}
