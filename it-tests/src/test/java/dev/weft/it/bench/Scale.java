package dev.weft.it.bench;

import dev.weft.it.rig.WeftUp;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.springframework.util.FileSystemUtils;

/** {@code ./weft bench scale [AREA...]}: how the cost of each feature grows with its input. */
final class Scale {
  private record Entry(String name, String unit, int size, Growth.Area area) {}

  private static final List<Entry> AREAS =
      List.of(
          new Entry("fabric", "hosts", 1_000, FabricScale::run),
          new Entry("fabric-restart", "hosts", 1_000, FabricScale::restart),
          new Entry("device", "QPs", 10_000, DeviceScale::run),
          new Entry("restart", "QPs", 50_000, DeviceScale::restart),
          new Entry("clients", "hosts", 1_000, ClientScale.launched()),
          new Entry("dashboard", "hosts", 1_000, DashboardScale::run));

  private Scale() {}

  /** Each area has a Weft of its own, which it may restart. Returns the exit status. */
  static int command(List<String> chosen) throws IOException {
    List<String> names = AREAS.stream().map(Entry::name).toList();
    if (!names.containsAll(chosen)) {
      System.err.println("weft: the areas are " + String.join(", ", names) + ".");
      return 2;
    }
    for (Entry entry : AREAS) {
      if (chosen.isEmpty() || chosen.contains(entry.name)) {
        Path folder = Files.createTempDirectory("weft-bench-");
        try (var weft = new WeftUp("--data=" + folder)) {
          var table = new Growth();
          table.add(entry.unit, weft, entry.size, entry.area);
          System.out.print(table);
        } finally {
          FileSystemUtils.deleteRecursively(folder);
        }
      }
    }
    return 0;
  }
}
