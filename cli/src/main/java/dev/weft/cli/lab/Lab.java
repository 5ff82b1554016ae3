package dev.weft.cli.lab;

import dev.weft.cli.client.Api;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A lab file that has been read, and the server that it is meant for. */
record Lab(
    List<Entry> entries,
    Map<String, Entry> byName,
    Mistakes mistakes,
    Resources resources,
    Receipts receipts) {
  static Lab read(Path file, Api api) throws IOException {
    var mistakes = new Mistakes(file);
    List<Entry> entries = LabReader.read(file, mistakes);
    if (!Files.isRegularFile(file)) {
      throw new IOException(
          file + " is not a file. Weft knows a lab by its path, so save it first.");
    }
    var resources = new Resources(api);
    Map<String, Entry> byName = Naming.of(entries, resources, mistakes);
    return new Lab(
        entries, byName, mistakes, resources, new Receipts(api, resources, byName, file));
  }

  /** The names that this file once made, and no longer has. */
  List<String> dropped() {
    return receipts.names().stream().filter(name -> !byName.containsKey(name)).toList();
  }
}
