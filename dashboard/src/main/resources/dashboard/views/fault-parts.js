// Faults as several views show and make them.

/** @import { Resource } from "../core/types.js" */
/** @import { Graph } from "../map/graph.js" */
/** @import { Field } from "../ui/form.js" */
import { post, remove } from "../core/api.js";
import { idOf, words } from "../core/format.js";
import { bodyOf, referenceOf, resolve } from "../core/schema.js";
import { html, nothing } from "../lib.js";
import { fieldsOf, form, OneOf } from "../ui/form.js";
import { table } from "../ui/table.js";
import { button } from "../ui/widgets.js";

const MOST_LISTED = 50;
/** @type {Field} */
const DELAY = {
  name: "startDelay",
  kind: "duration",
  hint: "Such as `30s`. It starts at once if not set.",
};
const PORT = {
  name: "fabricPort",
  label: "Port",
  hint: "Either end of the cable, as `leaf0001/5`.",
};
const request = () => bodyOf("/v1/fabrics/{fabric}/faults");

/** Every kind that this Weft has, in the proto's order. */
function kinds() {
  return Object.entries(request()).filter(
    ([, field]) => referenceOf(field).startsWith("Fault.") && !resolve(field).enum,
  );
}

/** What a kind of fault is set on. The proto lists adapters' kinds last, from `pack`. @param {string} kind */
function targetOf(kind) {
  const names = kinds().map(([name]) => name);
  if (names.indexOf(kind) >= names.indexOf("pack")) {
    return "adapter";
  }
  return kind.startsWith("api") ? "endpoint" : /(Switch|Host)$/.test(kind) ? "node" : "cable";
}

/** A fault's kind and its settings. @param {Resource} fault */
export function describeFault(fault) {
  const [kind = ""] = kinds().find(([name]) => name in fault) ?? [];
  const settings = Object.entries({
    ...fault[kind],
    direction: /^(TRANSMIT|RECEIVE)$/.exec(fault.direction)?.[0],
  })
    // Only `opcode` can be set to 0.
    .filter(([key, value]) => key === "opcode" || (value && value !== "0" && `${value}` !== ""));
  return html`${words(kind)} <small>${settings.map(([key, value]) => `${words(key).toLowerCase()} ${value}`).join(", ")}</small>`;
}

/** @param {Resource} fault @param {Graph} graph */
export function whereIs(fault, graph) {
  const owner = fault.adapter || fault.endpoint;
  return owner ? idOf(owner) : graph.label(fault.fabricPort || fault.node);
}

/** @param {Resource} fault */
export const liftButton = (fault) =>
  button(fault.state === "ENDED" ? "Remove" : "Lift", () => remove(fault.name));

/** @param {Resource[]} faults @param {Graph} [graph] if given, each says where it is */
export function faultList(faults, graph) {
  const what = (/** @type {Resource} */ fault) =>
    html`${describeFault(fault)}${graph ? html`<br /><small>${whereIs(fault, graph)}</small>` : nothing}`;
  return faults.length > 0
    ? table(faults.slice(0, MOST_LISTED), { Faults: what, "": liftButton }, "")
    : nothing;
}

/** The kinds that a fabric takes. @param {Resource} fabric @param {string} [target] only those that are set on this */
export function kindsFor({ linkLayer }, target) {
  return kinds()
    .map(([name]) => name)
    .filter((name) => !target || targetOf(name) === target)
    .filter((name) => name !== "congestion" || linkLayer === "OMNI_PATH");
}

export class FaultForm {
  #kind;

  /** @param {string[]} offered kinds */
  constructor(offered) {
    this.#kind = new OneOf(
      "Kind",
      Object.fromEntries(kinds().filter(([name]) => offered.includes(name))),
    );
  }

  /** @param {string} parent @param {Resource} [place] what it is set on, if that is not for the user to type */
  render(parent, place) {
    const { chosen } = this.#kind;
    const target = targetOf(chosen);
    const where = target === "cable" ? [PORT] : fieldsOf(request(), [target]);
    const onPackets = /\.(Chance|Delay|RateLimit)$/.test(referenceOf(request()[chosen] ?? {}));
    const [kind, ...settings] = this.#kind.fields();
    const fields = [
      /** @type {Field} */ (kind),
      ...(place ? [] : where),
      ...settings,
      ...fieldsOf(request(), [...(onPackets ? ["direction"] : []), "duration"]),
      DELAY,
    ];
    return form(fields, "Inject", (given) => {
      const fabricPort = given.fabricPort?.replace(/(?: *\/ *|\/ports\/)(\d+)$/, "/ports/$1");
      return post(`${parent}/faults`, this.#kind.complete({ ...given, fabricPort, ...place }));
    });
  }
}
