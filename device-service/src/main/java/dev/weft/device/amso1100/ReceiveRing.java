package dev.weft.device.amso1100;

import com.google.protobuf.ByteString;
import dev.weft.api.v1.Amso1100;
import dev.weft.wire.bytes.Bytes;
import java.util.Arrays;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * The Ethernet receive descriptors: flags:16 status:16 count:16 length:16 address:64. A buffer
 * starts with flags:16 status:16 length:16 reserved:16, in the host's byte order.
 */
final class ReceiveRing {
  private static final int DESCRIPTORS = 256;
  private static final int DESCRIPTOR_BYTES = 16;
  private static final int HEADER_BYTES = 8;
  private static final int USUAL_BUFFER_BYTES = 1_552;
  private static final int READY = 1;
  private static final int DONE = 2;
  private static final int OK = 1;
  private static final int BUF_OV = 2;
  private static final int HOST_INDEX = 4_092; // In the transmit area.
  private static final int FIRMWARE_ADDRESS = 0xFFFF_C000;
  private static final long FIRST_BUFFER = 0x2000_0000;
  private static final int BUFFER_STRIDE = 16 << 10;

  private final Registers registers;
  private final byte[] ring;

  /** The host memory that the descriptors point to. A buffer grows when a frame first needs it. */
  private final byte[][] buffers = new byte[DESCRIPTORS][HEADER_BYTES];

  private int bufferBytes;
  private int hostIndex;
  private int adapterIndex;
  private long packets;
  private long bytes;
  private long dropped;
  private long overflows;

  ReceiveRing(Registers registers) {
    this.registers = registers;
    ring = registers.receiveRing;
    moveAdapterTo(0);
  }

  /** The host posts every buffer afresh, and starts where the window says that the adapter is. */
  void fill(int mtu) {
    bufferBytes = mtu > USUAL_BUFFER_BYTES - HEADER_BYTES ? mtu + 24 : USUAL_BUFFER_BYTES;
    IntStream.range(0, DESCRIPTORS).forEach(this::post);
    int position = Bytes.get32(registers.window, Registers.HOST_RECEIVE_POSITION);
    moveHostTo((position - FIRMWARE_ADDRESS) / DESCRIPTOR_BYTES);
  }

  /** The adapter places a frame. The host is prompt, so the next descriptor is always READY. */
  void place(byte[] from, int start, int length) {
    int at = adapterIndex * DESCRIPTOR_BYTES;
    int room = Bytes.get16(ring, at + 6) - HEADER_BYTES;
    int number = (int) ((Bytes.get64(ring, at + 8) - FIRST_BUFFER) / BUFFER_STRIDE);
    int placed = Math.min(length, room);
    int status = length > room ? BUF_OV : OK;
    if (buffers[number].length < HEADER_BYTES + placed) {
      buffers[number] = new byte[HEADER_BYTES + placed];
    }
    byte[] buffer = buffers[number];
    System.arraycopy(from, start, buffer, HEADER_BYTES, placed);
    Bytes.put16Le(buffer, 4, placed);
    Bytes.put16Le(buffer, 2, status);
    Bytes.put16Le(buffer, 0, DONE);
    Bytes.put16(ring, at + 4, placed);
    Bytes.put16(ring, at + 2, status);
    Bytes.put16(ring, at, DONE);
    moveAdapterTo((adapterIndex + 1) % DESCRIPTORS);
    registers.raise(Registers.NETWORK_STATUS, Registers.RECEIVE_BIT);
  }

  /** The host takes the buffers that are DONE, in order, and offers each good frame. */
  void drain(Predicate<ByteString> taker) {
    while (Bytes.get16Le(buffers[hostIndex], 0) == DONE) {
      byte[] buffer = buffers[hostIndex];
      int length = Bytes.get16Le(buffer, 4);
      boolean whole = Bytes.get16Le(buffer, 2) == OK;
      if (whole && taker.test(ByteString.copyFrom(buffer, HEADER_BYTES, length))) {
        packets++;
        bytes += length;
      } else {
        dropped++;
        overflows += whole ? 0 : 1;
      }
      post(hostIndex);
      moveHostTo((hostIndex + 1) % DESCRIPTORS);
    }
  }

  void describeTo(Amso1100.Ethernet.Builder view) {
    long ready =
        IntStream.range(0, DESCRIPTORS)
            .filter(i -> Bytes.get16(ring, i * DESCRIPTOR_BYTES) == READY)
            .count();
    view.setBufferBytes(bufferBytes)
        .setBufferOverflows(overflows)
        .getReceiveBuilder()
        .setDescriptors(DESCRIPTORS)
        .setHostIndex(hostIndex)
        .setAdapterIndex(adapterIndex)
        .setReady((int) ready)
        .setPackets(packets)
        .setBytes(bytes)
        .setDropped(dropped);
  }

  private void post(int index) {
    int at = index * DESCRIPTOR_BYTES;
    Arrays.fill(buffers[index], 0, HEADER_BYTES, (byte) 0);
    Bytes.put32(ring, at + 2, 0);
    Bytes.put16(ring, at + 6, bufferBytes);
    Bytes.put64(ring, at + 8, FIRST_BUFFER + (long) index * BUFFER_STRIDE);
    Bytes.put16(ring, at, READY);
  }

  private void moveHostTo(int index) {
    hostIndex = index;
    Bytes.put32(registers.transmitRing, HOST_INDEX, index);
  }

  private void moveAdapterTo(int index) {
    adapterIndex = index;
    int position = FIRMWARE_ADDRESS + index * DESCRIPTOR_BYTES;
    Bytes.put32(registers.window, Registers.HOST_RECEIVE_POSITION, position);
    Bytes.put32(registers.window, Registers.RECEIVE_POSITION, position);
  }
}
