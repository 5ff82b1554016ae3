/** @import { Resource, View } from "../core/types.js" */
import { ApiError, get } from "../core/api.js";
import { isAbout } from "../core/events.js";
import { clock, idOf } from "../core/format.js";
import { go, hrefWith, param } from "../core/page.js";
import { html } from "../lib.js";
import { Graph } from "../map/graph.js";
import { table } from "../ui/table.js";
import { card, heading, link } from "../ui/widgets.js";
import { fabricFrame } from "./fabric-frame.js";

const KEPT = 5000;
const SHOWN = 200;
const NODE_OR_PORT = /(fabrics\/[^/ ]+)\/nodes\/0x[0-9a-f]{16}(?:\/ports\/\d+)?/g;

/** The newest events of a resource. Each load reads on from where the last one stopped. */
class Feed {
  /** @type {Resource[]} */
  #events = [];
  #cursor = "";
  #resource;
  /** By fabric; nothing for one that is gone. @type {Map<string, Graph | undefined>} */
  #graphs = new Map();
  /** When each fabric was made. Older events are of another with its name. @type {Map<string, number>} */
  #made = new Map();

  /** @param {string} resource */
  constructor(resource) {
    this.#resource = resource;
  }

  async load() {
    let page;
    do {
      page = await get("events:list", {
        resource: this.#resource,
        pageSize: "10000",
        pageToken: this.#cursor,
      });
      this.#events = this.#events.concat(page.events).slice(-KEPT);
      this.#cursor = page.cursor;
      for (const { type, resource, time } of page.events) {
        if (type === "FABRIC_CREATED") {
          this.#made.set(resource, Date.parse(time));
        }
        if (/^(FABRIC|NODE)_(?!REROUTED)/.test(type)) {
          this.#graphs.delete(resource.split("/", 2).join("/"));
        }
      }
    } while (page.nextPageToken);
    await this.#readNames();
  }

  /** Events name nodes by GUID, and people know them by description. */
  async #readNames() {
    for (const { resource, message } of this.#events) {
      for (const [, fabric = ""] of `${resource} ${message}`.matchAll(NODE_OR_PORT)) {
        if (!this.#graphs.has(fabric)) {
          const map = await get(`${fabric}/map`).catch((error) =>
            error instanceof ApiError && error.status === 404 ? undefined : Promise.reject(error),
          );
          this.#graphs.set(fabric, map && new Graph(fabric, map));
        }
      }
    }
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
