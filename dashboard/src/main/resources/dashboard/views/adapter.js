/** @import { Resource, View } from "../core/types.js" */
import { get, list, post } from "../core/api.js";
import { isAbout } from "../core/events.js";
import { bytes, clock, count, hex, idOf, words } from "../core/format.js";
import { openApi, referenceOf } from "../core/schema.js";
import { html, nothing } from "../lib.js";
import { folded } from "../ui/form.js";
import { Paged, table } from "../ui/table.js";
import { tree } from "../ui/tree.js";
import { badge, button, card, facts, heading, link, meter } from "../ui/widgets.js";
import { deleteAdapterButton } from "./adapters.js";
import { capturesCard } from "./captures.js";
import { FaultForm, faultList } from "./fault-parts.js";

const TID_TABLES = {
  stids: "STID: listeners",
  atids: "ATID: connects in progress",
  tids: "TID: connections",
};

/** @param {Paged} qps */
const qpRows = (qps) =>
  qps.table(
    {
      QP: (qp) => idOf(qp.name),
      Type: (qp) => qp.type,
      State: (qp) => html`${badge(qp.state)} <small>${qp.stateReason}</small>`,
      "Send CQ": (qp) => idOf(qp.sendCq),
      "Receive CQ": (qp) => idOf(qp.recvCq),
      "Sends#": (qp) => `${count(qp.postedSends)} of ${count(qp.maxSendWr)}`,
      "Receives#": (qp) =>
        qp.srq ? `SRQ ${idOf(qp.srq)}` : `${count(qp.postedRecvs)} of ${count(qp.maxRecvWr)}`,
      Connection: (qp) => link(qp.connection),
    },
    "There are none. A connection makes its own.",
  );

/** @param {Paged} cqs */
const cqRows = (cqs) =>
  cqs.table(
    {
      CQ: (cq) => html`${idOf(cq.name)} ${cq.overrun ? badge("OVERRUN") : nothing}`,
      "Entries#": (cq) => count(cq.cqe),
      "Waiting#": (cq) => count(cq.pending),
      Full: (cq) => meter(cq.pending / cq.cqe),
    },
    "There are none.",
  );

/** @param {Paged} srqs */
const srqRows = (srqs) =>
  srqs.table(
    {
      SRQ: (srq) => idOf(srq.name),
      "Depth#": (srq) => count(srq.maxWr),
      "Posted#": (srq) => count(srq.posted),
      "Limit#": (srq) => count(srq.limit),
    },
    "",
  );

/** The name of the schema of a model's insides, if it shows them. @param {string} model */
function insidesOf(model) {
  const call = openApi.paths[`/v1/adapters/{adapter}/${model}`]?.get;
  return call ? referenceOf(call.responses[200].content["application/json"].schema) : "";
}

/** @param {Paged} mrs */
const regionRows = (mrs) =>
  mrs.table(
    {
      Region: (mr) => idOf(mr.name),
      State: (mr) => html`${badge(mr.state)} <small>${mr.stateReason}</small>`,
      Address: (mr) => html`<code>${hex(mr.address)}</code>`,
      "Length#": (mr) => bytes(mr.length),
      Rkey: (mr) => html`<code>${hex(mr.rkey)}</code>`,
      Access: (mr) => mr.access.map(words).join(", "),
    },
    "No memory is registered.",
  );

/** @param {Resource} tables */
const tidRows = (tables) =>
  table(
    Object.entries(TID_TABLES).map(([key, name]) => ({ name, ...tables[key] })),
    {
      Table: (t) => t.name,
      "First#": (t) => count(t.first),
      "Size#": (t) => count(t.size),
      "In use#": (t) => count(t.inUse),
    },
    "",
  );

/** @param {Resource} counters */
const counterRows = (counters) =>
  table(
    Object.keys(counters).filter((key) => Number(counters[key]) > 0),
    { Counter: (key) => html`<code>${key}</code>`, "Value#": (key) => count(counters[key]) },
    "All are 0.",
  );

/** @param {string} name @returns {View} */
export function adapterView(name) {
  const paged = (/** @type {string} */ collection) => new Paged(`${name}/${collection}`);
  const lists = {
    qps: paged("qps"),
    cqs: paged("cqs"),
    srqs: paged("srqs"),
    mrs: paged("mrs"),
    captures: paged("captures"),
    faults: paged("faults"),
    events: paged("asyncEvents"),
  };
  /** @type {Resource} */
  let adapter;
  /** @type {{tids: Resource, counters: Resource, insides: Resource | undefined, model: Resource, node: Resource} | undefined} */
  let details;
  /** @type {FaultForm | undefined} */
  let faultForm;

  /** @param {NonNullable<typeof details>} given */
  function body({ tids, counters, insides, model, node }) {
    faultForm ??= new FaultForm(model.faults);
    const summary = facts({
      Fabric: link(adapter.fabric),
      Node: link(node.name, node.description || node.guid),
      Ports: adapter.fabricPorts.map((/** @type {string} */ port) => html`${link(port)} `),
      Worker: idOf(adapter.worker),
    });
    const events = lists.events.table(
      {
        Time: (e) => clock(e.time),
        Event: (e) => badge(e.type),
        "What happened": (e) => e.message,
      },
      "There have been none.",
    );
    return html`<div class="with-side">
      <div>
        ${card(
          "Queue pairs",
          qpRows(lists.qps),
          button("Create a QP", () => post(`${name}/qps`)),
        )}
        ${card("Completion queues", cqRows(lists.cqs))}
        ${lists.srqs.items.length > 0 ? card("Shared receive queues", srqRows(lists.srqs)) : nothing}
        ${card("Memory regions", regionRows(lists.mrs))}
        ${capturesCard(name, lists.captures)}${card("Async events", events)}
        ${insides ? card(`Inside the ${adapter.model}`, tree(insides, insidesOf(adapter.model))) : nothing}
      </div>
      <div>
        ${card("Where it is", [summary, folded("Limits", tree(adapter.limits, "Limits"))])}${card("TID tables", tidRows(tids))}
        ${card("Transport counters", counterRows(counters))}
        ${card("Faults", [faultList(lists.faults.items), folded("Inject a fault", faultForm.render(name, {}))])}
      </div>
    </div>`;
  }

  return {
    title: idOf(name),
    every: 2000,
    follows: (event) => isAbout(event, name),
    async load() {
      adapter = await get(name);
      if (adapter.state === "READY") {
        const [tids, counters, insides, model, node] = await Promise.all([
          get(`${name}/tidTables`),
          get(`${name}/transportCounters`),
          insidesOf(adapter.model) ? get(`${name}/${adapter.model}`) : undefined,
          list("models").then((all) => all.find((each) => idOf(each.name) === adapter.model) ?? {}),
          get(adapter.node),
          ...Object.values(lists).map((each) => each.load()),
        ]);
        details = { tids, counters, insides, model, node };
      } else {
        details = undefined;
      }
    },
    render: () => [
      heading(
        html`${idOf(name)} ${badge(adapter.state)}`,
        `${adapter.model} adapter at ${adapter.ipAddress}`,
        deleteAdapterButton(adapter),
      ),
      details
        ? body(details)
        : html`<p class="empty">Its worker, ${idOf(adapter.worker)}, is out of reach.</p>`,
    ],
  };
}
