package dev.weft.it.sim;

import dev.weft.api.v1.Mr;
import dev.weft.api.v1.Sge;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Supplier;

/** What an adapter's regions should hold, as plain arrays, and the way to what they do hold. */
final class ReferenceMemory {
  /** Reads a real region. */
  @FunctionalInterface
  interface Loader {
    boolean load(long offset, byte[] to, int at, int length);
  }

  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Area(long address, Supplier<Mr> view, Loader real, byte[] expected) {
    int offsetOf(long inside) {
      return (int) (inside - address);
    }
  }

  private final NavigableMap<Long, Area> areas = new TreeMap<>();

  void add(Supplier<Mr> view, Loader real, byte[] initial) {
    long address = view.get().getAddress();
    areas.put(address, new Area(address, view, real, initial));
  }

  /** Keeps the last contents of a region that is about to be deleted, to judge in its place. */
  void freeze(long address) {
    Area area = areas.get(address);
    byte[] last = new byte[area.expected.length];
    Broken.unless(area.real.load(0, last, 0, last.length), "a region is lost");

    areas.put(address, new Area(address, area.view, copier(last), area.expected));
  }

  /** The bytes that should be there. */
  byte[] expected(List<Sge> sges) {
    return gather(sges, area -> copier(area.expected));
  }

  /** The bytes that are there. */
  byte[] actual(List<Sge> sges) {
    return gather(sges, Area::real);
  }

  private byte[] gather(List<Sge> sges, Function<Area, Loader> side) {
    byte[] all = new byte[sges.stream().mapToInt(Sge::getLength).sum()];
    int at = 0;
    for (Sge sge : sges) {
      Area area = areaOf(sge);
      Broken.unless(
          side.apply(area).load(area.offsetOf(sge.getAddress()), all, at, sge.getLength()),
          "a region is lost");
      at += sge.getLength();
    }
    return all;
  }

  /** Expects bytes at the start of a list of entries. */
  void put(List<Sge> sges, byte[] bytes) {
    int at = 0;
    for (Sge sge : sges) {
      Area area = areaOf(sge);
      int length = Math.min(sge.getLength(), bytes.length - at);
      System.arraycopy(bytes, at, area.expected, area.offsetOf(sge.getAddress()), length);
      at += length;
    }
  }

  /** Takes whatever is there, since the verbs leave it undefined. */
  void forgive(List<Sge> sges) {
    put(sges, actual(sges));
  }

  /** Allows for a write that may have got some of its bytes there, but no others. */
  void tolerate(List<Sge> sges, byte[] written) {
    byte[] found = actual(sges);
    byte[] allowed = expected(sges);
    for (int i = 0; i < written.length; i++) {
      allowed[i] = found[i] == written[i] ? found[i] : allowed[i];
    }
    put(sges, allowed);
  }

  void check(List<Sge> sges, String what) {
    int wrong = Arrays.mismatch(actual(sges), expected(sges));
    Broken.unless(wrong < 0, "%s is wrong at byte %d", what, wrong);
  }

  void checkAll(String adapter) {
    byte[] found = new byte[16_384];
    for (Area area : areas.values()) {
      for (int at = 0; at < area.expected.length; at += found.length) {
        int length = Math.min(found.length, area.expected.length - at);
        Broken.unless(area.real.load(at, found, 0, length), "a region is lost");
        int wrong = Arrays.mismatch(found, 0, length, area.expected, at, at + length);
        Broken.unless(
            wrong < 0, "%s's memory is wrong at address %d", adapter, area.address + at + wrong);
      }
    }
  }

  /** The state of the region that has a key now. */
  Mr.State stateOf(int key) {
    return areas.values().stream()
        .map(area -> area.view.get())
        .filter(mr -> mr.getRkey() == key)
        .map(Mr::getState)
        .findAny()
        .orElse(Mr.State.INVALID);
  }

  private static Loader copier(byte[] from) {
    return (offset, to, at, length) -> {
      System.arraycopy(from, (int) offset, to, at, length);
      return true;
    };
  }

  private Area areaOf(Sge sge) {
    return areas.floorEntry(sge.getAddress()).getValue();
  }
}
