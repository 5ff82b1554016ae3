// What the panel beside the map says of each kind of selection.

/** @import { Resource } from "../core/types.js" */
/** @import { Cable, Graph, Node } from "../map/graph.js" */
/** @import { Box, Bundle } from "../map/layout.js" */
/** @import { LiveFabric } from "../map/live-fabric.js" */
import { post } from "../core/api.js";
import { bitRate, count, counted } from "../core/format.js";
import { go, here, href, param } from "../core/page.js";
import { html, nothing } from "../lib.js";
import { countOf, portLabel } from "../map/graph.js";
import { busiest } from "../map/ranking.js";
import { table } from "../ui/table.js";
import { badge, button, facts, meter, readButton } from "../ui/widgets.js";
import { faultList } from "./fault-parts.js";
import { warningList } from "./import.js";
import { nodeSearch } from "./map-search.js";

const MOST_ROWS = 400;

/** @param {Node} node */
const fabricOf = (node) => node.name.split("/nodes/")[0] ?? "";

/** The map with one selection, in the colours and with the route that it has now. @param {Node} within @param {Record<string, string>} selection */
export function mapHref(within, selection) {
  return href(fabricOf(within), {
    colour: param("colour"),
    from: param("from"),
    to: param("to"),
    ...selection,
  });
}

/** @param {Node} node */
export const nodeHref = (node) => mapHref(node, { node: node.guid });

/** @param {Pick<Cable, "near">} cable @param {"cable" | "bundle"} [as] */
export const cableHref = ({ near }, as = "cable") =>
  mapHref(near.node, { [as]: `${near.node.guid}/ports/${near.port}` });

/** A cable's load, or why it has none. @param {Cable} cable */
export const loadOf = (cable) =>
  cable.state === "ACTIVE" ? meter(cable.load) : badge(cable.state);

/** @param {Cable} cable */
export const cableLink = (cable) =>
  html`<a href=${cableHref(cable)}><span>${portLabel(cable.near)}</span> – <span>${portLabel(cable.far)}</span></a>`;

/** @param {unknown} title @param {string} kind */
export function panelHeading(title, kind) {
  const back = href(here().path.split("/", 2).join("/"), {
    colour: param("colour"),
    from: param("from"),
    to: param("to"),
  });
  return html`<header><div><small>${kind}</small><h2>${title}</h2></div><a class="button" href=${back}>Close</a></header>`;
}

/** @param {string} fabric @param {Node} node @param {Resource[]} faults */
export function nodePanel(fabric, node, faults) {
  const inject = (/** @type {string} */ kind) =>
    post(`${fabric}/faults`, { node: node.guid, [kind]: {} });
  const byPort = node.cables.toSorted((a, b) => a.from(node)[0].port - b.from(node)[0].port);
  return html`${panelHeading(node.label, node.isSwitch ? "Switch" : "Host")}
    ${facts({ GUID: html`<code>${node.guid}</code>` })}
    <div class="row">
      <a class="button" href=${mapHref(node, { from: node.guid })}>Route from here</a>
      <a class="button" href=${mapHref(node, { to: node.guid })}>Route to here</a>
      ${button("Power off", () => inject(node.isSwitch ? "deadSwitch" : "vanishedHost"), "danger")}
      ${node.isSwitch ? nothing : button("Hang", () => inject("unresponsiveHost"), "danger")}
    </div>
    ${faultList(faults.filter((fault) => fault.node === node.name))}
    ${table(
      byPort,
      {
        "Port#": (cable) => cable.from(node)[0].port,
        "Cabled to": (cable) =>
          html`<a href=${cableHref(cable)}>${portLabel(cable.from(node)[1])}</a>`,
        Load: loadOf,
      },
      "It has no cables.",
    )}`;
}

/** @param {Box} box @param {() => void} unfold */
export function boxPanel(box, unfold) {
  return html`${panelHeading(countOf(box.nodes), "Folded")}
    <div class="row">${readButton("Unfold", unfold, "primary")}</div>
    ${table(box.nodes.slice(0, MOST_ROWS), { Node: (node) => html`<a href=${nodeHref(node)}>${node.label}</a>` }, "")}`;
}

