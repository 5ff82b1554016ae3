package dev.weft.testing;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.regex.Pattern;

/** Finds or starts the one Weft of this JVM. It tries once, so a failure costs one wait. */
final class SharedWeft {
  private static final String WAYS =
      " Put weft on the PATH, set WEFT_SERVER or WEFT_PROGRAM, or add Testcontainers and build the"
          + " image in Weft's checkout: docker build -t weft -f deploy/Dockerfile .";

  private static final FutureTask<Weft> START = new FutureTask<>(SharedWeft::find);

  static {
    // On a thread of its own, so that the first test's timeout does not spoil it for the others.
    var starter = new Thread(START, "weft-start");
    starter.setDaemon(true);
    starter.start();
  }

  private SharedWeft() {}

  static Weft get() {
    try {
      return START.get();
    } catch (ExecutionException e) {
      Throwable why = Objects.requireNonNull(e.getCause());
      throw new IllegalStateException(why.getMessage(), why);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("Interrupted while Weft was starting.", e);
    }
  }

  private static Weft find() throws IOException {
    String server = setting("WEFT_SERVER");
    if (!server.isEmpty()) {
      Weft weft = Weft.at(server, token());
      String authorities = setting("WEFT_TLS_CA");
      return authorities.isEmpty() ? weft : weft.trusting(Path.of(authorities));
    }
    String program = setting("WEFT_PROGRAM");
    String image = setting("WEFT_IMAGE");
    if (program.isEmpty() && image.isEmpty()) {
      program = onPath().orElse("");
    }
    if (!program.isEmpty()) {
      return WeftProcess.startForThisJvm(program);
    }
    try {
      return WeftContainer.startForThisJvm(image);
    } catch (NoClassDefFoundError e) {
      throw new IOException("There is no Weft to test with, and no Testcontainers." + WAYS, e);
    } catch (RuntimeException e) {
      throw new IOException("Weft's container did not start (" + e.getMessage() + ")." + WAYS, e);
    }
  }

  private static String token() throws IOException {
    String file = setting("WEFT_TOKEN_FILE");
    try {
      return file.isEmpty() ? setting("WEFT_TOKEN") : Files.readString(Path.of(file)).strip();
    } catch (IOException e) {
      throw new IOException("WEFT_TOKEN_FILE cannot be read: " + e, e);
    }
  }

  private static Optional<String> onPath() {
    return Pattern.compile(File.pathSeparator)
        .splitAsStream(System.getenv().getOrDefault("PATH", ""))
        .map(folder -> Path.of(folder, "weft").toAbsolutePath())
        .filter(file -> Files.isRegularFile(file) && Files.isExecutable(file))
        .map(Path::toString)
        .findFirst();
  }

  private static String setting(String name) {
    return System.getProperty(name, System.getenv().getOrDefault(name, "")).strip();
  }
}
