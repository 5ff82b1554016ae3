package dev.weft.cli;

import dev.weft.cli.shell.Exit;
import dev.weft.cli.shell.Terminal;
import dev.weft.cli.shell.Tty;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** The work on which {@code weft warm} trains, beside the demo: what users do first, and most. */
final class Rehearsal {
  private static final String COMMANDS =
      """
      --help
      fabric create fat-tree made --radix 16 --hosts 1024
      fabric export made -o made.topo
      fabric import made.topo lab
      fabric delete made
      fabric list
      fabric show lab --json
      fabric nodes lab
      fabric ports lab leaf0001/5
      fabric analyze lab
      trace lab host00000 host01023
      fault cut lab leaf0001/12
      fault list lab
      fault reset lab
      adapter create a --model ib --fabric lab
      adapter create b --model ib --fabric lab
      connect listen b 7471
      connect open a b 7471 --id c
      connect send c hello
      connect send c --op write --size 4K --count 100
      connect show c
      adapter show a
      connect disconnect c
      apply lab.yaml
      fabric traffic start small --pattern all-to-all
      top small --interval 100ms
      events
      delete lab.yaml
      """;

  private static final String LAB = "fabrics: [{id: small, fatTree: {radix: 4, hosts: 8}}]";

  private Rehearsal() {}

  /** Takes the URL of a Weft whose token is in the current folder, and writes files there. */
  public static void main(String[] arguments) throws IOException {
    Files.writeString(Path.of("lab.yaml"), LAB);
    var settings = Map.of("WEFT_SERVER", arguments[0], "WEFT_TOKEN_FILE", "token");
    for (String line : COMMANDS.lines().toList()) {
      var nowhere = OutputStream.nullOutputStream();
      var terminal =
          new Terminal(settings, InputStream.nullInputStream(), nowhere, System.err, Tty::is);
      if (Weft.run(terminal, line.split(" ")) != Exit.OK) {
        System.err.println("That was: weft " + line);
        System.exit(Exit.FAILED);
      }
    }
    System.exit(Exit.OK);
  }
}
