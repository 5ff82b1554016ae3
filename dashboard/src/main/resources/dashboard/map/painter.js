/** @import { Box, Bundle } from "./layout.js" */
/** @import { Scale } from "./scales.js" */
/** @import { Viewport } from "./viewport.js" */
import { count } from "../core/format.js";
import { colour } from "../ui/theme.js";
import { BOX_HEIGHT } from "./viewport.js";

const FONT = "11px system-ui, sans-serif";

/**
 * More long, slanted lines than this between two tiers merge into one wash, and cost a software
 * renderer whole seconds. Beyond it an even sample of each colour is drawn; zooming in shows all.
 */
const MOST_LINES = 1500;

/** @param {CanvasRenderingContext2D} pen @param {Viewport} view @param {Bundle} bundle */
function stroke(pen, view, bundle) {
  const { x0, y0, x1, y1, arch } = view.curve(bundle);
  // One path for each: a renderer is far slower over one path of many lines that cross.
  pen.beginPath();
  pen.moveTo(x0, y0);
  if (arch) {
    pen.quadraticCurveTo((x0 + x1) / 2, y0 - 2 * arch, x1, y1);
  } else {
    pen.lineTo(x1, y1);
  }
  pen.stroke();
}

/** @param {CanvasRenderingContext2D} pen @param {Viewport} view @param {Box} box */
function outline(pen, view, box, margin = 0) {
  const width = view.widthOf(box) + 2 * margin;
  const height = BOX_HEIGHT + 2 * margin;
  pen.beginPath();
  pen.roundRect(
    view.x(box.x) - width / 2,
    view.y(box.tier) - height / 2,
    width,
    height,
    Math.min(5, width / 4),
  );
}

/**
 * As much of a box's first node's name as fits. Names in one tier differ near the end, before what
 * they all end with.
 * @param {CanvasRenderingContext2D} pen @param {Box} box @param {number} width
 */
function nameFor(pen, box, width) {
  const fits = (/** @type {string} */ text) => pen.measureText(text).width <= width;
  const full = box.nodes[0]?.label ?? "";
  if (box.nodes.length === 1 && fits(full)) {
    return full;
  }
  let rest = box.nodes.length > 1 ? `${box.stem} +${box.nodes.length - 1}` : box.stem;
  while (rest.length > 2 && !fits(rest)) {
    rest = `…${rest.slice(2)}`;
  }
  if (rest.length > 5 || rest === box.stem) {
    return rest;
  }
  const [tail = "", number = ""] = /([1-9]\d*|0)\D*$/.exec(box.stem) ?? [];
  return [tail, number].find(fits) ?? "";
}

/** @param {CanvasRenderingContext2D} pen @param {Viewport} view @param {Scale} scale */
function paintCables(pen, view, scale) {
  const shown = view.layout.bundles.filter((bundle) => view.shows(bundle));
  const levelOf = (/** @type {Bundle} */ bundle) =>
    bundle.cables.reduce((worst, cable) => Math.max(worst, scale.level(cable)), 0);
  for (const bundles of Map.groupBy(shown, (bundle) => bundle.low.tier).values()) {
    const levels = Map.groupBy(bundles, levelOf);
    scale.colours.forEach((name, level) => {
      const all = levels.get(level) ?? [];
      const share = Math.min(1, MOST_LINES / levels.size / all.length);
      const crowd = bundles[0]?.low.tier ? all.length * share : 0;
      pen.strokeStyle = colour(name);
      const alpha = Math.min(level ? 0.95 : 0.75, 9 / Math.sqrt(crowd + 1));
      pen.lineWidth = level && crowd < 200 && bundles.length < 400 ? 1.8 : 1;
      all.forEach((bundle, i) => {
        // The golden ratio picks evenly, where a fixed step would fall in with the wiring's own.
        if ((i * 0.618034) % 1 < share) {
          pen.globalAlpha = view.sees(bundle.low) && view.sees(bundle.high) ? alpha : alpha / 4;
          stroke(pen, view, bundle);
        }
      });
    });
  }
  pen.globalAlpha = 1;
  paintAilments(pen, view, shown, "DEGRADED", "degraded");
  paintAilments(pen, view, shown, "DOWN", "bad");
}

/**
 * Dashes a bundle that has a cable in some state, so that the state does not depend on colour alone.
 * @param {CanvasRenderingContext2D} pen @param {Viewport} view @param {Bundle[]} shown
 * @param {string} state @param {string} tone
 */
