package dev.weft.it.hfi1;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A captured Omni-Path packet that has no GRH, read without Weft's decoders. */
record Packet(boolean sent, boolean is16B, long micros, ByteBuffer bytes) {
  private static final int PACKET_BLOCK = 6;
  private static final int ERF_WITH_PREFIX = 28;

  static List<Packet> allIn(byte[] pcapng) {
    ByteBuffer file = ByteBuffer.wrap(pcapng).order(ByteOrder.LITTLE_ENDIAN);
    List<Packet> all = new ArrayList<>();
    for (int at = 0; at < pcapng.length; at += file.getInt(at + 4)) {
      if (file.getInt(at) == PACKET_BLOCK) {
        int erf = at + 28;
        int end = erf + file.getInt(at + 20);
        boolean wide = pcapng[erf + 8] == ERF_WITH_PREFIX;
        // The first option holds the direction.
        boolean sent = (file.getInt(end + (-end & 3) + 4) & 3) == 2;
        long micros =
            (long) file.getInt(at + 12) << 32 | Integer.toUnsignedLong(file.getInt(at + 16));
        byte[] bytes = Arrays.copyOfRange(pcapng, erf + (wide ? 32 : 16), end);
        all.add(new Packet(sent, wide, micros, ByteBuffer.wrap(bytes)));
      }
    }
    return all;
  }

  int length() {
    return bytes.capacity();
  }

  int lengthField() {
    return is16B ? linkWord(0) >>> 20 & 0x7FF : bytes.getShort(4);
  }

  int slid() {
    return is16B ? (linkWord(2) >> 8 & 15) << 20 | (linkWord(0) & 0xF_FFFF) : bytes.getChar(6);
  }

  int dlid() {
    return is16B ? (linkWord(2) >> 12 & 15) << 20 | (linkWord(1) & 0xF_FFFF) : bytes.getChar(2);
  }

  int serviceClass() {
    return is16B ? linkWord(1) >> 20 & 31 : bytes.getChar(0) >> 12;
  }

  int l4() {
    return linkWord(2) & 0xFF;
  }

  int opcode() {
    return word(0) >>> 24;
  }

  int pad() {
    return word(0) >> 20 & (is16B ? 7 : 3);
  }

  boolean migrated() {
    return is16B ? word(1) < 0 : (word(0) >> 22 & 1) == 1;
  }

  boolean fecn() {
    return is16B ? (linkWord(1) >> 28 & 1) == 1 : word(1) < 0;
  }

  boolean becn() {
    return is16B ? linkWord(0) < 0 : (word(1) >> 30 & 1) == 1;
  }

  boolean asksForAck() {
    return word(2) < 0;
  }

  int psn() {
    return word(2) & Integer.MAX_VALUE;
  }

  int syndrome() {
    return word(3) >>> 24;
  }

  /** Counted from the BTH. */
  private int word(int index) {
    return bytes.getInt((is16B ? 16 : 8) + 4 * index);
  }

  private int linkWord(int index) {
    return Integer.reverseBytes(bytes.getInt(4 * index));
  }
}
