// What a view may ask of the page that shows it.

export const requests = new EventTarget();

/** Draws the page again from what it has. */
export function redraw() {
  requests.dispatchEvent(new Event("redraw"));
}

/** Reads the view's resources again, then draws it. */
export function reload() {
  requests.dispatchEvent(new Event("reload"));
}

/** The URL's two parts: `#/fabrics/lab?node=…` has the path `fabrics/lab`. */
export function here() {
  const [path = "", query] = location.hash.replace(/^#\/?/, "").split("?");
  return { path, query: new URLSearchParams(query) };
}

/** A resource's name is its view's path. @param {string} path @param {Record<string, string>} [query] */
export function href(path, query = {}) {
  const given = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  return `#/${path}${given.size ? `?${given}` : ""}`;
}

/** This URL with some parameters changed. An empty value removes one. @param {Record<string, string>} changes */
export function hrefWith(changes) {
  const { path, query } = here();
  return href(path, { ...Object.fromEntries(query), ...changes });
}

/** @param {string} target */
export function go(target) {
  location.hash = target;
}

/** Goes from a deleted resource's own view to its list. @param {string} name */
export function leave(name) {
  if (here().path.split("/", 2).join("/") === name) {
    go(href(name.slice(0, name.indexOf("/"))));
  }
}

/** One of the URL's parameters. @param {string} name */
export function param(name) {
  return here().query.get(name) ?? "";
}
