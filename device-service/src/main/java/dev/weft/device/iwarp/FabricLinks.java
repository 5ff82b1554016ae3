package dev.weft.device.iwarp;

import dev.weft.device.meters.Drop;
import dev.weft.device.offload.AdapterParts;
import dev.weft.device.path.Outlet;
import dev.weft.device.path.Route;
import dev.weft.wire.ib.RoceFraming;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An adapter's links across the fabric. It finds the link of each segment that arrives. */
final class FabricLinks {
  /** Shows a burst's array as a buffer, making one for each burst and not for each segment. */
  static final class View {
    private ByteBuffer last = ByteBuffer.allocate(0);

    @SuppressWarnings({"ByteBufferBackingArray", "ReferenceEquality"}) // It wraps whole arrays.
    ByteBuffer of(byte[] bytes) {
      if (last.array() != bytes) {
        last = ByteBuffer.wrap(bytes);
      }
      return last;
    }
  }

  final IwarpEngine engine;
  final View inbound = new View();
  final View outbound = new View();

  private final AdapterParts parts;
  private final Map<Ends, FabricLink> links = new HashMap<>();
  // Segments come in runs, so most need no look-up.
  private long lastFlow;
  private @Nullable FabricLink lastLink;

  FabricLinks(IwarpEngine engine, AdapterParts parts) {
    this.engine = engine;
    this.parts = parts;
    parts.routes().carryStreams(Segment::withFcs);
  }

  void receive(byte[] bytes, int start, int frameLength) {
    int length = Segment.check(bytes, start, frameLength);
    if (length < 0) {
      parts.meters().dropped(Drop.BAD_FCS);
      return;
    }
    if (lastLink == null || lastFlow != Segment.flow(bytes, start)) {
      lastFlow = Segment.flow(bytes, start);
      lastLink = links.get(Segment.ends(bytes, start));
    }
    if (lastLink != null) {
      lastLink.receive(bytes, start, length);
      return;
    }
    Ends ends = Segment.ends(bytes, start);
    if (length > RoceFraming.BTH && RoceFraming.isIntact(bytes, start, length)) {
      parts.meters().dropped(Drop.UNSUPPORTED);
      return;
    }
    int flags = Segment.flags(bytes, start);
    Route back = parts.routes().toAddress(parts.firstPort(), ends.peerAddress(), 0);
    if (flags == Link.SYN
        && engine.offer(
            ends, stream -> add(stream, ends, back, true).takeOptions(bytes, start, length))) {
      return;
    }
    parts.meters().dropped(Drop.NO_STREAM);
    LinkTap tap = engine.tap();
    if (tap != null) {
      tap.onStray(
          ends,
          false,
          flags,
          Segment.sequence(bytes, start),
          Segment.ack(bytes, start),
          (flags & Link.SYN) == 0 ? length - Segment.HEADER_LENGTH : 0);
    }
    if ((flags & Link.RST) == 0) {
      if (tap != null) {
        tap.onStray(ends, true, Link.RST, 0, 0, 0);
      }
      Runnable reset =
          () ->
              Outlet.sendOne(
                  back, out -> Segment.add(out, engine.address(), ends, Link.RST, 0, 0, 0));
      if (flags == Link.SYN && parts.directory().workers().size() > 1) {
        // The host must know of a full TID table before another worker tells it of the reset.
        parts.host().whenRead(reset);
      } else {
        reset.run();
      }
    }
  }

  FabricLink add(TcpStream stream, Ends ends, Route route, boolean passive) {
    var link = new FabricLink(this, stream, ends, route, passive);
    links.put(ends, link);
    if (passive) {
      link.tap(false, Link.SYN, 0, 0, ByteBuffer.allocate(0), 0, 0);
    }
    return link;
  }

  void forget(FabricLink link) {
    links.remove(link.ends(), link);
    lastLink = null;
  }
}
