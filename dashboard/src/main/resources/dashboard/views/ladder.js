/** @import { Resource } from "../core/types.js" */
import { idOf, span } from "../core/format.js";
import { html, nothing, svg } from "../lib.js";

const WIDTH = 860;
const ROW = 24;
const HEAD = 56;
const LONGEST_TITLE = 24;
/** Each end has a lane for its connection manager and one for its adapter. */
const LANES = [
  { manager: 130, adapter: 330 },
  { manager: 780, adapter: 580 },
];

/** @typedef {{micros: number, from: number, to: number, text: string, onWire: boolean}} Arrow */

/** Date.parse would drop the microseconds. @param {string} time */
function microsOf(time) {
  const [, whole = "", fraction = ""] = /^([^.Z]+)(\.\d+)?/.exec(time) ?? [];
  return Date.parse(`${whole}Z`) * 1000 + Math.round(Number(`0${fraction}`) * 1e6);
}

/**
 * An end's trace holds its manager's messages to and from its adapter, and says what each carried
 * for the wire. That is drawn where it arrives, so what was lost has no arrow across.
 * @param {Resource} end @param {number} side @param {boolean} seesPeer
 * @returns {Arrow[]}
 */
function arrowsOf(end, side, seesPeer) {
  const [{ manager = 0, adapter = 0 } = {}, far] = [LANES[side], LANES[1 - side]?.adapter ?? 0];
  return end.trace.flatMap((/** @type {Resource} */ { time, direction, opcode, detail }) => {
    const micros = microsOf(time);
    const crosses = detail !== "" && !/^(MODIFY_QP|QP_EVENT|QP_RPL)$/.test(opcode);
    const text = detail ? `${opcode}: ${detail}` : opcode;
    if (direction === "IN") {
      const up = {
        micros,
        from: adapter,
        to: manager,
        text: crosses ? opcode : text,
        onWire: false,
      };
      return crosses ? [{ micros, from: far, to: adapter, text: detail, onWire: true }, up] : [up];
    }
    const down = { micros, from: manager, to: adapter, text, onWire: false };
    return crosses && !seesPeer
      ? [down, { micros, from: adapter, to: far, text: detail, onWire: true }]
      : [down];
  });
}

/** @param {Arrow} arrow @param {number} y @param {string} time */
function draw({ from, to, text, onWire }, y, time) {
  const back = from < to ? -7 : 7;
  return svg`<g class=${onWire ? "wire" : "local"}>
    <text class="time" x="70" y=${y + 3}>${time}</text>
    <path d="M${from} ${y}H${to}m${back} -4L${to} ${y}l${back} 4" />
    <text x=${(from + to) / 2} y=${y - 5}>${text}</text>
  </g>`;
}

/**
 * A handshake as a ladder diagram, with the active end on the left.
 * @param {Resource} connection @param {Resource | undefined} peer @param {boolean} wireOnly
 */
export function ladder(connection, peer, wireOnly) {
  const ends = connection.side === "PASSIVE" ? [peer, connection] : [connection, peer];
  const all = ends.flatMap((end, side) => (end ? arrowsOf(end, side, peer !== undefined) : []));
  const arrows = all
    .sort((a, b) => a.micros - b.micros)
    .filter((arrow) => arrow.onWire || !wireOnly);
  const start = all[0]?.micros ?? 0;
  const height = HEAD + ROW * (arrows.length + 1);
  const lane = (/** @type {number} */ x, /** @type {string} */ title, /** @type {string} */ role) =>
    svg`<g class="lane"><text x=${x} y="16">${title.length > LONGEST_TITLE ? `…${title.slice(1 - LONGEST_TITLE)}` : title}</text><text class="role" x=${x} y="32">${role}</text><path d="M${x} 40V${height}" /></g>`;
  return html`<svg class="ladder" viewBox="0 0 ${WIDTH} ${height}" role="group" aria-label="The handshake, message by message">
    ${LANES.map(({ manager, adapter }, side) => {
      const end = ends[side];
      return end
        ? [
            wireOnly ? nothing : lane(manager, "Connection manager", side ? "passive" : "active"),
            lane(adapter, idOf(end.adapter), end.localAddress),
          ]
        : lane(adapter, "Peer", connection.peerAddress);
    })}
    ${arrows.map((arrow, i) => draw(arrow, HEAD + ROW * (i + 0.5), arrows[i - 1]?.micros === arrow.micros ? "" : span((arrow.micros - start) / 1e6)))}
  </svg>`;
}
