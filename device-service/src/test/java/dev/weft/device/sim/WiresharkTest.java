package dev.weft.device.sim;

import static dev.weft.device.Work.randomBytes;
import static dev.weft.device.Work.read;
import static dev.weft.device.Work.recv;
import static dev.weft.device.Work.send;
import static dev.weft.device.Work.sge;
import static dev.weft.device.Work.write;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.weft.api.v1.Mr;
import dev.weft.api.v1.QpAttributes;
import dev.weft.wire.mpa.MpaFrame;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Has tshark decode what the transports send. */
@Tag("interop")
class WiresharkTest extends WithTwoEnds {
  private static final int ETHERNET = 1;
  private static final int ERF = 197;

  @BeforeEach
  void postOneOfEach() {
    Mr local = a.mr(randomBytes(1, 3_001));
    Mr remote = b.mr(3_001);
    b.post(recv(9, sge(remote, 0, 100)));
    a.post(
        send(1, sge(local, 0, 61)),
        write(2, remote, 0, sge(local, 0, 3_001)),
        read(3, remote, 0, sge(local, 0, 2_000)));
  }

  @Test
  void infiniband() throws Exception {
    var pair = new RcPair(a, b, QpAttributes.newBuilder().setPathMtu(1024));
    pair.run();
    List<byte[]> records = new ArrayList<>();
    for (byte[] packet : pair.sent) {
      var record = ByteBuffer.allocate(16 + packet.length).putLong(0).put((byte) 21).put((byte) 4);
      records.add(
          record.putShort((short) (16 + packet.length)).putInt(packet.length).put(packet).array());
    }

    String fields =
        tshark(
            ERF,
            records,
            "-T fields -E separator=, -e infiniband.bth.opcode -e infiniband.bth.psn -e infiniband.bth.padcnt -e infiniband.reth.dmalen -e _ws.malformed");

    assertThat(fields.lines())
        .containsExactly(
            "4,16777200,3,,",
            "6,16777201,0,3001,",
            "7,16777202,0,,",
            "8,16777203,3,,",
            "12,16777204,0,2000,",
            "13,16777204,0,,",
            "15,16777205,0,,");
  }

  @Test
  void iwarp() throws Exception {
    var pair = new RdmapPair(a, b, true, 1460, new Random(1));
    pair.run();
    a.post(send(4));
    pair.run();
    List<RdmapPair.Sent> all =
        new ArrayList<>(List.of(mpa(MpaFrame.Kind.REQUEST), mpa(MpaFrame.Kind.REPLY)));
    all.addAll(pair.sent);
    int[] sequence = {1, 1};
    List<byte[]> frames = new ArrayList<>();
    for (RdmapPair.Sent sent : all) {
      int from = sent.byInitiator() ? 0 : 1;
      int length = sent.fpdu().size();
      var frame = ByteBuffer.allocate(54 + length).position(12).putShort((short) 0x0800);
      frame
          .putInt(0x4500_0000 | (40 + length))
          .putInt(0)
          .putInt(0x4006_0000)
          .putInt(1 + from)
          .putInt(2 - from);
      frame.putShort((short) (7_471 + from)).putShort((short) (7_472 - from));
      frame.putInt(sequence[from]).putInt(sequence[1 - from]).putInt(0x5010_FFFF).putInt(0);
      frames.add(frame.put(sent.fpdu().toByteArray()).array());
      sequence[from] += length;
    }

    String decoded = tshark(ETHERNET, frames, "-V");

    assertThat(decoded.lines().filter(line -> line.contains("Good CRC32")))
        .hasSameSizeAs(pair.sent);
    assertThat(decoded)
        .contains(
            "OpCode: Send",
            "OpCode: Write",
            "OpCode: Read Request",
            "OpCode: Read Response",
            "OpCode: Terminate",
            "RDMA Read Message Size: 2000",
            "no buffer available")
        .doesNotContain("Malformed");
  }

  private static RdmapPair.Sent mpa(MpaFrame.Kind kind) {
    byte[] frame = new MpaFrame(kind, false, true, 1, null, new byte[0]).encode();
    return new RdmapPair.Sent(kind == MpaFrame.Kind.REQUEST, ByteString.copyFrom(frame));
  }

  private String tshark(int linkType, List<byte[]> packets, String options) throws Exception {
    var file =
        ByteBuffer.allocate(1 << 16)
            .putInt(0xA1B2_C3D4)
            .putInt(0x0002_0004)
            .putLong(0)
            .putInt(1 << 16)
            .putInt(linkType);
    packets.forEach(
        packet -> file.putLong(0).putInt(packet.length).putInt(packet.length).put(packet));
    Path capture =
        Files.write(folder.resolve("capture.pcap"), Arrays.copyOf(file.array(), file.position()));
    List<String> command =
        new ArrayList<>(
            List.of("tshark", "-n", "--disable-protocol", "rpcordma", "-r", capture.toString()));
    command.addAll(List.of(options.split(" ")));
    Process tshark =
        new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.DISCARD).start();
    String output = tshark.inputReader().readAllAsString();
    assertThat(tshark.waitFor()).isZero();
    return output;
  }
}
