package dev.weft.fabric.formats;

/** Reads one form of topology file, a line at a time. */
interface FormReader {
  /** What a line is to a form. */
  enum Kind {
    DATA,
    /** A blank line, a comment or a heading. */
    FILLER,
    /** Something that the form does not have, such as a prompt. */
    STRAY
  }

  /** Takes a line, and refuses one that starts as data and is not whole. */
  Kind take(Line line);

  Listing finish(int lastLine);
}
