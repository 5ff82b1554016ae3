package dev.weft.it.sim;

import com.google.errorprone.annotations.FormatMethod;

/** A rule that the code under test has broken. */
final class Broken extends AssertionError {
  private Broken(String message) {
    super(message);
  }

  @FormatMethod
  static void unless(boolean holds, String what, Object... details) {
    if (!holds) {
      throw new Broken(what.formatted(details));
    }
  }
}
