package dev.weft.wire.ethernet;

import dev.weft.wire.bytes.Bytes;
import java.util.Arrays;
import java.util.zip.CRC32;

/** An Ethernet frame that holds an IPv4 packet with no options. Offsets are from its start. */
public final class Ipv4Frame {
  public static final int IP = 14;
  public static final int TOS = IP + 1;
  public static final int TOTAL_LENGTH = IP + 2;
  public static final int IDENTIFICATION = IP + 4;
  public static final int TTL = IP + 8;
  public static final int CHECKSUM = IP + 10;
  public static final int SOURCE = IP + 12;
  public static final int DESTINATION = IP + 16;
  public static final int PAYLOAD = IP + 20;

  /** A shorter frame is padded. */
  public static final int MIN_LENGTH = 60;

  public static final int FCS_LENGTH = 4;
  public static final int USUAL_TTL = 64;

  private static final int ETHER_TYPE = 12;
  private static final int FRAGMENT = IP + 6;
  private static final int PROTOCOL = IP + 9;
  private static final int TYPE_IPV4 = 0x0800;
  private static final int VERSION_AND_WORDS = 0x45;
  private static final int DONT_FRAGMENT = 0x4000;

  private Ipv4Frame() {}

  /** Writes both headers, and any padding. Returns the frame's length. Then call {@link #sum}. */
  public static int put(
      byte[] bytes, int start, int source, int destination, int protocol, int payloadLength) {
    int end = PAYLOAD + payloadLength;
    putMac(bytes, start, destination);
    putMac(bytes, start + 6, source);
    Bytes.put16(bytes, start + ETHER_TYPE, TYPE_IPV4);
    // As with segmentation offload, 0 stands for a length that does not fit.
    Bytes.put32(bytes, start + IP, VERSION_AND_WORDS << 24 | (end - IP > 0xFFFF ? 0 : end - IP));
    Bytes.put32(bytes, start + IDENTIFICATION, DONT_FRAGMENT);
    Bytes.put16(bytes, start + TTL, USUAL_TTL << 8 | protocol);
    Bytes.put32(bytes, start + SOURCE, source);
    Bytes.put32(bytes, start + DESTINATION, destination);
    int padded = Math.max(end, MIN_LENGTH);
    Arrays.fill(bytes, start + end, start + padded, (byte) 0);
    return padded;
  }

  /** Writes the IP header's checksum. */
  public static void sum(byte[] bytes, int start) {
    Bytes.put16(bytes, start + CHECKSUM, 0);
    Bytes.put16(bytes, start + CHECKSUM, checksum(bytes, start + IP, start + PAYLOAD, 0));
  }

  /** Says whether both headers are sound, and those of a whole packet of this protocol. */
  public static boolean holds(byte[] bytes, int start, int protocol) {
    return Bytes.get16(bytes, start + ETHER_TYPE) == TYPE_IPV4
        && bytes[start + IP] == VERSION_AND_WORDS
        && (Bytes.get16(bytes, start + FRAGMENT) & ~DONT_FRAGMENT) == 0
        && bytes[start + PROTOCOL] == protocol
        && checksum(bytes, start + IP, start + PAYLOAD, 0) == 0;
  }

  /** Where the IP packet ends, by its own header. */
  public static int end(byte[] bytes, int start) {
    return IP + Bytes.get16(bytes, start + TOTAL_LENGTH);
  }

  /** The Internet checksum. */
  public static int checksum(byte[] bytes, int from, int to, int seed) {
    long sum = seed;
    int at = from;
    for (; at + 1 < to; at += 2) {
      sum += Bytes.get16(bytes, at);
    }
    sum += at < to ? (bytes[at] & 0xFF) << 8 : 0;
    while (sum > 0xFFFF) {
      sum = (sum & 0xFFFF) + (sum >>> 16);
    }
    return (int) sum ^ 0xFFFF;
  }

  /** Returns a copy of a frame that ends with its check sequence. */
  public static byte[] withFcs(byte[] frame) {
    byte[] longer = Arrays.copyOf(frame, frame.length + FCS_LENGTH);
    Bytes.put32Le(longer, frame.length, fcs(frame, 0, frame.length));
    return longer;
  }

  /** Says whether a frame has a check sequence after its packet, and that is wrong. */
  public static boolean failsFcs(byte[] bytes, int start, int length) {
    int covered = length - FCS_LENGTH;
    return covered >= MIN_LENGTH
        && covered == Math.max(end(bytes, start), MIN_LENGTH)
        && fcs(bytes, start, covered) != Bytes.get32Le(bytes, start + covered);
  }

  /** Ethernet's frame check sequence. */
  public static int fcs(byte[] bytes, int start, int length) {
    var crc = new CRC32();
    crc.update(bytes, start, length);
    return (int) crc.getValue();
  }

  private static void putMac(byte[] bytes, int at, int address) {
    long mac = Mac.ofIp(address);
    Bytes.put16(bytes, at, (int) (mac >>> 32));
    Bytes.put32(bytes, at + 2, (int) mac);
  }
}
