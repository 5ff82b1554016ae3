package dev.weft.device.amso1100;

import com.google.protobuf.ByteString;
import dev.weft.api.v1.Amso1100;
import dev.weft.wire.bytes.Bytes;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The Ethernet transmit descriptors: flags:16 length:16 address:64. */
final class TransmitRing {
  static final int DESCRIPTORS = 341;
  static final int MAX_FRAGMENTS = 18;
  private static final int DESCRIPTOR_BYTES = 12;
  private static final int DONE = 0;
  private static final int READY = 1;
  private static final int UNINIT = 2;
  private static final int FIRMWARE_ADDRESS = 0xFFFF_D000;
  private static final long FIRST_BUFFER = 0x1000_0000;
  private static final int BUFFER_STRIDE = 16 << 10;

  private final Registers registers;
  private final byte[] ring;

  /** The host memory that the descriptors point to. */
  private final ByteString[] buffers = new ByteString[DESCRIPTORS];

  /** A descriptor has no bit for it, so where each frame ends is kept beside the ring. */
  private final boolean[] endsFrame = new boolean[DESCRIPTORS];

  private int toUse;
  private int toClean;
  private int adapterIndex;
  private long packets;
  private long bytes;
  private long dropped;

  TransmitRing(Registers registers) {
    this.registers = registers;
    ring = registers.transmitRing;
    clear();
  }

  /** The queue stops when no more descriptors are free than the largest frame needs. */
  boolean isStopped() {
    return DESCRIPTORS - 1 - inUse() <= MAX_FRAGMENTS;
  }

  int inUse() {
    return Math.floorMod(toUse - toClean, DESCRIPTORS);
  }

  /** The host fills a descriptor for each fragment. */
  void post(ByteString frame, int fragmentBytes) {
    for (int start = 0; start < frame.size(); start += fragmentBytes) {
      int end = Math.min(frame.size(), start + fragmentBytes);
      int at = toUse * DESCRIPTOR_BYTES;
      buffers[toUse] = frame.substring(start, end);
      endsFrame[toUse] = end == frame.size();
      Bytes.put64(ring, at + 4, FIRST_BUFFER + (long) toUse * BUFFER_STRIDE);
      Bytes.put16(ring, at + 2, end - start);
      Bytes.put16(ring, at, READY);
      toUse = next(toUse);
    }
  }

  /** The adapter gathers the next frame, if one is READY. */
  @Nullable ByteString gather() {
    ByteString frame = ByteString.EMPTY;
    for (int i = adapterIndex; flags(i) == READY; i = next(i)) {
      int at = i * DESCRIPTOR_BYTES;
      int buffer = (int) ((Bytes.get64(ring, at + 4) - FIRST_BUFFER) / BUFFER_STRIDE);
      frame = frame.concat(buffers[buffer].substring(0, Bytes.get16(ring, at + 2)));
      if (endsFrame[i]) {
        return frame;
      }
    }
    return null;
  }

  /** The adapter marks the frame that it gathered as DONE. */
  void finish() {
    boolean last;
    do {
      Bytes.put16(ring, adapterIndex * DESCRIPTOR_BYTES, DONE);
      last = endsFrame[adapterIndex];
      moveAdapterTo(next(adapterIndex));
    } while (!last);
    registers.raise(Registers.NETWORK_STATUS, Registers.TRANSMIT_BIT);
  }

  /** The host takes back the descriptors that are DONE, in order. */
  void reclaim() {
    for (; toClean != toUse && flags(toClean) == DONE; toClean = next(toClean)) {
      bytes += buffers[toClean].size();
      packets += endsFrame[toClean] ? 1 : 0;
      buffers[toClean] = ByteString.EMPTY;
    }
  }

  /** Drops what has not been sent. */
  void clear() {
    for (; toClean != toUse; toClean = next(toClean)) {
      dropped += endsFrame[toClean] ? 1 : 0;
    }
    Arrays.fill(buffers, ByteString.EMPTY);
    for (int i = 0; i < DESCRIPTORS; i++) {
      Bytes.put16(ring, i * DESCRIPTOR_BYTES, UNINIT);
    }
    moveAdapterTo(toUse);
  }

  Amso1100.Ring view() {
    return Amso1100.Ring.newBuilder()
        .setDescriptors(DESCRIPTORS)
        .setHostIndex(toUse)
        .setAdapterIndex(adapterIndex)
        .setReady(Math.floorMod(toUse - adapterIndex, DESCRIPTORS))
        .setPackets(packets)
        .setBytes(bytes)
        .setDropped(dropped)
        .build();
  }

  private void moveAdapterTo(int index) {
    adapterIndex = index;
    Bytes.put32(
        registers.window, Registers.TRANSMIT_POSITION, FIRMWARE_ADDRESS + index * DESCRIPTOR_BYTES);
  }

  private int flags(int index) {
    return Bytes.get16(ring, index * DESCRIPTOR_BYTES);
  }

  private static int next(int index) {
    return (index + 1) % DESCRIPTORS;
  }
}
