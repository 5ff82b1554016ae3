package dev.weft.device.capture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.device.iwarp.Link;
import dev.weft.device.iwarp.StreamProgress;
import dev.weft.testkit.Tshark;
import dev.weft.wire.iwarp.DdpSegment;
import dev.weft.wire.iwarp.Fpdu;
import dev.weft.wire.iwarp.RdmapOpcode;
import dev.weft.wire.iwarp.StreamBuffer;
import dev.weft.wire.mpa.MpaFrame;
import dev.weft.wire.pcapng.Pcapng;
import dev.weft.wire.pcapng.TcpHeaders;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** However a stream is cut and reordered, and wherever a capture begins, tshark can follow it. */
@Tag("interop")
class TcpFlowTest {
  private static final int STREAMS = 200;
  private static final int FPDUS = 12;
  private static final int FIRST_PORT = 40_000;

  private final ByteBuffer file = Pcapng.buffer(64 << 20);
  private long micros;

  private final PacketSink sink =
      new PacketSink() {
        @Override
        public long epochMicros() {
          return micros += 10;
        }

        @Override
        public void add(boolean outbound, byte[] packet, int known, int length, String comment) {
          Pcapng.putPacket(file, epochMicros(), outbound, packet, known, length, comment);
        }
      };

  /** An initiator's bytes, as one of the two ends knows them. Each FPDU's STag is its number. */
  private static final class Script implements StreamProgress {
    final boolean receives;
    final byte[] request;
    final byte[] reply;
    final byte[] bytes = new byte[1 << 20];
    final NavigableSet<Integer> starts = new TreeSet<>();
    final BitSet arrived = new BitSet();
    final Set<Integer> endAtMarkers = new HashSet<>();

    Script(Random random) {
      receives = random.nextBoolean();
      boolean markers = random.nextBoolean();
      request = new MpaFrame(MpaFrame.Kind.REQUEST, false, true, 1, null, new byte[3]).encode();
      reply = new MpaFrame(MpaFrame.Kind.REPLY, markers, true, 1, null, new byte[0]).encode();
      System.arraycopy(request, 0, bytes, 0, request.length);
      var framing = new Fpdu(true, markers);
      var buffer = new StreamBuffer(bytes);
      starts.add(request.length);
      for (int number = 1; number <= FPDUS; number++) {
        int payload = random.nextInt(40) == 0 ? (markers ? 64_754 : 65_500) : random.nextInt(1_500);
        if (markers && (framing.position() + framing.lengthFor(14 + payload)) % 512 == 0) {
          endAtMarkers.add(number);
        }
        int at = starts.last();
        DdpSegment write =
            new DdpSegment()
                .begin(buffer, at + Fpdu.SEGMENT_OFFSET, RdmapOpcode.WRITE, true, payload)
                .tagged(number, 0);
        starts.add(at + framing.seal(buffer, at, write.length()));
      }
    }

    @Override
    public boolean isPassive() {
      return receives;
    }

    @Override
    public byte[] startupFrame(boolean outbound) {
      return outbound == receives ? reply : request;
    }

    @Override
    public long taken() {
      return receives ? starts.floor(arrived.nextClearBit(request.length)) : reply.length;
    }

    @Override
    public long built() {
      return receives ? reply.length : starts.ceiling(Math.max(request.length, arrived.length()));
    }

    @Override
    public boolean hasSegments() {
      return true;
    }

    @Override
    public boolean isClosed() {
      return false;
    }
  }

  @Test
  void everyFpduThatTheCaptureSawWholeDecodes(@TempDir Path folder) throws IOException {
    file.put(Pcapng.header(Pcapng.ETHERNET, Pcapng.MAX_SNAP_LENGTH, "test"));
    List<List<Integer>> expected = IntStream.range(0, STREAMS).mapToObj(this::play).toList();
    byte[] bytes = new byte[file.position()];
    file.get(0, bytes);
    var tshark = new Tshark(Files.write(folder.resolve("flows.pcapng"), bytes));

    Map<Integer, List<Integer>> decoded = new HashMap<>();
    for (String line :
        tshark.fields("tcp.srcport", "tcp.dstport", "iwarp_ddp.stag", "_ws.malformed")) {
      String[] fields = line.split(",", -1);
      int seed = Math.max(Integer.parseInt(fields[0]), Integer.parseInt(fields[1])) - FIRST_PORT;
      assertThat(fields[3]).as("seed %d", seed).isEmpty();
      Stream.of(fields[2].split("\\+"))
          .filter(stag -> !stag.isEmpty())
          .forEach(
              stag ->
                  decoded.computeIfAbsent(seed, _ -> new ArrayList<>()).add(Integer.decode(stag)));
    }
    for (int seed = 0; seed < STREAMS; seed++) {
      assertThat(decoded.getOrDefault(seed, List.of()))
          .as("seed %d", seed)
          .isSorted()
          .containsAll(expected.get(seed));
    }
    assertThat(tshark.details()).contains("Good CRC32").doesNotContain("Bad CRC32");
  }

  /** Returns the numbers of the FPDUs that the capture is sure to decode. */
  private List<Integer> play(int seed) {
    var random = new Random(seed);
    var script = new Script(random);
    List<int[]> segments = new ArrayList<>();
    for (int at = script.request.length, end = script.starts.last(); at < end; ) {
      int wanted =
          switch (random.nextInt(3)) {
            case 0 -> 1 + random.nextInt(9);
            case 1 -> script.starts.higher(at) - at + random.nextInt(9);
            default -> 1 + random.nextInt(3_000);
          };
      segments.add(new int[] {at, Math.min(end, at + wanted)});
      at += wanted;
    }
    for (int i = 1; i < segments.size(); i += 1 + random.nextInt(8)) {
      Collections.swap(segments, i - 1, i);
    }
    int missed = random.nextInt(segments.size() / 2);
    segments.subList(0, missed).forEach(segment -> script.arrived.set(segment[0], segment[1]));
    long missedEnd = script.arrived.length();
    long inStep = missedEnd;
    long takenBefore = script.taken();
    boolean waits = script.receives && takenBefore < inStep;

    var flow =
        new TcpFlow(
            script,
            script.built(),
            new TcpHeaders(1, 7_471, 2, FIRST_PORT + seed),
            new TcpFrames(sink));
    flow.catchUp(!script.receives, Link.ACK, segments.get(missed)[0]);
    for (int[] segment : segments.subList(missed, segments.size())) {
      flow.onSegment(
          !script.receives,
          Link.ACK,
          segment[0],
          script.reply.length,
          ByteBuffer.wrap(script.bytes),
          segment[0],
          segment[1] - segment[0]);
      script.arrived.set(segment[0], segment[1]);
      if (waits && script.taken() > takenBefore) {
        // Only the stream knows where an FPDU that began before the capture ends.
        inStep = Math.max(inStep, script.taken());
        waits = script.taken() < missedEnd;
      }
    }
    flow.flush();
    return IntStream.rangeClosed(1 + script.starts.headSet((int) inStep).size(), FPDUS)
        .filter(number -> !script.endAtMarkers.contains(number))
        .boxed()
        .toList();
  }
}
