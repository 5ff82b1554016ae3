package dev.weft.cli.commands;

import dev.weft.cli.client.Api;
import dev.weft.cli.client.Json;
import dev.weft.cli.shell.ReportingCommand;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.PositionalParamSpec;

/** A command that takes resources' names, and requests as options. */
abstract class ApiCommand extends ReportingCommand {
  /** The request that the options from a {@link Form} make. */
  final Json form() {
    return Form.read(parsed());
  }

  /** The same with this field of a oneof chosen, even if none of its options is given. */
  final Json formWith(String choice) {
    Json request = form();
    return request.has(choice) ? request : request.with(choice, Json.of().value());
  }

  /** Returns a positional argument, or an empty string. */
  final String argument(int index) {
    return parsed().matchedPositionalValue(index, "");
  }

  /** Returns the path of a resource that is given by its id or its name. */
  final String path(String collection, String given) {
    String id =
        given.startsWith(collection + "/") ? given.substring(collection.length() + 1) : given;
    check(!id.matches("\\.{0,2}"), "'" + given + "' names none of the " + id(collection) + ".");
    return collection + "/" + Api.escape(id);
  }

  /** Lets a host's name stand for its only CA. Any other name of a node is left to the API. */
  final String node(String fabric, String given) {
    if (!given.matches("[^ /]+")) {
      return given;
    }
    List<Json> cas = api().get(Api.query(fabric + "/nodes", "host", given)).list("nodes");
    List<String> names = cas.stream().map(ca -> ca.text("description")).toList();
    if (cas.isEmpty() || names.contains(given)) {
      return given;
    }
    check(
        cas.size() == 1,
        given + " has several CAs. Name one: '" + String.join("', '", names) + "'.");
    return cas.getFirst().text("guid");
  }

  /** Deletes a resource, and says so. */
  final void remove(String path, boolean force) {
    String url = force ? Api.query(path, "force", true) : path;
    report(during("Deleting " + path, () -> api().delete(url)), "Deleted " + path + ".");
  }

  /** Gives a subcommand the fields of a request as options, if it is wanted. */
  static void addForm(
      CommandSpec group, Predicate<String> wanted, String name, String request, String... except) {
    CommandSpec command = child(group, name);
    if (command.names().stream().anyMatch(wanted)) {
      new Form(wanted).add(command, request, except);
    }
  }

  static CommandSpec child(CommandSpec group, String name) {
    return Objects.requireNonNull(group.subcommands().get(name)).getCommandSpec();
  }

  /** Makes a command that no annotation describes. Without an action, it is a group. */
  static CommandSpec command(Object action, String description, List<String> examples) {
    var command = CommandSpec.wrapWithoutInspection(action);
    command.usageMessage().description(description).footer(examples.toArray(String[]::new));
    return command;
  }

  static PositionalParamSpec.Builder parameter(int index, String label, String description) {
    return PositionalParamSpec.builder()
        .index("" + index)
        .paramLabel(label)
        .description(description)
        .type(String.class)
        .arity("1")
        .required(true);
  }

  static String id(String name) {
    return name.substring(name.lastIndexOf('/') + 1);
  }

  /** Shows the fields that are set as {@code name=value}, at any depth. */
  static String settings(Json message) {
    return message.fields().stream()
        .filter(field -> !message.text(field).matches("|0|0\\.0|false|\\[]|\\{}|.*_UNSPECIFIED"))
        .map(
            field ->
                message.get(field).fields().isEmpty()
                    ? Form.dashed(field) + "=" + message.text(field).replace(", ", ",")
                    : settings(message.get(field)))
        .filter(text -> !text.isEmpty())
        .collect(Collectors.joining(" "));
  }
}
