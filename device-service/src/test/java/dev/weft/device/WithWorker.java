package dev.weft.device;

import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;

/** Gives the tests of one class a running worker. Each test makes adapters of its own. */
abstract class WithWorker {
  static Rig rig;

  @BeforeAll
  static void startWorker(@TempDir Path folder) {
    rig = new Rig(folder);
  }

  @AfterAll
  static void stopWorker() {
    rig.close();
  }
}
