package dev.weft.cli;

import dev.weft.cli.log.Logs;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.event.Level;
import picocli.CommandLine.Option;

/** How a server logs, and how it stops. */
final class OperatingOptions {
  @Option(
      names = "--log-format",
      paramLabel = "FORMAT",
      defaultValue = "${env:WEFT_LOG_FORMAT}",
      description = "text or json. Default: WEFT_LOG_FORMAT, or text for up and json for serve.")
  Logs.@Nullable Format format;

  @Option(
      names = "--log-level",
      paramLabel = "LEVEL",
      defaultValue = "${env:WEFT_LOG_LEVEL}",
      description =
          "error, warn, info or debug. Default: WEFT_LOG_LEVEL, or warn for up and info for serve.")
  @Nullable Level level;

  @Option(
      names = "--drain-seconds",
      paramLabel = "N",
      description = "How long calls in flight get to finish at a stop. Default: ${DEFAULT-VALUE}.")
  int drainSeconds = 10;

  /** Sets the log up. The arguments are the command's defaults. */
  void startLog(String process, Logs.Format usualFormat, Level usualLevel) {
    Logs.use(
        Objects.requireNonNullElse(format, usualFormat),
        Objects.requireNonNullElse(level, usualLevel),
        process);
  }

  Duration drainLimit() {
    if (drainSeconds < 0) {
      throw new IllegalArgumentException("--drain-seconds must be 0 or more");
    }
    return Duration.ofSeconds(drainSeconds);
  }
}
