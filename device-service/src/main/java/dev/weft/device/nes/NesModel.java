package dev.weft.device.nes;

import dev.weft.api.v1.Model;
import dev.weft.api.v1.Mpa;
import dev.weft.api.v1.SendWr.Opcode;
import dev.weft.device.offload.GenericModels;
import java.util.List;

/** What an NE020 with one port and the highest chip settings says of itself. */
public final class NesModel {
  /** The lowest QP and CQ numbers are the driver's. */
  static final int RESERVED_NUMBERS = 64;

  static final int SPARE_SLOTS = 2;

  private static final long TWO_GIB = 1L << 31;

  private NesModel() {}

  public static Model.Builder describe() {
    Model.Builder model =
        GenericModels.iwarp()
            .setDescription("A NetEffect NE020, whose driver re-frames packed and unaligned FPDUs.")
            .addOptions("nes")
            .addAllFaults(List.of("outOfMemory", "hashFailure"))
            .clearImmDataBytes()
            .clearMaskedAtomics()
            .clearOpcodes()
            .addAllOpcodes(
                List.of(
                    Opcode.SEND,
                    Opcode.SEND_WITH_INV,
                    Opcode.RDMA_WRITE,
                    Opcode.RDMA_READ,
                    Opcode.RDMA_READ_WITH_INV,
                    Opcode.LOCAL_INV,
                    Opcode.REG_MR));
    model
        .getLimitsBuilder()
        .setMaxQp(65_536 - RESERVED_NUMBERS)
        .setMaxCq(65_536 - RESERVED_NUMBERS)
        .setMaxMr(Math.min(model.getLimits().getMaxMr(), (8_192 << 7) - 1))
        .setMaxPd(4_096 - 20)
        .setMaxQpWr(512 - SPARE_SLOTS)
        .setMaxSge(4)
        .setMaxCqe(32_766)
        .setMaxQpRdAtom(64)
        .setMaxQpInitRdAtom(64)
        .setMaxMrSize(TWO_GIB)
        .setMaxMsgSize(TWO_GIB)
        .clearMaxInlineData()
        .clearMaxSrq()
        .clearMaxSrqWr();
    model
        .getMpaBuilder()
        .setMaxRevision(2)
        .setMaxPrivateData(512)
        .setNeedsWholeFrames(true)
        .setNeedsPeerToPeer(true)
        .setLacksInboundMarkers(true)
        .getDefaultsBuilder()
        .setRevision(1)
        .setCrc(true)
        .setMarkers(false)
        .clearRtr()
        .addAllRtr(List.of(Mpa.Rtr.READ, Mpa.Rtr.WRITE));
    return model;
  }
}
