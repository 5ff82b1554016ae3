package dev.weft.cli.log;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.LoggingEvent;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.slf4j.event.KeyValuePair;

class TextEncoderTest {
  @Test
  void usersTextNeitherStartsALineNorSteersTheTerminal() {
    String text = "é\n12:00:00.000 ERROR forged\033[2J";
    var logger = new LoggerContext().getLogger("dev.weft.calls.cm");
    var event =
        new LoggingEvent(
            "", logger, Level.WARN, "got {}", new IllegalStateException(text), new Object[] {text});
    event.addKeyValuePair(new KeyValuePair(Logs.REQUEST_ID, "r-1"));

    List<String> lines = new String(new TextEncoder().encode(event), UTF_8).lines().toList();

    assertThat(lines.getFirst())
        .endsWith("WARN  cm [r-1]: got é\\u" + "000a12:00:00.000 ERROR forged\\u" + "001b[2J");
    assertThat(lines.subList(1, lines.size()))
        .isNotEmpty()
        .allSatisfy(line -> assertThat(line).startsWith("  ").doesNotContain("\033"));
  }
}
