package dev.weft.cli.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.LoggingEvent;
import ch.qos.logback.core.ConsoleAppender;
import ch.qos.logback.core.encoder.Encoder;
import dev.weft.kit.call.RequestId;
import org.slf4j.LoggerFactory;
import org.slf4j.event.KeyValuePair;
import org.springframework.boot.logging.logback.StructuredLogEncoder;
import org.springframework.core.env.Environment;
import org.springframework.core.env.StandardEnvironment;

/** Points a server's log at standard error, in the format that was asked for. */
public final class Logs {
  static final String REQUEST_ID = "request_id";

  /** How a line looks. */
  public enum Format {
    TEXT,
    JSON
  }

  private Logs() {}

  /**
   * Replaces the appender of logback.xml.
   *
   * @param level of Weft's own lines. Libraries stay at WARN.
   * @param process what each line of JSON says in {@code service}
   */
  public static void use(Format format, org.slf4j.event.Level level, String process) {
    var context = (LoggerContext) LoggerFactory.getILoggerFactory();
    Encoder<ILoggingEvent> encoder = format == Format.JSON ? json(context) : new TextEncoder();
    encoder.setContext(context);
    encoder.start();
    var console = new Console(process);
    console.setContext(context);
    console.setTarget("System.err");
    console.setEncoder(encoder);
    console.start();
    Logger root = context.getLogger(Logger.ROOT_LOGGER_NAME);
    root.detachAndStopAllAppenders();
    root.addAppender(console);
    context.getLogger("dev.weft").setLevel(Level.convertAnSLF4JLevel(level));
    Thread.setDefaultUncaughtExceptionHandler(
        (thread, failure) -> root.error("{} has died", thread.getName(), failure));
  }

  private static Encoder<ILoggingEvent> json(LoggerContext context) {
    context.putObject(Environment.class.getName(), new StandardEnvironment());
    var encoder = new StructuredLogEncoder();
    encoder.setFormat("logstash");
    encoder.setCharset(UTF_8);
    return encoder;
  }

  /** It looks the id up for each line, so that a call that writes none pays nothing. */
  private static final class Console extends ConsoleAppender<ILoggingEvent> {
    private final KeyValuePair service;

    Console(String process) {
      service = new KeyValuePair("service", process);
    }

    @Override
    protected void append(ILoggingEvent event) {
      var line = (LoggingEvent) event;
      line.addKeyValuePair(service);
      String id = RequestId.current();
      if (!id.isEmpty()) {
        line.addKeyValuePair(new KeyValuePair(REQUEST_ID, id));
      }
      super.append(line);
    }
  }
}
