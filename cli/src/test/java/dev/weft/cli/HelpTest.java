package dev.weft.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import dev.weft.cli.shell.Terminal;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

class HelpTest {
  private static final Pattern EXAMPLE = Pattern.compile("weft ([^|>)]*?)(  | [|>]|\\)|$)");

  @Test
  void everyCommandHasADescriptionAndExamplesThatParse() {
    var nowhere = OutputStream.nullOutputStream();
    var terminal =
        new Terminal(Map.of(), InputStream.nullInputStream(), nowhere, nowhere, _ -> false);
    CommandLine weft =
        Weft.commandLine(terminal, _ -> true).setCaseInsensitiveEnumValuesAllowed(true);
    for (CommandLine command : below(weft).toList()) {
      String name = command.getCommandSpec().qualifiedName();
      var help = command.getCommandSpec().usageMessage();
      assertThat(String.join("", help.description())).as(name).isNotBlank();
      List<String> examples =
          Arrays.stream(help.footer())
              .flatMap(
                  line -> EXAMPLE.matcher(line.formatted().replaceAll("\".*\"", "X")).results())
              .map(found -> found.group(1))
              .toList();
      assertThat(examples).as(name).isNotEmpty();
      for (String example : examples) {
        assertThatCode(() -> weft.parseArgs(example.split(" ")))
            .as(example)
            .doesNotThrowAnyException();
      }
    }
  }

  private static Stream<CommandLine> below(CommandLine command) {
    return Stream.concat(
        Stream.of(command), command.getSubcommands().values().stream().flatMap(HelpTest::below));
  }
}
