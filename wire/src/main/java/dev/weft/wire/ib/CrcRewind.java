package dev.weft.wire.ib;

/**
 * Runs a CRC-32 backwards. The CRCs of two messages that differ in one word differ by that word's
 * difference times x^(8n), where n counts the bytes from it to the end; so dividing gives it back.
 * As in the CRC's register, a polynomial's x^0 is its top bit.
 */
final class CrcRewind {
  /** It goes back no further. */
  static final int MAX_BYTES = 8_192;

  private static final int POLYNOMIAL = 0xEDB8_8320;

  /** At i, x^(-32 i). */
  private static final int[] INVERSES = new int[MAX_BYTES / Integer.BYTES + 1];

  static {
    int power = Integer.MIN_VALUE;
    for (int i = 0; i < INVERSES.length; i++) {
      INVERSES[i] = power;
      for (int bit = 0; bit < Integer.SIZE; bit++) {
        power = power < 0 ? (power ^ POLYNOMIAL) << 1 | 1 : power << 1;
      }
    }
  }

  private CrcRewind() {}

  /**
   * Finds the change to one word, low byte first, that would change a CRC by this difference.
   *
   * @param bytesFromEnd where the word starts: a multiple of 4
   */
  static int changeBehind(int difference, int bytesFromEnd) {
    int term = INVERSES[bytesFromEnd / Integer.BYTES];
    int product = 0;
    for (int rest = difference; rest != 0; rest <<= 1) {
      product ^= term & (rest >> 31);
      term = (term >>> 1) ^ (POLYNOMIAL & -(term & 1));
    }
    return product;
  }
}
