/** @import { Resource } from "../core/types.js" */
import { page } from "../core/api.js";
import { hrefWith, param } from "../core/page.js";
import { html, nothing, repeat } from "../lib.js";

/**
 * A heading that ends with `#` is of numbers, which are set to the right. The last may be empty,
 * for a row's buttons.
 * @template T
 * @param {T[]} rows
 * @param {Record<string, (row: T) => unknown>} columns by heading
 * @param {unknown} whenEmpty
 */
export function table(rows, columns, whenEmpty) {
  if (rows.length === 0) {
    return whenEmpty ? html`<p class="empty">${whenEmpty}</p>` : nothing;
  }
  const all = Object.entries(columns).map(([title, cell]) => ({
    title: title.replace(/#$/, ""),
    kind: title.endsWith("#") ? "number" : title ? "" : "actions",
    cell,
  }));
  // Keyed, so that a button stays with its row when rows come and go under the pointer.
  const keyOf = (/** @type {any} */ row) => row.name ?? row;
  return html`<div class="scroll"><table>
    <thead><tr>${all.map((c) => html`<th class=${c.kind}>${c.title}</th>`)}</tr></thead>
    <tbody>${repeat(rows, keyOf, (row) => html`<tr>${all.map((c) => html`<td class=${c.kind}>${c.cell(row)}</td>`)}</tr>`)}</tbody>
  </table></div>`;
}

/** A collection shown a page at a time. The page is in the URL. */
export class Paged {
  /** @type {Resource[]} */
  items = [];
  #next = "";
  #path;
  #query;
  #param;

  /** @param {string} path @param {Record<string, string>} [query] */
  constructor(path, query = {}) {
    this.#path = path;
    this.#query = query;
    this.#param = `${path.split("/").pop()}Page`;
  }

  async load() {
    const query = { ...this.#query, pageSize: "100", pageToken: param(this.#param) };
    ({ items: this.items, next: this.#next } = await page(this.#path, query));
  }

  /** @param {Record<string, (row: Resource) => unknown>} columns @param {unknown} whenEmpty */
  table(columns, whenEmpty) {
    const to = (/** @type {string} */ token, /** @type {string} */ text) =>
      html`<a href=${hrefWith({ [this.#param]: token })}>${text}</a>`;
    return html`<div class="paged">${table(this.items, columns, whenEmpty)}</div><p class="pager">${
      param(this.#param) ? to("", "First page") : nothing
    }${this.#next ? to(this.#next, "Next page") : nothing}</p>`;
  }
}
