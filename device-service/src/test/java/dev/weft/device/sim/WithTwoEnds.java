package dev.weft.device.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.v1.Mr;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.QpAttributes;
import dev.weft.api.v1.SendWr;
import dev.weft.device.Work;
import dev.weft.device.memory.RegionFiles;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test two fresh ends. */
abstract class WithTwoEnds {
  @TempDir Path folder;
  End a;
  End b;

  /** One thing wrong with the memory that a request names. */
  enum Spoiled {
    KEY,
    PD,
    RIGHTS,
    BOUNDS,
    WRAP,
    QP_RIGHTS
  }

  @BeforeEach
  void makeEnds() {
    a = new End(folder);
    b = new End(folder);
  }

  @AfterEach
  void closeEnds() {
    a.close();
    b.close();
  }

  /** Runs a scenario on fresh ends for each seed. {@code -Dseeds=N} runs more. */
  void forEachSeed(Consumer<Random> scenario) {
    forEachSeed(100, scenario);
  }

  void forEachSeed(int seeds, Consumer<Random> scenario) {
    for (int seed = 0; seed < Integer.getInteger("seeds", seeds); seed++) {
      try {
        scenario.accept(new Random(seed));
      } catch (AssertionError | RuntimeException e) {
        throw new AssertionError("seed " + seed + ": " + e.getMessage(), e);
      }
      closeEnds();
      Stream.of(folder.toFile().listFiles()).forEach(file -> RegionFiles.delete(file.toPath()));
      makeEnds();
    }
  }

  /** Has a move 8 bytes to or from b's memory, and checks that nothing moves. */
  void runSpoiled(Spoiled spoiled, SendWr.Opcode opcode, Runnable connection) {
    b.verbs.createPd("other");
    Mr remote =
        b.mr(
            8,
            spoiled == Spoiled.PD ? "other" : "",
            spoiled == Spoiled.RIGHTS ? List.of() : Work.ALL_RIGHTS);
    Mr local = a.mr(Work.randomBytes(1, 8));
    SendWr.Builder request = Work.write(2, remote, 0, Work.sge(local, 0, 8)).setOpcode(opcode);
    switch (spoiled) {
      case KEY -> request.setRkey(remote.getRkey() ^ 1);
      case BOUNDS -> request.setRemoteAddress(remote.getAddress() + 1);
      case WRAP -> request.setRemoteAddress(-4);
      case QP_RIGHTS ->
          b.qp.set(
              QpAttributes.newBuilder()
                  .setAccess(QpAttributes.AccessFlags.getDefaultInstance())
                  .build());
      case PD, RIGHTS -> {}
    }
    b.post(Work.recv(8));
    b.post(Work.recv(9));
    a.post(Work.send(1), request.setUnsignaled(true), Work.send(3));
    connection.run();
    b.expect("8:SUCCESS", "9:WR_FLUSH_ERR");
    assertThat(List.of(a.qp.state(), b.qp.state())).containsOnly(Qp.State.ERR);
    assertThat(b.read(remote)).containsOnly(0);
    assertThat(a.read(local)).isEqualTo(Work.randomBytes(1, 8));
  }
}
