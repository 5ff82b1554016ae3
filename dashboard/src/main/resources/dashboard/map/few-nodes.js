import { find } from "../core/api.js";
import { Graph, guidIn } from "./graph.js";

const FEW = 24;

/**
 * A graph of only the nodes that some names mention, with no cables, because a large fabric's map
 * is megabytes. It gives nothing if they are so many that the map is quicker.
 * @param {string} fabric @param {string[]} names of nodes or ports, or GUIDs
 */
export async function fewNodes(fabric, names) {
  const guids = [...new Set(names.map(guidIn).filter(Boolean))];
  if (guids.length > FEW) {
    return undefined;
  }
  const found = await Promise.all(guids.map((guid) => find(`${fabric}/nodes/${guid}`)));
  const nodes = found.filter((node) => node !== undefined);
  return new Graph(fabric, {
    guids: nodes.map((node) => node.guid),
    descriptions: nodes.map((node) => node.description),
    types: nodes.map((node) => node.type),
    nodes: [],
  });
}
