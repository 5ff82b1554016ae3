package dev.weft.device.memory;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** Registered memory, mapped from a file. Only its adapter's loop may touch it. */
public final class Region {
  Registration registration;
  private final RegionFiles files;
  private final BitSet chunksWritten = new BitSet(0);
  private @Nullable Arena arena;
  private MemorySegment memory;
  private String lossReason;

  Region(Registration registration, RegionFiles files, Arena arena, MemorySegment memory) {
    this(registration, files, "");
    this.arena = arena;
    this.memory = memory;
  }

  /** Makes a region whose bytes are lost. */
  Region(Registration registration, RegionFiles files, String lossReason) {
    this.registration = registration;
    this.files = files;
    this.lossReason = lossReason;
    memory = MemorySegment.NULL;
  }

  public Registration registration() {
    return registration;
  }

  public boolean isValid() {
    return arena != null;
  }

  boolean answersTo(int key) {
    return isValid() && registration.key() == key && !registration.free();
  }

  /** Why it is not valid. */
  public String lossReason() {
    return lossReason;
  }

  /** Copies bytes out of a valid region. Returns false if its file fails. */
  public boolean load(long offset, byte[] to, int at, int length) {
    return load(offset, MemorySegment.ofArray(to), at, length);
  }

  boolean load(long offset, MemorySegment to, int at, int length) {
    try {
      MemorySegment.copy(memory, offset, to, at, length);
      surfaceFault();
      return true;
    } catch (InternalError busError) {
      return lose();
    }
  }

  /** Copies bytes into a valid region. Returns false if the disk has no room or its file fails. */
  public boolean store(long offset, byte[] from, int at, int length) {
    return store(offset, MemorySegment.ofArray(from), at, length);
  }

  boolean store(long offset, MemorySegment from, int at, int length) {
    if (length > 0 && !claimDisk(offset, length)) {
      return false;
    }
    try {
      MemorySegment.copy(from, at, memory, offset, length);
      surfaceFault();
      return true;
    } catch (InternalError busError) {
      return lose();
    }
  }

  /** Unmaps it, and gives back its share of the quota. The file stays. */
  public void close() {
    if (arena != null) {
      arena.close();
      arena = null;
      files.unreserve(registration.length());
    }
  }

  /** A store to a hole in a mapped file cannot fail politely, so room is checked beforehand. */
  private boolean claimDisk(long offset, int length) {
    int last = (int) ((offset + length - 1) / RegionFiles.CHUNK_BYTES);
    for (int chunk = (int) (offset / RegionFiles.CHUNK_BYTES); chunk <= last; chunk++) {
      if (!chunksWritten.get(chunk)) {
        if (!files.claimChunk()) {
          return false;
        }
        chunksWritten.set(chunk);
      }
    }
    return true;
  }

  /**
   * Compiled code raises a fault in mapped memory only when it next calls into the JVM. This cheap
   * native call makes that happen while the copy can still be blamed.
   */
  private void surfaceFault() {
    var _ = Thread.holdsLock(this);
  }

  private boolean lose() {
    close();
    lossReason = "Its file failed while it was in use.";
    return false;
  }
}
