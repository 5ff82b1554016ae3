package dev.weft.it.dashboard;

import static dev.weft.it.dashboard.Browser.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.openqa.selenium.Keys;
import tools.jackson.databind.JsonNode;

class MapTest extends WithDashboard {
  private static final String SMALL = "'fatTree': {'radix': 4, 'hosts': 8}";

  @Test
  void aClickedCableIsCutAndItsTrafficMovesToTheOtherUplink() {
    String fabric = newFabric(SMALL);
    rest.post(fabric + "/traffic", "{'pattern': 'ALL_TO_ALL', 'demandBytesPerSecond': 7e9}");
    browser.open(fabric);
    browser.sees(".figures", "448 Gb/s", "0\nlinks down");
    assertThat(pixels("bad")).isZero();
    assertThat(pixels("heat-4")).isZero();

    clickWhere("leaf0000 / 3 – spine0000");
    browser.sees("aside", "100 Gb/s", "ACTIVE", "48%");
    browser.click("Cut");

    browser.sees("aside", "DOWN", "Link down");
    JsonNode fault = rest.list(fabric + "/faults").getFirst();
    assertThat(rest.get(fault.get("node").asString()).get("description").asString())
        .isEqualTo("leaf0000");
    eventually(() -> assertThat(List.of(pixels("bad"), pixels("heat-4"))).allMatch(n -> n > 50));

    browser.click("Mend");
    browser.sees("aside", "ACTIVE");
    browser.click("Degrade to 1X");
    browser.sees("aside", "25 Gb/s of 100 Gb/s", "DEGRADED");
    browser.click("Links");
    browser.sees("main section", "Sickest", "leaf0000 / 3", "DEGRADED");
    browser.sees("main section + section", "Busiest", "Gb/s");
  }

  @Test
  void aFaultMadeElsewhereShowsInTheErrorColoursAndOnThePortsCharts() {
    String fabric = newFabric(SMALL);
    browser.open(fabric + "?colour=errors");
    browser.sees(".legend", "Rising");

    String port =
        rest.post(
                fabric + "/faults",
                "{'fabricPort': 'leaf0001/ports/4', 'symbolErrors': {'perSecond': 5000}}")
            .get("fabricPort")
            .asString();

    browser.sees("aside", "Symbol errors", "leaf0001 / 4");
    eventually(() -> assertThat(pixels("heat-4")).isGreaterThan(50));
    browser.open(port);
    eventually(
        () ->
            assertThat(browser.find("main").getText())
                .containsPattern("All error counters\\s*[3-7](\\.\\d+)? k/s"));
  }

  @Test
  void twoHostsShowTheRouteThatTheApiTracesAndTheUrlKeepsIt() {
    String fabric = newFabric(SMALL);
    browser.open(fabric);
    browser.type("From", "host00000", Keys.ENTER);
    browser.type("To", "host00007", Keys.ENTER);
    browser.sees("aside", "DELIVERED");
    browser.reload();

    JsonNode route = rest.get(fabric + ":trace?from=host00000%20HCA-1&to=host00007%20HCA-1");
    assertThat(route.get("egressPorts")).hasSize(4);
    for (JsonNode port : route.get("egressPorts")) {
      String[] parts = port.asString().split("/ports/", 2);
      browser.sees(
          "aside table", rest.get(parts[0]).get("description").asString() + " / " + parts[1]);
    }
  }

  @Test
  void aLargeFabricStartsFoldedAndIsSearchedAndWalkedFromTheKeyboard() {
    String fabric = newFabric("'fatTree': {'radix': 36, 'hosts': 11664}");
    browser.open(fabric);
    browser.sees(".heading", "11,664 hosts");

    browser.find("canvas").sendKeys(Keys.ARROW_RIGHT);
    browser.sees("aside", "Folded", "18 switches", "leaf0017");
    browser.find("canvas").sendKeys(Keys.ENTER);
    browser.sees("aside h2", "leaf0000");
    browser.find("canvas").sendKeys(Keys.ARROW_RIGHT);
    browser.sees("aside h2", "leaf0001");

    browser.type("Find a node", "host07000", Keys.ENTER);
    browser.sees("aside", "host07000", "leaf0388 / 17");
    clickWhere("host07001 HCA-1");
    browser.sees("aside", "leaf0388 / 18");
    browser.open("api");
    rest.delete(fabric);
  }

