package dev.weft.it.rig;

import java.util.HashMap;

/** Stock OpenSM on a MAD socket. It never sweeps by itself, and keeps its files with the tools'. */
public final class OpenSm {
  private OpenSm() {}

  /** Starts it with more options, and returns once it has said SUBNET UP. */
  public static Program start(MadSocket socket, String options) {
    var environment = new HashMap<>(socket.environment());
    environment.put("OSM_CACHE_DIR", socket.folder().toString());
    environment.put("OSM_TMP_DIR", socket.folder().toString());
    Program opensm =
        new MadSocket(socket.endpoint(), socket.folder(), environment)
            .start("/usr/sbin/opensm -F /dev/null -f stdout -d2 -s 0 %s", options);
    try {
      opensm.awaitOutput("SUBNET UP");
      return opensm;
    } catch (RuntimeException | AssertionError e) {
      opensm.kill();
      throw e;
    }
  }
}
