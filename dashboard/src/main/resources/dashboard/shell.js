/** @import { View } from "./core/types.js" */
import { ApiError, readOnly, useToken } from "./core/api.js";
import { href, redraw } from "./core/page.js";
import { html, keyed, nothing } from "./lib.js";
import { form } from "./ui/form.js";
import { switchTheme, theme } from "./ui/theme.js";
import { toasts } from "./ui/toasts.js";
import { card, readButton, tabs } from "./ui/widgets.js";
import { importStatus } from "./views/import.js";

const SECTIONS = {
  fabrics: "Fabrics",
  adapters: "Adapters",
  connections: "Connections",
  events: "Events",
  api: "API",
};

/** @param {string} refusal */
function signIn(refusal) {
  const hint =
    "Under Compose, print it with `docker compose exec gateway cat /run/weft/api/token`.";
  const fields = [{ name: "token", kind: /** @type {const} */ ("secret"), hint }];
  return html`<div class="narrow">${card(
    "This Weft needs its token",
    html`<p class="note">${refusal}</p>${form(fields, "Sign in", async ({ token = "" }) => useToken(token))}`,
  )}</div>`;
}

/**
 * The frame around every view.
 * @param {{path: string, view: View, loaded: boolean, failure: Error | undefined}} visit
 * @param {boolean} online
 */
export function shell({ path, view, loaded, failure }, online) {
  const section = (path.split("/")[0] || "fabrics").replace("listeners", "connections");
  const links = Object.entries(SECTIONS).map(([key, text]) => ({
    text,
    href: href(key),
    current: key === section,
  }));
  const locked = failure instanceof ApiError && failure.status === 401;
  const onTheme = () => {
    switchTheme();
    redraw();
  };
  return html`<header class="top">
      <a class="brand" href="#/"><img src="/dashboard/icon.svg" alt="" />Weft</a>
      ${tabs("Sections", links, "sections")}
      ${readOnly ? [html`<span class="badge busy">Read-only</span>`, readButton("Change token", () => useToken(""))] : nothing}
      <span class="live ${online ? "on" : ""}" role="status">${online ? "Live" : "Offline"}</span>
      <button type="button" @click=${onTheme}>${theme() === "dark" ? "Light" : "Dark"}</button>
    </header>
    ${importStatus()}
    ${failure && !locked ? html`<p class="banner bad" role="alert">${failure.message}</p>` : nothing}
    <main tabindex="-1" aria-busy=${!loaded && !failure}>${
      locked ? signIn(failure.message) : loaded ? keyed(view, view.render()) : nothing
    }</main>
    ${toasts()}`;
}
