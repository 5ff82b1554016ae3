package dev.weft.device.worker;

import dev.weft.device.carrier.Carrier;
import dev.weft.device.loop.EventLoop;
import dev.weft.device.offload.HostPort;
import dev.weft.device.path.Transmitter;

/** One event loop, and what the adapters on it share. All but the loop are for its thread alone. */
record Shard(EventLoop loop, Transmitter transmitter, HostPort host) {
  static Shard start(int number, Carrier carrier) {
    var loop = new EventLoop("adapters-" + number);
    return new Shard(loop, new Transmitter(loop, carrier), new HostPort(loop));
  }
}
