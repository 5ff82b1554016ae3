package dev.weft.fabric.formats;

import static dev.weft.fabric.Samples.lines;
import static dev.weft.fabric.Samples.read;
import static dev.weft.fabric.formats.Texts.LINK_INFO;
import static dev.weft.fabric.formats.Texts.PORTS;
import static dev.weft.fabric.formats.Texts.SHORT;
import static dev.weft.fabric.formats.Texts.cables;
import static dev.weft.fabric.formats.Texts.counts;
import static dev.weft.fabric.formats.Texts.refusal;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.fabric.Samples;
import dev.weft.fabric.topology.Topology;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What is particular to ports listings, iblinkinfo and ibsim's short form. */
class OtherFormsTest {
  private static final Map<String, String> FORMS =
      Map.of("ports", PORTS, "short", SHORT, "links", LINK_INFO);

  @Test
  void aPortsListingKeepsGuidsLidsAndRates() {
    TopologyFile file = read(PORTS);

    assertThat(counts(file.topology())).containsExactly(1, 1, 1, 2);
    assertThat(file.topology().nodes().portCount(0)).isEqualTo(3);
    assertThat(cables(file.topology()))
        .contains(
            "2c90300000101/1 lid 8 left 4xXDR 2c90200000001/1 lid 7 leaf",
            "2c90300000202/2 lid 9 right 1xFDR10 2c90200000001/2 lid 7 leaf");
    assertThat(file.warnings()).isEmpty();
  }

  @Test
  void aPortsListingThatLostItsLineEndsIsRefusedWithTheCure() {
    for (int skipped = 0; skipped < 3; skipped++) {
      assertThat(refusal(String.join("", PORTS.lines().skip(skipped).toList())))
          .startsWith("Line 1: ")
          .contains("--data-binary");
    }
  }

  @Test
  void anExcerptOfAPortsListingLoadsAndNamesEachCableWithOneEnd() {
    TopologyFile file = read(PORTS.replaceAll("(?m)^(DR|SW).*\n", ""));

    assertThat(cables(file.topology())).isEqualTo(cables(read(PORTS).topology()));
    assertThat(file.warnings())
        .zipSatisfy(
            List.of("Line 1: ", "Line 2: "),
            (warning, line) -> assertThat(warning).startsWith(line).contains("excerpt or cut off"));
  }

  @Test
  void iblinkinfoGivesTheCablesThatIbnetdiscoverDoes() {
    TopologyFile file = read(Samples.LINK_INFO);

    assertThat(counts(file.topology())).containsExactly(5, 3, 1, 10);
    assertThat(cables(file.topology())).isEqualTo(cables(read(Samples.GROUPED).topology()));
    assertThat(file.warnings()).isEmpty();
    assertThat(cables(read(LINK_INFO).topology()))
        .contains(
            "101/1 lid 8 left 4xXDR 1/1 lid 7 leaf", "202/2 lid 9 right 1xFDR10 1/2 lid 7 leaf");
  }

  @Test
  void iblinkinfoWithNoLidsIsWiredByDescriptionsUnlessTheyRepeat() {
    String unconfigured = LINK_INFO.replaceAll(" [789] ", " 0 ");

    assertThat(counts(read(unconfigured).topology())).containsExactly(1, 2, 0, 2);
    assertThat(refusal(unconfigured + unconfigured.replace("0x0", "0x1")))
        .startsWith("Line 2: ")
        .contains("fits lines 5 and 13");
  }

  @Test
  void theShortFormGetsIbsimsGuidsAndOptions() {
    assertThat(lines(read(SHORT).topology()))
        .contains(
            "100000/1 guid 100001 lid 2 lmc 0 200000/1 4xSDR",
            "100002/2 guid 100004 lid 3 lmc 0 200000/2 4xSDR");

    Topology tuned =
        read("hcaguids=0x50\nspeed=7\n"
                + SHORT
                    .replace("[2]\n", "[2] w=12 s=2\n")
                    .replace("\"leaf\"[1]", "\"leaf\" # lid 8 lmc 2")
                    .replace("4 \"leaf\"", "4 \"leaf\" # top one base port 0 lid 20 lmc 0"))
            .topology();
    assertThat(cables(tuned))
        .contains(
            "51/1 lid 8 left 4xQDR 200000/1 lid 20 top one",
            "54/2 lid 1 right 12xDDR 200000/2 lid 20 top one");
  }

  @Test
  void dataOfASecondFormIsNotDroppedInSilence() {
    assertThat(read(PORTS + LINK_INFO).warnings())
        .singleElement()
        .asString()
        .startsWith("Line 7: Skipped \"CA: right:\" and 7 more lines");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          ports | SW     7  3      | SW     6  3           | Line 3: The switch's LID is 7 here and 6 on line 2
          ports | ( 'leaf' - 'left | ( 'loaf' - 'left      | Line 4: The description is "loaf" here and "leaf" on line 2
          ports | XDR - SW         | ??? - SW              | Line 6: The link's rate is unknown here and 4xXDR on line 4
          ports | CA     9         | CA     8              | Line 6: LID 8 clashes
          ports | ( 'right'        | ( 'a' - 'b'           | Line 5: A description holds
          links | [  ] "" ( )      | "Port not available"  | Line 6: The link is up but its far end did not answer
          ports | 'left' )         | 'left' ) <- check     | Line 4: Skipped "<- check" at the end of the line
          links | "left" ( )       | "left" ( ) new        | Line 4: Skipped "new" at the end of the line
          links | 212.5 Gbps       | undefined (7)         | Line 8: The link's rate is unknown
          short | # Two hosts.     | do Unlink "leaf"      | Line 1: Skipped "do Unlink
          short | "leaf"[1]        | "leaf"[1] w=1         | Line 7: The link's rate is 1xSDR here and 4xSDR on line 3
          """)
  void whatIsOddLoadsWithAWarning(String form, String from, String to, String warning) {
    assertThat(read(FORMS.get(form).replace(from, to)).warnings())
        .anySatisfy(each -> assertThat(each).startsWith(warning));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          ports | SW     7  3      | SW     7  2      | Line 3: Port 2 is also on line 2
          ports | SW     7  3      | SW     7  255    | Line 2: A port's number is 1 to 254
          ports | SW     7  3      | CA     7  3      | Line 3: 0x0002c90200000001 is a SWITCH here and a CA on line 2
          ports | - SW     7  1    | - SW     7  3    | but line 2 shows that port with no cable
          ports | - SW     7  1    | - SW     7  2    | but line 6 cables that port elsewhere
          ports | 4x XDR           | 4x ZDR           | Line 4: "4xZDR" is not a width and a speed
          links | 212.5            | 425              | Line 4: "4X 425" is not a width and a speed
          links | CA: left:        | CA: left         | Line 8: This port has no Switch, CA or Router heading
          links | 8    1[  ] "left | 6    1[  ] "left | Line 4: Port 1 is cabled to port 1 of "left" at LID 6
          short | "left"[1]        | "lift"[1]        | Line 3: No node has the id "lift"
          short | 2 "right"        | 2 "left"         | Line 9: The id "left" is also on line 6
          short | "leaf"[1]        | "leaf"[1] w=64   | Line 7: A width is
          short | "leaf"[1]        | "leaf"[1] x=1    | is not a whole port line
          short | # Two hosts.     | include "more"   | Line 1: Weft does not read ibsim's include
          """)
  void whatIsWrongIsRefusedWithItsCause(String form, String from, String to, String message) {
    assertThat(refusal(FORMS.get(form).replace(from, to))).contains(message);
  }
}
