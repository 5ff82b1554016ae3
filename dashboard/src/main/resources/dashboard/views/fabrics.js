/** @import { Resource, View } from "../core/types.js" */
import { download, post, readOnly, remove } from "../core/api.js";
import { clock, count, idOf, words } from "../core/format.js";
import { go, href } from "../core/page.js";
import { bodyOf, referenceOf } from "../core/schema.js";
import { html } from "../lib.js";
import { fieldsOf, form, OneOf } from "../ui/form.js";
import { Paged } from "../ui/table.js";
import { adminOnly, button, card, heading, link, readButton } from "../ui/widgets.js";
import { linkLayerOf } from "./fabric-frame.js";
import { importFiles } from "./import.js";

/** A small tree with traffic on it, and two connected adapters. */
async function makeSample() {
  const { name } = await post("fabrics", { id: "sample", fatTree: { radix: 8, hosts: 32 } });
  await post(`${name}/traffic`, { pattern: "PERMUTATION", seed: 1, demandBytesPerSecond: 5e9 });
  for (const id of ["alpha", "beta"]) {
    await post("adapters", { id, model: "ib", fabric: name });
  }
  await post("listeners", { adapter: "beta", port: 7471, autoAccept: true });
  await post("connections", { adapter: "alpha", peer: "beta", port: 7471 });
  go(href(name));
}

function welcome() {
  return html`<section class="welcome">
    <h1>An RDMA fabric to break</h1>
    <p>Emulated adapters move real bytes along computed routes, and every port on the way counts them.</p>
    <ol>
      <li><b>Make a fabric.</b> Start with the sample, import your own, or generate one.</li>
      <li><b>Put load on it.</b> Start background traffic, or connect two adapters and send data.</li>
      <li><b>Cut a cable.</b> Click one on the map, and watch the traffic move.</li>
    </ol>
    ${button("Start with a sample fabric", makeSample, "primary")}
  </section>`;
}

function importCard() {
  if (readOnly) {
    return card("Import a topology", adminOnly());
  }
  const choose = (/** @type {Event} */ event) => {
    const input = /** @type {HTMLInputElement} */ (event.target);
    importFiles(input.files ?? []);
    input.value = "";
  };
  return card(
    "Import a topology",
    html`<label class="drop">
      <b>Drop a file anywhere on this page, or choose one</b>
      <span>The output of <code>ibnetdiscover</code> or <code>iblinkinfo</code>, or an ibsim net file, plain or gzipped</span>
      <input type="file" @change=${choose} />
    </label>`,
  );
}

/** @param {Resource} fabric */
function deleteFabric(fabric) {
  return (
    confirm(`Delete ${idOf(fabric.name)}, with its adapters and their connections?`) &&
    remove(fabric.name, true)
  );
}

/** @returns {View} */
export function fabricsView() {
  const fabrics = new Paged("fabrics");
  /** @type {OneOf | undefined} */
  let shape;

  function generateCard() {
    const request = bodyOf("/v1/fabrics");
    const shapes = Object.entries(request).filter(([, field]) => /^\w+$/.test(referenceOf(field)));
    shape ??= new OneOf("Shape", Object.fromEntries(shapes), {
      "fatTree.hosts": "648",
      "railOptimized.hosts": "64",
    });
    const chosen = shape;
    const fields = [...fieldsOf(request, ["id", "linkLayer"]), ...chosen.fields()];
    const generate = async (/** @type {Resource} */ given) =>
      go(href((await post("fabrics", chosen.complete(given))).name));
    return card("Generate a fabric", form(fields, "Generate", generate));
  }

  const listing = () =>
    html`${heading("Fabrics", "Each has its own addresses, routes and counters.")}<section class="card">${fabrics.table(
      {
        Fabric: (f) => link(f.name),
        "Link layer": linkLayerOf,
        "Hosts#": (f) => count(f.caCount),
        "Switches#": (f) => count(f.switchCount),
        "Cables#": (f) => count(f.linkCount),
        Routing: (f) => words(f.routingEngine),
        Made: (f) => clock(f.createTime),
        "": (f) => [
          readButton("Export", () => download(`${f.name}:export`, `${idOf(f.name)}.topo`)),
          button("Delete", () => deleteFabric(f), "danger"),
        ],
      },
      "",
    )}</section>`;

  return {
    title: "Fabrics",
    load: () => fabrics.load(),
    follows: (event) => /^(FABRIC|NODE|CABLE)_/.test(event.type),
    render: () =>
      html`${fabrics.items.length > 0 ? listing() : welcome()}<div class="columns">${importCard()}${generateCard()}</div>`,
  };
}
