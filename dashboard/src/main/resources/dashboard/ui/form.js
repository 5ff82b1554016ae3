/** @import { Resource } from "../core/types.js" */
import { readOnly } from "../core/api.js";
import { words } from "../core/format.js";
import { redraw } from "../core/page.js";
import { resolve } from "../core/schema.js";
import { html, keyed, nothing } from "../lib.js";
import { act, adminOnly, prose } from "./widgets.js";

/**
 * @typedef {object} Field
 * @property {string} name Its place in the request, with dots between levels.
 * @property {string} [label]
 * @property {string} [hint]
 * @property {string} [value] What it starts as.
 * @property {string[]} [choices] Makes it a menu.
 * @property {(choice: string) => string} [choiceLabel]
 * @property {(choice: string) => void} [onChoice]
 * @property {string[]} [suggestions]
 * @property {"list" | "flag" | "duration" | "secret"} [kind]
 */

/** A field as the API describes it. @param {string} name @param {Resource} property @returns {Field} */
export function fieldOf(name, property) {
  const schema = resolve(property);
  /** @type {Field} */
  const field = { name, hint: schema.description };
  if (schema.enum) {
    return { ...field, choices: ["", ...schema.enum.slice(1)], choiceLabel: words };
  }
  if (schema.format === "google-duration") {
    return { ...field, kind: "duration" };
  }
  const kinds = /** @type {const} */ ({ array: "list", boolean: "flag" });
  return { ...field, kind: kinds[/** @type {"array" | "boolean"} */ (schema.type)] };
}

/** Some of a request's fields. @param {Record<string, Resource>} properties @param {string[]} names */
export function fieldsOf(properties, names, prefix = "") {
  return names.map((name) => fieldOf(prefix + name, properties[name] ?? {}));
}

/** A menu of a request's alternatives, and the fields of the chosen one. */
export class OneOf {
  /** @param {string} label @param {Record<string, Resource>} alternatives @param {Record<string, string>} [values] */
  constructor(label, alternatives, values = {}) {
    this.label = label;
    this.alternatives = alternatives;
    this.values = values;
    this.chosen = Object.keys(alternatives)[0] ?? "";
  }

  /** @returns {Field[]} */
  fields() {
    const { description, properties = {} } = resolve(this.alternatives[this.chosen] ?? {});
    const own = fieldsOf(properties, Object.keys(properties), `${this.chosen}.`);
    const onChoice = (/** @type {string} */ choice) => {
      this.chosen = choice;
      redraw();
    };
    const choices = Object.keys(this.alternatives);
    return [
      {
        name: "",
        label: this.label,
        hint: description,
        choices,
        choiceLabel: words,
        onChoice,
        value: this.chosen,
      },
      ...own.map((field) => ({ ...field, value: this.values[field.name] })),
    ];
  }

  /** Names the choice in a request even if none of its fields was filled in. @param {Resource} request */
  complete(request) {
    return { [this.chosen]: {}, ...request };
  }
}

/** Protobuf's JSON takes numbers as strings, so the API alone judges what was typed. @param {Field} field @param {string} text */
function typed(field, text) {
  switch (field.kind) {
    case "flag":
      return true;
    case "list":
      return text.split(",").map((part) => part.trim());
    case "duration": {
      const [, amount, unit] = /^([\d.]+) ?(ms|m|h)?$/.exec(text) ?? [];
      const seconds = Number(amount) * ({ ms: 0.001, m: 60, h: 3600 }[unit ?? ""] ?? 1);
      return amount ? `${seconds.toFixed(6)}s` : text;
    }
    default:
      return text;
  }
}

/** @param {Field[]} fields @param {FormData} data */
function requestOf(fields, data) {
  /** @type {Resource} */
  const request = {};
  for (const field of fields) {
    const text = String(data.get(field.name) ?? "").trim();
    if (text) {
      const path = field.name.split(".");
      const last = path.pop() ?? "";
      let level = request;
      for (const key of path) {
        level[key] ??= {};
        level = level[key];
      }
      level[last] = typed(field, text);
    }
  }
  return request;
}

/** @param {Field} field */
function control(field) {
  if (field.choices) {
    const choose = (/** @type {Event} */ event) =>
      field.onChoice?.(/** @type {HTMLSelectElement} */ (event.target).value);
    return html`<select name=${field.name} @change=${choose}>${field.choices.map(
      (choice) =>
        html`<option value=${choice} ?selected=${choice === field.value}>${
          choice ? (field.choiceLabel?.(choice) ?? choice) : "Default"
        }</option>`,
    )}</select>`;
  }
  const type = { flag: "checkbox", secret: "password" }[String(field.kind)] ?? "text";
  const list = field.suggestions ? `suggestions-${field.name}` : nothing;
  return html`<input type=${type} name=${field.name} value=${field.value ?? nothing} list=${list}
    autocomplete="off" spellcheck="false" />${
      field.suggestions
        ? html`<datalist id=${list}>${field.suggestions.map((s) => html`<option value=${s}></option>`)}</datalist>`
        : nothing
    }`;
}

/**
 * A form whose refusal shows beside its button.
 * @param {Field[]} fields @param {string} verb @param {(request: Resource) => Promise<unknown>} send
 */
export function form(fields, verb, send) {
  if (readOnly) {
    return adminOnly();
  }
  const submit = (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    const element = /** @type {HTMLFormElement} */ (event.currentTarget);
    const output = /** @type {HTMLOutputElement} */ (element.querySelector("output"));
    output.value = "";
    act(
      element,
      () => send(requestOf(fields, new FormData(element))),
      (message) => {
        output.value = message;
      },
    );
  };
  return html`<form @submit=${submit}>
    <div class="fields">${fields.map((field) =>
      keyed(
        field.name,
        html`<div class="field">
        <label><span>${field.label ?? words(field.name.split(".").pop() ?? "")}</span>${control(field)}</label>
        <small>${prose(field.hint)}</small>
      </div>`,
      ),
    )}</div>
    <div class="row"><button type="submit" class="primary">${verb}</button><output role="alert"></output></div>
  </form>`;
}

/** A form that stays out of the way until it is wanted. @param {string} title @param {unknown} body */
export function folded(title, body, open = false) {
  return html`<details class="folded" ?open=${open}><summary>${title}</summary>${body}</details>`;
}
