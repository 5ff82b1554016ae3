package dev.weft.cli.shell;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.kit.error.Waits;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.IntPredicate;

/** A command's surroundings. All text goes out through here, so none can hold a terminal escape. */
public final class Terminal {
  private static final String CLEAR_LINE = "\r\033[K";

  /** Whoever read standard output has gone. */
  static final class ClosedPipe extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  private final Map<String, String> environment;
  private final InputStream in;
  private final OutputStream out;
  private final PrintStream err;
  private final IntPredicate isTty;
  private final CountDownLatch stop = new CountDownLatch(1);
  private volatile boolean stopsItself;
  private boolean showsStatus;

  /** {@code isTty} says of a file descriptor whether it is a terminal. */
  public Terminal(
      Map<String, String> environment,
      InputStream in,
      OutputStream out,
      OutputStream err,
      IntPredicate isTty) {
    this.environment = environment;
    this.in = in;
    this.out = out;
    this.err = new PrintStream(err, true, UTF_8);
    this.isTty = isTty;
  }

  /** Returns an environment variable, or an empty string. */
  public String variable(String name) {
    return environment.getOrDefault(name, "");
  }

  public InputStream in() {
    return in;
  }

  public boolean outIsTty() {
    return isTty.test(1);
  }

  /** Whether standard output is a terminal that can be redrawn. */
  public boolean canDraw() {
    return !isDumb() && outIsTty();
  }

  /** Writes a line of the result. */
  public void print(String line) {
    print(List.of(line));
  }

  public void print(List<String> lines) {
    write(join(lines, "\n").getBytes(UTF_8));
  }

  /** Replaces what is on the screen. Long lines are cut, not wrapped. */
  public void draw(List<String> lines) {
    write(("\033[?7l\033[H" + join(lines, "\033[K\n") + "\033[J\033[?7h").getBytes(UTF_8));
  }

  public void write(byte[] bytes) {
    write(bytes, bytes.length);
  }

  /** Writes to standard output as it is. */
  public synchronized void write(byte[] bytes, int length) {
    clearStatus();
    try {
      out.write(bytes, 0, length);
    } catch (IOException e) {
      throw String.valueOf(e.getMessage()).contains("Broken pipe")
          ? new ClosedPipe()
          : new UncheckedIOException(e);
    }
  }

  /** Writes to standard error. */
  public synchronized void note(String text) {
    clearStatus();
    err.print(join(text.lines().toList(), "\n"));
  }

  /** Shows that work goes on, if it takes long and standard error is a terminal. */
  public Progress progress(String work) {
    return new Progress(this, work);
  }

  boolean canShowStatus() {
    return !isDumb() && isTty.test(2);
  }

  synchronized void showStatus(String line) {
    err.print(CLEAR_LINE + "\033[?7l" + printable(line) + "\033[?7h");
    showsStatus = true;
  }

  synchronized void clearStatus() {
    if (showsStatus) {
      err.print(CLEAR_LINE);
      showsStatus = false;
    }
  }

  /** From now on, Ctrl-C only ends {@link #pause}, and the command finishes its work. */
  public void catchStop() {
    stopsItself = true;
  }

  /** Asks the command to stop, and says whether it will. */
  public boolean requestStop() {
    stop.countDown();
    return stopsItself;
  }

  /** Waits, and says whether to go on. */
  public boolean pause(Duration time) {
    try {
      return !stop.await(time.toMillis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      throw Waits.interrupted();
    }
  }

  private boolean isDumb() {
    return variable("TERM").equals("dumb");
  }

  private static String join(List<String> lines, String end) {
    var text = new StringBuilder();
    lines.forEach(line -> text.append(printable(line)).append(end));
    return text.toString();
  }

  /** Spells out control characters, and those that reorder or hide text. */
  static String printable(String text) {
    var shown = new StringBuilder(text.length());
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (Character.isISOControl(c) || Character.getType(c) == Character.FORMAT) {
        shown.append((c < 0x100 ? "\\x%02x" : "\\u%04x").formatted((int) c));
      } else {
        shown.append(c);
      }
    }
    return shown.toString();
  }
}
