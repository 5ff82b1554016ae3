package dev.weft.it.dashboard;

import static dev.weft.it.dashboard.Browser.eventually;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import tools.jackson.databind.JsonNode;

class PagesTest extends WithDashboard {
  private static final String MARKUP = "<img src=x onerror=alert(1)>";

  @Test
  void aDroppedFileIsImportedWithItsWarningsAndItsTextStaysText() {
    browser.open("events");
    drop(
        "Dropped one.topo",
        "Switch 4 \""
            + MARKUP
            + "\"\n[1] \"h\"[1]\n\nHca 1 \"h\"\n[1] \""
            + MARKUP
            + "\"[1]\n\nHca 1 \"lonely\"\n");

    browser.sees(
        ".banner",
        "Imported Dropped one.topo as dropped-one, with 2 warnings",
        "Line 7: This node has no cables.");
    browser.type("Find a node", "onerror", Keys.ENTER);
    browser.sees("aside h2", MARKUP);
    assertThat(browser.run("return document.querySelectorAll('main img').length")).isEqualTo(0L);

    drop("notes.txt", "Buy milk\n");
    String refusal =
        rest.tryUpload("fabrics:import", "Buy milk\n".getBytes(UTF_8))
            .json()
            .at("/error/message")
            .asString();
    browser.sees(".banner.bad", "notes.txt: " + refusal);
  }

  @Test
  void formsMakeAFabricWithTrafficAFaultAndAPartitionAndShowRefusals() {
    browser.open("fabrics");
    browser.type("Id", "typed");
    browser.type("Radix", "7", Keys.ENTER);
    String refusal =
        rest.tryPost("fabrics", "{'fatTree': {'radix': 7, 'hosts': 648}}")
            .json()
            .at("/error/message")
            .asString();
    browser.sees("form output", refusal);
    browser.type("Radix", "4");
    browser.type("Hosts", "8", Keys.ENTER);
    browser.sees(".heading", "typed", "8 hosts");

    browser.click("Traffic");
    browser.type("Pattern", "Incast");
    browser.type("Demand, in Gb/s", "2.5", Keys.ENTER);
    browser.sees("tbody", "Incast", "RUNNING", "17.5 Gb/s");

    browser.click("Faults");
    browser.type("Kind", "Dead switch");
    browser.type("Node", "spine0000");
    browser.type("Duration", "10m", Keys.ENTER);
    browser.sees("tbody", "Dead switch", "spine0000", "IN FORCE");
    assertThat(rest.list("fabrics/typed/faults")).singleElement().matches(f -> f.has("endTime"));

    browser.click("Partitions");
    browser.type("P_Key", "0x12");
    browser.type("Full members", "host00001");
    browser.type("Limited members", "host00002, host00003", Keys.ENTER);
    browser.sees("tbody", "0x12", "host00001 HCA-1, host00002 HCA-1 (limited)");

    browser.open("fabrics/typed/events");
    browser.sees("tbody", "FAULT_STARTED", "fault on spine0000 started", "leaf0000 / 3");
    rest.post("fabrics/typed/faults:reset", "{}");
    browser.sees("tbody", "FAULT_ENDED"); // This page has no timer: the event stream told it.

    browser.open("events?filter=typed: spine0000");
    browser.sees("tbody", "typed: spine0000 / 1", "fabrics/typed/faults/");

    browser.open("fabrics/typed/events");
    rest.delete("fabrics/typed");
    browser.sees(".banner.bad", "fabrics/typed");
  }

