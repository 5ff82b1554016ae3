package dev.weft.cli;

import dev.weft.cli.sysfs.FileTree;
import dev.weft.cli.sysfs.HostFiles;
import dev.weft.kit.error.ApiException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code weft sysfs}. */
@Command(
    name = "sysfs",
    description = "Keeps DIR/class/infiniband as one host of a running Weft would have it.")
final class SysfsCommand implements Callable<Integer> {
  @Parameters(
      index = "0",
      paramLabel = "HOST",
      description = "The first word of its CAs' descriptions.")
  String host = "";

  @Parameters(index = "1", paramLabel = "DIR", description = "What stands for /sys.")
  Path folder = Path.of("");

  @Mixin ServerOptions weft = new ServerOptions();

  @Option(names = "--fabric", paramLabel = "ID", description = "Needed if several have this host.")
  String fabric = "";

  @Option(
      names = "--interval",
      paramLabel = "SECONDS",
      description = "The pause between updates. Default: ${DEFAULT-VALUE}.")
  double interval = 1;

  @Option(names = "--once", description = "Writes the tree and exits.")
  boolean once;

  @Override
  public Integer call() throws IOException, InterruptedException {
    checkOptions();
    try (var client = weft.client()) {
      HostFiles source;
      Map<String, String> files;
      try {
        source = HostFiles.find(client, host, fabric);
        files = source.read();
      } catch (UncheckedIOException e) {
        throw weft.noAnswer(e);
      }
      try (var tree = new FileTree(folder)) {
        tree.show(files);
        System.out.println(tree.root() + " shows " + host + " of " + source.fabric() + ".");
        if (!once) {
          follow(source, tree);
        }
      }
    }
    return 0;
  }

  private void checkOptions() {
    if (host.isBlank()) {
      throw new IllegalArgumentException("HOST is empty. Give a host's name, such as node01.");
    }
    if (!(interval >= 0.01 && interval <= 3600)) {
      throw new IllegalArgumentException("--interval must be from 0.01 to 3600 seconds.");
    }
  }

  /** Runs until a signal. While Weft is away, the files keep their last values. */
  private void follow(HostFiles source, FileTree tree) throws IOException, InterruptedException {
    boolean away = false;
    while (true) {
      Thread.sleep(Duration.ofMillis(Math.round(interval * 1000)));
      Map<String, String> files;
      try {
        files = source.read();
      } catch (ApiException | UncheckedIOException e) {
        if (!away) {
          System.err.println("The files stand still until Weft answers: " + e.getMessage());
        }
        away = true;
        continue;
      }
      tree.show(files);
      if (away) {
        System.err.println("Weft answers again.");
      }
      away = false;
    }
  }
}
