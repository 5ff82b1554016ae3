/** @import { Resource, View } from "../core/types.js" */
import { get, post, remove } from "../core/api.js";
import { isAbout } from "../core/events.js";
import { bitRate, count, idOf, words } from "../core/format.js";
import { bodyOf } from "../core/schema.js";
import { fieldsOf, form } from "../ui/form.js";
import { Paged } from "../ui/table.js";
import { badge, button, card } from "../ui/widgets.js";
import { fabricFrame } from "./fabric-frame.js";

/** @param {string} bytesPerSecond */
const rate = (bytesPerSecond) => bitRate(Number(bytesPerSecond) * 8);

/** @param {string} fabric */
function startForm(fabric) {
  const request = bodyOf("/v1/fabrics/{fabric}/traffic");
  const fields = fieldsOf(request, ["pattern", "gbps", "hosts", "target", "duration"]).map(
    (field) => ({
      ...field,
      ...{
        pattern: { choices: field.choices?.slice(1), hint: "Who sends to whom." },
        gbps: {
          label: "Demand, in Gb/s",
          hint: "The most that each host sends. If empty, as much as its link takes.",
        },
        hosts: { hint: "Descriptions or GUIDs, with commas between. If empty, all hosts." },
      }[field.name],
    }),
  );
  return form(fields, "Start", async ({ gbps = "0", ...rest }) => {
    if (!(Number(gbps) >= 0)) {
      throw new Error(`The demand is “${gbps}”. Give a number of Gb/s, such as 12.5.`);
    }
    await post(`${fabric}/traffic`, { ...rest, demandBytesPerSecond: Math.ceil((gbps * 1e9) / 8) });
  });
}

/** @param {string} name @returns {View} */
export function trafficView(name) {
  const traffic = new Paged(`${name}/traffic`);
  /** @type {Resource} */
  let fabric;
  return {
    title: `Traffic on ${idOf(name)}`,
    every: 3000,
    follows: (event) => isAbout(event, name),
    async load() {
      [fabric] = await Promise.all([get(name), traffic.load()]);
    },
    render() {
      const rows = traffic.table(
        {
          Traffic: (t) => idOf(t.name),
          Pattern: (t) => words(t.pattern),
          State: (t) => badge(t.state),
          "Flows#": (t) => count(t.flowCount),
          "Stalled#": (t) => count(t.stalledFlowCount),
          "Slowest#": (t) => rate(t.minFlowBytesPerSecond),
          "Mean#": (t) => rate(t.meanFlowBytesPerSecond),
          "Total#": (t) => rate(t.totalBytesPerSecond),
          "": (t) => button(t.state === "RUNNING" ? "Stop" : "Remove", () => remove(t.name)),
        },
        "There is none. Background traffic is computed along the real routes, and moves the port counters.",
      );
      return fabricFrame(fabric, [
        card("Background traffic", rows),
        card("Start traffic", startForm(name)),
      ]);
    },
  };
}
