/** @import { Resource } from "../core/types.js" */
/** @import { Paged } from "../ui/table.js" */
import { download, post, remove } from "../core/api.js";
import { bytes, clock, count, idOf, words } from "../core/format.js";
import { html, nothing } from "../lib.js";
import { badge, button, card, readButton } from "../ui/widgets.js";

/** @param {string} adapter @param {Paged} captures */
export function capturesCard(adapter, captures) {
  const save = (/** @type {Resource} */ { name }) =>
    download(`${name}:download`, `${idOf(adapter)}-${idOf(name)}.pcapng`);
  const rows = captures.table(
    {
      Capture: (c) => idOf(c.name),
      State: (c) => html`${badge(c.state)} ${c.state === "ENDED" ? words(c.endReason) : nothing}`,
      Began: (c) => clock(c.createTime),
      "Packets#": (c) => count(c.packets),
      "Size#": (c) => bytes(c.bytes),
      "": (c) => [
        c.state === "RUNNING" ? button("Stop", () => post(`${c.name}:stop`)) : nothing,
        readButton("Download", () => save(c)),
        button("Delete", () => remove(c.name), "danger"),
      ],
    },
    "A capture records this adapter's packets for Wireshark.",
  );
  return card(
    `Captures on ${idOf(adapter)}`,
    rows,
    button("Start a capture", () => post(`${adapter}/captures`)),
  );
}
