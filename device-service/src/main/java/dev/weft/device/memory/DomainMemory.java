package dev.weft.device.memory;

import dev.weft.device.slots.Slots;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * An adapter's memory as the QPs of one protection domain see it. Each access looks its key up
 * afresh, so work in flight fails cleanly when its region goes. Methods return null on success.
 */
public final class DomainMemory {
  private static final VarHandle WORD =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private final Slots<Region> regions;
  private final String pd;
  private final Consumer<Region> onKeyChanged;
  private final byte[] word = new byte[Long.BYTES];
  private final MemorySegment wordView = MemorySegment.ofArray(word);
  private byte[] viewed = word;
  private MemorySegment view = wordView;
  private long original;

  public DomainMemory(Slots<Region> regions, String pd, Consumer<Region> onKeyChanged) {
    this.onKeyChanged = onKeyChanged;
    this.regions = regions;
    this.pd = pd;
  }

  /** Checks key, domain, rights and range. An empty range is never checked. */
  public @Nullable MemoryFault check(int key, long address, long length, int rights) {
    if (length == 0) {
      return null;
    }
    Region region = regions.get(Registration.slotOf(key));
    if (region == null || !region.answersTo(key)) {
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
  public @Nullable MemoryFault check(SgList sges, int rights) {
    MemoryFault fault = null;
    for (int i = 0; fault == null && i < sges.size(); i++) {
      fault = check(sges.key(i), sges.address(i), sges.length(i), rights);
    }
    return fault;
  }

  /** Reads for a peer. */
  public @Nullable MemoryFault remoteRead(
      int rkey, long address, MemorySegment to, int at, int length) {
    return copy(rkey, address, Rights.REMOTE_READ, to, at, length);
  }

  public @Nullable MemoryFault remoteRead(int rkey, long address, byte[] to, int at, int length) {
    return remoteRead(rkey, address, view(to), at, length);
  }

  /** Writes for a peer. */
  public @Nullable MemoryFault remoteWrite(
      int rkey, long address, MemorySegment from, int at, int length) {
    return copy(rkey, address, Rights.REMOTE_WRITE, from, at, length);
  }

  public @Nullable MemoryFault remoteWrite(
      int rkey, long address, byte[] from, int at, int length) {
    return remoteWrite(rkey, address, view(from), at, length);
  }

  /** Writes under one of the two {@link Rights} to write. */
  public @Nullable MemoryFault write(
      int key, long address, int right, byte[] from, int at, int length) {
    return copy(key, address, right, view(from), at, length);
  }

  /** Reads part of the message that a list of entries makes up. */
  public @Nullable MemoryFault gather(
      SgList sges, int offset, MemorySegment to, int at, int length) {
    if (sges.inline != null) {
      MemorySegment.copy(sges.inline, offset, to, ValueLayout.JAVA_BYTE, at, length);
      return null;
    }
    return walk(sges, offset, Rights.LOCAL_READ, to, at, length);
  }

  public @Nullable MemoryFault gather(SgList sges, int offset, byte[] to, int at, int length) {
    return gather(sges, offset, view(to), at, length);
  }

  /** Writes part of the message that a list of entries makes up. */
  public @Nullable MemoryFault scatter(
      SgList sges, int offset, MemorySegment from, int at, int length) {
    return walk(sges, offset, Rights.LOCAL_WRITE, from, at, length);
  }

  public @Nullable MemoryFault scatter(SgList sges, int offset, byte[] from, int at, int length) {
    return scatter(sges, offset, view(from), at, length);
  }

  /** Stores what an atomic fetched, in the host's byte order. */
  public @Nullable MemoryFault scatter(SgList sges, long value) {
    WORD.set(word, 0, value);
    return scatter(sges, 0, wordView, 0, Long.BYTES);
  }

  /**
   * Adds for a peer, whose address the caller has found aligned.
   *
   * @param mask the top bit of each field, whose carry is lost: 0 for a plain add
   */
  public @Nullable MemoryFault fetchAdd(int rkey, long address, long add, long mask) {
    MemoryFault fault = fetch(rkey, address);
    long sum = ((original & ~mask) + (add & ~mask)) ^ ((original ^ add) & mask);
    return fault != null ? fault : replace(rkey, address, sum);
  }

  /** Compares and swaps for a peer, like {@link #fetchAdd}. Plain masks are all ones. */
  public @Nullable MemoryFault compareSwap(
      int rkey, long address, long compare, long compareMask, long swap, long swapMask) {
    MemoryFault fault = fetch(rkey, address);
    return fault != null || ((original ^ compare) & compareMask) != 0
        ? fault
        : replace(rkey, address, (original & ~swapMask) | (swap & swapMask));
  }

  /** The value that the last atomic found. */
  public long original() {
    return original;
  }

  /** Invalidates a key for a peer, which may do so only to a region that is open to peers. */
  public @Nullable MemoryFault remoteInvalidate(int key) {
    return invalidate(key, true);
  }

  /** Invalidates a key. One that is invalid already stays so. */
  public @Nullable MemoryFault invalidate(int key) {
    return invalidate(key, false);
  }

  /** Makes an invalidated region valid again, under a key that has its slot. */
  public @Nullable MemoryFault register(int key, int rights) {
    Region region = regions.get(Registration.slotOf(key));
    if (region == null || !region.isValid()) {
      return MemoryFault.UNKNOWN_KEY;
    }
    Registration old = region.registration();
    if (!old.pd().equals(pd)) {
      return MemoryFault.OTHER_PD;
    }
    if (!old.free()) {
      return MemoryFault.NO_RIGHT;
    }
    change(region, old.with(key, rights, false));
    return null;
  }

  private @Nullable MemoryFault invalidate(int key, boolean forPeer) {
    Region region = regions.get(Registration.slotOf(key));
    if (region == null || region.registration().key() != key) {
      return MemoryFault.UNKNOWN_KEY;
    }
    Registration old = region.registration();
    if (!old.pd().equals(pd)) {
      return MemoryFault.OTHER_PD;
    }
    if (forPeer && (old.rights() & ~Rights.LOCAL_WRITE) == 0) {
      return MemoryFault.NO_RIGHT;
    }
    if (!old.free()) {
      change(region, old.with(key, old.rights(), true));
    }
    return null;
  }

  private void change(Region region, Registration next) {
    region.registration = next;
    onKeyChanged.accept(region);
  }

  private @Nullable MemoryFault fetch(int rkey, long address) {
    MemoryFault fault = copy(rkey, address, Rights.REMOTE_ATOMIC, wordView, 0, Long.BYTES);
    original = (long) WORD.get(word, 0);
    return fault;
  }

  /** A region that allows atomics always has LOCAL_WRITE. */
  private @Nullable MemoryFault replace(int rkey, long address, long value) {
    WORD.set(word, 0, value);
    return copy(rkey, address, Rights.LOCAL_WRITE, wordView, 0, Long.BYTES);
  }

  /** Packets come in runs from one array, so this seldom allocates. */
  @SuppressWarnings("ReferenceEquality")
  private MemorySegment view(byte[] bytes) {
    if (bytes != viewed) {
      viewed = bytes;
      view = MemorySegment.ofArray(bytes);
    }
    return view;
  }

  private @Nullable MemoryFault walk(
      SgList sges, int offset, int rights, MemorySegment bytes, int at, int length) {
    MemoryFault fault = null;
    int skip = offset;
    for (int i = 0, done = 0; fault == null && done < length; i++) {
      int part = Math.min(sges.length(i) - skip, length - done);
      if (part > 0) {
        fault = copy(sges.key(i), sges.address(i) + skip, rights, bytes, at + done, part);
        done += part;
      }
      skip = Math.max(0, skip - sges.length(i));
    }
    return fault;
  }

  private @Nullable MemoryFault copy(
      int key, long address, int rights, MemorySegment bytes, int at, int length) {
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
