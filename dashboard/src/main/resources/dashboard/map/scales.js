/** @import { Cable } from "./graph.js" */

/**
 * A way to colour cables. Level 0 is quiet, and a bundle takes its worst cable's.
 * @typedef {{name: string, legend: string[], colours: string[], level: (cable: Cable) => number}} Scale
 */

const HEAT = ["idle", "heat-1", "heat-2", "heat-3", "heat-4"];

/** @param {number} share */
const quarter = (share) =>
  share === 0 ? 0 : share < 0.25 ? 1 : share < 0.6 ? 2 : share < 0.9 ? 3 : 4;

/** @type {Scale} */
export const LOAD = {
  name: "Load",
  legend: ["Idle", "under 25%", "to 60%", "to 90%", "Full"],
  colours: HEAT,
  level: (cable) => quarter(cable.load),
};

/** @type {Record<string, Scale>} */
export const SCALES = {
  load: LOAD,
  waiting: {
    name: "Congestion",
    legend: ["No waits", "under 25%", "to 60%", "to 90%", "Stalled"],
    colours: HEAT,
    level: (cable) => quarter(cable.waiting),
  },
  errors: {
    name: "Errors",
    legend: ["None", "Some, earlier", "Rising"],
    colours: ["idle", "heat-3", "heat-4"],
    level: (cable) => (cable.errorRate > 0 ? 2 : cable.errors > 0 ? 1 : 0),
  },
};
