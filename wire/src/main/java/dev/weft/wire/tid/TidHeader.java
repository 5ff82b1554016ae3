package dev.weft.wire.tid;

import dev.weft.wire.bytes.Bytes;
import dev.weft.wire.ib.Opcode;
import dev.weft.wire.ib.TransportPacket;
import java.util.Arrays;

/**
 * The 36 bytes after a TID RDMA packet's BTH. {@link TransportPacket} has their RETH and AETH.
 *
 * <pre>
 *  0  version:2 suppressHeader:1 interrupt:1 control:2 index:10 offsetMode:1 offset:15, and
 *  4  headerCrc:16 jobKey:16, which are the two KDETH words, and little-endian
 *                 8      12  16    20        24         28         32
 *     WRITE_REQ   address    rkey  length                          verbs QP
 *     WRITE_RESP  AETH                       flow PSN   flow QP    verbs QP
 *     WRITE_DATA                                                   verbs QP
 *     READ_REQ    address    rkey  length    flow PSN   flow QP    verbs QP
 *     READ_RESP   AETH                                  verbs PSN  verbs QP
 *     RESYNC                                                       verbs QP
 *     ACK         AETH             flow PSN  verbs PSN  flow QP    verbs QP
 * </pre>
 *
 * <p>The header CRC's algorithm is not published, so it stays 0. The ICRC covers these bytes.
 */
public final class TidHeader {
  private static final int LENGTH = 36;
  private static final int VERSION_1 = 1 << 30;
  private static final int SUPPRESS_HEADER = 1 << 29;
  private static final int INTERRUPT = 1 << 28;
  private static final int UNITS_OF_64 = 1 << 15;
  private static final int FLOW_QP = 28;
  private static final int VERBS_QP = 32;

  private TidHeader() {}

  /** Writes what every packet has, and zeroes the rest. */
  public static void begin(TransportPacket packet, int jobKey, int verbsQp) {
    Arrays.fill(packet.bytes(), start(packet), packet.payloadOffset(), (byte) 0);
    Bytes.put32Le(packet.bytes(), start(packet), VERSION_1);
    Bytes.put32Le(packet.bytes(), start(packet) + 4, jobKey);
    put(packet, VERBS_QP, verbsQp);
  }

  /** Aims a data packet at an offset into an entry of a {@link TidList}. */
  public static void aim(
      TransportPacket packet, int entry, int offset, boolean endsSegment, boolean urgent) {
    int flags = endsSegment ? 0 : SUPPRESS_HEADER | (urgent ? INTERRUPT : 0);
    int tid = TidList.control(entry) << 26 | TidList.index(entry) << 16;
    Bytes.put32Le(
        packet.bytes(), start(packet), VERSION_1 | flags | tid | UNITS_OF_64 | offset / 64);
  }

  /** Says whether it has the one KDETH version, and this job key. */
  public static boolean isFor(TransportPacket packet, int jobKey) {
    return kdeth(packet) >>> 30 == 1
        && (Bytes.get32Le(packet.bytes(), start(packet) + 4) & 0xFFFF) == jobKey;
  }

  public static int tidIndex(TransportPacket packet) {
    return kdeth(packet) >> 16 & 0x3FF;
  }

  public static int tidControl(TransportPacket packet) {
    return kdeth(packet) >> 26 & 3;
  }

  /** In bytes. */
  public static int tidOffset(TransportPacket packet) {
    return (kdeth(packet) & 0x7FFF) * ((kdeth(packet) & UNITS_OF_64) != 0 ? 64 : 4);
  }

  /** Of a WRITE_RESP, a READ_REQ or an ACK. */
  public static void putFlow(TransportPacket packet, int flowPsn, int flowQp) {
    put(packet, flowPsnAt(packet), flowPsn);
    put(packet, FLOW_QP, flowQp);
  }

  public static int flowPsn(TransportPacket packet) {
    return get(packet, flowPsnAt(packet)) & Integer.MAX_VALUE;
  }

  public static int flowQp(TransportPacket packet) {
    return get(packet, FLOW_QP) & 0xFF_FFFF;
  }

  /** Of a READ_RESP or an ACK. */
  public static void putVerbsPsn(TransportPacket packet, long psn) {
    put(packet, verbsPsnAt(packet), (int) psn & Integer.MAX_VALUE);
  }

  public static int verbsPsn(TransportPacket packet) {
    return get(packet, verbsPsnAt(packet)) & Integer.MAX_VALUE;
  }

  private static int flowPsnAt(TransportPacket packet) {
    return packet.opcode() == Opcode.TID_ACK ? 20 : 24;
  }

  private static int verbsPsnAt(TransportPacket packet) {
    return packet.opcode() == Opcode.TID_ACK ? 24 : 28;
  }

  private static int kdeth(TransportPacket packet) {
    return Bytes.get32Le(packet.bytes(), start(packet));
  }

  private static int get(TransportPacket packet, int at) {
    return Bytes.get32(packet.bytes(), start(packet) + at);
  }

  private static void put(TransportPacket packet, int at, int value) {
    Bytes.put32(packet.bytes(), start(packet) + at, value);
  }

  private static int start(TransportPacket packet) {
    return packet.payloadOffset() - LENGTH;
  }
}
