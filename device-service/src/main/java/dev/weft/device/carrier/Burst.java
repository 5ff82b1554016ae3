package dev.weft.device.carrier;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import dev.weft.wire.bytes.Bytes;
import java.lang.ref.SoftReference;

/** Encoded packets on their way to one port, in a buffer that is used again and again. */
public final class Burst {
  /** No packet is longer. */
  public static final int MAX_PACKET = 10 * 1024;

  private static final int CAPACITY = 128 * 1024;

  /** Under half of G1's smallest region, from which on each copy would take a region of its own. */
  private static final int WIDE_CAPACITY = 500 * 1024;

  private static final int PREFIX = Short.BYTES; // Each packet follows its length.

  private static final int LAST_START = CAPACITY - PREFIX - MAX_PACKET;

  /** Under a sender's window, so that it fills one burst while its peer empties another. */
  private static final int MAX_PACKETS = 128;

  /** Takes one packet. The bytes are only lent. */
  @FunctionalInterface
  public interface PacketReceiver {
    void receive(int port, byte[] bytes, int start, int length);
  }

  private final byte[] narrow = new byte[CAPACITY];

  /** Soft, because pools keep their bursts for good and no share of the heap counts this. */
  private SoftReference<byte[]> wide = new SoftReference<>(null);

  private byte[] bytes = narrow;
  private int end;
  private int packets;
  private long octets;
  private final char[] octetsOfEach = new char[MAX_PACKETS];
  private final short[] opcodes = new short[MAX_PACKETS];
  private int limit = LAST_START;

  /** Says whether one more packet of any length fits. */
  public boolean hasRoom() {
    return end <= limit && packets < MAX_PACKETS;
  }

  /** Takes no further packet once it holds more than this many bytes, until it is cleared. */
  public void limitTo(long size) {
    limit = Math.clamp(size, 0, LAST_START);
  }

  /** Gives an empty burst about four times the room, until it is cleared. */
  public void widen() {
    reserve(WIDE_CAPACITY);
    limit = WIDE_CAPACITY - PREFIX - MAX_PACKET;
  }

  /** The array in which the next packet is built. */
  public byte[] bytes() {
    return bytes;
  }

  /** Where the next packet starts in {@link #bytes}. */
  public int next() {
    return end + PREFIX;
  }

  /**
   * Takes the packet that was built at {@link #next}.
   *
   * @param countedOctets what it adds to a port's counters
   */
  public void add(int length, int countedOctets) {
    add(length, countedOctets, -1);
  }

  /** The same, for a packet with a BTH, by whose opcode a fault may pick it. */
  public void add(int length, int countedOctets, int opcode) {
    opcodes[packets] = (short) opcode;
    Bytes.put16(bytes, end, length);
    end += PREFIX + length;
    octetsOfEach[packets++] = (char) countedOctets;
    octets += countedOctets;
  }

  public int packets() {
    return packets;
  }

  public long octets() {
    return octets;
  }

  /** What one of its packets adds to a port's counters. */
  public int octetsOf(int packet) {
    return octetsOfEach[packet];
  }

  /** The BTH opcode of one of its packets, or -1. */
  public int opcodeOf(int packet) {
    return opcodes[packet];
  }

  /** Passes on each packet in order, as having come in by this port. */
  public void deliver(int port, PacketReceiver receiver) {
    for (int at = 0; at < end; ) {
      int length = Bytes.get16(bytes, at);
      receiver.receive(port, bytes, at + PREFIX, length);
      at += PREFIX + length;
    }
  }

  /** Shows its packets, each after its length, without copying them. */
  public ByteString lend() {
    return UnsafeByteOperations.unsafeWrap(bytes, 0, end);
  }

  /** Takes what another burst has lent, for {@link #deliver} alone. */
  public void load(ByteString lent) {
    reserve(lent.size());
    lent.copyTo(bytes, 0);
    end = lent.size();
  }

  public void clear() {
    bytes = narrow;
    end = 0;
    packets = 0;
    octets = 0;
    limit = LAST_START;
  }

  private void reserve(int size) {
    if (size > bytes.length) {
      byte[] kept = wide.get();
      bytes = kept != null ? kept : new byte[WIDE_CAPACITY];
      wide = new SoftReference<>(bytes);
    }
  }
}