  @Test
  void nodesAreNamedWithoutTheMapUntilTheyAreManyAndAFilterFindsOlderEvents() {
    String fabric = newFabric("'fatTree': {'radix': 8, 'hosts': 32}");
    rest.post(fabric + "/faults", "{'fabricPort': 'leaf0001/ports/5', 'linkDown': {}}");
    browser.run("performance.clearResourceTimings()");
    for (String page : List.of("/events", "/faults")) {
      browser.open(fabric + page);
      browser.sees("tbody", page.equals("/events") ? "PORT_DOWN" : "IN FORCE", "leaf0001 / 5");
    }
    assertThat(browser.run("return performance.getEntries().map(entry => entry.name).join(' ')"))
        .asString()
        .contains(fabric + "/faults")
        .doesNotContain(fabric + "/map");
    browser.click("leaf0001 / 5");
    browser.sees("aside", "leaf0001 / 5", "DOWN");

    for (int i = 0; i < 7 * 32; i++) {
      rest.post(fabric + "/nodes/host%05d%%20HCA-1:clearCounters".formatted(i % 32), "{}");
    }
    browser.open(fabric + "/events");
    browser.sees("tbody tr", "COUNTERS_CLEARED", "host00031 HCA-1");
    assertThat(browser.find("tbody").getText()).doesNotContain("PORT_DOWN");
    browser.type("Filter events", "port_down", Keys.ENTER);
    browser.sees("tbody", "PORT_DOWN", "leaf0001 / 5");
    rest.delete(fabric);
  }

  @Test
  void theEventsPageReadsNodesAgainOnlyWhenANewOneIsNamed() {
    String fabric = newFabric("'fatTree': {'radix': 4, 'hosts': 4}");
    rest.post(fabric + "/faults", "{'fabricPort': 'leaf0001/ports/3', 'linkDown': {}}");
    browser.open(fabric + "/events");
    browser.sees("tbody", "PORT_DOWN", "leaf0001 / 3");

    browser.run("performance.clearResourceTimings()");
    rest.post(fabric + "/nodes/leaf0001:clearCounters", "{}");
    browser.sees("tbody tr", "COUNTERS_CLEARED", "leaf0001");
    assertThat(browser.run("return performance.getEntries().map(entry => entry.name).join(' ')"))
        .asString()
        .contains("events:list")
        .doesNotContain("/nodes/");

    rest.post(fabric + "/nodes/host00000%20HCA-1:clearCounters", "{}");
    browser.sees("tbody tr", "COUNTERS_CLEARED", "host00000 HCA-1");
    rest.delete(fabric);
  }

  @Test
  void adaptersAreConnectedAndTheirDataIsCapturedAndDownloaded() throws IOException {
    for (String id : List.of("page-a", "page-b")) {
      browser.open("adapters");
      browser.type("Model", "cxgb3");
      browser.type("Id", id, Keys.ENTER);
      browser.sees("main", id, "Inside the cxgb3", "32,128");
    }
    browser.open("connections");
    browser.type("From", "page-a");
    browser.type("To", "page-b", Keys.ENTER);
    browser.sees("h1", "ESTABLISHED");
    eventually(
        () ->
            assertThat(
                    browser.run(
                        "return [...document.querySelectorAll('.wire text:last-child')].map(t => t.textContent)"))
                .isEqualTo(List.of("SYN", "MPA request", "MPA reply")));

    browser.click("Start a capture");
    browser.sees("main", "RUNNING");
    browser.type("Text", "grüße " + MARKUP, Keys.ENTER);
    browser.sees("[role=status] dl", "SUCCESS", "grüße " + MARKUP);
    browser.click("Stop");
    browser.sees("main", "Stopped");
    browser.click("Download");
    JsonNode capture = rest.list("adapters/page-a/captures").getFirst();
    var file =
        folder.resolve(
            capture.get("name").asString().replace("adapters/page-a/captures/", "page-a-")
                + ".pcapng");
    eventually(() -> assertThat(file).hasSize(capture.get("bytes").asLong()));
    assertThat(Files.readString(file, ISO_8859_1)).contains(MARKUP);

    browser.click("Measure throughput");
    browser.type("Times", "20", Keys.ENTER);
    browser.sees("[role=status] dl", "Completed\n20, at", "median");
    assertThat(rest.list("adapters/page-b/mrs")).isEmpty();

    rest.post("adapters/page-a/mrs", "{'length': 8192, 'access': ['LOCAL_WRITE']}");
    browser.click("page-a");
    browser.sees("main", "RTS", "8 KiB", "Local write");
    browser.click("Delete");
    browser.confirm();
    browser.sees("h1", "Adapters");
    assertThat(rest.tryGet("adapters/page-a").status()).isEqualTo(404);
  }

