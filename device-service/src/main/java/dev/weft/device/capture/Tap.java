package dev.weft.device.capture;

import dev.weft.device.hfi1.Hfi1Engine;
import dev.weft.device.iwarp.IwarpEngine;
import dev.weft.device.offload.Engine;
import dev.weft.device.roce.RoceEngine;
import dev.weft.device.verbs.Verbs;
import dev.weft.wire.pcapng.Erf;

/** Gives one kind of adapter's packets the headers under which Wireshark decodes them. */
interface Tap {
  static Tap of(Verbs verbs, Engine engine, PacketSink sink) {
    if (engine instanceof RoceEngine) {
      return new EthernetTap(engine.routes(), sink);
    }
    if (engine instanceof Hfi1Engine) {
      return new OpaTap(engine.routes(), sink);
    }
    return engine instanceof IwarpEngine rnic
        ? new IwarpTap(rnic, verbs.qps().all(), sink)
        : new ErfTap(engine.routes(), Erf.INFINIBAND, sink);
  }

  int linkType();

  void attach();

  /** Gives the sink what it still holds back. */
  default void flush() {}

  void detach();
}
