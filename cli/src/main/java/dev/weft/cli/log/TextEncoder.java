package dev.weft.cli.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.encoder.EncoderBase;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.regex.Pattern;
import org.slf4j.event.KeyValuePair;

/** Lines for a person. Users' text can neither start a line of its own nor steer the terminal. */
final class TextEncoder extends EncoderBase<ILoggingEvent> {
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("HH:mm:ss.SSS").withZone(ZoneId.systemDefault());
  private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}&&[^\\t]]");

  @Override
  public byte[] encode(ILoggingEvent event) {
    String logger = event.getLoggerName();
    var text = new StringBuilder(TIME.format(event.getInstant()));
    text.append(" %-5s ".formatted(event.getLevel()));
    text.append(logger.substring(logger.lastIndexOf('.') + 1));
    for (KeyValuePair pair : event.getKeyValuePairs()) {
      if (pair.key.equals(Logs.REQUEST_ID)) {
        text.append(" [").append(pair.value).append(']');
      }
    }
    text.append(": ").append(escape(String.valueOf(event.getFormattedMessage()))).append('\n');
    ThrowableProxyUtil.asString(event.getThrowableProxy())
        .lines()
        .forEach(line -> text.append("  ").append(escape(line)).append('\n'));
    return text.toString().getBytes(UTF_8);
  }

  @Override
  public byte[] headerBytes() {
    return new byte[0];
  }

  @Override
  public byte[] footerBytes() {
    return new byte[0];
  }

  private static String escape(String text) {
    return CONTROL
        .matcher(text)
        .replaceAll(found -> "\\\\u%04x".formatted(found.group().codePointAt(0)));
  }
}
