// Shows the view that the URL names, and keeps it current.

/** @import { Resource, View } from "./core/types.js" */
import { ApiError } from "./core/api.js";
import { watchEvents } from "./core/events.js";
import { here, requests } from "./core/page.js";
import { loadOpenApi } from "./core/schema.js";
import { render } from "./lib.js";
import { viewFor } from "./routes.js";
import { shell } from "./shell.js";
import { applyTheme, onSystemTheme } from "./ui/theme.js";
import { toast } from "./ui/toasts.js";
import { acceptDroppedFiles } from "./views/import.js";

/** A storm of events makes no more loads than this allows. */
const REST_MS = 250;
const RETRY_MS = 2000;

/** One visit to a view. It runs one load at a time, and none while its tab is hidden. */
class Visit {
  loaded = false;
  /** @type {Error | undefined} */
  failure;
  #loading = false;
  #stale = false;
  #closed = false;
  #timer = 0;

  /** @param {string} path */
  constructor(path) {
    this.path = path;
    /** @type {View} */
    this.view = viewFor(path);
  }

  async load() {
    this.#stale = true;
    if (this.#loading) {
      return;
    }
    clearTimeout(this.#timer);
    this.#loading = true;
    this.#stale = false;
    try {
      await loadOpenApi();
      await this.view.load();
      this.loaded = true;
      this.failure = undefined;
    } catch (error) {
      this.failure = /** @type {Error} */ (error);
      if (error instanceof ApiError) {
        this.loaded &&= error.status !== 404; // Old figures are of use in an outage, not once deleted.
      } else {
        reportError(error);
      }
    }
    this.#loading = false;
    if (!this.#closed) {
      draw();
      const wait = this.#stale ? REST_MS : this.failure ? RETRY_MS : this.view.every;
      if (wait && !document.hidden) {
        this.#timer = setTimeout(() => this.load(), wait);
      }
    }
  }

  /** @param {Resource} event */
  hear(event) {
    if (!this.#stale && (event.type === "RESYNC" || (this.view.follows?.(event) ?? true))) {
      this.#stale = true;
      if (!this.#loading) {
        clearTimeout(this.#timer);
        this.#timer = setTimeout(() => this.load(), REST_MS);
      }
    }
  }

  close() {
    this.#closed = true;
    clearTimeout(this.#timer);
    this.view.close?.();
  }
}

let visit = new Visit(here().path);
let online = false;
let watch = new AbortController();

function draw() {
  applyTheme();
  document.title = `${visit.view.title} · Weft`;
  render(shell(visit, online), document.body);
}

function follow() {
  if (here().path !== visit.path) {
    visit.close();
    visit = new Visit(here().path);
    toast("");
    document.querySelector("main")?.focus();
  }
  draw();
  visit.load();
}

/** A browser opens only six connections to one server, so hidden tabs give theirs up. */
function watchWhileSeen() {
  watch.abort();
  if (!document.hidden) {
    watch = new AbortController();
    const onState = (/** @type {boolean} */ open) => {
      if (open || online) {
        visit.load(); // It may have missed events.
      }
      online = open;
      draw();
    };
    watchEvents(watch.signal, onState, (event) => visit.hear(event));
  }
}

requests.addEventListener("redraw", draw);
requests.addEventListener("reload", () => visit.load());
addEventListener("hashchange", follow);
document.addEventListener("visibilitychange", watchWhileSeen);
onSystemTheme(draw);
acceptDroppedFiles();
follow();
watchWhileSeen();
