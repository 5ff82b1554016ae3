/** @import { MapCanvas } from "./canvas.js" */
/** @import { Box, Bundle } from "./layout.js" */

const ZOOM_STEP = 1.6;
const DRAG_PIXELS = 4;

/** The box that an arrow key leads to. @param {Box[]} boxes @param {Box | undefined} from @param {string} key */
function beside(boxes, from, key) {
  if (!from) {
    return boxes.find((box) => box.tier === 1) ?? boxes[0];
  }
  const tier = from.tier + ({ ArrowUp: 1, ArrowDown: -1 }[key] ?? 0);
  const side = { ArrowLeft: -1, ArrowRight: 1 }[key];
  return boxes
    .filter((box) => box.tier === tier && (!side || (box.x - from.x) * side > 0))
    .sort((a, b) => Math.abs(a.x - from.x) - Math.abs(b.x - from.x))[0];
}

/**
 * Lets the mouse, a finger and the keyboard work the map.
 * @param {MapCanvas} map
 * @param {object} selection
 * @param {() => Box | undefined} selection.box the one that is selected
 * @param {(thing: Box | Bundle | undefined) => void} selection.select
 * @param {(box: Box) => void} selection.toggle
 */
export function listen(map, selection) {
  const { canvas, view } = map;
  let dragged = 0;

  canvas.onpointerdown = (event) => {
    dragged = 0;
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    if (canvas.hasPointerCapture(event.pointerId)) {
      dragged += Math.abs(event.movementX);
      view.panBy(-event.movementX);
      map.moved();
    } else {
      map.hover(view.pick(event.offsetX, event.offsetY), event.offsetX, event.offsetY);
    }
  };
  canvas.onpointerleave = () => map.hover(undefined);
  canvas.onclick = (event) => {
    if (dragged < DRAG_PIXELS) {
      selection.select(view.pick(event.offsetX, event.offsetY));
    }
  };
  canvas.ondblclick = (event) => {
    const thing = view.pick(event.offsetX, event.offsetY);
    if (thing && "nodes" in thing) {
      selection.toggle(thing);
    }
  };
  canvas.onwheel = (event) => {
    event.preventDefault();
    view.zoomBy(Math.exp(-event.deltaY / 400), event.offsetX);
    view.panBy(event.deltaX);
    map.moved();
  };
  canvas.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) {
      return;
    }
    const box = selection.box();
    const zoom = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP, 0: 0 }[event.key];
    if (zoom !== undefined) {
      view.zoomBy(zoom, box && view.x(box.x));
    } else if (event.key.startsWith("Arrow")) {
      const next = beside(map.layout.boxes, box, event.key);
      if (next) {
        view.bringIn(next);
        selection.select(next);
      }
    } else if (event.key === "Enter" && box) {
      selection.toggle(box);
    } else if (event.key === "Escape") {
      selection.select(undefined);
    } else {
      return;
    }
    event.preventDefault();
    map.moved();
  };
}
