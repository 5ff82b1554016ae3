/** @import { Resource, View } from "../core/types.js" */
import { post } from "../core/api.js";
import { isAbout } from "../core/events.js";
import { clock, idOf } from "../core/format.js";
import { html } from "../lib.js";
import { LiveFabric } from "../map/live-fabric.js";
import { Paged } from "../ui/table.js";
import { badge, button, card, link } from "../ui/widgets.js";
import { fabricFrame } from "./fabric-frame.js";
import { describeFault, FaultForm, kindsFor, liftButton, whereIs } from "./fault-parts.js";
import { cableHref } from "./map-panels.js";

/** @param {string} name @returns {View} */
export function faultsView(name) {
  const live = LiveFabric.of(name);
  const faults = new Paged(`${name}/faults`);
  let graph = live.graph;
  /** @type {FaultForm | undefined} */
  let form;

  const where = (/** @type {Resource} */ fault) => {
    const node = graph.node(fault.fabricPort ?? "");
    const text = whereIs(fault, graph);
    return node
      ? html`<a href=${cableHref({ near: { node, port: Number(idOf(fault.fabricPort)) } })}>${text}</a>`
      : link(fault.adapter || fault.node || name, text);
  };

  return {
    title: `Faults of ${idOf(name)}`,
    follows: (event) => isAbout(event, name),
    async load() {
      await faults.load();
      graph = await live.loadNodes(faults.items.map((fault) => fault.fabricPort || fault.node));
    },
    render() {
      form ??= new FaultForm(kindsFor(live.fabric));
      const rows = faults.table(
        {
          Fault: describeFault,
          On: where,
          State: (fault) => badge(fault.state === "ACTIVE" ? "IN FORCE" : fault.state),
          From: (fault) => clock(fault.startTime),
          Until: (fault) => (fault.endTime ? clock(fault.endTime) : "No end set"),
          "": liftButton,
        },
        "Nothing is broken. Click a cable on the map, or inject a fault below.",
      );
      const reset = button("Lift all", () => post(`${name}/faults:reset`));
      return fabricFrame(live.fabric, [
        card("Faults", rows, reset),
        card("Inject a fault", form.render(name)),
      ]);
    },
  };
}
