package dev.weft.device;

import dev.weft.api.v1.Access;
import dev.weft.api.v1.Completion;
import dev.weft.api.v1.Mr;
import dev.weft.api.v1.QpAttributes;
import dev.weft.api.v1.RecvWr;
import dev.weft.api.v1.SendWr;
import dev.weft.api.v1.Sge;
import java.util.List;
import java.util.Random;

/** Work requests and attributes for tests. */
public final class Work {
  public static final List<Access.Flag> ALL_RIGHTS =
      List.of(Access.Flag.LOCAL_WRITE, Access.Flag.REMOTE_WRITE, Access.Flag.REMOTE_READ);

  private Work() {}

  public static Sge sge(Mr mr, long offset, int length) {
    return Sge.newBuilder()
        .setAddress(mr.getAddress() + offset)
        .setLength(length)
        .setLkey(mr.getLkey())
        .build();
  }

  public static SendWr.Builder send(long id, Sge... sges) {
    return SendWr.newBuilder().setWrId(id).setOpcode(SendWr.Opcode.SEND).addAllSges(List.of(sges));
  }

  public static SendWr.Builder write(long id, Mr remote, long offset, Sge... sges) {
    return send(id, sges)
        .setOpcode(SendWr.Opcode.RDMA_WRITE)
        .setRemoteAddress(remote.getAddress() + offset)
        .setRkey(remote.getRkey());
  }

  public static SendWr.Builder read(long id, Mr remote, long offset, Sge... sges) {
    return write(id, remote, offset, sges).setOpcode(SendWr.Opcode.RDMA_READ);
  }

  public static RecvWr recv(long id, Sge... sges) {
    return RecvWr.newBuilder().setWrId(id).addAllSges(List.of(sges)).build();
  }

  public static QpAttributes.Builder init() {
    return QpAttributes.newBuilder()
        .setPort(1)
        .setPkeyIndex(0)
        .setAccess(QpAttributes.AccessFlags.newBuilder().addAllFlags(ALL_RIGHTS));
  }

  public static QpAttributes.Builder rtr(int dlid, int destQpn) {
    return QpAttributes.newBuilder()
        .setDlid(dlid)
        .setDestQpn(destQpn)
        .setPathMtu(4096)
        .setRqPsn(0xFF_FFF0)
        .setMaxDestRdAtomic(4)
        .setMinRnrTimer(12);
  }

  public static QpAttributes.Builder rts() {
    return QpAttributes.newBuilder()
        .setSqPsn(0xFF_FFF0)
        .setTimeout(20)
        .setRetryCnt(7)
        .setRnrRetry(7)
        .setMaxRdAtomic(4);
  }

  /** Sums completions up as {@code wrId:STATUS}. */
  public static List<String> outcomes(List<Completion> completions) {
    return completions.stream().map(c -> c.getWrId() + ":" + c.getStatus()).toList();
  }

  public static byte[] randomBytes(long seed, int length) {
    byte[] bytes = new byte[length];
    new Random(seed).nextBytes(bytes);
    return bytes;
  }
}
