/** @import { Resource, View } from "../core/types.js" */
import { list, page, post, remove } from "../core/api.js";
import { clock, idOf, words } from "../core/format.js";
import { go, href, param } from "../core/page.js";
import { html, nothing } from "../lib.js";
import { form } from "../ui/form.js";
import { Paged } from "../ui/table.js";
import { badge, button, card, heading, link, tabs } from "../ui/widgets.js";

const STATES = ["", "ESTABLISHED", "REQUESTED", "CLOSED", "REJECTED", "FAILED"];

/** What can be done with a connection in its state. @param {Resource} connection */
export function connectionButtons({ name, state }) {
  const verb = (/** @type {string} */ method) =>
    button(words(method), () => post(`${name}:${method}`));
  const methods = {
    REQUESTED: ["accept", "reject"],
    ESTABLISHED: ["disconnect", "abort"],
    CONNECTING: ["abort"],
    DISCONNECTING: ["abort"],
  };
  return (
    methods[/** @type {keyof typeof methods} */ (state)]?.map(verb) ??
    button("Delete", () => remove(name), "danger")
  );
}

/** Connects, and first makes the peer listen if it is Weft's and does not. @param {Resource} request */
async function connect({ adapter, peer = "", port }) {
  const isAddress = /^[\d.]+$/.test(peer);
  if (
    peer &&
    !isAddress &&
    !(await list("listeners", { adapter: peer })).some((each) => each.port === Number(port))
  ) {
    await post("listeners", { adapter: peer, port, autoAccept: true });
  }
  go(
    href(
      (
        await post("connections", {
          adapter,
          port,
          async: true,
          [isAddress ? "peerAddress" : "peer"]: peer,
        })
      ).name,
    ),
  );
}

/** @returns {View} */
export function connectionsView() {
  const listeners = new Paged("listeners");
  /** @type {Paged} */
  let connections;
  /** @type {string[]} */
  let adapters = [];

  function connectForm() {
    if (adapters.length === 0) {
      return html`<p class="empty">First ${link("adapters", "attach two adapters")}.</p>`;
    }
    const fields = [
      {
        name: "adapter",
        label: "From",
        suggestions: adapters,
        value: adapters[0],
        hint: "An adapter.",
      },
      {
        name: "peer",
        label: "To",
        suggestions: adapters,
        value: adapters[1],
        hint: "An adapter, or an IP address.",
      },
      { name: "port", value: "7471", hint: "If that adapter has no listener there, one is made." },
    ];
    return form(fields, "Connect", connect);
  }

  return {
    title: "Connections",
    follows: (event) => /^(CONNECTION|LISTENER|ADAPTER)_/.test(event.type),
    async load() {
      const chosen = new Paged("connections", param("state") ? { state: param("state") } : {});
      const [{ items }] = await Promise.all([page("adapters"), chosen.load(), listeners.load()]);
      adapters = items.map(({ name }) => idOf(name));
      connections = chosen;
    },
    render() {
      const states = STATES.map((state) => ({
        text: words(state) || "All",
        href: href("connections", { state }),
        current: state === param("state"),
      }));
      const connectionRows = connections.table(
        {
          Connection: (c) => link(c.name),
          State: (c) => html`${badge(c.state)} <small>${words(c.closeReason)}</small>`,
          Side: (c) => words(c.side),
          Adapter: (c) => link(c.adapter),
          Peer: (c) => `${c.peerAddress}:${c.peerPort}`,
          "TID#": (c) => c.tid ?? nothing,
          Began: (c) => clock(c.createTime),
          "": connectionButtons,
        },
        "There are none.",
      );
      const listenerRows = listeners.table(
        {
          Adapter: (l) => link(l.adapter),
          "Port#": (l) => l.port,
          "STID#": (l) => l.stid,
          Accepts: (l) => (l.autoAccept ? "By itself" : "When told to"),
          "": (l) => button("Delete", () => remove(l.name), "danger"),
        },
        "There are none.",
      );
      return html`${heading("Connections", "Each end is listed by itself.", tabs("State", states))}
        <section class="card">${connectionRows}</section>
        <div class="columns">${card("Connect", connectForm())}${card("Listeners", listenerRows)}</div>`;
    },
  };
}
