package dev.weft.fabric.formats;

import java.util.HexFormat;

/**
 * A cursor over a file's lines, which copies no text that is not asked for.
 *
 * <p>Blanks before a field are skipped, and there may be none. A required field that is missing
 * marks the line as broken, so a reader takes all its fields and then asks once.
 */
final class Line {
  /** No such number. */
  static final int ABSENT = -1;

  private static final int MAX_DIGITS = 9;
  private static final int MAX_HEX_DIGITS = 16;

  private final String text;
  private int number;
  private int start;
  private int end;
  private int at;
  private int next;
  private int lineFeed = -1;
  private int carriageReturn = -1;
  private boolean mayBeCut;
  private boolean broken;

  Line(String text) {
    this.text = text;
  }

  /** Moves to the next line, if there is one. */
  boolean advance() {
    if (next >= text.length()) {
      return false;
    }
    lineFeed = lineFeed < next ? indexOrLength('\n') : lineFeed;
    carriageReturn = carriageReturn < next ? indexOrLength('\r') : carriageReturn;
    at = next;
    end = Math.min(lineFeed, carriageReturn);
    mayBeCut = end == text.length();
    next = end + (lineFeed == end + 1 && carriageReturn == end ? 2 : 1);
    while (end > at && isBlank(text.charAt(end - 1))) {
      end--;
    }
    skipBlanks();
    start = at;
    broken = false;
    number++;
    return true;
  }

  /** Goes back to the start of this line. */
  Line rewind() {
    at = start;
    broken = false;
    return this;
  }

  /** Counts from 1. */
  int number() {
    return number;
  }

  /** Says whether the file stops on this line, with no line end. */
  boolean mayBeCut() {
    return mayBeCut;
  }

  boolean isBroken() {
    return broken;
  }

  boolean atEnd() {
    skipBlanks();
    return at == end;
  }

  /** Says whether the rest is nothing, or a comment. */
  boolean atEndOrComment() {
    return atEnd() || sees("#");
  }

  boolean sees(String word) {
    skipBlanks();
    return at + word.length() <= end && text.startsWith(word, at);
  }

  boolean take(String word) {
    boolean found = sees(word);
    at += found ? word.length() : 0;
    return found;
  }

  void expect(String word) {
    broken |= !take(word);
  }

  /** Says whether a letter follows at once. */
  boolean isInsideWord() {
    return at < end && Character.isLetter(text.charAt(at));
  }

  boolean seesDigit() {
    return !atEnd() && isDigit(text.charAt(at));
  }

  int decimal() {
    skipBlanks();
    int first = at;
    int value = 0;
    while (at < end && isDigit(text.charAt(at))) {
      value = value * 10 + text.charAt(at++) - '0';
    }
    broken |= at == first || at - first > MAX_DIGITS;
    return value;
  }

  /** Takes a word with its number, or else takes nothing and gives {@link #ABSENT}. */
  int decimalAfter(String word) {
    int before = at;
    if (take(word) && seesDigit()) {
      return decimal();
    }
    at = before;
    return ABSENT;
  }

  long hex() {
    int first = at;
    long value = 0;
    while (at < end && HexFormat.isHexDigit(text.charAt(at))) {
      value = value << 4 | HexFormat.fromHexDigit(text.charAt(at++));
    }
    broken |= at == first || at - first > MAX_HEX_DIGITS;
    return value;
  }

  /** Takes {@code 0x} and a hexadecimal number. */
  long guid() {
    expect("0x");
    return hex();
  }

  /** Takes all up to the next blank. */
  String word() {
    skipBlanks();
    int first = at;
    while (at < end && !isBlank(text.charAt(at))) {
      at++;
    }
    return text.substring(first, at);
  }

  /** Takes all up to a mark, blanks included, and the mark. */
  String until(String mark) {
    return upTo(text.indexOf(mark, at, end), mark.length());
  }

  /** As {@link #until}, for text that may itself hold the mark. */
  String untilLast(char mark) {
    return upTo(lastIndexOf(mark), 1);
  }

  /** Moves past the last such mark, if one is left. */
  boolean skipPastLast(char mark) {
    int found = lastIndexOf(mark);
    at = found < 0 ? at : found + 1;
    return found >= 0;
  }

  /** What is left of the line. It is not taken. */
  String rest() {
    skipBlanks();
    return text.substring(at, end);
  }

  /** The whole line, for a message. */
  String quoted() {
    return Findings.quote(text.substring(start, end));
  }

  private String upTo(int found, int markLength) {
    if (found < 0) {
      broken = true;
      return "";
    }
    String taken = text.substring(at, found);
    at = found + markLength;
    return taken;
  }

  private int lastIndexOf(char mark) {
    int found = end - 1;
    while (found >= at && text.charAt(found) != mark) {
      found--;
    }
    return found < at ? -1 : found;
  }

  private int indexOrLength(char mark) {
    int found = text.indexOf(mark, next);
    return found < 0 ? text.length() : found;
  }

  private void skipBlanks() {
    while (at < end && isBlank(text.charAt(at))) {
      at++;
    }
  }

  private static boolean isDigit(char c) {
    return c >= '0' && c <= '9';
  }

  /** Includes a byte-order mark, the no-break space of a web page, and DOS's end-of-file mark. */
  private static boolean isBlank(char c) {
    return c <= ' '
        ? c == ' ' || c == '\t' || c == '\f' || c == 0x1A
        : c > '~' && (c == '\uFEFF' || Character.isSpaceChar(c));
  }
}
