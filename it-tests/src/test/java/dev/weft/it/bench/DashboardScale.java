package dev.weft.it.bench;

import dev.weft.it.cli.Run;
import dev.weft.it.dashboard.Browser;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.WeftUp;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.springframework.util.FileSystemUtils;

/** The time until each of the dashboard's pages is painted, on {@link ClientScale}'s lab. */
final class DashboardScale {
  // The faults come before the map, whose graph they would otherwise find loaded.
  private static final String PAGES =
      """
      fabrics
      fabrics/LAB/faults
      fabrics/LAB/partitions
      fabrics/LAB
      fabrics/LAB/links
      adapters
      adapters/LAB-a0
      connections
      events
      """;
  private static final String AWAIT_PAINT =
      """
      const frame = () => new Promise(requestAnimationFrame);
      while (!document.querySelector("main[aria-busy=false]")) await frame();
      await frame();
      await frame();
      if (document.querySelector(".banner.bad")) throw new Error(document.body.innerText);
      """;

  private DashboardScale() {}

  static void run(WeftUp weft, int hosts, Growth.Pass pass) throws IOException {
    Path folder = Files.createTempDirectory("weft-bench-");
    Rest rest = weft.rest();
    String id = Run.newId();
    Path lab = ClientScale.writeLab(folder, id, hosts);
    Run.against(rest, "apply " + lab).ok();
    ClientScale.raiseEvents(rest, id, hosts);
    try (var browser = new Browser(rest.baseUrl(), folder)) {
      pass.time("Dashboard, first visit", () -> show(browser, "api"));
      pass.time(
          "Dashboard, reloaded",
          () -> {
            browser.reload();
            browser.run(AWAIT_PAINT);
          });
      for (String page : PAGES.lines().toList()) {
        pass.time("Dashboard, " + page, () -> show(browser, page.replace("LAB", id)));
      }
    } finally {
      Run.against(rest, "delete " + lab).ok();
      FileSystemUtils.deleteRecursively(folder);
    }
  }

  private static void show(Browser browser, String page) {
    browser.open(page);
    browser.run(AWAIT_PAINT);
  }
}
