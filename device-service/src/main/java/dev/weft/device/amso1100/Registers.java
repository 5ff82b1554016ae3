package dev.weft.device.amso1100;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.weft.api.v1.Amso1100Options;
import dev.weft.device.verbs.Errors;
import dev.weft.kit.error.ApiException;
import dev.weft.wire.bytes.Bytes;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The card's memory as the host sees it. BAR0 is little-endian, and BAR4 big-endian. */
final class Registers {
  // In BAR0.
  static final int DMA_STATUS = 0x04;
  static final int NETWORK_STATUS = 0x10;
  static final int RECEIVE_BIT = 1 << 8;
  static final int TRANSMIT_BIT = 1 << 17;
  private static final int INTERRUPT_DISABLE = 0x20;
  private static final int HOST_HINT_FIFO = 0x100;

  // In the adapter window.
  static final int HOST_MAC = 0x4C;
  static final int RDMA_MAC = 0x54;
  static final int TRANSMIT_POSITION = 0x68;
  static final int HOST_RECEIVE_POSITION = 0x6C;
  static final int RECEIVE_POSITION = 0x70;
  static final int REGISTER_BYTES = 0x74;
  private static final int VERSION = 0x08;
  private static final int IVN = 0x0C;
  private static final int WINDOW_SIZE = 0x10;
  private static final int FIRST_QUEUE = 0x14;
  private static final int SHARED_INDEXES = 0x80;
  private static final int POOLS = 0x100;

  // In BAR4.
  private static final int WINDOW = 0x1_0000;
  private static final int RECEIVE_RING = 0x800_0000;
  private static final int TRANSMIT_RING = 0x800_1000;
  private static final int RING_BYTES = 4_096;

  private static final int QUEUES = 3;
  private static final int DEFAULT_SLOTS = 64;
  private static final int DEFAULT_MESSAGE_BYTES = 512;

  /** A queue's four registers. The last two are offsets in the window. */
  record QueueLayout(int slots, int messageBytes, int pool, int sharedIndex) {}

  final byte[] window;
  final byte[] receiveRing = new byte[RING_BYTES];
  final byte[] transmitRing = new byte[RING_BYTES];
  private final byte[] bar0 = new byte[INTERRUPT_DISABLE + Integer.BYTES];
  private Card card = Card.SOUND;

  Registers(Amso1100Options options, long hostMac, long rdmaMac) {
    int slots = options.getQueueSlots() == 0 ? DEFAULT_SLOTS : options.getQueueSlots();
    int size = options.getMessageBytes() == 0 ? DEFAULT_MESSAGE_BYTES : options.getMessageBytes();
    window = new byte[POOLS + QUEUES * slots * size];
    Bytes.put32(window, WINDOW_SIZE, window.length);
    for (int queue = 0; queue < QUEUES; queue++) {
      Message.words(slots, size, POOLS + queue * slots * size, SHARED_INDEXES + 4 * queue)
          .get(window, FIRST_QUEUE + 16 * queue, 16);
    }
    Bytes.put64(window, HOST_MAC, hostMac << 16);
    Bytes.put64(window, RDMA_MAC, rdmaMac << 16);
  }

  /** Becomes another card, and returns why the driver does not claim it, if it does not. */
  @Nullable ApiException probe(Card next) {
    card = next;
    System.arraycopy(magicOf(next), 0, window, 0, Long.BYTES);
    Bytes.put32(window, VERSION, next.version());
    Bytes.put32(window, IVN, next.ivn());
    ApiException failure = check();
    Bytes.put32Le(bar0, INTERRUPT_DISABLE, failure == null ? 0 : 1);
    return failure;
  }

  QueueLayout queue(int index) {
    int at = FIRST_QUEUE + 16 * index;
    return new QueueLayout(
        Bytes.get32(window, at),
        Bytes.get32(window, at + 4),
        Bytes.get32(window, at + 8),
        Bytes.get32(window, at + 12));
  }

  long mac(int register) {
    return Bytes.get64(window, register) >>> 16;
  }

  /** Sets bits of an interrupt status, as the adapter does. */
  void raise(int status, int bits) {
    Bytes.put32Le(bar0, status, Bytes.get32Le(bar0, status) | bits);
  }

  /** Reads an interrupt status and clears it, as the host does by writing it back. */
  int acknowledge(int status) {
    int bits = Bytes.get32Le(bar0, status);
    Bytes.put32Le(bar0, status, 0);
    return bits;
  }

  byte[] read(int bar, int offset, int length) {
    if (offset > card.barBytes(bar) - length) {
      throw Errors.invalid(
          "OUT_OF_BOUNDS",
          "%d bytes at offset %d do not fit in BAR%d, which has %d."
              .formatted(length, offset, bar, card.barBytes(bar)));
    }
    byte[] out = new byte[length];
    if (bar == 0) {
      copy(bar0, -offset, out);
      byte[] empty = new byte[Integer.BYTES]; // Hints are taken before any call can see them.
      Bytes.put32Le(empty, 0, HintFifo.EMPTY);
      copy(empty, HOST_HINT_FIFO - offset, out);
    } else if (bar == 4) {
      copy(window, WINDOW - offset, out);
      copy(receiveRing, RECEIVE_RING - offset, out);
      copy(transmitRing, TRANSMIT_RING - offset, out);
    }
    return out;
  }

  private @Nullable ApiException check() {
    Card wanted = Card.SOUND;
    for (int bar : List.of(0, 2, 4)) {
      if (card.barBytes(bar) < wanted.barBytes(bar)) {
        return failure("ENODEV", "BAR" + bar + "'s size", card.barBytes(bar), wanted.barBytes(bar));
      }
    }
    if (!Arrays.equals(window, 0, Long.BYTES, magicOf(wanted), 0, Long.BYTES)) {
      return failure("EIO", "the magic", "'" + card.magic() + "'", wanted.magic());
    }
    if (Bytes.get32(window, VERSION) != wanted.version()) {
      return failure("EINVAL", "the version", card.version(), wanted.version());
    }
    if (Bytes.get32(window, IVN) != wanted.ivn()) {
      return failure("EINVAL", "the IVN", card.ivn(), wanted.ivn());
    }
    return null;
  }

  private static ApiException failure(String errno, String what, Object found, Object wanted) {
    return ApiException.failedPrecondition(
            "PROBE_FAILED",
            "The probe failed: %s is %s, not %s. The adapter is unclaimed until a :probe with {}."
                .formatted(what, found, wanted))
        .withErrno(errno);
  }

  private static byte[] magicOf(Card card) {
    return Arrays.copyOf(card.magic().getBytes(US_ASCII), Long.BYTES);
  }

  /** Copies whatever part of an area falls in the output, in which it starts at this offset. */
  private static void copy(byte[] area, int start, byte[] out) {
    int from = Math.max(0, start);
    int to = Math.min(out.length, start + area.length);
    if (from < to) {
      System.arraycopy(area, from - start, out, from, to - from);
    }
  }
}
