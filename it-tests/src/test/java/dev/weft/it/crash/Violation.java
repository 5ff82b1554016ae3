package dev.weft.it.crash;

import static java.util.stream.Collectors.joining;

import java.util.stream.Stream;

/** A check that failed. */
final class Violation extends AssertionError {
  private static final long serialVersionUID = 1;

  final Check check;

  Violation(Check check, Object... what) {
    super(check + ": " + Stream.of(what).map(String::valueOf).collect(joining(" ")));
    this.check = check;
  }
}
