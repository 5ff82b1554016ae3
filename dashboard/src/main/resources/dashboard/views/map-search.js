/** @import { Graph, Node } from "../map/graph.js" */
import { html, render } from "../lib.js";

/**
 * A box that suggests nodes as one types. Enter takes the best match.
 * @param {Graph} graph @param {string} label @param {string} value @param {(node: Node) => void} onFound
 */
export function nodeSearch(graph, label, value, onFound) {
  const id = `nodes-${label.replaceAll(" ", "-")}`;
  const find = (/** @type {HTMLInputElement} */ input) => {
    const [node] = input.value.trim() ? graph.search(input.value) : [];
    input.setCustomValidity(node ? "" : "No node has this in its description or its GUID.");
    if (node) {
      input.value = node.label;
      onFound(node);
    } else {
      input.reportValidity();
    }
  };
  const suggest = (/** @type {InputEvent} */ event) => {
    const input = /** @type {HTMLInputElement} */ (event.target);
    input.setCustomValidity("");
    const options = graph
      .search(input.value)
      .map((node) => html`<option value=${node.label}>${node.guid}</option>`);
    render(options, /** @type {HTMLElement} */ (input.list));
    if ((event.inputType ?? "insertReplacementText") === "insertReplacementText" && input.value) {
      find(input); // A suggestion was taken.
    }
  };
  const press = (/** @type {KeyboardEvent} */ event) =>
    event.key === "Enter" ? find(/** @type {HTMLInputElement} */ (event.target)) : undefined;
  return html`<input type="search" aria-label=${label} placeholder=${label} list=${id} .value=${value}
    autocomplete="off" spellcheck="false" @input=${suggest} @keydown=${press} /><datalist id=${id}></datalist>`;
}
