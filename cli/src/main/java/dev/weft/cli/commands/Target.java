package dev.weft.cli.commands;

/** A node, and perhaps one of its ports. The port is empty if it is not given. */
record Target(String node, String port) {
  /** Reads {@code leaf0001}, {@code leaf0001/5}, {@code leaf0001/ports/5} or a whole name. */
  static Target of(String text) {
    String node = text.replaceFirst("(/ports)?/\\d+$", "");
    return new Target(node, node.equals(text) ? "" : ApiCommand.id(text));
  }
}
