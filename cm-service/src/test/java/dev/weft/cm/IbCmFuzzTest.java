package dev.weft.cm;

import static dev.weft.cm.SimulatedPair.AUTO_PORT;
import static dev.weft.cm.SimulatedPair.MANUAL_PORT;

import dev.weft.api.v1.CreateListenerRequest;
import dev.weft.api.v1.IbParameters;
import dev.weft.api.v1.Model.Transport;
import dev.weft.api.v1.Qp;
import dev.weft.cm.connection.ConnectionRecord;
import dev.weft.cm.connection.Reason;
import dev.weft.testkit.Fuzzer;
import dev.weft.wire.mad.CmMad;
import dev.weft.wire.mad.MadHeader;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

/**
 * Gives any datagrams to the decoders, and then to ends in each state that lasts. Nothing may throw
 * or be left held.
 */
public class IbCmFuzzTest {
  private static final int RUNS = 1_000;
  private static final int STEP = MadHeader.MAD_LENGTH + 1;

  @Test
  void noDatagramBreaksTheDecodersOrTheClient() throws Exception {
    List<byte[]> seeds = new ArrayList<>();
    SimulatedPair pair = busyPair(seeds);
    pair.fakes.copies = mad -> seeds.add(mad.encode()) ? 1 : 0;
    pair.advance(Duration.ofSeconds(3));
    abortAll(pair);
    List<byte[]> inputs = new ArrayList<>();
    for (byte[] seed : seeds) {
      inputs.add(Arrays.copyOf(seed, STEP));
      inputs.add(Arrays.copyOf(seed, STEP));
      inputs.getLast()[STEP - 1] = 1;
    }
    Fuzzer.run(IbCmFuzzTest.class, RUNS, inputs, "dev.weft.wire.mad", "dev.weft.cm.ib");
  }

  /** After each datagram, a byte says which adapter gets it, and how much time then passes. */
  public static void fuzzerTestOneInput(byte[] input) throws ProtocolException {
    SimulatedPair pair = null;
    for (int at = 0; at < input.length; at += STEP) {
      byte[] step = Arrays.copyOfRange(input, at, at + STEP);
      byte[] mad = Arrays.copyOf(step, MadHeader.MAD_LENGTH);
      byte[] again;
      try {
        again = CmMad.decode(mad).encode();
      } catch (ProtocolException e) {
        continue;
      }
      if (!Arrays.equals(again, CmMad.decode(again).encode())) {
        throw new AssertionError("a message changed when it was read again");
      }
      pair = pair == null ? busyPair(new ArrayList<>()) : pair;
      boolean toA = (step[STEP - 1] & 1) == 1;
      (toA ? pair.a : pair.b).receiveMad(toA ? 2 : 1, mad);
      pair.advance(Duration.ofMillis(20L * (step[STEP - 1] & 0xFE)));
    }
    if (pair != null) {
      abortAll(pair);
      pair.advance(Duration.ofMinutes(2));
      pair.assertNothingHeld();
    }
  }

  private static SimulatedPair busyPair(List<byte[]> sent) {
    var pair = new SimulatedPair(Transport.INFINIBAND, 0);
    var ud = IbParameters.newBuilder().setQpType(Qp.Type.UD);
    var _ =
        pair.manager.listen(
            pair.b.entry, CreateListenerRequest.newBuilder().setPort(AUTO_PORT).setIb(ud).build());
    pair.fakes.copies = mad -> sent.add(mad.encode()) && mad.summary().matches("RTU|DREQ") ? 0 : 1;
    pair.connect(MANUAL_PORT);
    pair.connect(AUTO_PORT);
    pair.connect(AUTO_PORT).endpoint().disconnect();
    pair.connect(AUTO_PORT, ud);
    return pair;
  }

  private static void abortAll(SimulatedPair pair) {
    for (ConnectionRecord record : pair.records()) {
      pair.manager.registry().abort(record, Reason.ABORTED.because("Stop."));
    }
    pair.run();
  }
}
