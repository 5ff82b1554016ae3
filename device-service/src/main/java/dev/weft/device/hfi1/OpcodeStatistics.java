package dev.weft.device.hfi1;

import dev.weft.api.v1.Hfi1;
import dev.weft.wire.ib.Opcode;
import java.util.List;
import java.util.stream.IntStream;

/** Packets and bytes by opcode, in one direction. */
final class OpcodeStatistics {
  private static final int OPCODES = 256;

  private final long[] packets = new long[OPCODES];
  private final long[] bytes = new long[OPCODES];

  void count(Opcode opcode, int length) {
    packets[opcode.code()]++;
    bytes[opcode.code()] += length;
  }

  List<Hfi1.OpcodeStatistics> view() {
    return IntStream.range(0, OPCODES)
        .filter(code -> packets[code] > 0)
        .mapToObj(
            code ->
                Hfi1.OpcodeStatistics.newBuilder()
                    .setOpcode(code)
                    .setPackets(packets[code])
                    .setBytes(bytes[code])
                    .build())
        .toList();
  }
}
