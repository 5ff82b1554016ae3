/** @import { Resource, View } from "../core/types.js" */
import { list, page, post, remove } from "../core/api.js";
import { clock, idOf, words } from "../core/format.js";
import { go, href, leave, param } from "../core/page.js";
import { html, nothing } from "../lib.js";
import { form } from "../ui/form.js";
import { Paged } from "../ui/table.js";
import { badge, button, card, heading, link, tabs } from "../ui/widgets.js";

const STATES = ["", "ESTABLISHED", "REQUESTED", "RESOLVED", "CLOSED", "REJECTED", "FAILED"];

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
    button("Delete", () => remove(name).then(() => leave(name)), "danger")
  );
}

/** UD services have a port space of their own. @param {Resource} listener */
const servesUd = (listener) => Boolean(listener.qp) || listener.ib?.qpType === "UD";

/** Connects, and first makes the peer listen if it is Weft's and does not. @param {Resource} request */
async function connect({ adapter, peer = "", port, qpType }) {
  const isAddress = /^[\d.]+$/.test(peer);
  const ib = qpType ? { qpType } : undefined;
  const serves = (/** @type {Resource} */ listener) =>
    listener.port === Number(port) && servesUd(listener) === (qpType === "UD");
  if (peer && !isAddress && !(await list("listeners", { adapter: peer })).some(serves)) {
    await post("listeners", {
      adapter: peer,
      port,
      autoAccept: true,
      ib: qpType === "UD" ? ib : undefined,
    });
  }
  const request = { adapter, port, ib, async: true, [isAddress ? "peerAddress" : "peer"]: peer };
  go(href((await post("connections", request)).name));
}

/** Two adapters that can reach each other, if there are two. @param {Resource[]} adapters */
function likelyPair(adapters) {
  const alike = Map.groupBy(adapters, ({ fabric, model }) => `${fabric} ${model}`);
  return [...alike.values()].find((group) => group.length > 1) ?? adapters;
}

/** @returns {View} */
export function connectionsView() {
  const listeners = new Paged("listeners");
  /** @type {Paged} */
  let connections;
  /** @type {Resource[]} */
  let adapters = [];

  function connectForm() {
    if (adapters.length === 0) {
      return html`<p class="empty">First ${link("adapters", "attach two adapters")}.</p>`;
    }
    const ids = (/** @type {Resource[]} */ some) => some.map(({ name }) => idOf(name));
    const [from, to] = ids(likelyPair(adapters));
    const fields = [
      {
        name: "adapter",
        label: "From",
        suggestions: ids(adapters),
        value: from,
        hint: "An adapter.",
      },
      {
        name: "peer",
        label: "To",
        suggestions: ids(adapters),
        value: to,
        hint: "An adapter, or an IP address.",
      },
      { name: "port", value: "7471", hint: "If that adapter has no listener there, one is made." },
      {
        name: "qpType",
        label: "QP type",
        choices: ["", "UC", "UD"],
        hint: "The default is RC, which is all that iWARP has.",
      },
    ];
    return form(fields, "Connect", connect);
  }

  return {
    title: "Connections",
    follows: (event) => /^(CONNECTION|LISTENER|ADAPTER)_/.test(event.type),
    async load() {
      const chosen = new Paged("connections", param("state") ? { state: param("state") } : {});
      const [{ items }] = await Promise.all([page("adapters"), chosen.load(), listeners.load()]);
      adapters = items;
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
          State: (c) =>
            html`${badge(c.state)} <small>${c.closeReason === c.state ? "" : words(c.closeReason)}</small>`,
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
          "Port#": (l) => `${l.port}${servesUd(l) ? " (UD)" : ""}`,
          "STID#": (l) => l.stid,
          Accepts: (l) =>
            html`${l.served ? `As a responder: ${l.responder}` : l.autoAccept || l.qp ? "By itself" : "When told to"} <small>${l.problem}</small>`,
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