/** @param {Bundle} bundle */
export function bundlePanel({ cables, low, high }) {
  const ailingFirst = cables.toSorted((a, b) => a.rate / a.fullRate - b.rate / b.fullRate);
  return html`${panelHeading(counted(cables.length, "cable"), `${low.label} – ${high.label}`)}
    ${table(ailingFirst.slice(0, MOST_ROWS), { Cable: cableLink, Load: loadOf }, "")}`;
}

/** @param {Graph} graph @param {Resource | undefined} route */
export function routePanel(graph, route) {
  const end = (/** @type {string} */ key, /** @type {string} */ label) =>
    nodeSearch(graph, label, graph.node(param(key))?.label ?? "", (node) =>
      go(mapHref(node, { [key]: node.guid })),
    );
  /** @type {{name: string, cable: Cable | undefined}[]} */
  const hops = (route?.egressPorts ?? []).map((/** @type {string} */ name) => ({
    name,
    cable: graph.cable(name),
  }));
  const some = graph.nodes[0];
  return html`<header><h2>Route</h2>${
    some && (param("from") || param("to"))
      ? html`<a class="button" href=${mapHref(some, { from: "", to: "" })}>Clear</a>`
      : nothing
  }</header>
    <div class="pair">${end("from", "From")}${end("to", "To")}</div>
    ${route?.refusal ? html`<p class="refusal" role="alert">${route.refusal}</p>` : nothing}
    ${
      route?.result
        ? html`${facts({ Result: badge(route.result), Hops: hops.length })}${table(
            hops,
            {
              "Leaves by": ({ name, cable }) =>
                cable
                  ? html`<a href=${cableHref(cable)}>${graph.label(name)}</a>`
                  : graph.label(name),
              Load: ({ cable }) => cable && loadOf(cable),
            },
            "",
          )}`
        : nothing
    }`;
}

/** @param {LiveFabric} live @param {Resource[]} faults */
export function overviewPanel({ graph, fabric }, faults) {
  const total = (/** @type {(cable: Cable) => number | boolean} */ of) =>
    graph.cables.reduce((sum, cable) => sum + Number(of(cable)), 0);
  const fromHosts = total(
    (cable) =>
      (cable.near.node.isSwitch ? 0 : cable.sent) + (cable.far.node.isSwitch ? 0 : cable.received),
  );
  const figure = (
    /** @type {string} */ label,
    /** @type {number} */ value,
    /** @type {string} */ tone,
  ) =>
    html`<a class=${value ? tone : ""} href=${href(`${fabric.name}/links`)}><b>${count(value)}</b> ${value === 1 ? "link" : "links"} ${label}</a>`;
  return html`<header><h2>Now</h2></header>
    <div class="figures">
      <a href=${href(`${fabric.name}/traffic`)}><b>${bitRate(fromHosts)}</b> sent by hosts</a>
      ${figure(
        "full",
        total((cable) => cable.load >= 0.9),
        "busy",
      )}
      ${figure(
        "down",
        total((cable) => cable.state === "DOWN"),
        "bad",
      )}
      ${figure(
        "degraded",
        total((cable) => cable.state === "DEGRADED"),
        "busy",
      )}
    </div>
    ${fromHosts ? nothing : html`<div class="row">${button("Start all-to-all traffic", () => post(`${fabric.name}/traffic`, { pattern: "ALL_TO_ALL" }))}</div>`}
    ${faultList(faults, graph)}
    ${table(busiest(graph.cables).slice(0, 5), { "Busiest cables": cableLink, Load: loadOf }, "")}
    ${fabric.warnings.length > 0 ? html`<details class="folded"><summary>${counted(fabric.warnings.length, "import warning")}</summary>${warningList(fabric.warnings)}</details>` : nothing}
    <p class="note">Click a cable to cut or degrade it. Double-click a box to fold or unfold it. Scroll to zoom, and drag to pan.</p>`;
}
