package dev.weft.device.sim;

import static dev.weft.device.Work.read;
import static dev.weft.device.Work.recv;
import static dev.weft.device.Work.send;
import static dev.weft.device.Work.sge;
import static dev.weft.device.Work.write;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.weft.api.v1.Completion;
import dev.weft.api.v1.Mpa;
import dev.weft.api.v1.Mr;
import dev.weft.api.v1.SendWr;
import dev.weft.api.v1.SendWr.Opcode;
import dev.weft.device.Work;
import dev.weft.device.memory.Rights;
import dev.weft.device.rdmap.RdmapTransport;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The messages beyond plain sends, writes and reads. */
class RdmapMessagesTest extends WithTwoEnds {
  private RdmapPair connect() {
    return new RdmapPair(a, b, false, 1460, new Random(1));
  }

  @ParameterizedTest
  @EnumSource(names = {"WRITE", "READ", "SEND"})
  void anyRtrAndAnyMarkersCarryAnyWork(Mpa.Rtr rtr) {
    forEachSeed(
        random -> {
          var pair =
              new RdmapPair(
                  a,
                  b,
                  rtr,
                  random.nextInt(4),
                  140 + random.nextInt(1 << (6 + random.nextInt(11))),
                  random);
          var forth = new Workload(a, b, random);
          var back = new Workload(b, a, random);
          while (forth.postReceive() || back.postReceive()) {}
          pair.run();
          Workload.check(forth, back);
        });
  }

  @Test
  void immediateDataFollowsItsWriteAndTakesAReceive() {
    RdmapPair pair = connect();
    byte[] bytes = Work.randomBytes(1, 5_000);
    Mr remote = b.mr(5_000);
    b.post(recv(9));
    a.post(
        write(1, remote, 0, sge(a.mr(bytes), 0, 5_000))
            .setOpcode(Opcode.RDMA_WRITE_WITH_IMM)
            .setImmData(-2)
            .setSolicited(true));
    pair.run();

    a.expect("1:SUCCESS");
    Completion receive = b.poll().getFirst();
    assertThat(receive.getOpcode()).isEqualTo(Completion.Opcode.RECV_RDMA_WITH_IMM);
    assertThat(receive.getImmData()).isEqualTo(-2);
    assertThat(receive.getByteLen()).isEqualTo(5_000);
    assertThat(b.read(remote)).isEqualTo(bytes);
    assertThat(opcodes(pair)).containsExactly(0, 0, 0, 0, 9);
  }

  @Test
  void aSendWithInvalidateShutsTheRegionToLaterWrites() {
    RdmapPair pair = connect();
    Mr remote = b.mr(8);
    b.post(recv(8));
    b.post(recv(9));
    a.post(
        send(1).setSolicited(true),
        send(2).setOpcode(Opcode.SEND_WITH_INV).setInvalidateRkey(remote.getRkey()),
        write(3, remote, 0).setData(ByteString.copyFromUtf8("x")));
    pair.run();

    assertThat(opcodes(pair)).containsExactly(5, 4, 0, 7);
    assertThat(b.poll().getLast().getInvalidatedRkey()).isEqualTo(remote.getRkey());
    a.expect("1:SUCCESS", "2:SUCCESS", "3:WR_FLUSH_ERR");
    assertThat(pair.terminatesSent.getFirst()).endsWith("(0x11, 0x00)");
  }

  @ParameterizedTest
  @EnumSource(names = {"LOCAL_INV", "RDMA_READ_WITH_INV"})
  void aKeyThatWasInvalidatedHereCannotBeSentFrom(Opcode opcode) {
    RdmapPair pair = connect();
    Mr local = a.mr(8);
    Mr remote = b.mr(8);
    a.post(
        read(1, remote, 0, sge(local, 0, 8)).setOpcode(opcode).setInvalidateRkey(local.getLkey()),
        write(2, remote, 0, sge(local, 0, 8)).setFence(true));
    pair.run();
    a.expect("1:SUCCESS", "2:LOC_ACCESS_ERR");
  }

  @Test
  void aFencedWriteCarriesWhatTheReadBeforeItFetched() {
    RdmapPair pair = connect();
    byte[] bytes = Work.randomBytes(1, 9_000);
    Mr local = a.mr(9_000);
    Mr copy = b.mr(9_000);
    a.post(
        read(1, b.mr(bytes), 0, sge(local, 0, 9_000)),
        write(2, copy, 0, sge(local, 0, 9_000)).setFence(true));
    pair.run();
    assertThat(b.read(copy)).isEqualTo(bytes);
  }

  @Test
  void maskedAtomicsAndReadsAreAnsweredInOrder() {
    RdmapPair pair = connect();
    Mr target = b.mr(8, "", Rights.flags(-1));
    Mr found = a.mr(40);
    a.post(
        atomic(0, target, found).setCompareAdd(0x01FF),
        atomic(1, target, found).setCompareAdd(0x0101).setCompareAddMask(0x80),
        atomic(2, target, found).setOpcode(Opcode.ATOMIC_CMP_AND_SWP).setCompareAdd(1).setSwap(-1),
        atomic(3, target, found)
            .setOpcode(Opcode.ATOMIC_CMP_AND_SWP)
            .setCompareAdd(0x02EE)
            .setCompareAddMask(0xFF00)
            .setSwap(-1)
            .setSwapMask(0x0F),
        read(4, target, 0, sge(found, 32, 8)));
    pair.run();

    long[] values = new long[5];
    ByteBuffer.wrap(a.read(found)).order(ByteOrder.LITTLE_ENDIAN).asLongBuffer().get(values);
    assertThat(values).containsExactly(0, 0x01FF, 0x0200, 0x0200, 0x020F);
    a.expect("0:SUCCESS", "1:SUCCESS", "2:SUCCESS", "3:SUCCESS", "4:SUCCESS");
  }

  @Test
  void messageNumbersWrapToZeroOnEveryQueue() throws IllegalAccessException {
    RdmapPair pair = connect();
    for (RdmapTransport transport : pair.transports) {
      setMessageNumbers(transport, -1);
    }
    Mr target = b.mr(8, "", Rights.flags(-1));
    Mr found = a.mr(24);
    for (int i = 0; i < 3; i++) {
      b.post(recv(i));
      a.post(send(i), atomic(i, target, found));
    }
    pair.run();

    assertThat(a.poll()).hasSize(6).allMatch(done -> done.getStatus() == Completion.Status.SUCCESS);
    assertThat(pair.sent.stream().map(sent -> sent.fpdu().asReadOnlyByteBuffer().getInt(12)))
        .containsExactlyInAnyOrder(-1, -1, -1, 0, 0, 0, 1, 1, 1);
  }

  /** Stands in for four billion messages. */
  private static void setMessageNumbers(Object part, int msn) throws IllegalAccessException {
    for (Field field : part.getClass().getDeclaredFields()) {
      field.setAccessible(true);
      if (field.getName().endsWith("Msn")) {
        field.setInt(part, msn);
      } else if (part instanceof RdmapTransport
          && field.get(part) != null
          && field.getType().getPackageName().endsWith(".rdmap")) {
        setMessageNumbers(field.get(part), msn);
      }
    }
  }

  private static SendWr.Builder atomic(int id, Mr target, Mr found) {
    return write(id, target, 0, sge(found, 8L * id, 8)).setOpcode(Opcode.ATOMIC_FETCH_AND_ADD);
  }

  private static List<Integer> opcodes(RdmapPair pair) {
    return pair.sent.stream().map(sent -> sent.fpdu().byteAt(3) & 0x0F).toList();
  }
}
