/** @import { Resource } from "../core/types.js" */
import { get } from "../core/api.js";
import { fewNodes } from "./few-nodes.js";
import { Graph } from "./graph.js";

export const BITS_PER_WORD = 32;

/** Closer readings, as after a click, would make rates jump. */
export const LEAST_SECONDS = 0.4;

/** @type {LiveFabric | undefined} */
let latest;

/** How much a counter has risen. A fall is a clear, not traffic. @param {string} now @param {string} before */
export function rise(now, before) {
  return now === before ? 0 : Math.max(0, Number(BigInt(now) - BigInt(before)));
}

/** A fabric, its graph, and its cables' rates. */
export class LiveFabric {
  /** @type {Resource} */
  fabric = {};
  graph = new Graph("", { guids: [], nodes: [] });
  /** When rates were last worked out, in seconds since 1970. 0 until there have been two readings. */
  ratesTime = 0;
  /** @type {Resource | undefined} */
  #reading;

  /** The views of one fabric share this, so moving between them reads no map. @param {string} name */
  static of(name) {
    if (latest?.name !== name) {
      latest = new LiveFabric(name);
    }
    return latest;
  }

  /** @param {string} name */
  constructor(name) {
    this.name = name;
  }

  /** A reading of a large fabric is megabytes, so those are taken less often. */
  get interval() {
    return this.ratesTime && this.graph.cables.length > 5000 ? 3000 : 1000;
  }

  async load() {
    const [fabric, reading] = await Promise.all([get(this.name), get(`${this.name}/activity`)]);
    this.fabric = fabric;
    if (reading.wiring !== this.graph.wiring) {
      this.graph = new Graph(this.name, await get(`${this.name}/map`));
      this.#reading = undefined;
    }
    if (reading.wiring === this.graph.wiring) {
      this.#take(reading);
    }
  }

  /** Reads the fabric, and a graph that has at least these nodes. @param {string[]} names */
  async loadNodes(names) {
    const few = await fewNodes(this.name, names);
    if (few) {
      this.fabric = await get(this.name);
      return few;
    }
    await this.load();
    return this.graph;
  }

  /** @param {Resource} now */
  #take(now) {
    this.graph.cables.forEach((cable, i) => {
      cable.rate = now.ratesMbps[i] * 1e6;
      cable.errors = Number(now.errors[i]);
    });
    const before = this.#reading;
    const seconds = before ? (Date.parse(now.time) - Date.parse(before.time)) / 1000 : 0;
    if (before && seconds >= LEAST_SECONDS) {
      this.graph.cables.forEach((cable, i) => {
        const rate = (/** @type {string} */ column) =>
          rise(now[column][i], before[column][i]) / seconds;
        cable.sent = rate("xmitData") * BITS_PER_WORD;
        cable.received = rate("peerXmitData") * BITS_PER_WORD;
        cable.waiting = Math.min(1, Math.max(rate("xmitWait"), rate("peerXmitWait")) / 1e6);
        cable.errorRate = rate("errors");
      });
      this.ratesTime = Date.parse(now.time) / 1000;
    }
    if (!before || Math.abs(seconds) >= LEAST_SECONDS) {
      this.#reading = now;
    }
  }
}
