package dev.weft.device.packet;

import dev.weft.device.carrier.Burst;
import dev.weft.wire.ib.Envelope;
import dev.weft.wire.ib.Framing;
import dev.weft.wire.ib.Opcode;
import dev.weft.wire.ib.Psn;
import dev.weft.wire.ib.TransportPacket;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Builds an adapter's packets in a burst. It is addressed afresh for each sender's turn. */
public final class PacketWriter {
  private final Framing framing;
  private final Psn psnWidth;
  private final TransportPacket packet = new TransportPacket();
  private final Envelope envelope = new Envelope();
  private @Nullable Burst burst;
  private int pkey;
  private boolean migrated;
  private boolean extended;

  public PacketWriter(Framing framing, Psn psnWidth) {
    this.framing = framing;
    this.psnWidth = psnWidth;
  }

  /** Starts a turn. Returns the addresses of its packets, for the caller to fill in. */
  public Envelope open(Burst burst, int pkey, boolean migrated) {
    this.burst = burst;
    this.pkey = pkey;
    this.migrated = migrated;
    extended = false;
    return envelope;
  }

  /** Has the ordinary packets of this turn carry the E bit. */
  public void setExtended() {
    extended = true;
  }

  public boolean hasRoom() {
    return burst().hasRoom();
  }

  /** Starts a packet. It is sent only if {@link #finish} follows. */
  public TransportPacket begin(
      Opcode opcode, int payloadLength, int destQp, long psn, boolean ackRequest) {
    int bth = burst().next() + framing.headerLength(envelope);
    return packet
        .begin(burst().bytes(), bth, opcode, payloadLength, pkey, migrated)
        .bth(destQp, psnWidth.wrap(psn), ackRequest);
  }

  public void finish() {
    if (extended && !packet.opcode().isTid()) {
      packet.setExtended();
    }
    int length = framing.seal(burst().next(), envelope, packet);
    burst().add(length, framing.countedOctets(length), packet.opcode().code());
  }

  private Burst burst() {
    return Objects.requireNonNull(burst);
  }
}
