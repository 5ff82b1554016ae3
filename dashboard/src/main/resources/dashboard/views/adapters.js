/** @import { Resource, View } from "../core/types.js" */
import { list, post, remove } from "../core/api.js";
import { count, idOf } from "../core/format.js";
import { go, href, leave } from "../core/page.js";
import { bodyOf } from "../core/schema.js";
import { html, nothing } from "../lib.js";
import { fieldsOf, form } from "../ui/form.js";
import { Paged, table } from "../ui/table.js";
import { badge, button, card, heading, link } from "../ui/widgets.js";
import { linkLayerOf } from "./fabric-frame.js";

/** @param {Resource} adapter */
export const deleteAdapterButton = ({ name }) =>
  button(
    "Delete",
    async () => {
      if (confirm(`Delete ${idOf(name)}, with its memory and its connections?`)) {
        await remove(name, true);
        leave(name);
      }
    },
    "danger",
  );

/** @param {Resource[]} workers */
const workersTable = (workers) =>
  table(
    workers,
    {
      Worker: (w) => idOf(w.name),
      State: (w) => badge(w.live ? "READY" : "UNAVAILABLE"),
      "Adapters#": (w) => count(w.adapterCount),
      Address: (w) => w.address,
    },
    "",
  );

/** @returns {View} */
export function adaptersView() {
  const adapters = new Paged("adapters");
  /** @type {Resource[]} */
  let models = [];
  /** @type {Resource[]} */
  let fabrics = [];
  /** @type {Resource[]} */
  let workers = [];

  function createForm() {
    const ids = (/** @type {Resource[]} */ resources) => resources.map(({ name }) => idOf(name));
    const fields = fieldsOf(bodyOf("/v1/adapters"), [
      "id",
      "model",
      "fabric",
      "node",
      "hostAddress",
      ...(workers.length > 1 ? ["worker"] : []),
    ]).map((field) => ({
      ...field,
      ...{
        model: { choices: ids(models), value: "ib", hint: "The table below compares them." },
        hostAddress: {
          hint: "For real sockets, on Ethernet models: an address inside `--allow-network`.",
        },
        fabric: { choices: ["", ...ids(fabrics)], hint: "The default one grows as needed." },
        worker: { choices: ["", ...ids(workers)], hint: "By default, the least loaded." },
      }[field.name],
    }));
    return form(fields, "Attach", async (request) =>
      go(href((await post("adapters", request)).name)),
    );
  }

  return {
    title: "Adapters",
    every: 5000,
    follows: (event) => /^(ADAPTER|FABRIC)_/.test(event.type),
    async load() {
      [models, fabrics, workers] = await Promise.all([
        list("models"),
        list("fabrics"),
        list("workers"),
        adapters.load(),
      ]);
    },
    render: () => [
      heading("Adapters", "Verbs engines, each attached to one host of a fabric."),
      html`<section class="card">${adapters.table(
        {
          Adapter: (a) => link(a.name),
          Model: (a) => a.model,
          State: (a) => badge(a.state),
          Fabric: (a) => link(a.fabric),
          Node: (a) => html`<code>${link(a.node)}</code>`,
          Address: (a) => a.ipAddress,
          Worker: (a) => idOf(a.worker),
          "": deleteAdapterButton,
        },
        "There are none. Attach two, and then connect them.",
      )}</section>`,
      card("Attach an adapter", createForm()),
      workers.length > 1 ? card("Workers", workersTable(workers)) : nothing,
      card(
        "Models",
        table(
          models,
          {
            Model: (m) => html`<b>${idOf(m.name)}</b>`,
            Is: (m) => m.description,
            Fabric: linkLayerOf,
            "QPs#": (m) => count(m.limits.maxQp),
            "WRs#": (m) => count(m.limits.maxQpWr),
            "SGEs#": (m) => count(m.limits.maxSge),
          },
          "No worker has joined yet.",
        ),
      ),
    ],
  };
}
