/** @import { Resource, View } from "../core/types.js" */
import { get } from "../core/api.js";
import { clock, idOf, words } from "../core/format.js";
import { href, hrefWith, param } from "../core/page.js";
import { html, nothing } from "../lib.js";
import { Paged, table } from "../ui/table.js";
import { tree } from "../ui/tree.js";
import { badge, card, facts, heading, link, tabs } from "../ui/widgets.js";
import { capturesCard } from "./captures.js";
import { connectionButtons } from "./connections.js";
import { ladder } from "./ladder.js";
import { SendCard } from "./send.js";

/** @param {string} name @returns {View} */
export function connectionView(name) {
  const sender = new SendCard();
  /** @type {{connection: Resource, adapter: Resource, captures: Paged, peer?: Resource, peerAdapter?: Resource}} */
  let shown;

  return {
    title: idOf(name),
    every: 2000,
    follows: (event) =>
      event.resource === name || event.resource === shown?.connection.peerConnection,
    async load() {
      const connection = await get(name);
      const captures = new Paged(`${connection.adapter}/captures`);
      // The other end's record, and the worker, may be gone while this record is still of use.
      const ifThere = (/** @type {string | undefined} */ other) =>
        other ? get(other).catch(() => undefined) : undefined;
      const [adapter, peer] = await Promise.all([
        get(connection.adapter),
        ifThere(connection.peerConnection),
      ]);
      const [peerAdapter] = await Promise.all([
        ifThere(peer?.adapter),
        adapter.state === "READY" && captures.load(),
      ]);
      shown = { connection, adapter, captures, peer, peerAdapter };
    },
    render() {
      const { connection: c, adapter, captures, peer, peerAdapter } = shown;
      const route =
        peerAdapter &&
        href(adapter.fabric, { from: idOf(adapter.node), to: idOf(peerAdapter.node) });
      const summary = facts({
        Adapter: link(c.adapter),
        Side: words(c.side),
        QP: c.qp && `${idOf(c.qp)}, ${c.ib?.qpType ?? "RC"}`,
        TID: c.tid,
        Partition: c.pkey,
        "Other end": peer && html`${link(peer.name)} on ${link(peer.adapter)}`,
        Ended: c.closeMessage,
      });
      const wireOnly = param("show") === "wire";
      const choices = [
        { text: "All messages", href: hrefWith({ show: "" }), current: !wireOnly },
        { text: "On the wire", href: hrefWith({ show: "wire" }), current: wireOnly },
      ];
      const events = table(
        c.cmEvents,
        {
          Time: (e) => clock(e.time),
          Event: (e) => html`<code>${e.type}</code>`,
          "Status#": (e) => e.errno || e.status,
        },
        "There have been none.",
      );
      return html`${heading(
        html`${idOf(name)} ${badge(c.state)}`,
        `${c.localAddress}:${c.localPort} to ${c.peerAddress}:${c.peerPort}`,
        connectionButtons(c),
      )}<div class="with-side">
        <div>${card("Handshake", ladder(c, peer, wireOnly), tabs("Messages", choices, "segments"))}${capturesCard(c.adapter, captures)}</div>
        <div>
          ${card("This end", summary, route ? html`<a class="button" href=${route}>Show its route</a>` : nothing)}
          ${c.state === "ESTABLISHED" ? sender.render(c, peer) : nothing}
          ${card("RDMA CM events", events)}${c.mpa ? card("MPA", tree(c.mpa, "MpaOutcome")) : nothing}
          ${c.ib ? card("InfiniBand CM", tree(c.ib, "IbOutcome")) : nothing}
        </div>
      </div>`;
    },
  };
}
