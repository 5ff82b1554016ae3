package dev.weft.device.memory;

/**
 * What is stored about a region.
 *
 * @param key its lkey and rkey: a slot's number in the high 24 bits, and a tag in the low 8
 * @param rights a mask of {@link Rights}
 * @param free its key has been invalidated
 */
public record Registration(
    String id, String pd, long address, long length, int key, int rights, boolean free) {
  /** The number of key slots. */
  public static final int SLOTS = 1 << 24;

  public static int slotOf(int key) {
    return key >>> 8;
  }

  Registration with(int newKey, int newRights, boolean nowFree) {
    return new Registration(id, pd, address, length, newKey, newRights, nowFree);
  }
}
