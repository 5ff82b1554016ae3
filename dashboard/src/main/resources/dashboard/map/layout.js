/** @import { Cable, Graph, Node } from "./graph.js" */
/** @import { Pod } from "./tiers.js" */
import { countOf } from "./graph.js";
import { shapeOf } from "./tiers.js";

/**
 * One node, or several folded together.
 * @typedef {object} Box
 * @property {Node[]} nodes
 * @property {string} label
 * @property {string} stem Its first node's name, less the ending that its whole tier shares.
 * @property {number} tier
 * @property {number} x Its middle, from 0 to 1 across the whole map.
 * @property {number} room The width that is its own, in the same unit.
 * @property {object | undefined} fold The group that it belongs to, which can be opened and shut.
 */

/**
 * All the cables between two boxes.
 * @typedef {{low: Box, high: Box, cables: Cable[]}} Bundle
 */

/** Widths, as shares of a leaf's. */
const HOST = 0.3;
const FOLDED_POD = 2;
const POD_GAP = 0.4;

/** Fabrics up to these sizes start unfolded. */
const FEW_HOSTS = 80;
const FEW_SWITCHES = 100;

/** Cuts `:MQM9701/U1` or ` HCA-1` from the stems of boxes that all end so. @param {Box[]} boxes */
function cutSharedEnding(boxes) {
  const first = boxes[0]?.stem ?? "";
  const ending = [...first.matchAll(/[ :;/]/g)]
    .map((separator) => first.slice(separator.index))
    .find((tail) => boxes.every((box) => box.stem.endsWith(tail) && box.stem !== tail));
  for (const box of ending ? boxes : []) {
    box.stem = box.stem.slice(0, -Number(ending?.length));
  }
}

/** Places a fabric's nodes by tier, with hosts, pods and planes of cores folded or not. */
export class Layout {
  /** @type {Box[]} */
  boxes = [];
  /** @type {Bundle[]} */
  bundles = [];
  /** @type {Map<Node, Box>} */
  boxOf = new Map();
  /** @type {Set<object>} */
  #folded = new Set();
  #shape;

  /** @param {Graph} graph */
  constructor(graph) {
    this.graph = graph;
    this.#shape = shapeOf(graph);
    this.top = this.#shape.top;
    const switches = graph.nodes.filter((node) => node.isSwitch).length;
    this.foldAll(graph.nodes.length - switches > FEW_HOSTS, switches > FEW_SWITCHES);
  }

  /** @param {boolean} hosts @param {boolean} switches */
  foldAll(hosts, switches) {
    const { pods, upper } = this.#shape;
    const groups = upper.length > 0 ? [...pods, ...upper.flat()] : [];
    this.#folded = new Set([
      ...(hosts ? pods.flatMap((pod) => pod.racks) : []),
      ...(switches ? groups : []),
    ]);
    this.#place();
  }

  /** @param {Box} box */
  isFolded(box) {
    return box.fold !== undefined && this.#folded.has(box.fold);
  }

  /** Opens a folded box, or folds the group of an open one. @param {Box} box */
  toggle(box) {
    if (box.fold && !this.#folded.delete(box.fold)) {
      this.#folded.add(box.fold);
    }
    this.#place();
  }

  /** Unfolds whatever hides a node. @param {Node} node */
  reveal(node) {
    for (let box = this.boxOf.get(node); box && this.isFolded(box); box = this.boxOf.get(node)) {
      this.toggle(box);
    }
  }

  #place() {
    this.boxes = [];
    let width = POD_GAP / 2;
    for (const pod of this.#shape.pods) {
      width += this.#placePod(pod, width) + POD_GAP;
    }
    width -= POD_GAP / 2;
    this.#shape.upper.forEach((planes, i) => {
      const groups = planes.flatMap((plane) =>
        (this.#folded.has(plane) ? [plane] : plane.map((node) => [node])).map((nodes) => ({
          nodes,
          plane,
        })),
      );
      groups.forEach(({ nodes, plane }, at) => {
        this.#add(
          nodes,
          i + 3,
          (at * width) / groups.length,
          width / groups.length,
          plane.length > 1 ? plane : undefined,
        );
      });
    });
    this.boxOf = new Map();
    for (const box of this.boxes) {
      box.x /= width;
      box.room /= width;
      for (const node of box.nodes) {
        this.boxOf.set(node, box);
      }
    }
    for (const tier of Map.groupBy(this.boxes, (box) => box.tier).values()) {
      cutSharedEnding(tier);
    }
    this.#bundle();
  }

  /** Returns the width that it took. @param {Pod} pod @param {number} left */
  #placePod(pod, left) {
    if (this.#folded.has(pod)) {
      this.#add(
        pod.racks.flatMap((rack) => rack.hosts),
        0,
        left,
        FOLDED_POD,
        pod,
      );
      this.#add(
        pod.racks.flatMap((rack) => rack.leaf ?? []),
        1,
        left,
        FOLDED_POD,
        pod,
      );
      this.#add(pod.spines, 2, left, FOLDED_POD, pod);
      return FOLDED_POD;
    }
    const fold = this.#shape.upper.length > 0 ? pod : undefined;
    let width = 0;
    for (const rack of pod.racks) {
      const folded = this.#folded.has(rack);
      const room = folded ? 1 : Math.max(1, (rack.hosts.length + 0.5) * HOST);
      if (folded) {
        this.#add(rack.hosts, 0, left + width, room, rack);
      } else {
        this.#spread(rack.hosts, 0, left + width + HOST / 4, room - HOST / 2, rack);
      }
      this.#add(rack.leaf ? [rack.leaf] : [], 1, left + width, room, fold);
      width += room;
    }
    this.#spread(pod.spines, 2, left, width, fold);
    return width;
  }

  /** @param {Node[]} nodes @param {number} tier @param {number} left @param {number} width @param {object | undefined} fold */
  #spread(nodes, tier, left, width, fold) {
    nodes.forEach((node, i) => {
      this.#add([node], tier, left + (i * width) / nodes.length, width / nodes.length, fold);
    });
  }

  /** @param {Node[]} nodes @param {number} tier @param {number} left @param {number} room @param {object | undefined} fold */
  #add(nodes, tier, left, room, fold) {
    if (nodes[0]) {
      const label = nodes.length > 1 ? countOf(nodes) : nodes[0].label;
      this.boxes.push({ nodes, label, stem: nodes[0].label, tier, x: left + room / 2, room, fold });
    }
  }

  #bundle() {
    const indexOf = new Map(this.boxes.map((box, i) => [box, i]));
    /** @type {Map<number, Bundle>} */
    const byEnds = new Map();
    for (const cable of this.graph.cables) {
      const near = this.boxOf.get(cable.near.node);
      const far = this.boxOf.get(cable.far.node);
      if (near && far && near !== far) {
        const [low, high] =
          (near.tier - far.tier || near.x - far.x) < 0 ? [near, far] : [far, near];
        const key = (indexOf.get(low) ?? 0) * this.boxes.length + (indexOf.get(high) ?? 0);
        const bundle = byEnds.get(key) ?? { low, high, cables: [] };
        bundle.cables.push(cable);
        byEnds.set(key, bundle);
      }
    }
    this.bundles = [...byEnds.values()];
  }
}
