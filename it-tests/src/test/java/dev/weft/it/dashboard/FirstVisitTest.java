package dev.weft.it.dashboard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.WeftUp;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.Keys;

@Tag("interop")
class FirstVisitTest {
  private static final String TOKEN = "a-token-for-this-test";
  private static final String READ_TOKEN = "a-token-that-only-reads";

  @Test
  void anEmptyWeftAsksForItsTokenShowsWhatToDoAndSaysWhenItIsGone(@TempDir Path folder)
      throws IOException {
    Path token = Files.writeString(folder.resolve("token"), TOKEN);
    Path reader = Files.writeString(folder.resolve("reader"), READ_TOKEN);
    try (var weft =
            new WeftUp("--ephemeral", "--token-file=" + token, "--read-token-file=" + reader);
        var browser = new Browser(weft.rest().baseUrl(), folder)) {
      browser.open("");
      browser.sees("main", "needs its token");
      browser.type("Token", TOKEN, Keys.ENTER);
      browser.sees("main", "Make a fabric", "Import a topology");

      browser.click("Start with a sample fabric");
      browser.sees(".figures", "1.28 Tb/s");
      browser.sees(".top", "Live");
      browser.click("Connections");
      browser.sees("tbody", "ESTABLISHED", "alpha", "beta");
      var loaded =
          (List<?>) browser.run("return performance.getEntriesByType('resource').map(r => r.name)");
      assertThat(loaded)
          .isNotEmpty()
          .allMatch(url -> url.toString().startsWith(weft.rest().baseUrl()));
      assertThat(browser.url()).doesNotContain(TOKEN);
      assertThat(browser.errors()).isEmpty();

      aReaderIsOfferedNoChange(browser);

      weft.close();
      browser.sees(".top", "Offline");
      browser.sees(".banner.bad", "Weft");
    }
  }

  private static void aReaderIsOfferedNoChange(Browser browser) {
    browser.run("sessionStorage.clear()");
    browser.reload();
    browser.type("Token", READ_TOKEN, Keys.ENTER);
    browser.sees(".top", "Read-only", "Live");
    for (var view :
        Map.of(
                "connections",
                "ESTABLISHED",
                "adapters",
                "alpha",
                "adapters/alpha",
                "Queue pairs",
                "fabrics",
                "sample",
                "fabrics/sample/traffic",
                "RUNNING",
                "fabrics/sample/partitions",
                "0x7fff",
                "fabrics/sample/faults",
                "Inject a fault")
            .entrySet()) {
      browser.open(view.getKey());
      browser.sees("main", view.getValue());
      Object controls =
          browser.run(
              "return [...document.querySelectorAll('main :is(button, form, [type=file])')].map(e => e.textContent).filter(t => t != 'Export')");
      assertThat((List<?>) controls).as(view.getKey()).isEmpty();
    }
    browser.click("Change token");
    browser.type("Token", TOKEN, Keys.ENTER);
    browser.open("adapters");
    browser.sees("main form", "Attach");
  }
}
