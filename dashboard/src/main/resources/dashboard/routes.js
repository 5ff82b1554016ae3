/** @import { View } from "./core/types.js" */
import { ApiError } from "./core/api.js";
import { adapterView } from "./views/adapter.js";
import { adaptersView } from "./views/adapters.js";
import { connectionView } from "./views/connection.js";
import { connectionsView } from "./views/connections.js";
import { eventsView, fabricEventsView } from "./views/events.js";
import { fabricsView } from "./views/fabrics.js";
import { faultsView } from "./views/faults.js";
import { linksView } from "./views/links.js";
import { mapView } from "./views/map.js";
import { partitionsView } from "./views/partitions.js";
import { portView } from "./views/port.js";
import { referenceView } from "./views/reference.js";
import { trafficView } from "./views/traffic.js";

/**
 * A view is given the part of the path in brackets. A resource with no view of its own leads to the
 * one that lists it, so that every event can link to its resource.
 * @type {[string, (name: string) => View][]}
 */
const ROUTES = [
  ["(|fabrics)", fabricsView],
  ["(fabrics/*/nodes/*/ports/*)", portView],
  ["(fabrics/*)/links", linksView],
  ["(fabrics/*)/traffic(?:/*)?", trafficView],
  ["(fabrics/*)/faults(?:/*)?", faultsView],
  ["(fabrics/*)/partitions(?:/*)?", partitionsView],
  ["(fabrics/*)/events", fabricEventsView],
  ["(fabrics/*)(?:/*/*)?", mapView],
  ["(adapters)", adaptersView],
  ["(adapters/*)(?:/*/*)?", adapterView],
  ["(connections|listeners/*)", connectionsView],
  ["(connections/*)", connectionView],
  ["(events)", eventsView],
  ["(api)", referenceView],
];

/** @param {string} path @returns {View} */
export function viewFor(path) {
  for (const [pattern, view] of ROUTES) {
    // Only an id's own characters, or a crafted link could make the page call another endpoint.
    const match = new RegExp(`^${pattern.replaceAll("*", "\\w[\\w.-]*")}$`).exec(path);
    if (match) {
      return view(match[1] ?? "");
    }
  }
  return {
    title: "Not found",
    load: () => Promise.reject(new ApiError(404, `The dashboard has no page “${path}”.`)),
    render: () => "",
  };
}
