package dev.weft.device.faults;

import dev.weft.api.v1.Fault;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Packs one stream's FPDUs, then splits the packs into segments, then shuffles those. */
public final class Segmenter {
  /** Builds FPDUs. */
  @FunctionalInterface
  public interface Source {
    /** Builds the next, of at most {@code limit} bytes. Returns its length, or 0. */
    int nextFpdu(ByteBuffer bytes, int start, int limit);
  }

  private record Piece(ByteBuffer bytes, long position) {}

  private final Source source;
  private final Queue<Piece> cut = new ArrayDeque<>();
  private final Deque<Piece> group = new ArrayDeque<>();
  private int fpdusInPack = 1;
  private @Nullable Effect split;
  private @Nullable Effect shuffle;

  /** An FPDU that was built for a pack which had no room for it. */
  private @Nullable ByteBuffer leftOver;

  private long bytesCut;
  private long bytesGiven;
  private int displacement;

  Segmenter(Source source) {
    this.source = source;
  }

  /** Takes the faults in force. Of two of one kind, the last counts. */
  void follow(List<Effect> effects) {
    fpdusInPack = 1;
    split = null;
    shuffle = null;
    for (Effect effect : effects) {
      switch (effect.fault.getKindCase()) {
        case PACK -> {
          int most = effect.fault.getPack().getFpdus();
          fpdusInPack = most == 0 ? Integer.MAX_VALUE : most;
        }
        case SPLIT -> split = effect;
        case SHUFFLE -> shuffle = effect;
        default -> {}
      }
    }
  }

  /** Says whether FPDUs must go through it, for a fault or for what a lifted one left behind. */
  public boolean isNeeded() {
    return fpdusInPack > 1 || split != null || shuffle != null || holdsBytes();
  }

  public boolean holdsBytes() {
    return leftOver != null || !cut.isEmpty() || !group.isEmpty();
  }

  /** Says whether the segments given so far may have gaps, which only further ones can fill. */
  public boolean isMidGroup() {
    return !group.isEmpty();
  }

  /** Writes the next segment's payload. Returns its length, or 0 if nothing is ready. */
  public int next(ByteBuffer bytes, int start, int limit) {
    displacement = 0;
    if (!isNeeded()) {
      return source.nextFpdu(bytes, start, limit);
    }
    if (group.isEmpty()) {
      fillGroup(bytes, start, limit);
    }
    Piece piece = group.poll();
    if (piece == null) {
      return 0;
    }
    int length = Math.min(limit, piece.bytes.limit()); // The limit may have fallen since the cut.
    if (length < piece.bytes.limit()) {
      group.addFirst(
          new Piece(
              piece.bytes.slice(length, piece.bytes.limit() - length), piece.position + length));
    }
    bytes.put(start, piece.bytes, 0, length);
    displacement = (int) (piece.position - bytesGiven);
    bytesGiven += length;
    return length;
  }

  /** How far the last segment's place in the stream is from the count of bytes given before it. */
  public int displacement() {
    return displacement;
  }

  private void fillGroup(ByteBuffer scratch, int start, int limit) {
    List<Integer> order = shuffle == null ? List.of(1) : orderOf(shuffle);
    while (cut.size() < order.size()) {
      ByteBuffer pack = nextPack(scratch, start, limit);
      if (pack == null) {
        break;
      }
      cutUp(pack);
    }
    List<Piece> ready = new ArrayList<>();
    while (ready.size() < order.size() && !cut.isEmpty()) {
      ready.add(cut.remove());
    }
    for (int number : order) {
      if (number <= ready.size()) {
        group.add(ready.get(number - 1));
      }
    }
  }

  private @Nullable ByteBuffer nextPack(ByteBuffer scratch, int start, int limit) {
    List<ByteBuffer> fpdus = new ArrayList<>();
    int length = 0;
    while (fpdus.size() < fpdusInPack) {
      ByteBuffer fpdu = leftOver != null ? leftOver : build(scratch, start, limit);
      leftOver = null;
      if (fpdu == null || (length > 0 && length + fpdu.limit() > limit)) {
        leftOver = fpdu;
        break;
      }
      fpdus.add(fpdu);
      length += fpdu.limit();
    }
    ByteBuffer pack = ByteBuffer.allocate(length);
    fpdus.forEach(pack::put);
    return length == 0 ? null : pack;
  }

  private @Nullable ByteBuffer build(ByteBuffer scratch, int start, int limit) {
    int length = source.nextFpdu(scratch, start, limit);
    return length == 0 ? null : ByteBuffer.allocate(length).put(0, scratch, start, length);
  }

  private void cutUp(ByteBuffer pack) {
    for (int at = 0, turn = 0; at < pack.limit(); turn++) {
      int left = pack.limit() - at;
      int length = split == null ? left : Math.min(left, sizeOf(split, turn));
      cut.add(new Piece(pack.slice(at, length), bytesCut));
      at += length;
      bytesCut += length;
    }
  }

  private static int sizeOf(Effect effect, int turn) {
    Fault.Split split = effect.fault.getSplit();
    return split.getSizesCount() > 0
        ? split.getSizes(turn % split.getSizesCount())
        : 1 + effect.random.nextInt(split.getMaxSize());
  }

  private List<Integer> orderOf(Effect effect) {
    Fault.Shuffle settings = effect.fault.getShuffle();
    if (settings.getOrderCount() > 0) {
      return settings.getOrderList();
    }
    List<Integer> order = new ArrayList<>();
    for (int number = 1; number <= settings.getWindow(); number++) {
      order.add(number);
    }
    // Seeded by the place in the stream, so that asking while nothing is ready changes no choice.
    RandomGenerator random = new SplittableRandom(effect.fault.getSeed() + bytesGiven);
    Collections.shuffle(order, random);
    return order;
  }
}
