package dev.weft.cli;

import dev.weft.cli.shell.ClientCommand;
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
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code weft sysfs}. */
@Command(
    name = "sysfs",
    description = "Keeps DIR/class/infiniband as one host of a running Weft would have it.",
    footer = "  weft sysfs node01 /tmp/sys --fabric lab")
final class SysfsCommand extends ClientCommand implements Callable<Integer> {
  @Parameters(
      index = "0",
      paramLabel = "HOST",
      description = "The first word of its CAs' descriptions.")
  String host = "";

  @Parameters(index = "1", paramLabel = "DIR", description = "What stands for /sys.")
  Path folder = Path.of("");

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
    try (var client = client()) {
      HostFiles source = HostFiles.find(client, host, fabric);
      Map<String, String> files = source.read();
      try (var tree = new FileTree(folder)) {
        tree.show(files);
        terminal().print(tree.root() + " shows " + host + " of " + source.fabric() + ".");
        if (!once) {
          follow(source, tree);
        }
      }
    }
    return 0;
  }

  private void checkOptions() {
    check(!host.isBlank(), "HOST is empty. Give a host's name, such as node01.");
    check(interval >= 0.01 && interval <= 3600, "--interval must be from 0.01 to 3600 seconds.");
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
          terminal().note("The files stand still until Weft answers: " + e.getMessage());
        }
        away = true;
        continue;
      }
      tree.show(files);
      if (away) {
        terminal().note("Weft answers again.");
      }
      away = false;
    }
  }
}
