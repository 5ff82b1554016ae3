package dev.weft.device.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.v1.Mr;
import dev.weft.device.Work;
import dev.weft.testkit.Fuzzer;
import dev.weft.wire.ib.Opcode;
import dev.weft.wire.ib.TransportPacket;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

/**
 * Changes the packets of a write and a read under good ICRCs. Every four bytes of input pick a
 * packet, a byte of its headers or TID list, a mask for that, and whether the original comes too.
 */
public class TidRdmaFuzzTest extends WithTidEnds {
  private static final int MAX_STEPS = 60;
  private static final int RUNS = 800;
  private static final byte[] GUARD = Work.randomBytes(1, PAGE);
  private static TidRdmaFuzzTest ends;
  private Mr near;
  private Mr far;

  @Test
  void noPacketBreaksEitherEndLeaksOrLandsOutsideItsRegion() throws Exception {
    Fuzzer.run(
        TidRdmaFuzzTest.class,
        RUNS,
        List.of(new byte[4], new byte[] {1, 44, 1, 1, 33, 0, -1, 0}, new byte[] {35, 48, 2, 2}),
        "dev.weft.device.tid",
        "dev.weft.device.rc",
        "dev.weft.wire.tid");
  }

  public static void fuzzerTestOneInput(byte[] input) throws IOException {
    if (ends == null) {
      ends = new TidRdmaFuzzTest();
      ends.prepare();
    }
    ends.run(input);
  }

  /** The adapters and their regions cost more than a run, so all runs share them. */
  private void prepare() throws IOException {
    folder = Files.createTempDirectory("tid");
    makeEnds();
    near = a.mr(SEGMENT + PAGE);
    far = b.mr(SEGMENT);
    a.verbs.mrs().require(near.getName()).store(SEGMENT, GUARD, 0, PAGE);
  }

  private void run(byte[] input) {
    for (End end : List.of(a, b)) {
      end.qp.reset();
      end.qp.set(Work.init().build());
    }
    negotiate(attributes().setPathMtu(8192).setRetryCnt(2), DEFAULTS);
    int[] count = {0};
    pair.wire = bytes -> mutate(bytes, count[0]++, input);
    a.post(
        Work.write(1, far, 0, Work.sge(near, 0, SEGMENT)),
        Work.read(2, far, 0, Work.sge(near, 0, SEGMENT)));
    for (int i = 0; i < MAX_STEPS && (pair.step() || pair.skipAhead()); i++) {}

    a.qp.fail("The run is over.");
    b.qp.fail("The run is over.");
    assertThat(a.poll()).map(done -> done.getWrId()).containsExactly(1L, 2L);
    byte[] past = new byte[PAGE];
    a.verbs.mrs().require(near.getName()).load(SEGMENT, past, 0, PAGE);
    assertThat(past).isEqualTo(GUARD);
    assertNothingHeld();
  }

  private static List<byte[]> mutate(byte[] original, int index, byte[] input) {
    byte[] bytes = original;
    boolean both = false;
    for (int at = 0; at + 4 <= input.length; at += 4) {
      if ((input[at] & 0x7F) == index) {
        bytes = bytes.clone();
        bytes[8 + (input[at + 1] & 0x3F) % (bytes.length - 12)] ^= input[at + 2];
        both |= input[at + 3] % 2 != 0;
      }
    }
    if (Arrays.equals(bytes, original)) {
      return both ? List.of(original, original) : List.of(original);
    }
    var packet = new TransportPacket();
    if (packet.parse(bytes, 8, bytes.length - 4) != null
        || packet.opcode().service() != Opcode.Service.RC) {
      return List.of();
    }
    return both ? List.of(reseal(packet), original) : List.of(reseal(packet));
  }
}
