package dev.weft.wire.ib;

import org.jspecify.annotations.Nullable;

/** A BTH opcode: an operation, a packet's place in its message, and the headers that follow. */
public enum Opcode {
  SEND_FIRST(0x00, Operation.SEND, true, false),
  SEND_MIDDLE(0x01, Operation.SEND, false, false),
  SEND_LAST(0x02, Operation.SEND, false, true),
  SEND_ONLY(0x04, Operation.SEND, true, true),
  WRITE_FIRST(0x06, Operation.WRITE, true, false),
  WRITE_MIDDLE(0x07, Operation.WRITE, false, false),
  WRITE_LAST(0x08, Operation.WRITE, false, true),
  WRITE_ONLY(0x0A, Operation.WRITE, true, true),
  READ_REQUEST(0x0C, Operation.READ_REQUEST, true, true),
  READ_RESPONSE_FIRST(0x0D, Operation.READ_RESPONSE, true, false),
  READ_RESPONSE_MIDDLE(0x0E, Operation.READ_RESPONSE, false, false),
  READ_RESPONSE_LAST(0x0F, Operation.READ_RESPONSE, false, true),
  READ_RESPONSE_ONLY(0x10, Operation.READ_RESPONSE, true, true),
  ACKNOWLEDGE(0x11, Operation.ACKNOWLEDGE, true, true),
  UD_SEND_ONLY(0x64, Operation.DATAGRAM, true, true);

  /** What a message does. All but the datagram are RC's. */
  public enum Operation {
    SEND,
    WRITE,
    READ_REQUEST,
    READ_RESPONSE,
    ACKNOWLEDGE,
    DATAGRAM
  }

  private static final @Nullable Opcode[] BY_CODE = new Opcode[256];

  static {
    for (Opcode opcode : values()) {
      BY_CODE[opcode.code] = opcode;
    }
  }

  final int code;
  private final Operation operation;
  private final boolean first;
  private final boolean last;

  Opcode(int code, Operation operation, boolean first, boolean last) {
    this.code = code;
    this.operation = operation;
    this.first = first;
    this.last = last;
  }

  /** Returns the opcode of a packet at this place in a message. */
  public static Opcode of(Operation operation, boolean first, boolean last) {
    return switch (operation) {
      case SEND -> first ? (last ? SEND_ONLY : SEND_FIRST) : (last ? SEND_LAST : SEND_MIDDLE);
      case WRITE -> first ? (last ? WRITE_ONLY : WRITE_FIRST) : (last ? WRITE_LAST : WRITE_MIDDLE);
      case READ_RESPONSE ->
          first
              ? (last ? READ_RESPONSE_ONLY : READ_RESPONSE_FIRST)
              : (last ? READ_RESPONSE_LAST : READ_RESPONSE_MIDDLE);
      case READ_REQUEST -> READ_REQUEST;
      case ACKNOWLEDGE -> ACKNOWLEDGE;
      case DATAGRAM -> UD_SEND_ONLY;
    };
  }

  static @Nullable Opcode forCode(byte code) {
    return BY_CODE[code & 0xFF];
  }

  public Operation operation() {
    return operation;
  }

  public boolean isFirst() {
    return first;
  }

  public boolean isLast() {
    return last;
  }

  public boolean hasReth() {
    return first && (operation == Operation.WRITE || operation == Operation.READ_REQUEST);
  }

  public boolean hasAeth() {
    return operation == Operation.ACKNOWLEDGE
        || (operation == Operation.READ_RESPONSE && (first || last));
  }

  /** The bytes of its RETH, AETH or DETH. */
  int extensionLength() {
    return hasReth() ? 16 : hasAeth() ? 4 : operation == Operation.DATAGRAM ? 8 : 0;
  }
}
