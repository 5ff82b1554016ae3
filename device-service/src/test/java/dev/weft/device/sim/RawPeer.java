package dev.weft.device.sim;

import dev.weft.api.internal.v1.RdmaInit;
import dev.weft.api.v1.Model;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.QpAttributes;
import dev.weft.device.memory.Rights;
import dev.weft.device.rdmap.FaultReports;
import dev.weft.device.rdmap.RdmapTransport;
import dev.weft.wire.iwarp.Fpdu;
import dev.weft.wire.iwarp.FpduReader;
import dev.weft.wire.iwarp.StreamBuffer;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/** Sends a real transport any segment, correctly framed, and reads its answers. */
final class RawPeer {
  private static final int TCP_PAYLOAD = 256;

  final RdmapTransport transport;

  private final Fpdu framing;
  private final FpduReader reader;
  private final ByteBuffer buffer = ByteBuffer.allocate(TCP_PAYLOAD);
  private final StreamBuffer view = StreamBuffer.EMPTY.over(buffer);
  private final List<String> heard = new ArrayList<>();
  private long heardBytes;

  RawPeer(End end, Model model, RdmaInit terms) {
    ready(end);
    transport = new RdmapTransport(end.qp, terms, model, new FaultReports(), (_, _) -> {});
    framing = new Fpdu(terms.getCrc(), terms.getReceiveMarkers());
    reader =
        new FpduReader(
            new Fpdu(terms.getCrc(), terms.getSendMarkers()),
            (bytes, start, length) ->
                heard.add(
                    HexFormat.of()
                        .formatHex(
                            bytes.memory().asSlice(start, length).toArray(ValueLayout.JAVA_BYTE))));
  }

  /** Puts a QP in RTS, with depths of 2 and every right. */
  static void ready(End end) {
    var attributes = QpAttributes.newBuilder().setMaxRdAtomic(2).setMaxDestRdAtomic(2);
    attributes.getAccessBuilder().addAllFlags(Rights.flags(-1));
    end.qp.set(attributes.build());
    end.qp.enter(Qp.State.RTS);
  }

  void send(String hex) {
    send(HexFormat.of().parseHex(hex.replace(" ", "")));
  }

  void send(byte[] segment) {
    byte[] fpdu = new byte[framing.lengthFor(segment.length)];
    System.arraycopy(segment, 0, fpdu, Fpdu.SEGMENT_OFFSET, segment.length);
    int length = framing.seal(new StreamBuffer(fpdu), 0, segment.length);
    transport.receive(ByteBuffer.wrap(fpdu), 0, length);
  }

  /** Takes and acknowledges all that the transport has to send. Returns the segments, in hex. */
  List<String> hear() {
    heard.clear();
    for (int length; (length = transport.nextFpdu(buffer, 0, TCP_PAYLOAD)) > 0; ) {
      if (reader.feed(view, 0, length) != null) {
        throw new AssertionError("the transport sent a damaged FPDU");
      }
      heardBytes += length;
      transport.acknowledge(heardBytes);
    }
    return List.copyOf(heard);
  }
}
