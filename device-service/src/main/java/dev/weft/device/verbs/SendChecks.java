package dev.weft.device.verbs;

import dev.weft.api.v1.Model;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.SendWr;

/** Refuses the work requests that a QP could carry out in no state. */
final class SendChecks {
  private static final int MAX_NAME_LENGTH = 200;

  private SendChecks() {}

  static void check(SendWr wr, Model model, QueuePair.Shape qp) {
    Operation operation = Operation.of(wr.getOpcode());
    if (!model.getOpcodesList().contains(wr.getOpcode())) {
      throw Errors.invalid(
          "INVALID_OPCODE",
          "%s has no %s. It has %s."
              .formatted(model.getName(), wr.getOpcode(), model.getOpcodesList()));
    }
    if (!has(qp.type(), wr.getOpcode(), operation)) {
      throw Errors.invalid(
          "INVALID_OPCODE",
          "A %s QP has no %s. Use an RC QP.".formatted(qp.type(), wr.getOpcode()));
    }
    Errors.checkAtMost("The length of ah", wr.getAh().length(), MAX_NAME_LENGTH);
    if (wr.getInline() || !wr.getData().isEmpty()) {
      checkInline(wr, operation, qp.maxInlineData());
    }
    if (model.getImmDataBytes() == Integer.BYTES) {
      Errors.checkAtMost("immData", wr.getImmData(), 0xFFFF_FFFFL);
    }
    if ((wr.hasCompareAddMask() || wr.hasSwapMask()) && !model.getMaskedAtomics()) {
      throw Errors.invalid(
          "INVALID_MASK", model.getName() + " has no masked atomics. Leave the masks out.");
    }
    if (operation.isAtomic()
        && (wr.getSgesCount() != 1
            || wr.getSges(0).getLength() < Long.BYTES
            || wr.getSges(0).getAddress() % Long.BYTES != 0)) {
      throw Errors.invalid(
          "INVALID_SGE", "An atomic needs one entry in sges: 8 bytes, at a multiple of 8.");
    }
    if (wr.getOpcode() == SendWr.Opcode.RDMA_READ_WITH_INV
        && (wr.getSgesCount() != 1 || wr.getSges(0).getLength() == 0)) {
      throw Errors.invalid(
          "INVALID_SGE", "RDMA_READ_WITH_INV needs one entry in sges, which is not empty.");
    }
  }

  private static boolean has(Qp.Type type, SendWr.Opcode opcode, Operation operation) {
    return type == Qp.Type.RC
        || (opcode != SendWr.Opcode.SEND_WITH_INV
            && (operation == Operation.SEND
                || (type == Qp.Type.UC && (operation == Operation.WRITE || operation.isLocal()))));
  }

  private static void checkInline(SendWr wr, Operation operation, int limit) {
    if (!operation.carriesBytes()) {
      throw Errors.invalid(
          "INVALID_INLINE", "Only sends and writes can be inline. Leave out inline and data.");
    }
    if (!wr.getData().isEmpty() && wr.getSgesCount() > 0) {
      throw Errors.invalid("INVALID_INLINE", "Give data or sges, not both.");
    }
    long length = wr.getData().size();
    for (int i = 0; i < wr.getSgesCount(); i++) {
      length += Integer.toUnsignedLong(wr.getSges(i).getLength());
    }
    if (length > limit) {
      throw Errors.invalid(
          "INVALID_INLINE",
          "%d bytes are more than the QP's maxInlineData of %d. Send them from a region."
              .formatted(length, limit));
    }
  }
}
