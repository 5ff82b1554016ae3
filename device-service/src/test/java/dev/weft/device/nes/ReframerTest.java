package dev.weft.device.nes;

import static dev.weft.device.iwarp.Link.ACK;
import static dev.weft.device.iwarp.Link.FIN;
import static dev.weft.device.iwarp.Link.RST;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.device.iwarp.Ends;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Segments that no Weft peer sends, but another stack may. */
class ReframerTest implements Reframer.Output {
  private static final int WINDOW = 64_240;

  private final Statistics statistics = new Statistics();
  private final List<Frame> frames = new ArrayList<>();
  private final List<String> failures = new ArrayList<>();
  private Reframer reframer = new Reframer(5000, WINDOW, statistics, this);
  private int acks;

  @Test
  void onlyASegmentThatStartsWithinTheWindowIsKept() {
    arrive(4990, ACK, new byte[100], 0, 100);
    arrive(5000 + WINDOW + 1, ACK, new byte[100], 0, 100);
    assertThat(reframer.queuedCount()).isZero();
    assertThat(reframer.next()).isEqualTo(5000);

    arrive(5000 + WINDOW, ACK, new byte[100], 0, 100);
    assertThat(reframer.queuedCount()).isEqualTo(1);
  }

  @Test
  void aFrameWaitsForItsLastSegmentAndTakesTheAckOfTheLastUsed() {
    byte[] fpdu = fpdus(1018);
    for (int at : new int[] {0, 512, 768, 256}) {
      assertThat(frames).isEmpty();
      arrive(5000 + at, ACK, fpdu, at, 256);
    }

    assertThat(frames).singleElement().extracting(Frame::payload).isEqualTo(ByteBuffer.wrap(fpdu));
    assertThat(frames.getFirst().ack()).isEqualTo(3);
  }

  @Test
  void anEmptySegmentInsideAnFpduIsSkippedAndAStaleOneIsNeverTrimmed() {
    byte[] fpdu = fpdus(118);
    arrive(5000, ACK, fpdu, 0, 60);
    arrive(5060, ACK, fpdu, 0, 0);
    arrive(5050, ACK, fpdu, 50, 74);
    assertThat(frames).isEmpty();

    arrive(5060, ACK, fpdu, 60, 64);

    assertThat(frames).hasSize(1);
    assertThat(statistics.view().getEmptyDiscards()).isEqualTo(1);
    assertThat(statistics.view().getStaleDiscards()).isEqualTo(1);
  }

  @Test
  void aFinOnDataFollowsAllItsFpdusOnce() {
    arrive(5000, ACK | FIN, fpdus(18, 18), 0, 48);

    assertThat(frames).extracting(Frame::flags).containsExactly(ACK, ACK, ACK | FIN);
    assertThat(reframer.next()).isEqualTo(5049);
  }

  @Test
  void anRstWithPayloadTakesThePlaceOfAPartialFpdu() {
    byte[] fpdu = fpdus(118);
    arrive(5000, ACK, fpdu, 0, 60);
    arrive(5060, RST, fpdu, 60, 64);

    assertThat(frames).extracting(Frame::flags).containsExactly(RST);
    assertThat(frames.getFirst().payloadLength()).isEqualTo(64);
  }

  @Test
  void aBareFinOrRstInsideAnFpduEndsTheConnection() {
    for (int flag : new int[] {FIN, RST}) {
      arrive(5000, ACK, fpdus(118), 0, 60);
      arrive(5060, flag, new byte[0], 0, 0);
    }

    assertThat(frames).isEmpty();
    assertThat(failures).hasSize(2).allMatch(reason -> reason.contains("middle of an FPDU"));
  }

  @Test
  void anFpduTooLongForAnIpPacketEndsTheConnection() {
    byte[] fpdu = fpdus(65_530);
    for (int at = 0; at < fpdu.length; at += 8192) {
      arrive(5000 + at, ACK, fpdu, at, 8192);
    }

    assertThat(frames).isEmpty();
    assertThat(failures).hasSize(1);
  }

  @Test
  void anyCuttingInAnyOrderWithDuplicatesYieldsEachFpduOnce() {
    for (long seed = 1; seed <= 300; seed++) {
      var random = new Random(seed * 0x9E3779B97F4A7C15L);
      int[] lengths = random.ints(random.nextInt(1, 20), 14, 1500).toArray();
      byte[] stream = fpdus(lengths);
      int first = random.nextBoolean() ? random.nextInt() : -random.nextInt(stream.length);
      int longest = 4 << random.nextInt(11);
      List<Runnable> arrivals = new ArrayList<>();
      for (int at = 0; at < stream.length; ) {
        int start = at;
        int length = Math.min(stream.length - at, random.nextInt(longest));
        arrivals.addAll(
            Collections.nCopies(
                random.nextInt(1, 3), () -> arrive(first + start, ACK, stream, start, length)));
        at += length;
      }
      Collections.shuffle(arrivals, random);
      reframer = new Reframer(first, WINDOW, statistics, this);
      frames.clear();

      arrivals.forEach(Runnable::run);

      frames.removeIf(frame -> frame.payloadLength() == 0);
      assertThat(frames).as("seed " + seed).hasSize(lengths.length);
      int at = 0;
      for (int i = 0; i < lengths.length; at += Frame.framedLength(lengths[i++])) {
        assertThat(frames.get(i).sequence()).as("seed " + seed).isEqualTo(first + at);
        assertThat(frames.get(i).payload())
            .as("seed " + seed)
            .isEqualTo(ByteBuffer.wrap(stream, at, Frame.framedLength(lengths[i])));
      }
    }
  }

  @Override
  public boolean canForward() {
    return true;
  }

  @Override
  public void forward(Frame frame, List<Integer> fragments) {
    frames.add(frame);
  }

  @Override
  public void dropped(Frame segment) {}

  @Override
  public void stalled() {}

  @Override
  public void fail(String reason) {
    failures.add(reason);
  }

  private void arrive(int sequence, int flags, byte[] bytes, int start, int length) {
    ByteBuffer payload = ByteBuffer.wrap(bytes).slice(start, length);
    reframer.admit(Frame.arriving(new Ends(1, 2, 3), 4, flags, sequence, ++acks, payload));
    reframer.cut();
  }

  /** The driver looks only at the length fields, so the rest is noise. */
  private static byte[] fpdus(int... lengths) {
    var stream = new ByteArrayOutputStream();
    for (int length : lengths) {
      byte[] fpdu = new byte[Frame.framedLength(length)];
      new Random(length).nextBytes(fpdu);
      ByteBuffer.wrap(fpdu).putShort((short) length);
      stream.writeBytes(fpdu);
    }
    return stream.toByteArray();
  }
}
