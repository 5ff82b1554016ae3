package dev.weft.it.bench;

import dev.weft.it.rig.Program;
import dev.weft.testkit.SharedFiles;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Runs a program to its end, and returns its output. */
final class Tools {
  private Tools() {}

  static String shared(String name, String... arguments) {
    return run(List.of("python3", SharedFiles.get("tools/" + name).toString()), arguments);
  }

  static long liveHeapBytes(Program weft) {
    return Long.parseLong(
        jcmd(weft, "GC.class_histogram").replaceAll("(?s).*Total +\\d+ +", "").strip());
  }

  static String jcmd(Program jvm, String... arguments) {
    return run(List.of(System.getProperty("java.home") + "/bin/jcmd", "" + jvm.pid()), arguments);
  }

  static String run(List<String> program, String... arguments) {
    List<String> command = Stream.concat(program.stream(), Stream.of(arguments)).toList();
    return new Program(Program.ROOT, Map.of(), command).succeeded();
  }
}