  /** Each switch is in the tier that its name says, and seeded folding loses nothing. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "'fatTree': {'radix': 8, 'hosts': 29} | 2",
        "'fatTree': {'radix': 12, 'hosts': 103} | 3",
        "'railOptimized': {'radix': 8, 'hosts': 20, 'rails': 4} | 3",
        "'dragonfly': {} | 1",
        "'torus': {} | 1"
      })
  void everyShapeIsLaidOutByTier(String generator, long top) {
    String fabric = newFabric(generator);
    browser.open("api");

    Object faults =
        browser.run(
            """
            const [fabric, top] = arguments;
            const { Graph } = await import("/dashboard/map/graph.js");
            const { Layout } = await import("/dashboard/map/layout.js");
            const graph = new Graph(fabric, await (await fetch(`/v1/${fabric}/map`)).json());
            const layout = new Layout(graph);
            const faults = layout.top === top ? [] : [`top is ${layout.top}`];
            for (let step = 0, seed = 7; step < 60; step++) {
              const sum = (things, size) => things.reduce((total, each) => total + size(each), 0);
              if (sum(layout.boxes, (box) => box.nodes.length) !== graph.nodes.length) faults.push("nodes");
              if (sum(layout.bundles, (b) => b.cables.length) !== graph.cables.length) faults.push("cables");
              for (const [node, box] of layout.boxOf) {
                const tier = { spin: 2, core: 3 }[node.label.slice(0, 4)] ?? Number(node.isSwitch);
                if (box.tier !== tier) faults.push(`${node.label} is in tier ${box.tier}`);
              }
              for (const tier of Map.groupBy(layout.boxes, (box) => box.tier).values()) {
                let edge = 0;
                for (const box of tier.sort((a, b) => a.x - b.x)) {
                  if (box.x - box.room / 2 < edge - 1e-9) faults.push(`${box.label} overlaps`);
                  edge = box.x + box.room / 2;
                }
                if (edge > 1 + 1e-9) faults.push("too wide");
              }
              seed = (seed * 48271) % 2147483647;
              layout.toggle(layout.boxes[seed % layout.boxes.length]);
            }
            return [...new Set(faults)];
            """,
            fabric, top);

    assertThat((List<?>) faults).isEmpty();
  }

  /** Moves the pointer over the map until its tip starts so, and clicks there. */
  private static void clickWhere(String tip) {
    eventually(
        () -> {
          var at =
              (List<?>)
                  browser.run(
                      """
                      const canvas = document.querySelector(".map canvas");
                      const tip = document.querySelector(".tip");
                      const { left, top, width, height } = canvas.getBoundingClientRect();
                      for (let y = Math.round(top + height) - 126; y > top; y -= 60) {
                        for (let x = Math.round(left) + 64; x < left + width; x += 4) {
                          canvas.dispatchEvent(new PointerEvent("pointermove", { clientX: x, clientY: y }));
                          if (!tip.hidden && tip.textContent.startsWith(arguments[0])) return [x + 1, y];
                        }
                      }
                      """,
                      tip);
          assertThat(at).as(tip).isNotNull();
          int[] point = at.stream().mapToInt(n -> ((Number) n).intValue()).toArray();
          browser.hands().moveToLocation(point[0], point[1]).click().perform();
        });
  }

  /** Counts the map's pixels that have one of the theme's colours. */
  private static long pixels(String colour) {
    return (Long)
        browser.run(
            """
            const { colour } = await import("/dashboard/ui/theme.js");
            const wanted = colour(arguments[0]).match(/\\d+/g);
            const canvas = document.querySelector(".map canvas");
            const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
            let found = 0;
            for (let i = 0; i < data.length; i += 4) {
              found += data[i + 3] > 128 && wanted.every((part, c) => Math.abs(data[i + c] - part) < 5);
            }
            return found;
            """,
            colour);
  }
}
