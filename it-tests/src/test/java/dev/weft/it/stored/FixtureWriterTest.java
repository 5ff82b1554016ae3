package dev.weft.it.stored;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.Program;
import dev.weft.it.rig.Ufm;
import dev.weft.it.rig.WeftUp;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.node.JsonNodeFactory;

/** Writes a fixture, and keeps it if {@code -Dfixture} gives it a name. Needs OpenSM. */
@Tag("interop")
class FixtureWriterTest {
  @Test
  void aFixtureHasARowInEveryTableAndNothingOfThisMachine(@TempDir Path folder) throws IOException {
    Path data = folder.resolve("data");
    var said = JsonNodeFactory.instance.objectNode();
    try (var weft = new WeftUp("--data=" + data)) {
      var furnishings = new Furnishings(weft.rest());
      furnishings.fabrics();
      furnishings.managedFabric(folder);
      furnishings.adapters();
      said.putArray("keyed").addAll(furnishings.keyedCalls());
      Ufm ufm = Ufm.open(weft.rest(), Furnishings.LAB, "");
      String job = furnishings.ufm(ufm);
      said.set("ufmToken", ufm.call("POST", "/app/tokens", "").get("access_token"));
      var ofUfm = said.putObject("ufm");
      ofUfm.set(job, ufm.get(job));
      ofUfm.set("/app/events", ufm.get("/app/events"));
      said.set("api", Answers.record(weft.rest()));
      weft.program().kill();
    }
    var fixture = new Fixture(folder.resolve("fixture.zip"));
    fixture.write(data, said);

    assertThat(fixture.text("rows.json") + fixture.text("answers.json"))
        .doesNotContain(folder.toString(), Program.ROOT.toString())
        .doesNotContainPattern(
            "\\b" + Pattern.quote(InetAddress.getLocalHost().getHostName()) + "\\b");
    assertThat(Files.size(fixture.archive())).isLessThan(200_000);
    String name = System.getProperty("fixture");
    if (name != null) {
      Files.copy(fixture.archive(), Files.createDirectories(Fixture.ALL).resolve(name + ".zip"));
    }
  }
}
