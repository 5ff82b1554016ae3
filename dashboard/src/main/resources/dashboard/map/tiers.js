// Finds a fabric's shape from its cables alone: a topology file names no tiers.

/** @import { Graph, Node } from "./graph.js" */
import { byLabel, neighbours } from "./graph.js";

/**
 * Leaves, with the switches just above them and the hosts below.
 * @typedef {object} Pod
 * @property {{leaf: Node | undefined, hosts: Node[]}[]} racks One with no leaf holds the hosts that have none.
 * @property {Node[]} spines
 */

/**
 * @typedef {object} Shape
 * @property {Pod[]} pods
 * @property {Node[][][]} upper For each tier from the third up, its groups of switches that serve the same pods alike.
 * @property {number} top The highest tier. Hosts are tier 0.
 */

/** @param {Node} node */
const switchesAt = (node) => neighbours(node).filter((peer) => peer.isSwitch);

/** A spine with a manager or an aggregation node on it is still no leaf. @param {Node[]} switches */
function leavesOf(switches) {
  const hosts = new Map(
    switches.map((node) => [node, node.cables.length - switchesAt(node).length]),
  );
  const hostsOn = (/** @type {Node} */ node) => hosts.get(node) ?? 0;
  const candidates = switches.filter((node) => hostsOn(node) > 0);
  const typical =
    candidates.map(hostsOn).sort((a, b) => a - b)[Math.floor(candidates.length * 0.9)] ?? 0;
  const isFull = (/** @type {Node} */ node) => hostsOn(node) * 4 > typical;
  const fullAt = (/** @type {Node} */ node) => new Set(switchesAt(node).filter(isFull));
  // A half-empty leaf's spines all serve the same leaves. A core's serve different pods.
  const isCore = (/** @type {Node} */ node) => {
    const served = switchesAt(node)
      .map(fullAt)
      .filter((leaves) => leaves.size > 0);
    return served.some((leaves) => leaves.isDisjointFrom(served[0] ?? leaves));
  };
  return candidates.filter((node) => isFull(node) || (fullAt(node).size === 0 && !isCore(node)));
}

/** Each switch's distance from the leaves, counting them as 1. @param {Node[]} switches */
function tiersOf(switches) {
  const tiers = new Map(leavesOf(switches).map((leaf) => [leaf, 1]));
  for (const [node, tier] of tiers) {
    for (const peer of switchesAt(node).filter((other) => !tiers.has(other))) {
      tiers.set(peer, tier + 1);
    }
  }
  return (/** @type {Node} */ node) => tiers.get(node) ?? 1;
}

/** The groups of nodes that are joined without leaving a list. @param {Node[]} nodes */
function islandsOf(nodes) {
  const left = new Set(nodes);
  const islands = [];
  for (const first of left) {
    const island = [first];
    left.delete(first);
    for (const node of island) {
      island.push(...switchesAt(node).filter((peer) => left.delete(peer)));
    }
    islands.push(island.sort(byLabel));
  }
  return islands;
}

/** @param {Graph} graph @returns {Shape} */
export function shapeOf(graph) {
  const sorted = graph.nodes.toSorted(byLabel);
  const switches = sorted.filter((node) => node.isSwitch);
  const tierOf = tiersOf(switches);
  const top = switches.reduce((most, node) => Math.max(most, tierOf(node)), 1);
  const hostsOf = Map.groupBy(
    sorted.filter((node) => !node.isSwitch),
    (host) => switchesAt(host).find((node) => tierOf(node) === 1),
  );
  /** @type {Pod[]} */
  const pods = islandsOf(switches.filter((node) => tierOf(node) <= 2)).map((island) => ({
    racks: island
      .filter((node) => tierOf(node) === 1)
      .map((leaf) => ({ leaf, hosts: hostsOf.get(leaf) ?? [] })),
    spines: island.filter((node) => tierOf(node) === 2),
  }));
  const strays = hostsOf.get(undefined);
  if (strays) {
    pods.push({ racks: [{ leaf: undefined, hosts: strays }], spines: [] });
  }
  const upper = [];
  for (let tier = 3; tier <= top; tier++) {
    const below = (/** @type {Node} */ node) =>
      [
        ...new Set(
          switchesAt(node)
            .filter((peer) => tierOf(peer) < tier)
            .map((peer) => peer.guid),
        ),
      ]
        .sort()
        .join();
    upper.push([
      ...Map.groupBy(
        switches.filter((node) => tierOf(node) === tier),
        below,
      ).values(),
    ]);
  }
  return { pods, upper, top };
}
