package dev.weft.cm.cxgb3;

import java.util.HashMap;
import java.util.Map;

/** What an administrator has set on an adapter's link. It outlasts a restart. */
public final class LinkSettings {
  /** In place of a pinned neighbour's MAC: it has none, and its look-ups get no answer. */
  public static final long HELD = Neighbours.NO_MAC;

  private static final int FABRIC_MTU = 9_000;

  private final Map<String, Long> pinned = new HashMap<>();
  private int mtu = FABRIC_MTU;

  public int mtu() {
    return mtu;
  }

  public void setMtu(int mtu) {
    this.mtu = mtu;
  }

  /** The neighbours that no look-up changes, by address: each one's MAC, or {@link #HELD}. */
  public Map<String, Long> pinned() {
    return pinned;
  }
}
