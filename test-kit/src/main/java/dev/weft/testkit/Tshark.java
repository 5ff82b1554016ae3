package dev.weft.testkit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Reads a capture file with Wireshark's tshark. For tests tagged interop. */
public record Tshark(Path file) {
  /** Returns a line for each packet, with commas between these fields. */
  public List<String> fields(String... names) {
    List<String> options =
        new ArrayList<>(List.of("-T", "fields", "-E", "separator=,", "-E", "aggregator=+"));
    for (String name : names) {
      options.addAll(List.of("-e", name));
    }
    return run(options).lines().toList();
  }

  /** Returns every packet's whole tree. */
  public String details() {
    return run(List.of("-V"));
  }

  private String run(List<String> options) {
    // Short Sends look like RPC, and a port picked at random may be one that tshark knows.
    String always =
        "tshark -n --disable-protocol rpcordma -o tcp.try_heuristic_first:TRUE -o ip.check_checksum:TRUE -o tcp.check_checksum:TRUE -r";
    List<String> command = new ArrayList<>(List.of(always.split(" ")));
    command.add(file.toString());
    command.addAll(options);
    try {
      Process tshark =
          new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.DISCARD).start();
      String output = tshark.inputReader().readAllAsString();
      if (tshark.onExit().join().exitValue() != 0) {
        throw new IOException("tshark could not read " + file);
      }
      return output;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
