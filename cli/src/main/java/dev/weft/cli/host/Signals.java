package dev.weft.cli.host;

import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.time.Duration;
import java.util.function.IntSupplier;

/** The first SIGTERM or SIGINT stops the process in good order, and a second ends it at once. */
final class Signals {
  /** A wrapper such as {@code timeout} signals both its child and the child's group. */
  private static final Duration SAME_SIGNAL = Duration.ofMillis(250);

  private final IntSupplier stop;
  private boolean signalled;
  private long firstNanos;

  private Signals(IntSupplier stop) {
    this.stop = stop;
  }

  /** Takes the signals over from the JVM. The stop returns the exit code. */
  static void handle(IntSupplier stop) throws ReflectiveOperationException {
    var signals = new Signals(stop);
    on("INT", () -> signals.receive(2));
    on("TERM", () -> signals.receive(15));
  }

  /** Each signal has a thread of its own. */
  private void receive(int number) {
    synchronized (this) {
      if (signalled) {
        if (System.nanoTime() - firstNanos > SAME_SIGNAL.toNanos()) {
          Runtime.getRuntime().halt(128 + number);
        }
        return;
      }
      signalled = true;
      firstNanos = System.nanoTime();
    }
    Runtime.getRuntime().exit(stop.getAsInt());
  }

  /** By reflection, because javac's warning about {@code sun.misc.Signal} cannot be silenced. */
  private static void on(String name, Runnable action) throws ReflectiveOperationException {
    Class<?> signal = Class.forName("sun.misc.Signal");
    Class<?> handler = Class.forName("sun.misc.SignalHandler");
    var run =
        MethodHandles.publicLookup()
            .findVirtual(Runnable.class, "run", MethodType.methodType(void.class))
            .bindTo(action);
    signal
        .getMethod("handle", signal, handler)
        .invoke(
            null,
            signal.getConstructor(String.class).newInstance(name),
            MethodHandleProxies.asInterfaceInstance(
                handler, MethodHandles.dropArguments(run, 0, signal)));
  }
}
