package dev.weft.wire.ib;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A BTH opcode: a service, an operation, and a packet's place. Those with no prefix are RC's. */
@SuppressWarnings("EnumOrdinal") // Only memory holds them.
public enum Opcode {
  SEND_FIRST(0x00, Operation.SEND, Place.FIRST),
  SEND_MIDDLE(0x01, Operation.SEND, Place.MIDDLE),
  SEND_LAST(0x02, Operation.SEND, Place.LAST),
  SEND_LAST_IMM(0x03, Operation.SEND, Place.LAST, Extra.IMMEDIATE),
  SEND_ONLY(0x04, Operation.SEND, Place.ONLY),
  SEND_ONLY_IMM(0x05, Operation.SEND, Place.ONLY, Extra.IMMEDIATE),
  WRITE_FIRST(0x06, Operation.WRITE, Place.FIRST),
  WRITE_MIDDLE(0x07, Operation.WRITE, Place.MIDDLE),
  WRITE_LAST(0x08, Operation.WRITE, Place.LAST),
  WRITE_LAST_IMM(0x09, Operation.WRITE, Place.LAST, Extra.IMMEDIATE),
  WRITE_ONLY(0x0A, Operation.WRITE, Place.ONLY),
  WRITE_ONLY_IMM(0x0B, Operation.WRITE, Place.ONLY, Extra.IMMEDIATE),
  READ_REQUEST(0x0C, Operation.READ_REQUEST, Place.ONLY),
  READ_RESPONSE_FIRST(0x0D, Operation.READ_RESPONSE, Place.FIRST),
  READ_RESPONSE_MIDDLE(0x0E, Operation.READ_RESPONSE, Place.MIDDLE),
  READ_RESPONSE_LAST(0x0F, Operation.READ_RESPONSE, Place.LAST),
  READ_RESPONSE_ONLY(0x10, Operation.READ_RESPONSE, Place.ONLY),
  ACKNOWLEDGE(0x11, Operation.ACKNOWLEDGE, Place.ONLY),
  ATOMIC_ACKNOWLEDGE(0x12, Operation.ATOMIC_ACKNOWLEDGE, Place.ONLY),
  COMPARE_SWAP(0x13, Operation.COMPARE_SWAP, Place.ONLY),
  FETCH_ADD(0x14, Operation.FETCH_ADD, Place.ONLY),
  SEND_LAST_INV(0x16, Operation.SEND, Place.LAST, Extra.INVALIDATE),
  SEND_ONLY_INV(0x17, Operation.SEND, Place.ONLY, Extra.INVALIDATE),
  UC_SEND_FIRST(0x20, Operation.SEND, Place.FIRST),
  UC_SEND_MIDDLE(0x21, Operation.SEND, Place.MIDDLE),
  UC_SEND_LAST(0x22, Operation.SEND, Place.LAST),
  UC_SEND_LAST_IMM(0x23, Operation.SEND, Place.LAST, Extra.IMMEDIATE),
  UC_SEND_ONLY(0x24, Operation.SEND, Place.ONLY),
  UC_SEND_ONLY_IMM(0x25, Operation.SEND, Place.ONLY, Extra.IMMEDIATE),
  UC_WRITE_FIRST(0x26, Operation.WRITE, Place.FIRST),
  UC_WRITE_MIDDLE(0x27, Operation.WRITE, Place.MIDDLE),
  UC_WRITE_LAST(0x28, Operation.WRITE, Place.LAST),
  UC_WRITE_LAST_IMM(0x29, Operation.WRITE, Place.LAST, Extra.IMMEDIATE),
  UC_WRITE_ONLY(0x2A, Operation.WRITE, Place.ONLY),
  UC_WRITE_ONLY_IMM(0x2B, Operation.WRITE, Place.ONLY, Extra.IMMEDIATE),
  UD_SEND_ONLY(0x64, Operation.SEND, Place.ONLY),
  UD_SEND_ONLY_IMM(0x65, Operation.SEND, Place.ONLY, Extra.IMMEDIATE),
  CNP(0x80, Operation.NOTIFY_CONGESTION, Place.ONLY),
  TID_WRITE_REQ(0xE0, Operation.TID_RDMA, Place.ONLY),
  TID_WRITE_RESP(0xE1, Operation.TID_RDMA, Place.ONLY),
  TID_WRITE_DATA(0xE2, Operation.TID_RDMA, Place.ONLY),
  TID_WRITE_DATA_LAST(0xE3, Operation.TID_RDMA, Place.ONLY),
  TID_READ_REQ(0xE4, Operation.TID_RDMA, Place.ONLY),
  TID_READ_RESP(0xE5, Operation.TID_RDMA, Place.ONLY),
  TID_RESYNC(0xE6, Operation.TID_RDMA, Place.ONLY),
  TID_ACK(0xE7, Operation.TID_RDMA, Place.ONLY);

