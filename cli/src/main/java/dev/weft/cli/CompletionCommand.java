package dev.weft.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.cli.shell.Terminal;
import java.util.function.Supplier;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** {@code weft completion}. */
@Command(
    name = "completion",
    description = "Prints a script that completes commands and options in bash or zsh.",
    footer = {
      "  source <(weft completion bash)",
      "  weft completion zsh > ~/.weft.zsh && echo 'source ~/.weft.zsh' >> ~/.zshrc"
    })
final class CompletionCommand implements Runnable {
  enum Shell {
    BASH,
    ZSH
  }

  @Parameters(paramLabel = "SHELL", description = "bash or zsh. One script serves both.")
  Shell shell = Shell.BASH;

  private final Terminal terminal;
  private final Supplier<CommandLine> everything;

  CompletionCommand(Terminal terminal, Supplier<CommandLine> everything) {
    this.terminal = terminal;
    this.everything = everything;
  }

  @Override
  public void run() {
    String script = AutoComplete.bash("weft", everything.get());
    terminal.write(script.getBytes(UTF_8));
  }
}
