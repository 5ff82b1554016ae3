/** @import { Resource } from "../core/types.js" */
import { counted, naturally } from "../core/format.js";

/**
 * @typedef {object} Node
 * @property {string} name
 * @property {string} guid
 * @property {string} label Its description, or its GUID if it has none.
 * @property {boolean} isSwitch
 * @property {Cable[]} cables
 */

/** @typedef {{node: Node, port: number}} End */

/** One cable, and what it has been doing since the last reading. */
export class Cable {
  /** In b/s; 0 while it is down. */
  rate = 0;
  /** In b/s, from its first end. */
  sent = 0;
  /** In b/s, from its other end. */
  received = 0;
  /** The share of the time for which an end had data and could not send it. */
  waiting = 0;
  errors = 0;
  errorRate = 0;

  /** @param {End} near @param {End} far @param {number} fullRate in b/s */
  constructor(near, far, fullRate) {
    this.near = near;
    this.far = far;
    this.fullRate = fullRate;
  }

  /** The name of the port at its first end. */
  get name() {
    return portName(this.near);
  }

  get state() {
    return this.rate === 0 ? "DOWN" : this.rate < this.fullRate ? "DEGRADED" : "ACTIVE";
  }

  /** How full its busier direction is. */
  get load() {
    return this.rate && Math.min(1, Math.max(this.sent, this.received) / this.rate);
  }

  /** Its two ends, with this node's first. @param {Node} node @returns {[End, End]} */
  from(node) {
    return this.near.node === node ? [this.near, this.far] : [this.far, this.near];
  }
}

/** The node's GUID in a node's or a port's name, or an empty string. @param {string} name */
export const guidIn = (name) => /0x[0-9a-f]{16}(?=\/ports|$)/.exec(name)?.[0] ?? "";

/** @param {End} end */
export const portName = (end) => `${end.node.name}/ports/${end.port}`;

/** @param {End} end */
export const portLabel = (end) => `${end.node.label} / ${end.port}`;

/** @param {Node} node */
export const neighbours = (node) => node.cables.map((cable) => cable.from(node)[1].node);

/** @param {Node} a @param {Node} b */
export const byLabel = (a, b) => naturally(a.label, b.label);

/** @param {Node[]} nodes all of one kind */
export const countOf = (nodes) => counted(nodes.length, nodes[0]?.isSwitch ? "switch" : "host");

/** A fabric's nodes and cables, from its map's columns. */
export class Graph {
  /** @type {Map<string, Node>} */
  #byGuid;

  /** @param {string} fabric @param {Resource} map */
  constructor(fabric, map) {
    /** @type {string} */
    this.wiring = map.wiring;
    /** @type {Node[]} */
    this.nodes = map.guids.map((/** @type {string} */ guid, /** @type {number} */ i) => ({
      name: `${fabric}/nodes/${guid}`,
      guid,
      label: map.descriptions[i] || guid,
      isSwitch: map.types[i] === "SWITCH",
      cables: [],
    }));
    /** @param {number} node @param {number} port */
    const end = (node, port) => ({ node: /** @type {Node} */ (this.nodes[node]), port });
    /** @type {Cable[]} */
    this.cables = map.nodes.map(
      (/** @type {number} */ node, /** @type {number} */ i) =>
        new Cable(
          end(node, map.ports[i]),
          end(map.peerNodes[i], map.peerPorts[i]),
          map.ratesMbps[i] * 1e6,
        ),
    );
    for (const cable of this.cables) {
      for (const node of new Set([cable.near.node, cable.far.node])) {
        node.cables.push(cable);
      }
    }
    this.#byGuid = new Map(this.nodes.map((node) => [node.guid, node]));
  }

  /** Finds the node that a GUID, or the name of a node or a port, stands for. @param {string} name */
  node(name) {
    return this.#byGuid.get(guidIn(name));
  }

  /** Finds the cable at a port, by the port's name or the end of that. @param {string} port */
  cable(port) {
    const node = this.node(port);
    const number = Number(port.split("/").pop());
    return node?.cables.find((cable) =>
      [cable.near, cable.far].some((end) => end.node === node && end.port === number),
    );
  }

  /** A node's or a port's name for people. @param {string} name */
  label(name) {
    const port = /\/ports\/(\d+)$/.exec(name);
    return (this.node(name)?.label ?? name) + (port && this.node(name) ? ` / ${port[1]}` : "");
  }

  /** Nodes whose description or GUID has some text, exact matches first. @param {string} text */
  search(text, most = 12) {
    const wanted = text.trim().toLowerCase();
    const isExact = (/** @type {Node} */ node) => Number(node.label.toLowerCase() === wanted);
    return this.nodes
      .filter((node) => node.label.toLowerCase().includes(wanted) || node.guid.includes(wanted))
      .sort((a, b) => isExact(b) - isExact(a) || a.label.length - b.label.length)
      .slice(0, most);
  }
}
