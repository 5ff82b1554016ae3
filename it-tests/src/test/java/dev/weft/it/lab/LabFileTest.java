package dev.weft.it.lab;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.Labs;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Files as people save and type them, and their mistakes. */
class LabFileTest extends WithLab {
  private static final String FABRIC = "fabrics: [{id: lab-typo, fatTree: {radix: 4, hosts: 4}}]\n";
  private static final String CLEAN =
      """
      fabrics:
        - id: "no"
          fatTree: {radix: 4, hosts: 4}
      partitions:
        - pkey: "0x12"
          members: [{guid: "0x0200000200000000", index0: true}]
      traffic:
        - {pattern: ALL_TO_ALL, demandBytesPerSecond: "1000000000", duration: 300s}
      faults:
        - {fabricPort: leaf0000/ports/3, linkDown: {}, startDelay: 5400s}
      """;

  @Test
  void everySpellingIsTheSameLab() throws IOException {
    Map<String, String> made = apply(CLEAN).succeeded();
    String json =
        """
        {
        \t"fabrics": [{"id":\t"no", "fatTree": {"radix": 4, "hosts": 4.0}, "torus": null}],
        \t"partitions": [{"pkey": "0x12", "members": [{"guid": "0x0200000200000000", "index0": true}]}],
        \t"traffic": [{"pattern":"ALL_TO_ALL","demandBytesPerSecond":1.0E9,"duration":"300s"}],
        \t"faults": [{"fabricPort": "leaf0000/ports/3", "linkDown": {}, "startDelay": "5400s"}]
        }
        """;
    for (String text :
        List.of(
            "\uFEFF" + CLEAN.replace("\n", "\r\n"),
            CLEAN.replace("\n", " # a comment\n"),
            CLEAN.replace("\n", "\t\n"),
            CLEAN.replace(" ", "\u00a0"),
            CLEAN.replace("id: ", "id:\t"),
            CLEAN.replace("\"", "").replace("true", "on"),
            CLEAN.replace("\"1000000000\"", "1e9").replace("300s", "5m").replace("5400s", "1h30m"),
            CLEAN.replace("fatTree", "fat_tree").replace("ALL_TO_ALL", "all-to-all"),
            CLEAN.replace("- {pattern", "- {parent: fabrics/no, pattern").replace("0x12", "0X0012"),
            "---\n" + CLEAN.replace("traffic:", "---\ntraffic:") + "---\n",
            "x-tree: &tree {radix: 4, hosts: 9}\n" + CLEAN.replace("radix: 4,", "<<: *tree,"),
            json.replace("/", "\\/"),
            json)) {
      Map<String, String> again = apply(text).succeeded();
      assertThat(again.keySet()).as(text).isEqualTo(made.keySet());
      assertThat(again.values()).as(text).containsOnly("UNCHANGED");
    }
    Files.writeString(file(), CLEAN, UTF_16);
    assertThat(delete().succeeded().values()).hasSize(4).containsOnly("DELETED");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          adaptors: []                                         | 2:1  | Did you mean "adapters"?
          adapters: [{modle: ib}]                              | 2:13 | Did you mean "model"?
          adapters: [{model: ib, limits: {maxQp: many}}]       | 2:40 | maxQp is "many". Use a number
          adapters: [{model: ib, limits: {maxQp: 010}}]        | 2:40 | octal
          adapters: [{model: ib, limits: {maxQp: 1.5}}]        | 2:40 | a whole number
          adapters: [{model: ib, limits: {maxQp: 3e9}}]        | 2:40 | 32 bits
          adapters: [{model: [ib]}]                            | 2:20 | one value
          adapters: [{model: }]                                | 2:19 | has no value
          adapters: [ib]                                       | 2:12 | takes fields
          adapters: [{model: cxbg3}]                           | 2:20 | Did you mean "cxgb3"?
          adapters: [{model: iwarp}]                           | 2:20 | linkLayer is ETHERNET
          adapters: [{id: a}]                                  | 2:12 | model: value is required
          adapters: [{id: a b, model: ib}]                     | 2:17 | not allowed
          adapters: [{model: ib, model: ib}]                   | 2:24 | also on line 2
          adapters: [{id: a, model: ib}, {id: a, model: ib}]   | 2:37 | adapters/a is also on line 2
          adapters: [{model: ib, node: host00001}]             | 2:30 | Did you mean "host00001 HCA-1"?
          adapters: [{model: ib, fabric: lab-tpyo}]            | 2:32 | Did you mean "lab-typo"?
          listeners: [{adapter: nobody}]                       | 2:23 | neither in this file nor on the server
          listeners: [{adapter: a, port: 70000}]               | 2:32 | 65535
          listeners: [{autoAccept: yes, auto_accept: no}]      | 2:31 | two spellings
          partitions: [{pkey: 18}]                             | 2:21 | Use 0x and hex digits
          traffic: [{pattern: RING}]                           | 2:21 | RING_ALL_REDUCE
          traffic: [{pattern: INCAST, duration: 5}]            | 2:39 | its unit
          traffic: [{pattern: INCAST, duration: 5min}]         | 2:39 | such as 250ms
          traffic: [{pattern: INCAST, duration: 999999d}]      | 2:39 | 292 years
          traffic: [{pattern: INCAST, hosts: [leaf0000, x]}]   | 2:47 | no node "x"
          faults: [{fabricPort: leaf0000/ports/9, flap: {}}]   | 2:23 | Its cabled ports are [1, 2, 3, 4]
          faults: [{node: leaf0000}]                           | 2:10 | linkDown or flap
          faults: [{flap: {}, linkDown: {}}]                   | 2:21 | cannot go with flap
          faults: [{adapter: nobody, badCrc: {}}]              | 2:20 | adapters/nobody
          faults: [{startTime: 2030-01-01}]                    | 2:22 | its zone
          `\ttraffic: []`                                      | 2:1  | TAB
          traffic: [*missing]                                  | 2:11 | undefined alias
          traffic: [&a {<<: *a}]                               | 2:11 | merges inside each other
          """)
  void aMistakeIsReportedWithItsPlaceBeforeAnythingIsMade(String line, String place, String words) {
    apply(FABRIC + line).failed("lab.yaml:" + place + ": ", words, "Nothing was changed.");
    assertThat(exists("fabrics/lab-typo")).isFalse();
  }

  @Test
  void severalMistakesAreReportedAtOnce() {
    apply(FABRIC + "traffic:\n- patern: INCAST\n- seed: x\n")
        .failed("lab.yaml:3:3:", "lab.yaml:4:9:");
  }

  @Test
  void whatIsNoLabOrIsTooLargeIsRefused() throws IOException {
    apply("# Nothing yet\n").failed("makes nothing");
    apply("#".repeat(5 << 20)).failed("4 MiB");
    apply("fabrics: " + "[".repeat(10_000)).failed("Nesting");
    var laughs = new StringBuilder("x-0: &a0 {seed: 1}\n");
    for (int i = 1; i < 10; i++) {
      laughs.append("x-%d: &a%d {<<: [%s]}\n".formatted(i, i, ("*a" + (i - 1) + ",").repeat(9)));
    }
    apply(laughs + "traffic: [*a9]").failed("aliases expanded");
    Files.writeString(file(), "# caf\u00e9\n" + FABRIC, ISO_8859_1);
    run("apply", file()).failed("not UTF-8");
    apply("// A lab\n{\"fabrics\": []}").failed("A comment starts with #");
    run("apply", folder).failed("is a folder");
  }

  @Test
  void aDamagedFileIsPlannedOrRefusedWithAPlace() {
    for (int seed = 0; seed < 60; seed++) {
      var random = new Random(seed);
      var text = new StringBuilder(CLEAN);
      int at = random.nextInt(text.length());
      String marks = "{}[]:,-&*!|>'\"#%/ \n\t0x";
      text.replace(at, at + random.nextInt(4), "" + marks.charAt(random.nextInt(marks.length())));
      Labs result = apply(text.toString(), "--dry-run");
      if (result.exitCode() != 0) {
        assertThat(result.err()).as("seed " + seed).containsPattern("lab.yaml:\\d+:\\d+: ");
      }
    }
  }
}
