/** @import { Resource, View } from "../core/types.js" */
import { get, post } from "../core/api.js";
import { isAbout } from "../core/events.js";
import { bitRate, count, idOf, percent, perSecond, words } from "../core/format.js";
import { href } from "../core/page.js";
import { html, nothing } from "../lib.js";
import { BITS_PER_WORD, LEAST_SECONDS, rise } from "../map/live-fabric.js";
import { Chart } from "../ui/chart.js";
import { table } from "../ui/table.js";
import { badge, button, card, facts, link } from "../ui/widgets.js";
import { fabricFrame } from "./fabric-frame.js";

const TRAFFIC = /(Data|Pkts|Wait)$/;

/** @param {string} port */
const nodeOf = (port) => port.replace(/\/ports\/.*/, "");

/** @param {string} name @returns {View} */
export function portView(name) {
  const fabricName = name.split("/", 2).join("/");
  const charts = {
    Throughput: new Chart(["Sent", "Received"], bitRate),
    Packets: new Chart(["Sent", "Received"], perSecond),
    "Time spent waiting to send": new Chart(["Waiting"], percent),
    Errors: new Chart(["All error counters"], perSecond),
  };
  /** @type {{fabric: Resource, port: Resource, node: Resource, peer: Resource | undefined}} */
  let shown;
  /** @type {{seconds: number, counters: Resource} | undefined} */
  let before;

  /** @param {Resource} counters @param {number} seconds */
  function chart(counters, seconds) {
    const last = before;
    if (last && seconds - last.seconds < LEAST_SECONDS) {
      return;
    }
    before = { seconds, counters };
    if (last) {
      const rate = (/** @type {string} */ key) =>
        rise(counters[key], last.counters[key]) / (seconds - last.seconds);
      const errors = Object.keys(counters).filter((key) => !TRAFFIC.test(key));
      charts.Throughput.add(seconds, [
        rate("portXmitData") * BITS_PER_WORD,
        rate("portRcvData") * BITS_PER_WORD,
      ]);
      charts.Packets.add(seconds, [rate("portXmitPkts"), rate("portRcvPkts")]);
      charts["Time spent waiting to send"].add(seconds, [rate("portXmitWait") / 1e6]);
      charts.Errors.add(seconds, [errors.reduce((sum, key) => sum + rate(key), 0)]);
    }
  }

  return {
    title: `Port ${idOf(name)}`,
    every: 1000,
    follows: (event) => isAbout(event, name),
    async load() {
      const port = await get(name);
      chart(port.counters, Date.now() / 1000);
      const [fabric, node, peer] = await Promise.all([
        get(fabricName),
        get(nodeOf(name)),
        port.peer ? get(nodeOf(port.peer)) : undefined,
      ]);
      shown = { fabric, port, node, peer };
    },
    render() {
      const { fabric, port, node, peer } = shown;
      const summary = facts({
        State: html`${badge(port.state)} ${words(port.physicalState)}`,
        Link: port.width && `${port.width} ${port.speed}`,
        Peer: peer
          ? link(port.peer, `${peer.description || peer.guid} / ${idOf(port.peer)}`)
          : "No cable",
        LID: port.lid || undefined,
        GUID: port.guid && html`<code>${port.guid}</code>`,
        Adapter: link(node.adapter),
        Faults:
          port.faults.length > 0
            ? link(`${fabricName}/faults`, `${port.faults.length} in force`)
            : undefined,
      });
      const counters = table(
        Object.keys(port.counters),
        {
          Counter: (key) => html`<code>${key}</code>`,
          "Value#": (key) => count(port.counters[key]),
        },
        "",
      );
      const onMap = peer
        ? html`<a class="button" href=${href(fabricName, { cable: `${node.guid}/ports/${idOf(name)}` })}>Show on the map</a>`
        : nothing;
      return fabricFrame(
        fabric,
        html`<div class="with-side">
          <div class="columns">${Object.entries(charts).map(([title, { element }]) => card(html`${title} <small>${node.description || node.guid} / ${idOf(name)}</small>`, element))}</div>
          <div>
            ${card(html`${link(node.name, node.description || node.guid)} / ${idOf(name)}`, summary, onMap)}
            ${card(
              "Counters",
              counters,
              button("Clear", () => post(`${name}:clearCounters`)),
            )}
          </div>
        </div>`,
      );
    },
    close() {
      for (const each of Object.values(charts)) {
        each.close();
      }
    },
  };
}
