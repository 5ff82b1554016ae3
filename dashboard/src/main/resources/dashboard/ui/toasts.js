import { redraw } from "../core/page.js";
import { html } from "../lib.js";

/** The last refusal. It stays until it is dismissed, because it may take time to read. */
let message = "";

/** @param {string} text */
export function toast(text) {
  message = text;
  redraw();
}

export function toasts() {
  return html`<div class="toast" role="alert" ?hidden=${!message}>
    <p>${message}</p><button type="button" @click=${() => toast("")}>Dismiss</button>
  </div>`;
}
