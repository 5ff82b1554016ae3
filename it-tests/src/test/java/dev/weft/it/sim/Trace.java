package dev.weft.it.sim;

import com.google.common.base.Ascii;
import com.google.protobuf.MessageOrBuilder;
import com.google.protobuf.TextFormat;
import dev.weft.device.iwarp.Link;
import dev.weft.device.path.Routes;
import dev.weft.wire.ib.Envelope;
import dev.weft.wire.ib.Flaw;
import dev.weft.wire.ib.Framing;
import dev.weft.wire.ib.LrhFraming;
import dev.weft.wire.ib.OpaFraming;
import dev.weft.wire.ib.RoceFraming;
import dev.weft.wire.ib.TransportPacket;
import dev.weft.wire.mad.CmMad;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.Consumer;

/** Counts a run's packets and, for a replay, tells all that happens, a line at a time. */
final class Trace {
  private static final TextFormat.Printer ONE_LINE = TextFormat.printer().emittingSingleLine(true);
  private static final int MAX_DETAIL = 400;

  long packets;

  private final Clock clock;
  private final Scenario scenario;
  private final Consumer<String> out;

  /** With null for {@code out}, it spends no time on words. */
  Trace(Clock clock, Scenario scenario, Consumer<String> out) {
    this.clock = clock;
    this.scenario = scenario;
    this.out = out;
  }

  void note(String who, String what, Object detail) {
    if (out != null) {
      String text =
          detail instanceof MessageOrBuilder m ? ONE_LINE.printToString(m) : detail.toString();
      out.accept(
          "%14.6f ms  %-7s %s %s"
              .formatted(clock.now() / 1e6, who, what, Ascii.truncate(text, MAX_DETAIL, "...")));
    }
  }

  /** A packet that is sent and never arrives was lost. */
  Routes.PacketTap tap(String adapter) {
    return (outbound, bytes, start, length) -> {
      packets += outbound ? 1 : 0;
      if (out != null) {
        note(
            adapter,
            outbound ? "->" : "<-",
            scenario.isIwarp()
                ? segment(ByteBuffer.wrap(bytes, start, length).slice())
                : packet(bytes, start, length));
      }
    };
  }

  private static String segment(ByteBuffer segment) {
    int flags = segment.get(16);
    return "%d>%d%s%s%s seq %d ack %d, %d bytes%s"
        .formatted(
            (int) segment.getChar(4),
            (int) segment.getChar(6),
            (flags & Link.SYN) != 0 ? " SYN" : "",
            (flags & Link.FIN) != 0 ? " FIN" : "",
            (flags & Link.RST) != 0 ? " RST" : "",
            segment.getInt(8),
            segment.getInt(12),
            segment.remaining() - 17,
            (flags & 0xC0) != 0 ? ", damaged" : "");
  }

  private String packet(byte[] bytes, int start, int length) {
    Framing framing =
        scenario.isOmniPath()
            ? new OpaFraming()
            : scenario.isEthernet() ? new RoceFraming(false) : new LrhFraming();
    var packet = new TransportPacket();
    Flaw flaw = framing.parse(bytes, start, length, new Envelope(), packet);
    if (flaw != null) {
      return flaw.name();
    }
    if (packet.destQp() == 1) {
      try {
        return CmMad.decode(
                Arrays.copyOfRange(
                    bytes, packet.payloadOffset(), packet.payloadOffset() + packet.payloadLength()))
            .summary();
      } catch (ProtocolException e) {
        return e.getMessage();
      }
    }
    return "%s qp %d psn %d, %d bytes%s%s"
        .formatted(
            packet.opcode(),
            packet.destQp(),
            packet.psn(),
            packet.payloadLength(),
            packet.ackRequest() ? ", asks for an ACK" : "",
            packet.opcode().hasAeth() ? ", syndrome 0x%02x".formatted(packet.syndrome()) : "");
  }
}
