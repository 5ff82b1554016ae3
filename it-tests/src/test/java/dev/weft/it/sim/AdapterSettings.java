package dev.weft.it.sim;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.v1.AdapterOptions;
import dev.weft.api.v1.Cxgb3Options;
import dev.weft.api.v1.Fault;
import dev.weft.device.worker.AdapterModel;
import java.util.function.Supplier;

/** Draws an adapter's options, limits and faults. None of them may change what its QPs do. */
final class AdapterSettings {
  private AdapterSettings() {}

  static void draw(Scenario scenario, AdapterEntry.Builder entry) {
    AdapterOptions.Builder options = entry.getOptionsBuilder();
    if (scenario.is(AdapterModel.CXGB3)) {
      options
          .getCxgb3Builder()
          .setRevision(scenario.oneOf(Cxgb3Options.Revision.T3A, Cxgb3Options.Revision.T3C))
          .setTcpTimestamps(scenario.oneIn(2));
    } else if (scenario.is(AdapterModel.NES)) {
      options
          .getNesBuilder()
          .setFirstSequence(-scenario.random.nextInt(20_000))
          .setReceiveWindow(scenario.oneOf(0, 64_240))
          .getHashCommandTimeBuilder()
          .setNanos(scenario.oneOf(0, 1_000_000));
    }
    if (scenario.is(AdapterModel.HFI1)) {
      options
          .getHfi1Builder()
          .getTidRdmaBuilder()
          .setDisabled(scenario.oneIn(20))
          .setFlows(scenario.oneOf(1, 2, 32))
          .setTidEntries(scenario.oneOf(64, 130, 2_048));
    }
    if (scenario.fewTids) {
      // A cxgb3 keeps 16 for its peers' requests.
      entry
          .getModelBuilder()
          .getLimitsBuilder()
          .setMaxTid(scenario.random.nextInt(1, 5) + (scenario.is(AdapterModel.CXGB3) ? 16 : 0));
    }
    if (scenario.isIwarp()) {
      cutSegments(scenario, entry);
    }
  }

  private static void cutSegments(Scenario scenario, AdapterEntry.Builder entry) {
    Supplier<Fault.Builder> fault =
        () -> entry.addFaultsBuilder().setSeed(scenario.random.nextLong());
    if (scenario.oneIn(5)) {
      fault.get().getPackBuilder();
    }
    if (scenario.oneIn(5)) {
      fault.get().getSplitBuilder().setMaxSize(scenario.oneOf(300, 1_000));
    }
    if (scenario.oneIn(8)) {
      fault.get().getShuffleBuilder().setWindow(scenario.oneOf(2, 5));
    }
  }
}
