package dev.weft.cli.shell;

import java.time.Duration;

/**
 * One line on standard error that says what is being done, and for how long. It leaves no trace.
 */
public final class Progress implements AutoCloseable {
  private static final Duration TICK = Duration.ofMillis(250);

  private final Terminal terminal;
  private final Thread painter;
  private volatile String work;
  private boolean closed;

  Progress(Terminal terminal, String work) {
    this.terminal = terminal;
    this.work = work;
    painter = Thread.ofPlatform().daemon().unstarted(this::paint);
    painter.start();
  }

  public void show(String newWork) {
    work = newWork;
  }

  private void paint() {
    long start = System.nanoTime();
    try {
      Thread.sleep(TICK);
      if (terminal.canShowStatus()) {
        while (paintOnce(Duration.ofNanos(System.nanoTime() - start))) {
          Thread.sleep(TICK);
        }
      }
    } catch (InterruptedException done) {
      Thread.currentThread().interrupt();
    }
  }

  private synchronized boolean paintOnce(Duration taken) {
    if (!closed) {
      terminal.showStatus(work + "... " + taken.toSeconds() + "s");
    }
    return !closed;
  }

  @Override
  public synchronized void close() {
    closed = true;
    painter.interrupt();
    terminal.clearStatus();
  }
}
