package dev.weft.it.dashboard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.Rest;
import dev.weft.it.rig.WeftUp;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** A browser on the shared Weft. A test fails if the page logs an error. */
@Tag("interop")
abstract class WithDashboard {
  @TempDir static Path folder;
  static Rest rest;
  static Browser browser;

  @BeforeAll
  static void openBrowser() {
    rest = WeftUp.shared().rest();
    browser = new Browser(rest.baseUrl(), folder);
  }

  @AfterEach
  void thePageLoggedNoError() {
    assertThat(browser.errors()).isEmpty();
  }

  @AfterAll
  static void closeBrowser() {
    browser.close();
  }

  static String newFabric(String generator) {
    return rest.post("fabrics", "{%s}".formatted(generator)).get("name").asString();
  }
}
