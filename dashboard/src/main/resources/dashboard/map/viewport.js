/** @import { Box, Bundle, Layout } from "./layout.js" */

const LEFT = 64;
const RIGHT = 16;
const TOP = 44;
const BOTTOM = 126;
const WIDEST_ROOM = 190;
export const BOX_HEIGHT = 24;

/** Where things are on the screen. Zoom stretches the map sideways only, so every tier stays in sight. */
export class Viewport {
  width = 1;
  height = 1;
  zoom = 1;
  /** The part of the map that is at the left edge. */
  start = 0;

  /** @param {Layout} layout */
  constructor(layout) {
    this.layout = layout;
  }

  get scale() {
    return (this.width - LEFT - RIGHT) * this.zoom;
  }

  /** @param {number} at from 0 to 1 across the map */
  x(at) {
    return LEFT + (at - this.start) * this.scale;
  }

  /** @param {number} tier */
  y(tier) {
    // Hosts need less room than cables that cross. A network of one tier needs it above, for its arcs.
    const steps = Math.max(this.layout.top, 2) - 0.5;
    const level = tier === 0 ? 0 : tier - 0.5;
    return this.height - BOTTOM - (level / steps) * (this.height - BOTTOM - TOP);
  }

  /** @param {Box} box */
  widthOf(box) {
    const room = box.room * this.scale;
    return Math.max(1, Math.min(room * 0.84, box.tier === 0 && box.nodes.length === 1 ? 14 : 160));
  }

  /** A bundle's ends, and how far it arches if they are in one tier. @param {Bundle} bundle */
  curve({ low, high }) {
    const x0 = this.x(low.x);
    const x1 = this.x(high.x);
    const y0 = this.y(low.tier) - BOX_HEIGHT / 2;
    if (low.tier === high.tier) {
      const reach = Math.min(y0 - 8, this.y(low.tier) - this.y(low.tier + 1));
      return { x0, y0, x1, y1: y0, arch: reach * (high.x - low.x) ** 0.6 };
    }
    return { x0, y0, x1, y1: this.y(high.tier) + BOX_HEIGHT / 2, arch: 0 };
  }

  /** Cables that only pass through are left out: they would hide those that end here. @param {Bundle} bundle */
  shows({ low, high }) {
    return this.sees(low) || this.sees(high);
  }

  /** @param {Box} box */
  sees(box) {
    const x = this.x(box.x);
    return x > -WIDEST_ROOM / 2 && x < this.width + WIDEST_ROOM / 2;
  }

  /** @param {number} factor @param {number} [x] the pixel that stays where it is */
  zoomBy(factor, x = this.width / 2) {
    const narrowest = this.layout.boxes.reduce((least, box) => Math.min(least, box.room), 1);
    const most = Math.max(1, (WIDEST_ROOM * this.zoom) / (narrowest * this.scale));
    const fixed = this.start + (x - LEFT) / this.scale;
    this.zoom = Math.min(most, Math.max(1, this.zoom * factor));
    this.panBy(this.x(fixed) - x);
  }

  /** @param {number} pixels */
  panBy(pixels) {
    this.start = Math.min(1 - 1 / this.zoom, Math.max(0, this.start + pixels / this.scale));
  }

  /** Brings a box into sight, at least this many pixels wide. @param {Box} box */
  bringIn(box, room = 0) {
    const factor = room / (box.room * this.scale);
    if (factor > 1) {
      this.zoomBy(factor);
    }
    if (factor > 1 || this.x(box.x) < LEFT || this.x(box.x) > this.width - RIGHT) {
      this.panBy(this.x(box.x) - this.width / 2);
    }
  }

  /** What is under a pixel. @param {number} x @param {number} y @returns {Box | Bundle | undefined} */
  pick(x, y) {
    const box = this.layout.boxes.find(
      (b) =>
        Math.abs(this.y(b.tier) - y) <= BOX_HEIGHT / 2 &&
        Math.abs(this.x(b.x) - x) <= this.widthOf(b) / 2 + 1,
    );
    if (box) {
      return box;
    }
    let nearest;
    let least = 6;
    for (const bundle of this.layout.bundles) {
      const distance = this.shows(bundle) ? this.#distance(bundle, x, y) : least;
      if (distance < least) {
        [nearest, least] = [bundle, distance];
      }
    }
    return nearest;
  }

  /** @param {Bundle} bundle @param {number} x @param {number} y */
  #distance(bundle, x, y) {
    const { x0, y0, x1, y1, arch } = this.curve(bundle);
    if (arch) {
      const t = (x - x0) / (x1 - x0);
      const slope = (4 * arch * (1 - 2 * t)) / (x1 - x0);
      return t < 0 || t > 1
        ? Infinity
        : Math.abs(y0 - 4 * arch * t * (1 - t) - y) / Math.hypot(1, slope);
    }
    const along = ((x - x0) * (x1 - x0) + (y - y0) * (y1 - y0)) / ((x1 - x0) ** 2 + (y1 - y0) ** 2);
    const t = Math.min(1, Math.max(0, along));
    return Math.hypot(x0 + t * (x1 - x0) - x, y0 + t * (y1 - y0) - y);
  }
}
