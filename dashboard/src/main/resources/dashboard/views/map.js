/** @import { Resource, View } from "../core/types.js" */
/** @import { Cable, Node } from "../map/graph.js" */
/** @import { Box, Bundle } from "../map/layout.js" */
import { get, list } from "../core/api.js";
import { isAbout } from "../core/events.js";
import { idOf } from "../core/format.js";
import { here, href, hrefWith, param, redraw } from "../core/page.js";
import { html, nothing } from "../lib.js";
import { MapCanvas } from "../map/canvas.js";
import { listen } from "../map/gestures.js";
import { LiveFabric } from "../map/live-fabric.js";
import { LOAD, SCALES } from "../map/scales.js";
import { theme } from "../ui/theme.js";
import { tabs } from "../ui/widgets.js";
import { fabricFrame } from "./fabric-frame.js";
import { CablePanel } from "./map-cable.js";
import {
  boxPanel,
  bundlePanel,
  cableHref,
  mapHref,
  nodeHref,
  nodePanel,
  overviewPanel,
  routePanel,
} from "./map-panels.js";
import { nodeSearch } from "./map-search.js";

/** Wide enough for a box to show its name. */
const READABLE = { host: 16, switch: 120 };

const chosenScale = () =>
  Object.entries(SCALES).find(([key]) => key === param("colour"))?.[1] ?? LOAD;

/** The map, and a panel on what the URL selects in it. @implements {View} */
class MapView {
  #live;
  /** @type {MapCanvas | undefined} */
  #map;
  /** @type {Resource[]} */
  #faults = [];
  /** @type {Resource | undefined} */
  #route;
  /** @type {CablePanel | undefined} */
  #cablePanel;
  /** The node that was last brought into sight. @type {Node | undefined} */
  #revealed;
  /** What the picture was last drawn from. */
  #drawn = "";
  #loads = 0;

  /** @param {string} name */
  constructor(name) {
    this.title = idOf(name);
    this.#live = LiveFabric.of(name);
  }

  get every() {
    return this.#live.interval;
  }

  /** @param {Resource} event */
  follows(event) {
    return isAbout(event, this.#live.name);
  }

  async load() {
    const { name } = this.#live;
    const [from, to] = [param("from"), param("to")];
    [, this.#faults, this.#route] = await Promise.all([
      this.#live.load(),
      list(`${name}/faults`),
      from && to
        ? get(`${name}:trace`, { from, to }).catch((error) => ({ refusal: error.message }))
        : undefined,
    ]);
    this.#loads++;
  }

  close() {
    this.#map?.close();
    this.#cablePanel?.close();
  }

  render() {
    this.#map ??= this.#newMap();
    const map = this.#map;
    const { graph, fabric } = this.#live;
    const scale = chosenScale();
    if (map.layout.graph !== graph) {
      map.show(graph, scale, { nodes: [], cables: [] });
    }
    this.#revealNode(map);
    const { panel, nodes, cables } = this.#selection(map);
    const state = [this.#loads, location.hash, theme(), map.layout.boxes.length].join();
    if (state !== this.#drawn) {
      this.#drawn = state;
      map.show(graph, scale, { nodes, cables });
    }
    return fabricFrame(
      fabric,
      html`<div class="map-page">
        <section class="card">${this.#toolbar(map)}${map.element}
          <ul class="legend" aria-label="Colours">
            ${scale.legend.map((text, i) => html`<li class=${scale.colours[i] ?? ""}>${text}</li>`)}
            <li class="degraded">Degraded</li><li class="down">Down</li>
          </ul>
        </section>
        <aside class="card" aria-label="Selection">${panel}</aside>
      </div>`,
    );
  }

  /** @param {MapCanvas} map */
  #toolbar(map) {
    const scales = Object.entries(SCALES).map(([key, scale]) => ({
      text: scale.name,
      href: hrefWith({ colour: scale === LOAD ? "" : key }),
      current: scale === chosenScale(),
    }));
    const tool = (
      /** @type {string} */ text,
      /** @type {string} */ label,
      /** @type {() => void} */ action,
    ) => {
      const press = () => {
        action();
        map.view.zoomBy(1);
        map.changed();
        redraw();
      };
      return html`<button type="button" aria-label=${label} title=${label} @click=${press}>${text}</button>`;
    };
    return html`<header>
      ${nodeSearch(this.#live.graph, "Find a node", "", (node) => {
        this.#revealed = undefined;
        location.hash = nodeHref(node);
        redraw();
      })}
      ${tabs("Colour cables by", scales, "segments")}
      <div class="row">
        ${tool("Fold all", "Fold all", () => map.layout.foldAll(true, true))}
        ${tool("Switches", "Show every switch", () => map.layout.foldAll(true, false))}
        ${tool("Hosts", "Show every host", () => map.layout.foldAll(false, false))}
        ${tool("−", "Zoom out", () => map.view.zoomBy(0.5))}${tool("+", "Zoom in", () => map.view.zoomBy(2))}
      </div>
    </header>`;
  }

