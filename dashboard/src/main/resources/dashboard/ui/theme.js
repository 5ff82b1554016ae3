/** A theme colour as a canvas needs it, with `light-dark()` resolved. @param {string} name */
export function colour(name) {
  const probe = document.body.appendChild(document.createElement("i"));
  probe.style.color = `var(--${name})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

const THEME = "weft.theme";
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

export function theme() {
  return localStorage.getItem(THEME) ?? (prefersDark.matches ? "dark" : "light");
}

export function applyTheme() {
  document.documentElement.style.colorScheme = theme();
}

export function switchTheme() {
  localStorage.setItem(THEME, theme() === "dark" ? "light" : "dark");
}

/** @param {() => void} listener */
export function onSystemTheme(listener) {
  prefersDark.addEventListener("change", listener);
}
