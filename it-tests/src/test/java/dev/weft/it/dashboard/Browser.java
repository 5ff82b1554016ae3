package dev.weft.it.dashboard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.Program;
import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.awaitility.core.ThrowingRunnable;
import org.openqa.selenium.By;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;

/**
 * Headless Chromium, worked as a user would: by what the page says. Each step waits for its turn.
 */
public final class Browser implements AutoCloseable {
  private final ChromeDriver driver;
  private final String baseUrl;

  public Browser(String baseUrl, Path downloads) {
    this.baseUrl = baseUrl;
    var options =
        new ChromeOptions()
            .setBinary(onPath("chromium"))
            .addArguments(
                "--headless",
                "--window-size=1440,1000",
                "--disable-gpu",
                "--disable-quic",
                "--disable-dev-shm-usage",
                "--disable-background-networking",
                "--disable-component-update",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
            .setExperimentalOption(
                "prefs", Map.of("download.default_directory", downloads.toString()));
    if (System.getProperty("user.name").equals("root")) {
      options.addArguments("--no-sandbox"); // It will not start as root with one.
    }
    // Without a path, Selenium would download a driver.
    var service =
        new ChromeDriverService.Builder().usingDriverExecutable(onPath("chromedriver")).build();
    driver = new ChromeDriver(service, options);
  }

  private static File onPath(String program) {
    var which = new Program(Program.ROOT, Map.of(), List.of("which", program));
    return new File(which.succeeded().strip());
  }

  static void eventually(ThrowingRunnable step) {
    await()
        .atMost(Duration.ofSeconds(30))
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(50))
        .pollInSameThread()
        .ignoreExceptionsInstanceOf(WebDriverException.class)
        .untilAsserted(step);
  }

  public void open(String path) {
    driver.get(baseUrl + "/#/" + path);
  }

  public void reload() {
    driver.navigate().refresh();
  }

  String url() {
    return driver.getCurrentUrl();
  }

  /** Waits until the first element that a selector finds says each of these. */
  void sees(String selector, String... texts) {
    eventually(() -> assertThat(find(selector).getText()).contains(texts));
  }

  WebElement find(String selector) {
    return driver.findElement(By.cssSelector(selector));
  }

  /** Clicks the first button, link or summary with this text or label. */
  void click(String text) {
    String path =
        "(//button|//a|//summary)[normalize-space()='%1$s' or @aria-label='%1$s']".formatted(text);
    eventually(() -> driver.findElement(By.xpath(path)).click());
  }

  void confirm() {
    driver.switchTo().alert().accept();
  }

  /** Replaces what a field holds. In a menu, typing picks the choice. */
  void type(String label, CharSequence... keys) {
    String path =
        "//label[span='%1$s']/*[self::input or self::select]|//input[@aria-label='%1$s']"
            .formatted(label);
    eventually(
        () -> {
          WebElement field = driver.findElement(By.xpath(path));
          if (field.getTagName().equals("input")) {
            field.clear();
          }
          field.sendKeys(keys);
        });
  }

  Actions hands() {
    return new Actions(driver, Duration.ZERO);
  }

  /** Runs the body of an async function in the page. */
  public Object run(String script, Object... arguments) {
    return driver.executeScript("return (async () => {" + script + "})()", arguments);
  }

  /** What went wrong in the page since the last call, other than refusals by the API. */
  List<String> errors() {
    return driver.manage().logs().get(LogType.BROWSER).getAll().stream()
        .map(LogEntry::toString)
        .filter(entry -> entry.contains("[SEVERE]"))
        .filter(entry -> !entry.matches(".*/(v1/|openapi).* Failed to load resource.*"))
        .toList();
  }

  @Override
  public void close() {
    driver.quit();
  }
}
