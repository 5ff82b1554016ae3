package dev.weft.testing;

import java.util.function.IntUnaryOperator;

/**
 * The ports that UFM endpoints may take. A container's must be known before it starts.
 *
 * @param published gives the port by which a test reaches one of them
 */
record UfmPorts(int count, IntUnaryOperator published) {
  static final int FIRST = 8480;
  static final UfmPorts DIRECT = new UfmPorts(256, port -> port);

  int last() {
    return FIRST + count - 1;
  }
}
