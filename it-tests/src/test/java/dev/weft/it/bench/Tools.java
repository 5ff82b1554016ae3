package dev.weft.it.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.Program;
import dev.weft.testkit.SharedFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Runs a program to its end, and returns its output. */
final class Tools {
  private Tools() {}

  static String shared(String name, String... arguments) {
    return run(List.of("python3", SharedFiles.get("tools/" + name).toString()), arguments);
  }

  static Path fatTree(Path folder, int radix, int hosts) throws IOException {
    Path file = folder.resolve("fat-tree-%d-%d.topo".formatted(radix, hosts));
    return Files.writeString(file, shared("fat-tree", "" + radix, "" + hosts));
  }

  static long liveHeapBytes(Program weft) {
    return Long.parseLong(
        jcmd(weft, "GC.class_histogram").replaceAll("(?s).*Total +\\d+ +", "").strip());
  }

  /** The bytes committed for each of a JVM's uses. It must track its native memory. */
  static Map<String, Long> committedBytes(Program jvm) {
    Map<String, Long> bytes = new HashMap<>();
    Pattern.compile("- +([\\w -]+) \\(reserved=\\d+, committed=(\\d+)")
        .matcher(jcmd(jvm, "VM.native_memory", "scale=b"))
        .results()
        .forEach(use -> bytes.put(use.group(1), Long.valueOf(use.group(2))));
    assertThat(bytes).containsKeys("Java Heap", "Code", "Metaspace");
    return bytes;
  }

  static String jcmd(Program jvm, String... arguments) {
    return run(List.of(System.getProperty("java.home") + "/bin/jcmd", "" + jvm.pid()), arguments);
  }

  static String run(List<String> program, String... arguments) {
    List<String> command = Stream.concat(program.stream(), Stream.of(arguments)).toList();
    return new Program(Program.ROOT, Map.of(), command).succeeded();
  }
}
