package dev.weft.it.stored;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.End;
import dev.weft.it.rig.Program;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.Ufm;
import dev.weft.it.rig.WeftUp;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** This build opens what each earlier one stored. */
class StoredDataTest {
  @ParameterizedTest
  @MethodSource("dev.weft.it.stored.Fixture#all")
  void givesTheSameAnswersAndGoesOnWorking(Fixture fixture, @TempDir Path data) throws IOException {
    int ufmPort = Program.freePorts();
    fixture.restore(data, ufmPort);
    JsonNode said = JsonMapper.shared().readTree(fixture.text("answers.json"));
    var quickly = List.of("env", "WEFT_JAVA_OPTS=" + Program.QUICK_START);
    try (var weft = new WeftUp(quickly, "--data=" + data)) {
      Rest rest = weft.rest();
      List<String> differences = new ArrayList<>(Answers.differences(said.get("api"), rest));
      JsonNode repeated = JsonMapper.shared().valueToTree(new Furnishings(rest).keyedCalls());
      Answers.compare("keyed", said.get("keyed"), repeated, false, differences);
      var ufm = new Ufm("", ufmPort, rest);
      for (Ufm user :
          List.of(
              ufm.as("ufmRest", Ufm.LOGIN),
              ufm.as("ufmRestV3", "Basic " + said.get("ufmToken").asString()))) {
        said.get("ufm")
            .forEachEntry(
                (path, then) -> Answers.compare(path, then, user.get(path), false, differences));
      }
      assertThat(differences).isEmpty();
      assertThat(rest.list("connections"))
          .allMatch(end -> end.get("state").asString().equals("CLOSED"));

      for (String model : List.of("ib", "iwarp")) {
        End end = End.connect(rest, "adapters/" + model + "-a", "adapters/" + model + "-b");
        end.roundTrip(rest.list("adapters/" + model + "-b/mrs").getFirst(), 1);
      }
      assertThat(Answers.differences(said.get("api"), rest))
          .as("the comparison sees a change of bytes")
          .anyMatch(difference -> difference.contains(":read.data was"));
    }
  }
}