  /** A transport service. */
  public enum Service {
    RC,
    UC,
    UD,
    /** Congestion notification, which no QP serves. */
    CN
  }

  /** What a message does. */
  public enum Operation {
    SEND,
    WRITE,
    READ_REQUEST,
    COMPARE_SWAP,
    FETCH_ADD,
    READ_RESPONSE,
    ACKNOWLEDGE,
    ATOMIC_ACKNOWLEDGE,
    NOTIFY_CONGESTION,
    /** Any step of the hfi1's TID RDMA, which extends RC. */
    TID_RDMA
  }

  /** Where a packet is in its message. */
  public enum Place {
    FIRST,
    MIDDLE,
    LAST,
    ONLY;

    public static Place of(boolean first, boolean last) {
      return first ? (last ? ONLY : FIRST) : (last ? LAST : MIDDLE);
    }
  }

  /** The 32 bits that a message's last packet may have before its payload. */
  public enum Extra {
    NONE,
    IMMEDIATE,
    INVALIDATE
  }

  private static final @Nullable Opcode[] BY_CODE = new Opcode[256];
  private static final @Nullable Opcode[] BY_MEANING = new Opcode[Operation.values().length << 6];

  static {
    for (Opcode each : values()) {
      BY_CODE[each.code] = each;
      BY_MEANING[indexOf(each.service, each.operation, each.place, each.extra)] = each;
    }
  }

  private final int code;
  private final Service service;
  private final Operation operation;
  private final Place place;
  private final Extra extra;
  private final int extensionLength;

  Opcode(int code, Operation operation, Place place) {
    this(code, operation, place, Extra.NONE);
  }

  Opcode(int code, Operation operation, Place place, Extra extra) {
    this.code = code;
    this.operation = operation;
    this.place = place;
    this.extra = extra;
    service =
        code < 0x20 || code >= 0xE0
            ? Service.RC
            : code < 0x40 ? Service.UC : code < 0x80 ? Service.UD : Service.CN;
    int headers =
        switch (operation) {
          case SEND -> service == Service.UD ? 8 : 0;
          case WRITE, READ_REQUEST -> hasReth() ? 16 : 0;
          case COMPARE_SWAP, FETCH_ADD -> 28;
          case READ_RESPONSE, ACKNOWLEDGE -> hasAeth() ? 4 : 0;
          case ATOMIC_ACKNOWLEDGE -> 12;
          case NOTIFY_CONGESTION -> 0;
          case TID_RDMA -> 36;
        };
    extensionLength = headers + (extra == Extra.NONE ? 0 : 4);
  }

  /** Returns the opcode with this meaning, which must be one that the service has. */
  public static Opcode of(Service service, Operation operation, Place place, Extra extra) {
    return Objects.requireNonNull(BY_MEANING[indexOf(service, operation, place, extra)]);
  }

  static @Nullable Opcode forCode(byte code) {
    return BY_CODE[code & 0xFF];
  }

  public int code() {
    return code;
  }

  public Service service() {
    return service;
  }

  public Operation operation() {
    return operation;
  }

  public Extra extra() {
    return extra;
  }

  public boolean isFirst() {
    return place == Place.FIRST || place == Place.ONLY;
  }

  public boolean isLast() {
    return place == Place.LAST || place == Place.ONLY;
  }

  /** Says whether a responder sends it. */
  public boolean isResponse() {
    return operation == Operation.ACKNOWLEDGE
        || operation == Operation.READ_RESPONSE
        || operation == Operation.ATOMIC_ACKNOWLEDGE
        || (isTid() && (this == TID_WRITE_RESP || this == TID_READ_RESP || this == TID_ACK));
  }

  public boolean isTid() {
    return operation == Operation.TID_RDMA;
  }

  public boolean hasReth() {
    return isFirst() && (operation == Operation.WRITE || operation == Operation.READ_REQUEST);
  }

  public boolean hasAeth() {
    return isResponse() && place != Place.MIDDLE;
  }

  /** The bytes between its BTH and its payload. */
  int extensionLength() {
    return extensionLength;
  }

  private static int indexOf(Service service, Operation operation, Place place, Extra extra) {
    return operation.ordinal() << 6
        | service.ordinal() << 4
        | place.ordinal() << 2
        | extra.ordinal();
  }
}
