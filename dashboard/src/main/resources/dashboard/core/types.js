/**
 * A resource as the REST API prints it. The protos say which fields it has.
 * @typedef {Record<string, any>} Resource
 */

/**
 * One page of the dashboard.
 * @typedef {object} View
 * @property {string} title
 * @property {() => Promise<void>} load Reads what it shows. Runs at first, on events, and on a timer.
 * @property {() => unknown} render Called only once a load has succeeded.
 * @property {(event: Resource) => boolean} [follows] Which events make it load. All, if left out.
 * @property {number} [every] Milliseconds between loads, for what raises no events.
 * @property {() => void} [close]
 */

export {};
