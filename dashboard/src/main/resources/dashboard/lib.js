// lit-html sets every interpolated value as text, so users' text never becomes markup.
export { keyed } from "/webjars/lit-html/3.2.1/directives/keyed.js";
export { repeat } from "/webjars/lit-html/3.2.1/directives/repeat.js";
export { html, nothing, render, svg } from "/webjars/lit-html/3.2.1/lit-html.js";
export { default as uPlot } from "/webjars/uplot/1.6.30/dist/uPlot.esm.js";