  #newMap() {
    const map = new MapCanvas(this.#live.graph);
    listen(map, {
      box: () => this.#selectedBox(map),
      select: (thing) => {
        this.#revealed = thing && "nodes" in thing ? thing.nodes[0] : undefined; // It is in sight already.
        location.hash = this.#hrefOf(thing);
      },
      toggle: (box) => this.#toggle(map, box),
    });
    return map;
  }

  /** @param {Box | Bundle | undefined} thing */
  #hrefOf(thing) {
    if (!thing) {
      return href(this.#live.name, { colour: param("colour") });
    }
    if ("nodes" in thing) {
      const node = /** @type {Node} */ (thing.nodes[0]);
      return thing.nodes.length > 1 ? mapHref(node, { group: node.guid }) : nodeHref(node);
    }
    const cable = /** @type {Cable} */ (thing.cables[0]);
    return cableHref(cable, thing.cables.length > 1 ? "bundle" : "cable");
  }

  /** @param {MapCanvas} map @param {Box} box */
  #toggle(map, box) {
    const opening = map.layout.isFolded(box);
    const node = /** @type {Node} */ (box.nodes[0]);
    const x = map.view.x(box.x);
    map.layout.toggle(box);
    const now = /** @type {Box} */ (map.layout.boxOf.get(node));
    map.view.zoomBy(opening ? Math.max(1, 14 / (now.room * map.view.scale)) : 1);
    map.view.panBy(map.view.x(now.x) - x);
    this.#revealed = node;
    location.hash = this.#hrefOf(now);
    redraw();
  }

  #selectedNode() {
    return this.#live.graph.node(param("node") || here().path);
  }

  /** @param {MapCanvas} map */
  #selectedBox(map) {
    const node = this.#selectedNode() ?? this.#live.graph.node(param("group"));
    return node && map.layout.boxOf.get(node);
  }

  /** Unfolds and zooms to a node that a link or a search has selected. @param {MapCanvas} map */
  #revealNode(map) {
    const node = this.#selectedNode();
    if (node && node !== this.#revealed) {
      this.#revealed = node;
      map.layout.reveal(node);
      // The canvas has no size until this render is on the page.
      queueMicrotask(() => {
        map.measure();
        map.view.bringIn(
          /** @type {Box} */ (map.layout.boxOf.get(node)),
          node.isSwitch ? READABLE.switch : READABLE.host,
        );
      });
    }
  }

  /** @param {MapCanvas} map @returns {{panel: unknown, nodes: Node[], cables: Cable[]}} */
  #selection(map) {
    const { graph } = this.#live;
    const faults = this.#faults.filter((fault) => fault.state !== "ENDED");
    const cable = graph.cable(param("cable"));
    if (this.#cablePanel?.cable !== cable) {
      this.#cablePanel?.close();
      this.#cablePanel = cable && new CablePanel(this.#live, cable);
    }
    if (this.#cablePanel) {
      return {
        panel: this.#cablePanel.render(faults),
        nodes: [],
        cables: [this.#cablePanel.cable],
      };
    }
    const box = this.#selectedBox(map);
    const node = this.#selectedNode();
    if (node) {
      return {
        panel: nodePanel(this.#live.name, node, faults),
        nodes: [node],
        cables: node.cables,
      };
    }
    if (box) {
      return { panel: boxPanel(box, () => this.#toggle(map, box)), nodes: box.nodes, cables: [] };
    }
    const member = graph.cable(param("bundle"));
    const bundle = member && map.layout.bundles.find((each) => each.cables.includes(member));
    if (bundle) {
      return { panel: bundlePanel(bundle), nodes: [], cables: bundle.cables };
    }
    const route = param("from") && param("to") ? this.#route : undefined;
    /** @type {Cable[]} */
    const hops = (route?.egressPorts ?? []).flatMap(
      (/** @type {string} */ port) => graph.cable(port) ?? [],
    );
    const ends = [param("from"), param("to")].flatMap((guid) => graph.node(guid) ?? []);
    return {
      panel: html`${routePanel(graph, route)}${route ? nothing : overviewPanel(this.#live, faults)}`,
      nodes: [...ends, ...hops.flatMap((hop) => [hop.near.node, hop.far.node])],
      cables: hops,
    };
  }
}

/** @param {string} name @returns {View} */
export const mapView = (name) => new MapView(name);
