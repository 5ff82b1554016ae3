import { uPlot } from "../lib.js";
import { colour } from "./theme.js";

const KEPT = 600;
const LEAST_SECONDS = 60;

/** Rates over time, from when the view opened. Weft keeps no history: Prometheus does. */
export class Chart {
  element = document.createElement("div");
  /** @type {number[][]} */
  #data;
  #plot;
  #resizes;

  /** @param {string[]} labels @param {(value: number) => string} format */
  constructor(labels, format, height = 170) {
    this.element.className = "chart";
    this.#data = [[], ...labels.map(() => [])];
    const axis = {
      stroke: () => colour("soft"),
      grid: { stroke: () => colour("line"), width: 1 },
      ticks: { show: false },
      font: "11px system-ui, sans-serif",
    };
    /** @type {uPlot.Options} */
    const options = {
      width: 300,
      height,
      padding: [8, 24, 0, 0],
      cursor: { drag: { x: false, y: false }, y: false },
      scales: {
        x: { range: () => this.#span() },
        y: { range: (_, _least, most) => [0, most > 0 ? most * 1.1 : 1] },
      },
      axes: [
        {
          ...axis,
          size: 24,
          space: 80,
          values: (_, ticks) => ticks.map((t) => new Date(t * 1000).toLocaleTimeString("en-GB")),
        },
        { ...axis, size: 68, values: (_, ticks) => ticks.map(format) },
      ],
      series: [
        { class: "time" },
        ...labels.map((label, i) => ({
          label,
          stroke: () => colour(`series-${i}`),
          width: 2,
          points: { show: false },
          value: (/** @type {uPlot} */ plot, /** @type {number | null} */ at) =>
            format(at ?? plot.data[i + 1]?.at(-1) ?? 0),
        })),
      ],
    };
    this.#plot = new uPlot(options, undefined, this.element);
    this.#resizes = new ResizeObserver(() =>
      this.#plot.setSize({ width: this.element.clientWidth || options.width, height }),
    );
    this.#resizes.observe(this.element);
  }

  /** uPlot's own span of a single point is a day. @returns {[number, number]} */
  #span() {
    const times = this.#data[0] ?? [];
    const last = times.at(-1) ?? Date.now() / 1000;
    return [Math.min(times[0] ?? last, last - LEAST_SECONDS), last];
  }

  /** @param {number} seconds since 1970 @param {number[]} values one for each label */
  add(seconds, values) {
    [seconds, ...values].forEach((value, i) => {
      this.#data[i] = [...(this.#data[i] ?? []).slice(-KEPT), value];
    });
    this.#plot.setData(/** @type {uPlot.AlignedData} */ (/** @type {unknown} */ (this.#data)));
  }

  close() {
    this.#resizes.disconnect();
    this.#plot.destroy();
  }
}
