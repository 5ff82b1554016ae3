package dev.weft.device.slots;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Values by number, found without hashing or allocation. Numbers are handed out in a cycle, so a
 * freed one rests as long as it can. Only pages that hold something take memory.
 */
public final class Slots<T> {
  private static final int PAGE_BITS = 7;
  private static final int PAGE_MASK = (1 << PAGE_BITS) - 1;

  private static final class SlotPage {
    final @Nullable Object[] values = new Object[1 << PAGE_BITS];
    int used;
  }

  private final int first;
  private final int limit;
  private @Nullable SlotPage[] pages = {};
  private int size;
  private int cursor;

  /** Makes a table for the numbers from {@code first} to below {@code limit}. */
  public Slots(int first, int limit) {
    this.first = first;
    this.limit = limit;
    cursor = first;
  }

  /** Returns the value of any number, or null. */
  @SuppressWarnings("unchecked") // Only put stores values.
  public @Nullable T get(int number) {
    int index = number >>> PAGE_BITS;
    SlotPage page = index < pages.length ? pages[index] : null;
    return page == null ? null : (T) page.values[number & PAGE_MASK];
  }

  public boolean isFull() {
    return size == limit - first;
  }

  /** Returns the next free number in the cycle. */
  public int nextFree() {
    if (isFull()) {
      throw new IllegalStateException("no number is free");
    }
    int number;
    do {
      number = cursor;
      cursor = number + 1 == limit ? first : number + 1;
    } while (get(number) != null);
    return number;
  }

  /** Where the cycle stands. */
  public int cursor() {
    return cursor;
  }

  public void resumeAt(int number) {
    cursor = number;
  }

  /** Fills a free slot. */
  public void put(int number, T value) {
    int index = number >>> PAGE_BITS;
    if (index >= pages.length) {
      pages = Arrays.<@Nullable SlotPage>copyOf(pages, Math.max(index + 1, 2 * pages.length));
    }
    SlotPage page = pages[index];
    if (page == null) {
      page = new SlotPage();
      pages[index] = page;
    }
    page.values[number & PAGE_MASK] = value;
    page.used++;
    size++;
  }

  /** Frees a slot that is in use. */
  public void remove(int number) {
    SlotPage page = Objects.requireNonNull(pages[number >>> PAGE_BITS]);
    page.values[number & PAGE_MASK] = null;
    size--;
    if (--page.used == 0) {
      pages[number >>> PAGE_BITS] = null;
    }
  }

  /** Returns a copy of the values, in the order of their numbers. */
  public List<T> values() {
    List<T> values = new ArrayList<>(size);
    for (int number = first; values.size() < size; number++) {
      T value = get(number);
      if (value != null) {
        values.add(value);
      }
    }
    return values;
  }
}
