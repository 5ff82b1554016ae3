/** @import { Cable } from "./graph.js" */

/** Loads are compared in whole percent, or equal links would trade places at each reading. @param {Cable[]} cables */
export function busiest(cables) {
  const rounded = (/** @type {number} */ share) => Math.round(share * 100);
  const bits = (/** @type {Cable} */ cable) =>
    cable.load < 0.01 ? cable.sent + cable.received : 0;
  return cables
    .filter((cable) => cable.load > 0)
    .sort(
      (a, b) =>
        rounded(b.load) - rounded(a.load) ||
        rounded(b.waiting) - rounded(a.waiting) ||
        bits(b) - bits(a),
    );
}

/** In the order of `weft top`: down, erring now, degraded, and then by their errors. @param {Cable[]} cables */
export function sickest(cables) {
  return cables
    .filter((cable) => cable.errors > 0 || cable.state !== "ACTIVE")
    .sort(
      (a, b) =>
        Number(b.state === "DOWN") - Number(a.state === "DOWN") ||
        b.errorRate - a.errorRate ||
        Number(b.state === "DEGRADED") - Number(a.state === "DEGRADED") ||
        b.errors - a.errors,
    );
}
