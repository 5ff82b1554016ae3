/** @import { Cable, Graph, Node } from "./graph.js" */
/** @import { Box, Bundle } from "./layout.js" */
/** @import { Scale } from "./scales.js" */
import { counted, percent } from "../core/format.js";
import { portLabel } from "./graph.js";
import { Layout } from "./layout.js";
import { paintFabric, paintMarks, paintTiers } from "./painter.js";
import { LOAD } from "./scales.js";
import { Viewport } from "./viewport.js";

/** A map with more lines than this is stretched as a picture while it moves, and drawn when it rests. */
const QUICK_TO_DRAW = 400;
const REST_MS = 140;

/** @typedef {{nodes: Node[], cables: Cable[]}} Marks */

/** @param {Box | Bundle} thing */
function describe(thing) {
  if ("nodes" in thing) {
    return thing.nodes.length > 1 ? `${thing.label}, from ${thing.nodes[0]?.label}` : thing.label;
  }
  const load = percent(thing.cables.reduce((most, cable) => Math.max(most, cable.load), 0));
  const [only, other] = thing.cables;
  return only && !other
    ? `${portLabel(only.near)} – ${portLabel(only.far)}: ${only.rate ? load : "down"}`
    : `${counted(thing.cables.length, "cable")}, the busiest at ${load}`;
}

/** The map's picture: what it shows, and when it is drawn. */
export class MapCanvas {
  element = document.createElement("div");
  canvas = this.element.appendChild(document.createElement("canvas"));
  #tip = this.element.appendChild(document.createElement("p"));
  #picture = document.createElement("canvas");
  /** Where the map's two ends were when the picture was drawn. */
  #drawn = { left: 0, right: 0 };
  #stale = true;
  #frame = 0;
  #rest = 0;
  #scale = LOAD;
  /** @type {Marks} */
  #marks = { nodes: [], cables: [] };
  /** @type {{boxes: Box[], bundles: Bundle[]} | undefined} */
  #marked;
  /** @type {Box | Bundle | undefined} */
  #hovered;
  #resizes = new ResizeObserver(() => this.changed());

  /** @param {Graph} graph */
  constructor(graph) {
    this.view = new Viewport(new Layout(graph));
    this.element.className = "map";
    this.#tip.className = "tip";
    this.#tip.hidden = true;
    this.canvas.tabIndex = 0;
    this.canvas.role = "application";
    this.canvas.ariaLabel =
      "Fabric map. Arrow keys move between nodes, Enter folds and unfolds, plus and minus zoom.";
    this.#resizes.observe(this.element);
  }

  get layout() {
    return this.view.layout;
  }

  /** @param {Graph} graph @param {Scale} scale @param {Marks} marks */
  show(graph, scale, marks) {
    if (graph !== this.layout.graph) {
      this.view.layout = new Layout(graph);
      this.hover(undefined);
    }
    this.#scale = scale;
    this.#marks = marks;
    this.changed();
  }

  /** @param {Box | Bundle | undefined} thing */
  hover(thing, x = 0, y = 0) {
    this.#hovered = thing;
    this.#tip.hidden = !thing;
    this.canvas.style.cursor = thing ? "pointer" : "";
    if (thing) {
      this.#tip.textContent = describe(thing);
      this.#tip.style.left = `${Math.min(x + 12, this.view.width - this.#tip.offsetWidth - 4)}px`;
      this.#tip.style.top = `${y + 16}px`;
    }
    this.#request();
  }

  /** Says that what it shows is different. */
  changed() {
    this.measure();
    this.#marked = undefined;
    this.#stale ||= !this.#rest;
    this.#request();
  }

  /** Says that the viewport has moved. */
  moved() {
    clearTimeout(this.#rest);
    if (this.layout.bundles.length > QUICK_TO_DRAW) {
      this.#rest = setTimeout(() => {
        this.#rest = 0;
        this.changed();
      }, REST_MS);
    } else {
      this.#rest = 0;
      this.#stale = true;
    }
    this.hover(undefined);
  }

  measure() {
    this.view.width = this.element.clientWidth || this.view.width;
    this.view.height = this.element.clientHeight || this.view.height;
  }

  close() {
    this.#resizes.disconnect();
    clearTimeout(this.#rest);
    cancelAnimationFrame(this.#frame);
  }

  #request() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      this.#paint();
    });
  }

  /** @param {HTMLCanvasElement} canvas */
  #blank(canvas) {
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    const [width, height] = [this.view.width, this.view.height].map((side) =>
      Math.round(side * devicePixelRatio),
    );
    if (canvas.width !== width || canvas.height !== height) {
      Object.assign(canvas, { width, height });
    }
    pen.reset();
    pen.scale(devicePixelRatio, devicePixelRatio);
    return pen;
  }

  #paint() {
    const { view } = this;
    if (this.#stale) {
      this.#stale = false;
      paintFabric(this.#blank(this.#picture), view, this.#scale);
      this.#drawn = { left: view.x(0), right: view.x(1) };
    }
    const pen = this.#blank(this.canvas);
    const stretch = view.scale / (this.#drawn.right - this.#drawn.left);
    pen.drawImage(
      this.#picture,
      view.x(0) - this.#drawn.left * stretch,
      0,
      view.width * stretch,
      view.height,
    );
    const thing = this.#hovered;
    if (thing) {
      paintMarks(
        pen,
        view,
        "nodes" in thing ? { boxes: [thing], bundles: [] } : { boxes: [], bundles: [thing] },
        "soft",
      );
    }
    this.#marked ??= this.#findMarked();
    paintMarks(pen, view, this.#marked, "ink");
    paintTiers(pen, view);
  }

  #findMarked() {
    const cables = new Set(this.#marks.cables);
    return {
      boxes: [...new Set(this.#marks.nodes.flatMap((node) => this.layout.boxOf.get(node) ?? []))],
      bundles: this.layout.bundles.filter((bundle) =>
        bundle.cables.some((cable) => cables.has(cable)),
      ),
    };
  }
}
