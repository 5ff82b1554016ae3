package dev.weft.device.memory;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** Registered memory, mapped from a file. Only its adapter's loop may touch it. */
public final class Region {
  private static final int PAGE_BYTES = 4_096;

  Registration registration;
  private final long adapterUid;
  private final RegionFiles files;
  private final BitSet chunksWritten = new BitSet(0);
  private @Nullable Arena arena;
  private MemorySegment memory;
  private String lossReason;

  Region(
      long adapterUid,
      Registration registration,
      RegionFiles files,
      Arena arena,
      MemorySegment memory) {
    this(adapterUid, registration, files, "");
    this.arena = arena;
    this.memory = memory;
  }

  /** Makes a region whose bytes are lost. */
  Region(long adapterUid, Registration registration, RegionFiles files, String lossReason) {
    this.adapterUid = adapterUid;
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
      return loadFromFile(offset, to.asSlice(at, length));
    }
  }

  /** Copies bytes into a valid region. False, with only some stored, if the disk or file fails. */
  public boolean store(long offset, byte[] from, int at, int length) {
    return store(offset, MemorySegment.ofArray(from), at, length);
  }

  /**
   * Stores all of the bytes or none: each page first gets its room, by a store of what it holds.
   */
  public boolean storeWhole(long offset, byte[] data) {
    byte[] held = new byte[1];
    for (long at = offset; at < offset + data.length; at += PAGE_BYTES - at % PAGE_BYTES) {
      if (!load(at, held, 0, 1) || !store(at, held, 0, 1)) {
        return false;
      }
    }
    return store(offset, data, 0, data.length);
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
      // A whole file has only found no room for a page, and its bytes are still good.
      return file().toFile().length() < registration.length() && lose();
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

  /** On a full tmpfs even reading a hole faults, as the mapping needs a page for it. */
  private boolean loadFromFile(long offset, MemorySegment to) {
    try (var in = new RandomAccessFile(file().toFile(), "r")) {
      byte[] bytes = new byte[(int) to.byteSize()];
      in.seek(offset);
      in.readFully(bytes);
      to.copyFrom(MemorySegment.ofArray(bytes));
      return true;
    } catch (IOException e) {
      return lose();
    }
  }

  private Path file() {
    return files.fileOf(adapterUid, registration);
  }

  private boolean lose() {
    close();
    lossReason = "Its file failed while it was in use.";
    return false;
  }
}
