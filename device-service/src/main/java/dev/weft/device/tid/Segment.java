package dev.weft.device.tid;

import dev.weft.wire.tid.FlowPsn;
import dev.weft.wire.tid.TidList;

/** Up to 256 KiB of a request, with the TIDs and the flow PSNs that both ends know it by. */
class Segment {
  /** A write's segment has this one verbs PSN. A read's has one for each packet, from this on. */
  final long verbsPsn;

  final int length;
  int[] tids = {};
  int packets;
  int flowQp;
  int generation;

  /** How many of its packets are known to have arrived in order. */
  int arrived;

  /** That of packet 0. It is below 0 if a RESYNC came after some had arrived. */
  int firstSequence;

  Segment(long verbsPsn, int length) {
    this.verbsPsn = verbsPsn;
    this.length = length;
  }

  /** How many segments a request has. */
  static int countIn(int requestLength) {
    return Math.ceilDiv(requestLength, TidList.SEGMENT_BYTES);
  }

  /** The length of the segment that starts at an offset into a request. */
  static int lengthAt(int offset, int requestLength) {
    return Math.min(TidList.SEGMENT_BYTES, requestLength - offset);
  }

  final int flowPsn(int packet) {
    return FlowPsn.of(generation, firstSequence + packet);
  }

  /** Which of its packets has a flow PSN, or -1. */
  final int packetWith(int flowPsn) {
    int packet = FlowPsn.sequence(flowPsn) - firstSequence;
    return FlowPsn.generation(flowPsn) == generation && packet >= 0 && packet < packets
        ? packet
        : -1;
  }

  /** Numbers what has not arrived from sequence 0 of a generation. Returns the next sequence. */
  static int renumber(Iterable<? extends Segment> segments, int generation) {
    int sequence = 0;
    for (Segment segment : segments) {
      segment.generation = generation;
      segment.firstSequence = sequence - segment.arrived;
      sequence = segment.firstSequence + segment.packets;
    }
    return sequence;
  }
}
