/** @param {number | string} value 64-bit numbers come as strings, and stay exact. */
export function count(value) {
  return (typeof value === "string" ? BigInt(value) : Math.round(value)).toLocaleString("en-US");
}

/** @param {number} value @param {string} noun */
export function counted(value, noun) {
  return `${count(value)} ${noun}${value === 1 ? "" : noun.endsWith("ch") ? "es" : "s"}`;
}

/** @param {number} value @param {number} step @param {string[]} units */
function scaled(value, step, units) {
  let unit = 0;
  let rest = value;
  while (rest >= step - 0.5 && unit < units.length - 1) {
    rest /= step;
    unit++;
  }
  return `${rest < 100 ? Number(rest.toPrecision(3)) : Math.round(rest)} ${units[unit]}`.trim();
}

/** @param {number} value */
export const bitRate = (value) =>
  scaled(value, 1000, ["b/s", "kb/s", "Mb/s", "Gb/s", "Tb/s", "Pb/s"]);

/** @param {number} value */
export const perSecond = (value) => `${scaled(value, 1000, ["", "k", "M", "G"])}/s`;

/** @param {number | string} value */
export const bytes = (value) => scaled(Number(value), 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);

/** @param {number} seconds */
export const span = (seconds) => scaled(seconds * 1e6, 1000, ["µs", "ms", "s"]);

/** @param {number} share */
export function percent(share) {
  return share > 0 && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`;
}

/** @param {number | string} value */
export const hex = (value) => `0x${BigInt(value).toString(16)}`;

/** A time of day, with the date unless that is today. @param {string} time */
export function clock(time) {
  const date = new Date(time);
  const today = date.toDateString() === new Date().toDateString();
  return today ? date.toLocaleTimeString("en-GB") : date.toLocaleString("sv-SE");
}

/** The last part of a resource's name. @param {string} name */
export const idOf = (name) => name.slice(name.lastIndexOf("/") + 1);

/** The bytes of one of the API's `bytes` fields. @param {string} base64 */
export const binary = (base64) => Uint8Array.from(atob(base64), (c) => c.charCodeAt(0));

const INITIALS =
  /\b(abi|ack|ah|api|atid|ca|cm|cq|cqe|crc|dgid|dlid|fecn|fpdu|guid|ird|l2t|lid|mac|mpa|mr|msn|mtu|nak|opfn|ord|pau|pci|pd|pio|psn|qp|qpn|rdma|rnr|rtr|sc|sdma|sge|sl|slid|smt|srq|stid|tcam|tcp|tid|vlan|wr)(?=s?\b)/g;

/** `linkDown` or `LINK_DOWN` as `Link down`. @param {string} identifier */
export function words(identifier) {
  const text = identifier
    .replace(/([a-z0-9])([A-Z])/g, "$1 $2")
    .replaceAll("_", " ")
    .toLowerCase()
    .replace(INITIALS, (word) => word.toUpperCase());
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** Orders `leaf2` before `leaf10`. */
export const naturally = new Intl.Collator("en", { numeric: true }).compare;
