package dev.weft.cli.shell;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine.TypeConversionException;

/** What people type, and what they are shown. */
class TypingTest {
  @ParameterizedTest
  @CsvSource({
    "box, http://box:8470",
    "box:9/, http://box:9",
    ":9, http://127.0.0.1:9",
    "[::1], http://[::1]:8470",
    "https://box/weft/v1/, https://box/weft",
    "http://user:secret@box,",
    "box:99999,",
    "ftp://box,",
    "'',"
  })
  void aServerIsAUrlOrAHost(String given, String url) {
    assertThat(ServerAddress.url(given).orElse(null)).isEqualTo(url);
  }

  @Test
  void unitsAreReadAndShown() {
    assertThat(Units.duration("1h30m")).isEqualTo(Duration.ofMinutes(90));
    assertThat(Units.duration("1 h 30 m")).isEqualTo(Duration.ofMinutes(90));
    assertThat(Units.duration(".5")).isEqualTo(Duration.ofMillis(500));
    assertThat(Units.size("1.5KiB")).isEqualTo("1536");
    assertThat(Units.size("64k")).isEqualTo("65536");
    assertThat(Units.count("10k")).isEqualTo("10000");
    assertThat(Units.rate("8Gbps", Byte.SIZE)).isEqualTo("1000000000");
    assertThat(Units.rate("1kB/s", 1)).isEqualTo("8000");
    assertThat(Units.showRate(12.5e9)).isEqualTo("100 Gb/s");
    assertThat(Units.showBytes(1023)).isEqualTo("1023 B");
    assertThat(Units.showDuration("0.000012340s")).isEqualTo("12.3 us");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "-1", "1x", "1h30", "1.0001k", "9999999999999999999d"})
  void nonsenseIsRefused(String text) {
    assertThatThrownBy(() -> Units.duration(text)).isInstanceOf(TypeConversionException.class);
    assertThatThrownBy(() -> Units.count(text)).isInstanceOf(TypeConversionException.class);
  }

  @Test
  void anyDurationSurvivesTheApisForm() {
    var random = new Random(7);
    for (int i = 0; i < 1000; i++) {
      var time = Duration.ofNanos(random.nextLong() >>> random.nextInt(1, 64));
      assertThat(Units.duration(Units.seconds(time))).as("seed 7").isEqualTo(time);
    }
  }

  @Test
  void aTableLinesUpWhatIsShownAndNotWhatWasGiven() {
    assertThat(new Table("A", "B").row("\033]0;x\n", "").lines())
        .containsExactly("A             B", "\\x1b]0;x\\x0a  -");
  }
}
