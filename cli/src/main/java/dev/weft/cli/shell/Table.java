package dev.weft.cli.shell;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Columns for people. An empty cell shows a dash, so that every row has every column. */
public final class Table {
  private final List<List<String>> rows = new ArrayList<>();

  private final int headingRows;

  /** With no headings, there is no heading row. */
  public Table(String... headings) {
    if (headings.length > 0) {
      rows.add(List.of(headings));
    }
    headingRows = rows.size();
  }

  /** Lays out the tables that have rows, with an empty line between two. */
  public static List<String> stack(Table... tables) {
    var lines = new ArrayList<String>();
    for (Table table : tables) {
      if (table.rows.size() > table.headingRows) {
        if (!lines.isEmpty()) {
          lines.add("");
        }
        lines.addAll(table.lines());
      }
    }
    return lines;
  }

  public Table row(Object... cells) {
    rows.add(
        Arrays.stream(cells)
            .map(cell -> cell.toString().isEmpty() ? "-" : Terminal.printable(cell.toString()))
            .toList());
    return this;
  }

  void addRowsOf(Table other) {
    rows.addAll(other.rows.subList(other.headingRows, other.rows.size()));
  }

  /** Adds a label and its value, unless that is empty. */
  public Table fact(String label, Object value) {
    return value.toString().isEmpty() ? this : row(label + ":", value);
  }

  public List<String> lines() {
    var widths = new int[rows.isEmpty() ? 0 : rows.getFirst().size()];
    for (List<String> row : rows) {
      for (int i = 0; i < widths.length; i++) {
        widths[i] = Math.max(widths[i], row.get(i).length());
      }
    }
    var lines = new ArrayList<String>();
    for (List<String> row : rows) {
      var line = new StringBuilder();
      for (int i = 0; i < widths.length - 1; i++) {
        line.append(row.get(i)).repeat(' ', widths[i] - row.get(i).length() + 2);
      }
      lines.add(line.append(row.getLast()).toString());
    }
    return lines;
  }
}
