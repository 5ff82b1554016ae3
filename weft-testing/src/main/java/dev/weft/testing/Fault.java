package dev.weft.testing;

/** A fault that is in force. */
public final class Fault {
  private final Weft weft;
  private final String name;

  Fault(Weft weft, String name) {
    this.weft = weft;
    this.name = name;
  }

  /** Such as {@code fabrics/f/faults/1}. */
  public String name() {
    return name;
  }

  /** Returns once the fabric is rerouted without it. */
  public void lift() {
    weft.delete(name);
  }
}
