/** @import { Resource, View } from "../core/types.js" */
import { get } from "../core/api.js";
import { isAbout } from "../core/events.js";
import { clock, idOf } from "../core/format.js";
import { go, hrefWith, param } from "../core/page.js";
import { html } from "../lib.js";
import { table } from "../ui/table.js";
import { card, heading, link } from "../ui/widgets.js";
import { fabricFrame } from "./fabric-frame.js";

const KEPT = 5000;
const SHOWN = 200;

/** The newest events of a resource. Each load reads on from where the last one stopped. */
class Feed {
  /** @type {Resource[]} */
  #events = [];
  #cursor = "";
  #resource;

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
    } while (page.nextPageToken);
  }

  render() {
    const wanted = param("filter").toLowerCase();
    const matches = this.#events.filter((e) =>
      `${e.type} ${e.resource} ${e.message}`.toLowerCase().includes(wanted),
    );
    const filter = (/** @type {Event} */ event) =>
      go(hrefWith({ filter: /** @type {HTMLInputElement} */ (event.target).value }));
    const rows = table(
      matches.slice(-SHOWN).reverse(),
      {
        Time: (e) => html`<time>${clock(e.time)}</time>`,
        Event: (e) =>
          html`<span class="badge ${/DOWN|ERR|FATAL|FAIL|REJECT/.test(e.type) ? "bad" : /FAULT/.test(e.type) ? "busy" : ""}">${e.type}</span>`,
        "What happened": (e) => e.message,
        Resource: (e) => link(e.resource, e.resource.replace(`${this.#resource}/`, "")),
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
