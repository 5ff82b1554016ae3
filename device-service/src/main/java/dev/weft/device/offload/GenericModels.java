package dev.weft.device.offload;

import dev.weft.api.v1.Fabric;
import dev.weft.api.v1.Limits;
import dev.weft.api.v1.Model;
import dev.weft.api.v1.Mpa;
import dev.weft.api.v1.MpaProfile;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.SendWr.Opcode;
import dev.weft.device.memory.RegionFiles;
import dev.weft.device.packet.Profile;
import java.util.List;

/** The models that follow the standards. Each model of real hardware starts from one of them. */
public final class GenericModels {
  private static final int MILLION = 1 << 20;

  private GenericModels() {}

  public static Model.Builder ib() {
    return common()
        .setLimits(withSrqs().setMaxAh(MILLION).setMaxMcastGrp(16_383).setMaxMcastQpAttach(256))
        .setDescription("An InfiniBand channel adapter that follows the standard.")
        .addAllQpTypes(List.of(Qp.Type.UC, Qp.Type.UD))
        .addAllOpcodes(
            List.of(
                Opcode.SEND_WITH_IMM,
                Opcode.SEND_WITH_INV,
                Opcode.RDMA_WRITE_WITH_IMM,
                Opcode.ATOMIC_CMP_AND_SWP,
                Opcode.ATOMIC_FETCH_AND_ADD,
                Opcode.LOCAL_INV,
                Opcode.REG_MR))
        .setImmDataBytes(Integer.BYTES)
        .addFaults("dropCm")
        .setTransport(Model.Transport.INFINIBAND)
        .setLinkLayer(Fabric.LinkLayer.INFINIBAND);
  }

  public static Model.Builder iwarp() {
    return common()
        .setDescription("An iWARP RNIC that follows RFC 5040, 5041 and 5044.")
        .setTransport(Model.Transport.IWARP)
        .setMpa(mpa())
        .addAllOpcodes(
            List.of(
                Opcode.SEND_WITH_INV, Opcode.LOCAL_INV, Opcode.REG_MR, Opcode.RDMA_READ_WITH_INV))
        .addAllFaults(List.of("pack", "split", "shuffle", "badCrc", "wrongStag", "wrongMsn"))
        .setLinkLayer(Fabric.LinkLayer.ETHERNET);
  }

  /** Adds what the modelled hardware lacks: SRQs, and RFC 7306's atomics and immediate data. */
  public static Model.Builder extendedIwarp() {
    return iwarp()
        .setLimits(withSrqs())
        .setDescription("An iWARP RNIC that follows RFC 5040, 5041, 5044, 6581 and 7306.")
        .addAllOpcodes(
            List.of(
                Opcode.RDMA_WRITE_WITH_IMM, Opcode.ATOMIC_CMP_AND_SWP, Opcode.ATOMIC_FETCH_AND_ADD))
        .setImmDataBytes(Long.BYTES)
        .setMaskedAtomics(true);
  }

  private static Model.Builder common() {
    return Model.newBuilder()
        .addQpTypes(Qp.Type.RC)
        .addAllOpcodes(List.of(Opcode.SEND, Opcode.RDMA_WRITE, Opcode.RDMA_READ))
        .setLimits(limits());
  }

  private static MpaProfile.Builder mpa() {
    var defaults =
        Mpa.newBuilder()
            .setRevision(2)
            .setCrc(true)
            .setMarkers(false)
            .setPeerToPeer(true)
            .addAllRtr(List.of(Mpa.Rtr.WRITE, Mpa.Rtr.READ, Mpa.Rtr.SEND));
    return MpaProfile.newBuilder().setDefaults(defaults).setMaxRevision(2).setMaxPrivateData(512);
  }

  private static Limits.Builder withSrqs() {
    return limits().setMaxSrq(65_536).setMaxSrqWr(MILLION);
  }

  private static Limits.Builder limits() {
    return Limits.newBuilder()
        .setMaxQp(MILLION)
        .setMaxQpWr(65_536)
        .setMaxSge(32)
        .setMaxInlineData(4_096)
        .setMaxCq(2 * MILLION)
        .setMaxCqe(4 * MILLION)
        .setMaxMr(RegionFiles.MAX_REGIONS)
        .setMaxMrSize(1L << 40)
        .setMaxPd(65_536)
        .setMaxQpRdAtom(128)
        .setMaxQpInitRdAtom(128)
        .setMaxMsgSize(Profile.MAX_MESSAGE_BYTES)
        // TIDs and STIDs together stay under the 64,512 ports that an adapter picks from.
        .setMaxTid(57_344)
        .setMaxStid(4_096)
        .setMaxAtid(32_768);
  }
}
