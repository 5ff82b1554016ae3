package dev.weft.device.capture;

import dev.weft.device.iwarp.Ends;
import dev.weft.device.iwarp.IwarpEngine;
import dev.weft.device.iwarp.Link;
import dev.weft.device.iwarp.LinkTap;
import dev.weft.device.iwarp.StreamProgress;
import dev.weft.device.verbs.QueuePair;
import dev.weft.wire.pcapng.Pcapng;
import dev.weft.wire.pcapng.TcpHeaders;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Records an RNIC's streams as TCP connections on Ethernet. */
final class IwarpTap implements Tap, LinkTap {
  private static final int FIRST_SWEEP = 1_024;

  private final IwarpEngine engine;
  private final PacketSink sink;
  private final TcpFrames frames;
  private final Map<Link, TcpFlow> flows = new LinkedHashMap<>();

  /** Those found closed by the last sweep. A closed link may still send its reset. */
  private List<Link> closed = List.of();

  private int nextSweep = FIRST_SWEEP;

  /** For the streams that were under way, where the first FPDU of the capture starts. */
  private final Map<StreamProgress, Long> firstBuilt = new HashMap<>();

  IwarpTap(IwarpEngine engine, List<QueuePair> qps, PacketSink sink) {
    for (QueuePair qp : qps) {
      if (qp.transport() instanceof StreamProgress stream) {
        firstBuilt.put(stream, stream.built());
      }
    }
    this.sink = sink;
    this.engine = engine;
    frames = new TcpFrames(sink);
  }

  @Override
  public int linkType() {
    return Pcapng.ETHERNET;
  }

  @Override
  public void attach() {
    engine.setTap(this);
  }

  @Override
  public void flush() {
    flows.values().forEach(TcpFlow::flush);
  }

  @Override
  public void detach() {
    engine.setTap(null);
  }

  @Override
  public void onSegment(
      Link link,
      boolean outbound,
      int flags,
      long position,
      long ack,
      ByteBuffer bytes,
      int start,
      int length) {
    TcpFlow flow = flows.get(link);
    if (flow == null) {
      sweep();
      StreamProgress stream = StreamProgress.of(link);
      long first = Objects.requireNonNullElse(firstBuilt.remove(stream), 0L);
      flow = new TcpFlow(stream, first, headers(link.ends()), frames);
      flows.put(link, flow);
      flow.catchUp(outbound, flags, position);
    }
    flow.onSegment(outbound, flags, position, ack, bytes, start, length);
  }

  @Override
  public void onStray(Ends ends, boolean outbound, int flags, int sequence, int ack, int length) {
    TcpHeaders headers = outbound ? headers(ends) : headers(ends).reversed();
    int afterSyn = flags == Link.SYN ? 0 : 1;
    frames.addHeaders(
        outbound,
        headers,
        flags,
        sequence + afterSyn,
        ack + afterSyn,
        length,
        "Its stream is not open.");
  }

  @Override
  public void onFrame(boolean outbound, byte[] bytes, int start, int length) {
    sink.add(outbound, Arrays.copyOfRange(bytes, start, start + length), length, length, "");
  }

  private TcpHeaders headers(Ends ends) {
    return new TcpHeaders(engine.address(), ends.localPort(), ends.peerAddress(), ends.peerPort());
  }

  private void sweep() {
    if (flows.size() >= nextSweep) {
      closed.forEach(link -> Objects.requireNonNull(flows.remove(link)).flush());
      closed = flows.keySet().stream().filter(link -> StreamProgress.of(link).isClosed()).toList();
      nextSweep = Math.max(FIRST_SWEEP + flows.size(), 2 * (flows.size() - closed.size()));
    }
  }
}
