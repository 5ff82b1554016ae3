package dev.weft.wire.mad;

/** The RDMA CM's port spaces: one for connections, and one for datagram services. */
public enum PortSpace {
  TCP(0x0106, 0),
  UDP(0x0111, 1 << 16);

  /** The Q_Key of the UDP space's QPs. */
  public static final int UDP_QKEY = 0x0123_4567;

  private final long prefix;
  private final int firstKey;

  PortSpace(long prefix, int firstKey) {
    this.prefix = prefix;
    this.firstKey = firstKey;
  }

  public long serviceId(int port) {
    return prefix << 16 | port;
  }

  /** Numbers the ports of both spaces in one range, in which a TCP port keeps its own number. */
  public int key(int port) {
    return firstKey + port;
  }

  /** Returns the key of a service id's port, or -1 if that is in another space. */
  public int keyOf(long serviceId) {
    return serviceId >>> 16 == prefix ? key((int) serviceId & 0xFFFF) : -1;
  }
}
