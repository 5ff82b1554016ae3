/** @import { Resource } from "../core/types.js" */
import { counted, idOf, words } from "../core/format.js";
import { here, href } from "../core/page.js";
import { html } from "../lib.js";
import { heading, tabs } from "../ui/widgets.js";

const TABS = {
  "": "Map",
  links: "Links",
  traffic: "Traffic",
  faults: "Faults",
  partitions: "Partitions",
  events: "Events",
};

/** @param {Resource} fabric */
export const linkLayerOf = (fabric) =>
  ({ INFINIBAND: "InfiniBand", OMNI_PATH: "Omni-Path" })[String(fabric.linkLayer)] ??
  words(fabric.linkLayer);

/** The heading that all of a fabric's views share. @param {Resource} fabric @param {unknown} body */
export function fabricFrame(fabric, body) {
  const part = here().path.split("/")[2] ?? "";
  const links = Object.entries(TABS)
    .filter(([key]) => key !== "partitions" || fabric.linkLayer !== "ETHERNET")
    .map(([key, text]) => ({
      text,
      href: href(key ? `${fabric.name}/${key}` : fabric.name),
      current: key === (part in TABS ? part : ""),
    }));
  const sizes = [
    counted(fabric.caCount, "host"),
    counted(fabric.switchCount, "switch"),
    counted(fabric.linkCount, "cable"),
  ];
  const detail = [linkLayerOf(fabric), ...sizes, `epoch ${fabric.epoch}`].join(" · ");
  return html`${heading(idOf(fabric.name), detail, tabs("Views of this fabric", links))}${body}`;
}
