package dev.weft.device.faults;

import dev.weft.api.v1.Fault;
import dev.weft.device.rdmap.RdmapTransport;
import dev.weft.wire.iwarp.DdpSegment;
import dev.weft.wire.iwarp.RdmapOpcode;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/** An adapter's faults as one of its streams meets them. A stream that meets none has none. */
public final class StreamFaults implements RdmapTransport.Spoiler {
  // Where the top byte of a field lies, from the start of the payload.
  private static final int TAGGED_STAG = -12;
  private static final int INVALIDATED_STAG = -16;
  private static final int MSN = -8;
  private static final int READ_SOURCE_STAG = 16;
  private static final int ATOMIC_STAG = 8;
  private static final int READ_SIZE = 12;
  private static final int NO_STAG = Integer.MIN_VALUE;

  /** Flipping this in its top byte moves an STag or an MSN by 2^30. */
  private static final int FAR = 0x40;

  private final Segmenter segmenter;
  private List<Effect> effects = List.of();

  public StreamFaults(Segmenter.Source source) {
    segmenter = new Segmenter(source);
  }

  /** Takes the faults in force. One that is the same object as before keeps its count. */
  @SuppressWarnings("IdentityHashMapUsage")
  public void follow(List<Fault> faults) {
    Map<Fault, Effect> known = new IdentityHashMap<>();
    effects.forEach(effect -> known.put(effect.fault, effect));
    effects = faults.stream().map(fault -> known.computeIfAbsent(fault, Effect::new)).toList();
    segmenter.follow(effects);
  }

  public Segmenter segmenter() {
    return segmenter;
  }

  /** A Terminate is left alone, so that the peer still learns why its stream ends. */
  @Override
  public boolean spoil(DdpSegment segment) {
    boolean badCrc = false;
    for (int i = 0; i < effects.size() && segment.opcode() != RdmapOpcode.TERMINATE; i++) {
      Effect effect = effects.get(i);
      switch (effect.fault.getKindCase()) {
        case BAD_CRC -> badCrc |= effect.picks(effect.fault.getBadCrc());
        case WRONG_STAG -> {
          int stag = stagOf(segment);
          if (stag != NO_STAG && effect.picks(effect.fault.getWrongStag())) {
            move(segment, stag);
          }
        }
        case WRONG_MSN -> {
          if (!segment.opcode().isTagged() && effect.picks(effect.fault.getWrongMsn())) {
            move(segment, MSN);
          }
        }
        default -> {}
      }
    }
    return badCrc;
  }

  /** Finds the STag that the peer will check. It checks none for an empty write or read. */
  private static int stagOf(DdpSegment segment) {
    return switch (segment.opcode()) {
      case WRITE, READ_RESPONSE -> segment.payloadLength() > 0 ? TAGGED_STAG : NO_STAG;
      case READ_REQUEST ->
          segment
                      .memory()
                      .get(
                          ValueLayout.JAVA_INT_UNALIGNED,
                          segment.payloadOffset() + (long) READ_SIZE)
                  != 0
              ? READ_SOURCE_STAG
              : NO_STAG;
      case SEND_INVALIDATE, SEND_SOLICITED_INVALIDATE -> INVALIDATED_STAG;
      case ATOMIC_REQUEST -> ATOMIC_STAG;
      default -> NO_STAG;
    };
  }

  private static void move(DdpSegment segment, int field) {
    MemorySegment memory = segment.memory();
    long at = segment.payloadOffset() + (long) field;
    memory.set(ValueLayout.JAVA_BYTE, at, (byte) (memory.get(ValueLayout.JAVA_BYTE, at) ^ FAR));
  }
}
