package dev.weft.device.memory;

import dev.weft.api.v1.Sge;
import dev.weft.device.slots.Slots;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * An adapter's memory as the QPs of one protection domain see it. Each access looks its key up
 * afresh, so work in flight fails cleanly when its region goes. Methods return null on success.
 */
public final class DomainMemory {
  private final Slots<Region> regions;
  private final String pd;

  public DomainMemory(Slots<Region> regions, String pd) {
    this.regions = regions;
    this.pd = pd;
  }

  /** Checks key, domain, rights and range. An empty range is never checked. */
  public @Nullable MemoryFault check(int key, long address, long length, int rights) {
    if (length == 0) {
      return null;
    }
    Region region = regions.get(Registration.slotOf(key));
    if (region == null || !region.isValid() || region.registration().key() != key) {
      return MemoryFault.UNKNOWN_KEY;
    }
    Registration registered = region.registration();
    if (!registered.pd().equals(pd)) {
      return MemoryFault.OTHER_PD;
    }
    if ((registered.rights() & rights) != rights) {
      return MemoryFault.NO_RIGHT;
    }
    if (Long.compareUnsigned(address + length - 1, address) < 0) {
      return MemoryFault.WRAPS;
    }
    long offset = address - registered.address();
    return offset < 0 || offset > registered.length() - length ? MemoryFault.OUT_OF_BOUNDS : null;
  }

  /** Checks every entry of a work request. */
  public @Nullable MemoryFault check(List<Sge> sges, int rights) {
    MemoryFault fault = null;
    for (int i = 0; fault == null && i < sges.size(); i++) {
      Sge sge = sges.get(i);
      fault = check(sge.getLkey(), sge.getAddress(), sge.getLength(), rights);
    }
    return fault;
  }

  /** Reads for a peer. */
  public @Nullable MemoryFault remoteRead(int rkey, long address, byte[] to, int at, int length) {
    return copy(rkey, address, Rights.REMOTE_READ, to, at, length);
  }

  /** Writes for a peer. */
  public @Nullable MemoryFault remoteWrite(
      int rkey, long address, byte[] from, int at, int length) {
    return copy(rkey, address, Rights.REMOTE_WRITE, from, at, length);
  }

  /** Reads part of the message that a list of entries makes up. */
  public @Nullable MemoryFault gather(List<Sge> sges, int offset, byte[] to, int at, int length) {
    return walk(sges, offset, Rights.LOCAL_READ, to, at, length);
  }

  /** Writes part of the message that a list of entries makes up. */
  public @Nullable MemoryFault scatter(
      List<Sge> sges, int offset, byte[] from, int at, int length) {
    return walk(sges, offset, Rights.LOCAL_WRITE, from, at, length);
  }

  private @Nullable MemoryFault walk(
      List<Sge> sges, int offset, int rights, byte[] bytes, int at, int length) {
    MemoryFault fault = null;
    int skip = offset;
    for (int i = 0, done = 0; fault == null && done < length; i++) {
      Sge sge = sges.get(i);
      int part = Math.min(sge.getLength() - skip, length - done);
      if (part > 0) {
        fault = copy(sge.getLkey(), sge.getAddress() + skip, rights, bytes, at + done, part);
        done += part;
      }
      skip = Math.max(0, skip - sge.getLength());
    }
    return fault;
  }

  private @Nullable MemoryFault copy(
      int key, long address, int rights, byte[] bytes, int at, int length) {
    MemoryFault fault = check(key, address, length, rights);
    if (fault != null || length == 0) {
      return fault;
    }
    Region region = Objects.requireNonNull(regions.get(Registration.slotOf(key)));
    long offset = address - region.registration().address();
    boolean writes = rights == Rights.LOCAL_WRITE || rights == Rights.REMOTE_WRITE;
    boolean copied =
        writes ? region.store(offset, bytes, at, length) : region.load(offset, bytes, at, length);
    return copied ? null : MemoryFault.NO_BACKING;
  }
}
