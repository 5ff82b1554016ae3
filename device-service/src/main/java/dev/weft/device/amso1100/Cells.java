package dev.weft.device.amso1100;

import java.util.ArrayList;
import java.util.List;

/** The host memory that the adapter writes its indexes to: 2-byte cells, in pages. */
final class Cells {
  static final int PER_PAGE = 2_048;

  /** A free cell holds the number of the next free one, so the cell freed last goes first. */
  private static final class CellPage {
    final char[] cells = new char[PER_PAGE];
    int firstFree;

    CellPage() {
      for (int i = 0; i < PER_PAGE; i++) {
        cells[i] = (char) (i + 1);
      }
    }
  }

  private final List<CellPage> pages = new ArrayList<>();
  private int inUse;

  /** Returns the number of a cell that holds 0. */
  int take() {
    int number = 0;
    while (number < pages.size() && pages.get(number).firstFree == PER_PAGE) {
      number++;
    }
    if (number == pages.size()) {
      pages.add(new CellPage());
    }
    CellPage page = pages.get(number);
    int cell = number * PER_PAGE + page.firstFree;
    page.firstFree = get(cell);
    set(cell, 0);
    inUse++;
    return cell;
  }

  void free(int cell) {
    CellPage page = pages.get(cell / PER_PAGE);
    set(cell, page.firstFree);
    page.firstFree = cell % PER_PAGE;
    inUse--;
  }

  int get(int cell) {
    return pages.get(cell / PER_PAGE).cells[cell % PER_PAGE];
  }

  /** Stores the low 16 bits. */
  void set(int cell, int value) {
    pages.get(cell / PER_PAGE).cells[cell % PER_PAGE] = (char) value;
  }

  int inUse() {
    return inUse;
  }

  int pages() {
    return pages.size();
  }
}
