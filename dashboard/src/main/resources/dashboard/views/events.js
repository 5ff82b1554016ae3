/** @import { Resource, View } from "../core/types.js" */
import { find, get } from "../core/api.js";
import { isAbout } from "../core/events.js";
import { clock, idOf } from "../core/format.js";
import { go, hrefWith, param } from "../core/page.js";
import { html } from "../lib.js";
import { fewNodes } from "../map/few-nodes.js";
import { Graph } from "../map/graph.js";
import { table } from "../ui/table.js";
import { card, heading, link } from "../ui/widgets.js";
import { fabricFrame } from "./fabric-frame.js";

const SEARCHED = 5000;
const SHOWN = 200;
const NODE_OR_PORT = /(fabrics\/[^/ ]+)\/nodes\/0x[0-9a-f]{16}(?:\/ports\/\d+)?/g;

/** The newest events of a resource. Each load reads on from where the last one stopped. */
class Feed {
  /** @type {Resource[]} */
  #events = [];
  #cursor = "";
  #kept = 0;
  #resource;
  /** By fabric. Only a whole one has `wiring`. @type {Map<string, Graph | undefined>} */
  #graphs = new Map();
  /** The nodes that the last load looked for, some of which may be gone. @type {Set<string>} */
  #sought = new Set();
  /** When each fabric was made. Older events are of another with its name. @type {Map<string, number>} */
  #made = new Map();

  /** @param {string} resource */
  constructor(resource) {
    this.#resource = resource;
  }

  async load() {
    const kept = param("filter") ? SEARCHED : SHOWN;
    const goesOn = kept === this.#kept;
    const { events, cursor } = await get("events:list", {
      resource: this.#resource,
      newest: "true",
      pageSize: `${kept}`,
      pageToken: goesOn ? this.#cursor : "",
    });
    this.#events = (goesOn ? this.#events : []).concat(events).slice(-kept);
    this.#cursor = cursor;
    this.#kept = kept;
    if (events.length === kept) {
      this.#graphs.clear(); // Those that were skipped may have changed any fabric.
    }
    for (const { type, resource, time } of events) {
      if (type === "FABRIC_CREATED") {
        this.#made.set(resource, Date.parse(time));
      }
      if (/^(FABRIC|NODE)_(?!REROUTED)/.test(type)) {
        this.#graphs.delete(resource.split("/", 2).join("/"));
      }
    }
    await this.#readNames();
  }

  /** Events name nodes by GUID, and people know them by description. */
  async #readNames() {
    const named = this.#events.flatMap((e) => [
      ...`${e.resource} ${e.message}`.matchAll(NODE_OR_PORT),
    ]);
    const nodes = new Set(named.map((match) => match[0].replace(/\/ports\/\d+$/, "")));
    for (const fabric of new Set(named.map((match) => match[1] ?? ""))) {
      const names = [...nodes].filter((name) => name.startsWith(`${fabric}/`));
      const isKnown = this.#graphs.has(fabric) && names.every((name) => this.#sought.has(name));
      if (!isKnown && !this.#graphs.get(fabric)?.wiring) {
        const few = await fewNodes(fabric, names);
        const map = few ? undefined : await find(`${fabric}/map`);
        this.#graphs.set(fabric, map ? new Graph(fabric, map) : few);
      }
    }
    this.#sought = nodes;
  }

  /** @param {Resource} event @param {string} text */
  #described({ time }, text) {
    return text.replace(NODE_OR_PORT, (name, fabric) => {
      const graph =
        Date.parse(time) < (this.#made.get(fabric) ?? 0) ? undefined : this.#graphs.get(fabric);
      return graph?.node(name)
        ? `${this.#resource ? "" : `${idOf(fabric)}: `}${graph.label(name)}`
        : name;
    });
  }

  render() {
    const wanted = param("filter").toLowerCase();
    const matches = this.#events.filter((e) => {
      const text = `${e.type} ${e.resource} ${e.message}`;
      return !wanted || `${text} ${this.#described(e, text)}`.toLowerCase().includes(wanted);
    });
    const filter = (/** @type {Event} */ event) =>
      go(hrefWith({ filter: /** @type {HTMLInputElement} */ (event.target).value }));
    const rows = table(
      matches.slice(-SHOWN).reverse(),
      {
        Time: (e) => html`<time>${clock(e.time)}</time>`,
        Event: (e) =>
          html`<span class="badge ${/DOWN|ERR|FATAL|FAIL|REJECT/.test(e.type) ? "bad" : /FAULT/.test(e.type) ? "busy" : ""}">${e.type}</span>`,
        "What happened": (e) => this.#described(e, e.message),
        Resource: (e) =>
          link(
            e.resource,
            this.#described(e, e.resource).replace(this.#resource && `${this.#resource}/`, ""),
          ),
      },
      wanted ? "No recent event matches." : "Nothing has happened yet.",
    );
    return card(
      "Newest first",
      rows,
      html`<input type="search" aria-label="Filter events" placeholder="Filter, then Enter" .value=${param("filter")} @change=${filter} />`,
    );
  }
}

/** @returns {View} */
export function eventsView() {
  const feed = new Feed("");
  return {
    title: "Events",
    load: () => feed.load(),
    render: () => [heading("Events", "What every service has committed."), feed.render()],
  };
}

/** @param {string} name @returns {View} */
export function fabricEventsView(name) {
  const feed = new Feed(name);
  /** @type {Resource} */
  let fabric;
  return {
    title: `Events of ${idOf(name)}`,
    follows: (event) => isAbout(event, name),
    async load() {
      [fabric] = await Promise.all([get(name), feed.load()]);
    },
    render: () => fabricFrame(fabric, feed.render()),
  };
}
