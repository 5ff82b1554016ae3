/** @import { Resource } from "../core/types.js" */
/** @import { Cable, End } from "../map/graph.js" */
/** @import { LiveFabric } from "../map/live-fabric.js" */
import { post, remove } from "../core/api.js";
import { bitRate, count, percent } from "../core/format.js";
import { html, keyed, nothing } from "../lib.js";
import { portLabel, portName } from "../map/graph.js";
import { Chart } from "../ui/chart.js";
import { folded } from "../ui/form.js";
import { badge, button, facts, link, meter } from "../ui/widgets.js";
import { FaultForm, faultList, kindsFor } from "./fault-parts.js";
import { panelHeading } from "./map-panels.js";

/** One cable: its rates, and the ways to break and mend it. */
export class CablePanel {
  #live;
  #chart = new Chart(["A to B", "B to A"], bitRate, 130);
  #charted = 0;
  #form;

  /** @param {LiveFabric} live @param {Cable} cable */
  constructor(live, cable) {
    this.#live = live;
    this.cable = cable;
    this.#form = new FaultForm(kindsFor(live.fabric, "cable"));
  }

  /** @param {Resource[]} faults the fabric's */
  render(faults) {
    const { cable } = this;
    if (this.#live.ratesTime > this.#charted) {
      this.#charted = this.#live.ratesTime;
      this.#chart.add(this.#charted, [cable.sent, cable.received]);
    }
    const own = faults.filter((fault) =>
      [cable.near, cable.far].map(portName).includes(fault.fabricPort),
    );
    const inject = (/** @type {Resource} */ kind) =>
      post(`${this.#live.name}/faults`, { fabricPort: cable.name, ...kind });
    const end = (/** @type {End} */ at) => link(portName(at), portLabel(at));
    const rate =
      cable.state === "DEGRADED"
        ? `${bitRate(cable.rate)} of ${bitRate(cable.fullRate)}`
        : bitRate(cable.fullRate);
    return keyed(
      this,
      html`${panelHeading(html`${rate} ${badge(cable.state)}`, "Cable")}
      ${facts({ A: end(cable.near), B: end(cable.far), Load: meter(cable.load), Waiting: percent(cable.waiting), Errors: count(cable.errors) })}
      <div class="row">
        ${button("Cut", () => inject({ linkDown: {} }), "danger")}
        ${button("Degrade to 1X", () => inject({ degrade: { width: "1X" } }))}
        ${own.length > 0 ? button("Mend", () => Promise.all(own.map((fault) => remove(fault.name))), "primary") : nothing}
      </div>
      ${faultList(own)}${this.#chart.element}
      ${folded("Another fault", this.#form.render(this.#live.name, { fabricPort: cable.name }))}`,
    );
  }

  close() {
    this.#chart.close();
  }
}