function paintAilments(pen, view, shown, state, tone) {
  pen.strokeStyle = colour(tone);
  pen.lineWidth = state === "DOWN" ? 2.5 : 4.5; // Dots must stand out from the load under them.
  pen.setLineDash(state === "DOWN" ? [7, 5] : [3, 5]);
  const ailing = shown.filter((bundle) => bundle.cables.some((cable) => cable.state === state));
  for (const bundle of ailing.slice(0, MOST_LINES)) {
    stroke(pen, view, bundle);
  }
  pen.setLineDash([]);
}

/** @param {CanvasRenderingContext2D} pen @param {Viewport} view */
function paintBoxes(pen, view) {
  const [ink, soft, fill, edge, bad, card] = [
    "ink",
    "soft",
    "node",
    "node-edge",
    "bad",
    "card",
  ].map(colour);
  pen.font = FONT;
  pen.textBaseline = "middle";
  pen.lineWidth = 1;
  for (const box of view.layout.boxes.filter((b) => view.sees(b))) {
    const [x, y, width] = [view.x(box.x), view.y(box.tier), view.widthOf(box)];
    const isDead = box.nodes.some(
      (node) => node.cables.length > 0 && node.cables.every((cable) => cable.rate === 0),
    );
    pen.strokeStyle = (isDead ? bad : edge) ?? "";
    if (width < 4) {
      pen.fillStyle = pen.strokeStyle;
      pen.fillRect(x - width / 2, y - BOX_HEIGHT / 2, width, BOX_HEIGHT);
      continue;
    }
    pen.fillStyle = (box.tier ? fill : card) ?? "";
    // A second card behind a box says that it holds several nodes.
    for (const shift of box.nodes.length > 1 ? [3, 0] : [0]) {
      pen.translate(0, shift);
      outline(pen, view, box);
      pen.fill();
      pen.stroke();
      pen.translate(0, -shift);
    }
    pen.fillStyle = (isDead ? bad : ink) ?? "";
    pen.textAlign = "center";
    if (box.nodes.length > 1) {
      const text = [box.label, count(box.nodes.length)].find(
        (t) => pen.measureText(t).width < width - 2,
      );
      pen.fillText(text ?? "", x, y);
    } else if (box.tier > 0 && width > 14) {
      pen.fillText(nameFor(pen, box, width - 2), x, y);
    }
    if (box.tier === 0 && box.room * view.scale > 11) {
      pen.save();
      pen.translate(x, y + BOX_HEIGHT / 2 + 5);
      pen.rotate(-Math.PI / 2);
      pen.textAlign = "right";
      pen.fillStyle = soft ?? "";
      pen.fillText(nameFor(pen, box, 106), 0, 0);
      pen.restore();
    }
  }
}

/** Draws the fabric. @param {CanvasRenderingContext2D} pen @param {Viewport} view @param {Scale} scale */
export function paintFabric(pen, view, scale) {
  paintCables(pen, view, scale);
  paintBoxes(pen, view);
}

/** Names the tiers, down the left edge. @param {CanvasRenderingContext2D} pen @param {Viewport} view */
export function paintTiers(pen, view) {
  const { top } = view.layout;
  pen.fillStyle = colour("card");
  pen.fillRect(0, 0, 58, view.height);
  pen.fillStyle = colour("soft");
  pen.font = FONT;
  pen.textAlign = "left";
  pen.textBaseline = "middle";
  for (let tier = 0; tier <= top; tier++) {
    const name = [
      "Hosts",
      top === 1 ? "Switches" : "Leaves",
      "Spines",
      top === 3 ? "Cores" : undefined,
    ][tier];
    pen.fillText(name ?? `Tier ${tier}`, 10, view.y(tier));
  }
}

/**
 * Draws attention to some cables and boxes.
 * @param {CanvasRenderingContext2D} pen @param {Viewport} view
 * @param {{bundles: Bundle[], boxes: Box[]}} marked @param {string} tone
 */
export function paintMarks(pen, view, { bundles, boxes }, tone) {
  // A few lines get a halo, so that they stand clear of those behind.
  const widths = bundles.length < 12 ? { card: 7, [tone]: 3 } : { [tone]: 1 };
  for (const [name, width] of Object.entries(widths)) {
    const [usual, bad] = [colour(name), colour("bad")];
    pen.lineWidth = width;
    for (const bundle of bundles) {
      const isDown = name === tone && bundle.cables.every((cable) => cable.rate === 0);
      pen.strokeStyle = isDown ? bad : usual;
      pen.setLineDash(isDown ? [7, 5] : []);
      stroke(pen, view, bundle);
    }
  }
  pen.strokeStyle = colour(tone);
  pen.setLineDash([]);
  pen.lineWidth = 2;
  for (const box of boxes) {
    outline(pen, view, box, 2);
    pen.stroke();
  }
}
