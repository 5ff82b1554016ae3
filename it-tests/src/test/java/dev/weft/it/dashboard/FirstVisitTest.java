package dev.weft.it.dashboard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.WeftUp;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.Keys;

@Tag("interop")
class FirstVisitTest {
  private static final String TOKEN = "a-token-for-this-test";

  @Test
  void anEmptyWeftAsksForItsTokenShowsWhatToDoAndSaysWhenItIsGone(@TempDir Path folder)
      throws IOException {
    Path token = Files.writeString(folder.resolve("token"), TOKEN);
    try (var weft = new WeftUp("--ephemeral", "--token-file", token.toString());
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

      weft.close();
      browser.sees(".top", "Offline");
      browser.sees(".banner.bad", "Weft");
    }
  }
}