  @Test
  void onlyFaultsThatApplyAreOfferedAndInsidesAreReadable() {
    rest.post("adapters", "{'id': 'page-amso', 'model': 'amso1100'}");
    browser.open("adapters/page-amso");
    browser.sees("main", "PCI id", "43455048 45555300", "RNIC_OPEN"); // The window begins CEPHEUS.
    assertThat(choices())
        .contains("firmwarePause", "split")
        .doesNotContain("dropCm", "outOfMemory");
    rest.delete("adapters/page-amso");

    String fabric = newFabric("'fatTree': {'radix': 4, 'hosts': 4}");
    browser.open(fabric + "/faults");
    browser.type("Kind", "Drop");
    assertThat(choices()).contains("drop").doesNotContain("congestion");
    browser.type("Port", "leaf0001 / 3");
    browser.type("Direction", "Transmit");
    browser.type("Opcode", "0", Keys.ENTER);
    browser.sees("tbody", "leaf0001 / 3", "opcode 0", "TRANSMIT");
    rest.delete(fabric);
  }

  @Test
  void ucAndUdAreConnectedAndALostWriteIsNotShownAsArrived() {
    String fabric = newFabric("'fatTree': {'radix': 4, 'hosts': 4}");
    for (String id : List.of("page-c", "page-d")) {
      rest.post("adapters", "{'id': '%s', 'model': 'ib', 'fabric': '%s'}".formatted(id, fabric));
    }
    connect("UD");
    browser.sees("main", "RESOLVED", "SIDR_REP");
    connect("UC");
    browser.sees("main", "ESTABLISHED", "InfiniBand CM");
    assertThat(choices()).containsExactly("RDMA_WRITE");

    String port = rest.get("adapters/page-d").at("/fabricPorts/0").asString();
    rest.post(
        fabric + "/faults", "{'fabricPort': '%s', 'drop': {'probability': 1}}".formatted(port));
    browser.click("Send");
    browser.sees("[role=status] dl", "was lost");
    rest.delete(fabric + "?force=true");
  }

  private static void connect(String qpType) {
    browser.open("connections");
    browser.type("From", "page-c");
    browser.type("QP type", qpType);
    browser.type("To", "page-d", Keys.ENTER);
  }

  /** What the page's first menu offers. */
  private static List<String> choices() {
    return browser.find("select").findElements(By.tagName("option")).stream()
        .map(option -> option.getDomAttribute("value"))
        .toList();
  }

  @Test
  void theReferenceIsSearchedAndLeadsToSchemas() {
    browser.open("api");
    browser.type("Find a call", "batchCreate");
    browser.sees(".reference .card h2", "batchcreate");
    browser.find(".operation summary").click();
    browser.sees(".operation", "/v1/adapters/{adapter}/qps:batchCreate", "all of them or none");
    browser.find(".operation a[href$='schema=Qp']").click();
    browser.click("Qp.State");
    browser.sees(".reference .card", "RTS", "Ready to send");
  }

  @Test
  void theThemeIsSwitchedAndRemembered() {
    browser.open("api");
    browser.click("Dark");
    browser.reload();
    browser.sees(".top", "Light");
    assertThat(browser.find("body").getCssValue("background-color")).contains("13, 18, 22");
    browser.click("Light");
    assertThat(browser.find("body").getCssValue("background-color")).contains("243, 245, 246");
  }

  private static void drop(String fileName, String text) {
    browser.sees(".top", "Live");
    browser.run(
        """
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([arguments[1]], arguments[0]));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        """,
        fileName,
        text);
  }
}
