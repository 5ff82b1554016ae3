package dev.weft.device.verbs;

import dev.weft.api.v1.Completion;
import dev.weft.api.v1.SendWr;

/** What an opcode does, whatever else it carries. */
enum Operation {
  SEND(Completion.Opcode.SEND),
  WRITE(Completion.Opcode.RDMA_WRITE),
  READ(Completion.Opcode.RDMA_READ),
  COMPARE_SWAP(Completion.Opcode.COMP_SWAP),
  FETCH_ADD(Completion.Opcode.FETCH_ADD),
  INVALIDATE(Completion.Opcode.LOCAL_INV),
  REGISTER(Completion.Opcode.REG_MR),
  RECEIVE(Completion.Opcode.RECV);

  final Completion.Opcode completesAs;

  Operation(Completion.Opcode completesAs) {
    this.completesAs = completesAs;
  }

  static Operation of(SendWr.Opcode opcode) {
    return switch (opcode) {
      case SEND, SEND_WITH_IMM, SEND_WITH_INV -> SEND;
      case RDMA_WRITE, RDMA_WRITE_WITH_IMM -> WRITE;
      case RDMA_READ, RDMA_READ_WITH_INV -> READ;
      case ATOMIC_CMP_AND_SWP -> COMPARE_SWAP;
      case ATOMIC_FETCH_AND_ADD -> FETCH_ADD;
      case LOCAL_INV -> INVALIDATE;
      case REG_MR -> REGISTER;
      case OPCODE_UNSPECIFIED, UNRECOGNIZED ->
          throw Errors.invalid(
              "INVALID_OPCODE", "Set opcode, such as to SEND, RDMA_WRITE or RDMA_READ.");
    };
  }

  boolean carriesBytes() {
    return this == SEND || this == WRITE;
  }

  boolean isAtomic() {
    return this == COMPARE_SWAP || this == FETCH_ADD;
  }

  boolean isLocal() {
    return this == INVALIDATE || this == REGISTER;
  }
}
