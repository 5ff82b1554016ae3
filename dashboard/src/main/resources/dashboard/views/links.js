/** @import { View } from "../core/types.js" */
/** @import { Cable } from "../map/graph.js" */
import { post } from "../core/api.js";
import { isAbout } from "../core/events.js";
import { bitRate, count, idOf, percent, perSecond } from "../core/format.js";
import { LiveFabric } from "../map/live-fabric.js";
import { busiest, sickest } from "../map/ranking.js";
import { table } from "../ui/table.js";
import { badge, button, card, meter } from "../ui/widgets.js";
import { fabricFrame } from "./fabric-frame.js";
import { cableLink } from "./map-panels.js";

const ROWS = 15;

/** @param {string} title @param {Cable[]} all */
const topOf = (title, all) =>
  all.length > ROWS ? `${title}: ${ROWS} of ${count(all.length)}` : title;

/** @param {string} name @returns {View} */
export function linksView(name) {
  const live = LiveFabric.of(name);
  return {
    title: `Links of ${idOf(name)}`,
    get every() {
      return live.interval;
    },
    follows: (event) => isAbout(event, name),
    load: () => live.load(),
    render() {
      const [busy, sick] = [busiest(live.graph.cables), sickest(live.graph.cables)];
      const sickRows = table(
        sick.slice(0, ROWS),
        {
          Cable: cableLink,
          State: (cable) => badge(cable.state),
          "Rate#": (cable) => bitRate(cable.rate),
          "Errors#": (cable) => count(cable.errors),
          "Rising by#": (cable) => perSecond(cable.errorRate),
        },
        "Every link is up at its full rate, and has counted no error.",
      );
      const busyRows = table(
        busy.slice(0, ROWS),
        {
          Cable: cableLink,
          Load: (cable) => meter(cable.load),
          "Out#": (cable) => bitRate(cable.sent),
          "Back#": (cable) => bitRate(cable.received),
          "Waiting#": (cable) => percent(cable.waiting),
        },
        live.ratesTime ? "No link carries anything. Start some traffic." : "Measuring…",
      );
      const clear = button("Clear error counters", () =>
        post(`${name}:clearCounters`, { group: "ERRORS" }),
      );
      return fabricFrame(live.fabric, [
        card(topOf("Sickest links", sick), sickRows, clear),
        card(topOf("Busiest links", busy), busyRows),
      ]);
    },
  };
}
