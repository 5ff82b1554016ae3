package dev.weft.fabric.formats;

import static dev.weft.fabric.Samples.FULL;
import static dev.weft.fabric.Samples.GROUPED;
import static dev.weft.fabric.Samples.lines;
import static dev.weft.fabric.Samples.read;
import static dev.weft.fabric.formats.Texts.gzip;
import static dev.weft.fabric.formats.Texts.refusal;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.google.protobuf.ByteString;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.error.ApiException;
import java.io.IOException;
import java.util.List;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TopologyFileTest {
  private static final String BACK_TO_BACK =
      """
      caguid=0x10
      Ca 1 "H-0000000000000010" # "left"
      [1](11) "H-0000000000000020"[1] (21) # lid 1 lmc 0 "right" lid 2 4xFDR10

      caguid=0x20
      Ca 1 "H-0000000000000020" # "right"
      [1](21) "H-0000000000000010"[1] (11) # lid 2 lmc 0 "left" lid 1 4xFDR10
      """;

  private static final List<String> EVERY_FORM =
      List.of(GROUPED, FULL, BACK_TO_BACK, Texts.PORTS, Texts.SHORT, Texts.LINK_INFO);

  @Test
  void groupedAndFullOutputGiveOneFabric() {
    assertThat(lines(read(GROUPED).topology()))
        .containsExactlyInAnyOrderElementsOf(lines(read(FULL).topology()))
        .contains(
            "200000400000100/2 guid 200000400000102 lid 6 lmc 1 200000400000021/13 1xSDR",
            "200000400000030/1 guid 200000400000030 lid 14 lmc 0 200000400000200/1 2xHDR",
            "200000400000040/2 guid 0 lid 0 lmc 0 down");
    assertThat(read(GROUPED).warnings()).isEmpty();
    assertThat(read(FULL).warnings()).isEmpty();
  }

  @Test
  void howAFileWasSavedChangesNothing() {
    List<UnaryOperator<String>> savings =
        List.of(
            text -> text.replace("\n", "\r\n"),
            text -> text.replace("\n", "\r"),
            text -> "\uFEFF" + text,
            text -> text.replace("\t", "    "),
            text -> text.replace("\t", ""),
            text -> text.replace("\t", "\u00a0"),
            text -> text.replace("\n", "  \n"),
            text -> text.replace("\n\n", "\n"),
            text -> text.indent(4),
            text -> text.replaceAll("(?m)^.+$", "\033[1;32m$0\033[m\033[K"),
            String::strip,
            text ->
                "[root@head ~]# ibnetdiscover\nSwitch room 2\n"
                    + text
                    + "[1]+ Done\n[root@head ~]# ");
    for (String original : EVERY_FORM) {
      for (UnaryOperator<String> save : savings) {
        TopologyFile saved = read(save.apply(original));
        assertThat(lines(saved.topology())).isEqualTo(lines(read(original).topology()));
        assertThat(saved.warnings()).hasSameSizeAs(read(original).warnings());
      }
    }
  }

  @Test
  void descriptionsStayAsTheyAre() {
    for (String name :
        List.of("nœud é 節点", "a \"b\" lid 3 4xSDR", "# x ", " it's: ", "", "a\u2028b")) {
      for (String form : List.of(BACK_TO_BACK, Texts.PORTS, Texts.LINK_INFO)) {
        Topology topology = read(form.replace("left", name)).topology();
        int left = form.equals(BACK_TO_BACK) ? 0 : 2;
        assertThat(topology.nodes().description(left)).isEqualTo(name);
        assertThat(topology.nodes().withDescription(name)).containsExactly(left);
      }
    }
  }

  @Test
  void everyPrefixThatLosesDataIsRefusedWithALine() {
    for (String whole : EVERY_FORM) {
      for (int length = 0; length < whole.stripTrailing().length(); length++) {
        assertThat(refusal(whole.substring(0, length)))
            .as("cut at %s", length)
            .matches("Line \\d+: .*");
      }
    }
  }

  @Test
  void gzipIsReadWholeAndWithinTheLimit() throws IOException {
    ByteString zipped = gzip(GROUPED.getBytes(UTF_8));
    assertThat(lines(TopologyFile.read(zipped).topology()))
        .isEqualTo(lines(read(GROUPED).topology()));
    for (int length = 2; length < zipped.size(); length++) {
      ByteString cut = zipped.substring(0, length);
      assertThatThrownBy(() -> TopologyFile.read(cut)).hasMessageContaining("cut off");
    }
    ByteString huge = gzip(new byte[TopologyFile.MAX_BYTES + 1]);
    assertThatThrownBy(() -> TopologyFile.read(huge)).hasMessageContaining("limit of 64 MiB");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          lid 2       | lid 1       | 2 | Line 7: LID 1 clashes with an earlier port's; 2 was assigned.
          lid 2       | lid 0       | 2 | Line 7: There is no LID here
          lid 2       | lid 65535   | 2 | Line 7: LID 65535 is not a unicast LID; 2 was assigned.
          lid 1 lmc 0 | lid 1 lmc 2 | 2 | Line 3: LID 1 is not aligned to LMC 2; 4 was assigned.
          lid 2 lmc   | lid 9 lmc   | 9 | Line 3: The peer's LID is 2 here and 9 in its own record
          1 4xFDR10   | 1 1xSDR     | 2 | Line 7: The link's rate is 1xSDR here and 4xFDR10 on line 3; it runs at 1xSDR.
          4xFDR10     | 4x???       | 2 | Line 7: The link's rate is unknown here and unknown on line 3; it runs at 4xSDR.
          (21)        | (11)        | 2 | Line 7: Port GUID 0x0000000000000011 is also on line 3; 0x
          caguid=0x20 | ibwarn: x   | 2 | Line 5: Skipped "ibwarn: x"
          """)
  void whatIsOddLoadsWithAWarning(String from, String to, int secondLid, String warning) {
    TopologyFile file = read(BACK_TO_BACK.replace(from, to));

    assertThat(file.warnings()).singleElement().asString().startsWith(warning);
    assertThat(file.topology().lid(1)).isEqualTo(secondLid);
    assertThat(file.topology().portGuid(0)).isEqualTo(0x11);
    assertThat(file.topology().portGuid(1)).isNotIn(0L, 0x10L, 0x11L, 0x20L);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          Ca 1 "H-0000000000000020" | Ca 1 "H-0000000000000010" | Line 6: Node 0x0000000000000010 is also on line 2
          Ca 1                      | Ca 255                    | Line 2: A node has 1 to 254 ports
          [1](11)                   | [2](11)                   | Line 3: There is no port 2
          20"[1]                    | 10"[1]                    | Line 3: A port cannot be cabled to itself
          10"[1]                    | 20"[1]                    | but line 7 cables that port elsewhere
          lmc 0                     | lmc 8                     | Line 3: An LMC is 0 to 7
          4xFDR10                   | 3xEDR                     | Line 3: "3xEDR" is not a width and a speed
          """)
  void whatIsWrongIsRefusedWithItsCause(String from, String to, String message) {
    assertThat(refusal(BACK_TO_BACK.replace(from, to))).contains(message);
  }

  @Test
  void whatIsNoTopologyIsRefused() {
    assertThat(refusal("")).contains("empty");
    assertThat(refusal("\n{\"id\": \"lab\"}"))
        .startsWith("Line 2: ")
        .contains("is not part of a topology");
    assertThatThrownBy(() -> TopologyFile.read(ByteString.copyFrom(GROUPED, UTF_16)))
        .hasMessageContaining("as UTF-8 text (not UTF-16)");
  }

  @Test
  void aFilePastALimitIsRefusedWithThatLimit() {
    assertThat(refusal("Ca 1 \"H-0000000000000001\" # \"\"\n".repeat(50_000)))
        .contains("49,152 unicast LIDs");
    String switches =
        IntStream.rangeClosed(0x100, 0x100 + 5_000)
            .mapToObj("Switch 8 \"S-%x\" # \"\"\n"::formatted)
            .collect(Collectors.joining());
    assertThat(refusal(switches + BACK_TO_BACK)).contains("5,001 switches");
  }

  @Test
  void damageAnywhereGivesAFabricOrARefusal() {
    for (int seed = 0; seed < 12_000; seed++) {
      String whole = EVERY_FORM.get(seed % EVERY_FORM.size());
      var random = new Random(seed);
      var text = new StringBuilder(whole);
      for (int edits = 1 + random.nextInt(3); edits > 0; edits--) {
        int at = random.nextInt(text.length());
        int from = random.nextInt(whole.length() - 4);
        text.replace(at, at + random.nextInt(4), whole.substring(from, from + random.nextInt(4)));
      }
      Throwable thrown = catchThrowable(() -> read(text.toString()));
      assertThat(thrown == null || thrown instanceof ApiException)
          .as("seed %s: %s", seed, thrown)
          .isTrue();
    }
  }
}
