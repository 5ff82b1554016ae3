package dev.weft.cm.cxgb3;

import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.DeviceMessage.CplCase;
import dev.weft.api.internal.v1.HostMessage;
import dev.weft.kit.error.ApiException;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The names, numbers and priorities of CPL messages. */
final class Opcodes {
  /** Those from this number up are Weft's own, and no T3 has them. */
  static final int LIMIT = 256;

  private static final Pattern NUMBER = Pattern.compile("0x[0-9a-fA-F]{1,2}");
  private static final List<CplCase> INBOUND =
      Arrays.stream(CplCase.values())
          .filter(opcode -> opcode != CplCase.CPL_NOT_SET && opcode.getNumber() < LIMIT)
          .toList();

  private Opcodes() {}

  static List<CplCase> inbound() {
    return INBOUND;
  }

  /** Reads an inbound opcode that a user wrote. */
  static int parse(String text) {
    if (NUMBER.matcher(text).matches()) {
      return Integer.decode(text);
    }
    return INBOUND.stream()
        .filter(opcode -> opcode.name().equals(text))
        .findAny()
        .orElseThrow(() -> notRegistered(text))
        .getNumber();
  }

  static ApiException notRegistered(String text) {
    return ApiException.invalidArgument(
        "INVALID_OPCODE",
        "\"%s\" is not an inbound opcode. Use one of %s.".formatted(text, INBOUND));
  }

  /** Returns null for an opcode that nobody registered. */
  static @Nullable CplCase known(int number) {
    return number == 0 ? null : CplCase.forNumber(number);
  }

  static String name(int number) {
    CplCase opcode = known(number);
    return opcode == null ? "0x%02x".formatted(number) : opcode.name();
  }

  /** An opcode that the protocol lacks arrives as an unknown field. */
  static int of(DeviceMessage message) {
    return message.getCplCase() != CplCase.CPL_NOT_SET
        ? message.getCplCase().getNumber()
        : message.getUnknownFields().asMap().keySet().stream().findFirst().orElse(0);
  }

  /** Closes and aborts share the level of data, which keeps them behind it. */
  static int priority(HostMessage.CplCase opcode) {
    return switch (opcode) {
      case PASS_OPEN_REQ,
          CLOSE_LISTSRV_REQ,
          ACT_OPEN_REQ,
          PASS_ACCEPT_RPL,
          TID_RELEASE,
          RX_DATA_ACK,
          SET_TCB_FIELD,
          L2T_WRITE_REQ,
          SMT_WRITE_REQ ->
          1;
      default -> 0;
    };
  }
}
