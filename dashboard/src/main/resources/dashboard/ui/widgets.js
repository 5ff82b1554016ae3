import { readOnly } from "../core/api.js";
import { idOf, percent } from "../core/format.js";
import { href, reload } from "../core/page.js";
import { html, nothing } from "../lib.js";
import { toast } from "./toasts.js";

const GOOD = /^(ACTIVE|READY|ESTABLISHED|RTS|VALID|RUNNING|DELIVERED|SUCCESS|RESOLVED)$/;
const BAD =
  /^(DOWN|UNAVAILABLE|FAILED|REJECTED|ERR|INVALID|NO_ROUTE|LINK_DOWN|LOOP|OVERRUN|NO ANSWER|\w+_ERR)$/;
const BUSY = /^(CONNECTING|REQUESTED|DISCONNECTING|SCHEDULED|DEGRADED|ARMED|RTR|SQD|SQE|IN FORCE)$/;

/** @param {string} state */
export function badge(state) {
  const tone = GOOD.test(state) ? "good" : BAD.test(state) ? "bad" : BUSY.test(state) ? "busy" : "";
  return html`<span class="badge ${tone}">${state}</span>`;
}

/** A link to a resource's view. @param {string} name */
export function link(name, text = idOf(name)) {
  return name ? html`<a href=${href(name)}>${text}</a>` : nothing;
}

/** Text whose `quoted` parts are code, as in the protos' comments. */
export function prose(text = "") {
  return text.split("`").map((part, i) => (i % 2 ? html`<code>${part}</code>` : part));
}

/** @param {unknown} title @param {unknown} body @param {unknown} [actions] */
export function card(title, body, actions = nothing) {
  return html`<section class="card">
    <header><h2>${title}</h2><div class="row">${actions}</div></header>${body}
  </section>`;
}

/** @param {unknown} title @param {unknown} detail @param {unknown} [actions] */
export function heading(title, detail, actions = nothing) {
  return html`<header class="heading">
    <div><h1>${title}</h1><p>${detail}</p></div><div class="row">${actions}</div>
  </header>`;
}

/** Terms with their values. Those with no value are left out. @param {Record<string, unknown>} terms */
export function facts(terms) {
  const given = Object.entries(terms).filter(
    ([, v]) => v !== undefined && v !== "" && v !== nothing,
  );
  return html`<dl>${given.map(([term, value]) => html`<dt>${term}</dt><dd>${value}</dd>`)}</dl>`;
}

/** @param {number} share */
export function meter(share) {
  return html`<span class="meter"><meter value=${share} high="0.9" optimum="0"></meter>${percent(share)}</span>`;
}

/**
 * Runs what a user asked for, once at a time, and shows a refusal in the API's words.
 * @param {Element} control @param {() => Promise<unknown>} action
 * @param {(message: string) => void} [onRefusal]
 */
export async function act(control, action, onRefusal = toast) {
  // Not `disabled`, which would drop the keyboard's focus.
  if (control.ariaBusy === "true") {
    return;
  }
  control.ariaBusy = "true";
  try {
    await action();
  } catch (error) {
    onRefusal(/** @type {Error} */ (error).message);
  } finally {
    control.ariaBusy = null;
    reload();
  }
}

/**
 * A button that changes something, so a read-only token does not see it.
 * @param {string} label @param {() => unknown} action @param {"" | "primary" | "danger"} [kind]
 */
export function button(label, action, kind = "") {
  return readOnly ? nothing : readButton(label, action, kind);
}

/** Stands where a read-only token would see a form. */
export function adminOnly() {
  return html`<p class="empty">This needs the admin token.</p>`;
}

/** @param {string} label @param {() => unknown} action @param {"" | "primary" | "danger"} [kind] */
export function readButton(label, action, kind = "") {
  const press = (/** @type {Event} */ event) =>
    act(/** @type {Element} */ (event.currentTarget), async () => action());
  return html`<button type="button" class=${kind} @click=${press}>${label}</button>`;
}

/** Links to sibling views. @param {string} label @param {{text: string, href: string, current: boolean}[]} items */
export function tabs(label, items, kind = "tabs") {
  return html`<nav class=${kind} aria-label=${label}>${items.map(
    (item) => html`<a href=${item.href} aria-current=${item.current}>${item.text}</a>`,
  )}</nav>`;
}
