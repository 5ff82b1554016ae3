// Shows any of the API's messages, by what the OpenAPI document says of it.

/** @import { Resource } from "../core/types.js" */
import { binary, clock, count, words } from "../core/format.js";
import { openApi, resolve } from "../core/schema.js";
import { html, nothing } from "../lib.js";
import { table } from "./table.js";

const MOST_ROWS = 100;
const OPEN_ROWS = 8;

/** @typedef {{key: string, value: any, schema: Resource}} Part */

/** The fields that are set. @param {Resource} message @param {Resource} schema @returns {Part[]} */
function partsOf(message, { properties = {} }) {
  return Object.entries(message)
    .filter(([key, value]) => key !== "nextPageToken" && value !== "" && value?.length !== 0)
    .map(([key, value]) => ({ key, value, schema: resolve(properties[key] ?? {}) }));
}

/** A value on one line. @param {any} value @param {Resource} schema @returns {unknown} */
function inline(value, schema) {
  if (Array.isArray(value)) {
    const items = resolve(schema.items ?? {});
    return value.map((item, i) => [i ? ", " : "", inline(item, items)]);
  }
  if (typeof value === "object") {
    return partsOf(value, schema).map(
      (part) =>
        html`<div><small>${words(part.key)}</small> ${inline(part.value, part.schema)}</div>`,
    );
  }
  if (typeof value === "boolean") {
    return value ? "Yes" : "No";
  }
  if (value && schema.format === "byte") {
    const digits = Array.from(binary(value), (byte) => byte.toString(16).padStart(2, "0")).join("");
    return html`<code>${digits.replace(/.{8}/g, "$& ")}</code>`;
  }
  return value && schema.format === "date-time" ? clock(value) : value;
}

/** @param {Part} part */
function rows({ key, value, schema }) {
  const { properties = {} } = resolve(schema.items ?? {});
  const columns = Object.keys(properties).map((field) => [
    words(field),
    (/** @type {Resource} */ row) => inline(row[field], resolve(properties[field])),
  ]);
  const size = `${value.length > MOST_ROWS ? `first ${MOST_ROWS} of ` : ""}${count(value.length)}`;
  return html`<details ?open=${value.length <= OPEN_ROWS}>
    <summary title=${schema.description}>${words(key)} <small>${size}</small></summary>
    ${table(value.slice(0, MOST_ROWS), Object.fromEntries(columns), "")}
  </details>`;
}

/** Plain fields first, then a table for each list, and a section for each inner message. @param {Resource} message @param {Resource} schema @returns {unknown} */
function sections(message, schema) {
  const {
    plain = [],
    list = [],
    inner = [],
  } = Object.groupBy(partsOf(message, schema), ({ value }) =>
    typeof value[0] === "object"
      ? "list"
      : typeof value === "object" && !Array.isArray(value)
        ? "inner"
        : "plain",
  );
  const terms = plain.map((part) => {
    const isLong = `${part.value}`.length > 22;
    return html`<div class=${isLong ? "long" : ""} title=${part.schema.description}>
      <dt>${words(part.key)}</dt><dd>${inline(part.value, part.schema)}</dd>
    </div>`;
  });
  return html`${terms.length > 0 ? html`<dl>${terms}</dl>` : nothing}${list.map(rows)}${inner.map(
    (part) => html`<details open>
      <summary title=${part.schema.description}>${words(part.key)}</summary>${sections(part.value, part.schema)}
    </details>`,
  )}`;
}

/** @param {Resource} message @param {string} type its schema's name */
export function tree(message, type) {
  return html`<div class="tree">${sections(message, openApi.components.schemas[type])}</div>`;
}
