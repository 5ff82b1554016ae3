package dev.weft.device.memory;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.SPARSE;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.weft.kit.error.ApiException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A worker's folder of sparse files, one for each region, and the limits that they share. */
public class RegionFiles {
  /** Each region is one mapping, and the JVM dies if Linux's usual 65,530 run out. */
  public static final int MAX_REGIONS = 32_768;

  static final int CHUNK_BYTES = 1 << 20;

  private static final Logger LOG = LoggerFactory.getLogger(RegionFiles.class);
  // Left for PostgreSQL, which may share the disk.
  private static final long DISK_HEADROOM_BYTES = 128L << 20;
  private static final long CHUNKS_BETWEEN_DISK_CHECKS = 32;

  private final Path folder;
  private final long quotaBytes;
  private final LongSupplier freeDiskBytes;
  private long reservedBytes;
  private int regions;
  private long chunksUntilDiskCheck;

  public RegionFiles(Path folder, long quotaBytes, LongSupplier freeDiskBytes) {
    this.folder = folder;
    this.quotaBytes = quotaBytes;
    this.freeDiskBytes = freeDiskBytes;
  }

  /** Makes a region of zeros, which belongs to the calling thread. */
  public Region create(long adapterUid, Registration registration) {
    reserve(registration.length());
    Path file = fileOf(adapterUid, registration);
    try {
      Arena arena = newArena();
      return new Region(
          adapterUid, registration, this, arena, allocate(file, registration.length(), arena));
    } catch (IOException e) {
      unreserve(registration.length());
      delete(file);
      LOG.warn("Cannot make {}: {}", file, e.toString());
      throw exhausted(
          "REGION_FILE_FAILED",
          "The worker could not make the region's file; its log says why. Check its disk, or ask"
              + " for less.");
    }
  }

  /** Makes a file of zeros, and maps it for as long as an arena lasts. */
  protected MemorySegment allocate(Path file, long length, Arena arena) throws IOException {
    var ownerOnly =
        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------"));
    try (var channel = FileChannel.open(file, Set.of(CREATE_NEW, SPARSE, READ, WRITE), ownerOnly)) {
      return channel.map(FileChannel.MapMode.READ_WRITE, 0, length, arena);
    }
  }

  /** Maps a region again after a restart. If its bytes are gone, it comes back invalid. */
  public Region reopen(long adapterUid, Registration registration) {
    Path file = fileOf(adapterUid, registration);
    try (var channel = FileChannel.open(file, READ, WRITE)) {
      if (channel.size() < registration.length()) {
        return new Region(
            adapterUid, registration, this, "Its file was cut short while the worker was down.");
      }
      Arena arena = newArena();
      MemorySegment memory =
          channel.map(FileChannel.MapMode.READ_WRITE, 0, registration.length(), arena);
      count(registration.length()); // What was acknowledged stays, even under a lower quota.
      return new Region(adapterUid, registration, this, arena, memory);
    } catch (NoSuchFileException e) {
      return new Region(
          adapterUid, registration, this, "Its file was missing when the worker restarted.");
    } catch (IOException e) {
      LOG.warn("Cannot map {}: {}", file, e.toString());
      return new Region(
          adapterUid, registration, this, "Its file could not be mapped; see the worker's log.");
    }
  }

  public Path fileOf(long adapterUid, Registration registration) {
    return folder.resolve(adapterUid + "-" + Long.toHexString(registration.address()));
  }

  /** Deletes the files that a crash left without a row. */
  public void keepOnly(Set<Path> wanted) throws IOException {
    try (Stream<Path> all = Files.list(folder)) {
      all.filter(file -> !wanted.contains(file)).forEach(RegionFiles::delete);
    }
  }

  /** Deletes a file. One that stays is tried again at the next start. */
  public static void delete(Path file) {
    try {
      Files.deleteIfExists(file);
    } catch (IOException e) {
      LOG.warn("Cannot delete {}: {}", file, e.toString());
    }
  }

  /** Says whether the disk has room for one more chunk. */
  synchronized boolean claimChunk() {
    if (chunksUntilDiskCheck <= 0) {
      long room = (freeDiskBytes.getAsLong() - DISK_HEADROOM_BYTES) / CHUNK_BYTES;
      chunksUntilDiskCheck = Math.min(room, CHUNKS_BETWEEN_DISK_CHECKS);
    }
    return chunksUntilDiskCheck-- > 0;
  }

  synchronized void unreserve(long length) {
    reservedBytes -= length;
    regions--;
  }

  private synchronized void reserve(long length) {
    if (length > quotaBytes - reservedBytes) {
      throw exhausted(
          "MEMORY_QUOTA_EXCEEDED",
          ("A region of %d bytes does not fit the worker's memory quota: %d of %d bytes are in use."
                  + " Delete a region, ask for less, or raise the quota.")
              .formatted(length, reservedBytes, quotaBytes));
    }
    if (regions >= MAX_REGIONS) {
      throw exhausted(
          "TOO_MANY_REGIONS",
          "The worker has its limit of " + MAX_REGIONS + " regions. Delete one first.");
    }
    count(length);
  }

  private synchronized void count(long length) {
    reservedBytes += length;
    regions++;
  }

  @SuppressWarnings("MustBeClosedChecker") // The region closes its arena.
  private static Arena newArena() {
    return Arena.ofConfined(); // It holds nothing unless a mapping succeeds.
  }

  private static ApiException exhausted(String reason, String message) {
    return ApiException.resourceExhausted(reason, message).withErrno("ENOMEM");
  }
}
