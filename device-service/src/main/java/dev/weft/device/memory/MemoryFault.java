package dev.weft.device.memory;

/** Why an access to registered memory was refused. */
public enum MemoryFault {
  UNKNOWN_KEY("no valid region has that key"),
  OTHER_PD("the region is in another protection domain"),
  NO_RIGHT("the region's access flags do not allow it"),
  WRAPS("the address range wraps past 2^64"),
  OUT_OF_BOUNDS("the address range is not inside the region"),
  NO_BACKING("the region's file cannot hold the bytes, as the disk is full or failing");

  private final String words;

  MemoryFault(String words) {
    this.words = words;
  }

  public String words() {
    return words;
  }
}
