// The farm's rate over time. The legend gives the sample that the pointer is on.

import { find, h, render } from "./dom.js";
import { minute, moment, rate, roundRate, second, words } from "./format.js";
import { nothing } from "./parts.js";

/** @import { Sample } from "./api.js" */

const SERIES = /** @type {const} */ (["claimed", "proven", "accepted"]);
const SPANS = Object.entries({ "1 h": 3600, "6 h": 21600, All: Infinity });
const TIME_STEPS = [5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];
const MARGIN = { top: 10, right: 6, bottom: 24, left: 66 };
const TIME_LABEL_WIDTH = 96;

export class Chart {
  /** @type {Sample[]} */
  #history = [];
  #span = Infinity;
  /** @type {number | undefined} */
  #pointerX;
  #plot = find("#plot");

  constructor() {
    new ResizeObserver(() => this.#draw()).observe(this.#plot);
    /** @param {PointerEvent} event */
    const point = (event) => {
      this.#pointerX = event.type === "pointerleave" ? undefined : event.offsetX;
      this.#draw();
    };
    this.#plot.addEventListener("pointerdown", point);
    this.#plot.addEventListener("pointermove", point);
    this.#plot.addEventListener("pointerleave", point);
    find("#spans").addEventListener("click", ({ target }) => {
      if (target instanceof HTMLButtonElement) this.#span = Number(target.value);
      this.#draw();
    });
  }

  /** @param {Sample[]} history oldest first */
  show(history) {
    this.#history = history;
    this.#draw();
  }

  #draw() {
    const end = this.#history.at(-1)?.time ?? 0;
    const length = end - (this.#history[0]?.time ?? 0);
    const spans = SPANS.filter(([, span]) => span < length || span === Infinity);
    if (this.#span >= length) this.#span = Infinity;
    const chips = spans.map(([name, value]) =>
      h("button", { key: name, class: "chip", value, "aria-pressed": value === this.#span }, name),
    );
    render(find("#spans"), chips.length > 1 && chips);

    const samples = this.#history.filter((sample) => sample.time >= end - this.#span);
    const scales = scalesFor(samples, this.#plot.clientWidth, this.#plot.clientHeight);
    const pointed = this.#pointerX === undefined ? undefined : nearest(samples, scales, this.#pointerX);
    const canPlot = samples.length > 1 && scales.right > MARGIN.left;
    render(find("#legend"), legend(pointed));
    render(this.#plot, canPlot ? plot(samples, scales, pointed) : nothing("The first samples come in a few seconds"));
  }
}

/** @typedef {ReturnType<typeof scalesFor>} Scales */

/**
 * @param {Sample[]} samples
 * @param {number} width
 * @param {number} height
 */
function scalesFor(samples, width, height) {
  const [start, end] = [samples[0]?.time ?? 0, samples.at(-1)?.time ?? 0];
  const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
  const peak = Math.max(4, ...samples.flatMap((sample) => SERIES.map((name) => sample[name])));
  const decade = 10 ** Math.floor(Math.log10(peak / 5));
  const rateStep = decade * ([1, 2, 2.5, 5].find((factor) => 5 * factor * decade >= peak) ?? 10);
  const ceiling = rateStep * Math.ceil(peak / rateStep);
  const labels = (right - MARGIN.left) / TIME_LABEL_WIDTH;
  const timeStep = TIME_STEPS.find((step) => step * labels >= end - start) ?? end - start;
  const zone = -60 * new Date(1000 * end).getTimezoneOffset(); // so that ticks fall on round local times
  return {
    right,
    bottom,
    rates: multiples(rateStep, 0, ceiling),
    times: multiples(timeStep, start + zone, end + zone).map((time) => time - zone),
    clock: timeStep < 60 ? second : minute,
    x: (/** @type {number} */ time) => MARGIN.left + ((right - MARGIN.left) * (time - start)) / (end - start),
    y: (/** @type {number} */ value) => bottom - ((bottom - MARGIN.top) * value) / ceiling,
  };
}

/** @param {number} step @param {number} low @param {number} high */
function multiples(step, low, high) {
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => (first + index) * step);
}

/** @param {Sample[]} samples @param {Scales} scales @param {number} pointerX */
function nearest(samples, { x }, pointerX) {
  const distance = (/** @type {Sample} */ sample) => Math.abs(x(sample.time) - pointerX);
  return samples.toSorted((a, b) => distance(a) - distance(b))[0];
}

/** @param {Sample | undefined} pointed */
function legend(pointed) {
  return SERIES.map((name) =>
    h("span", { class: name }, h("small", {}, words(name)), pointed && h("b", {}, rate(pointed[name]))),
  );
}

/** @param {Sample[]} samples @param {Scales} scales @param {Sample | undefined} pointed */
function plot(samples, { x, y, right, bottom, rates, times, clock }, pointed) {
  const points = (/** @type {(typeof SERIES)[number]} */ name) =>
    samples.map((sample) => `${x(sample.time).toFixed(1)},${y(sample[name]).toFixed(1)}`).join(" ");
  const timeLabel = (/** @type {number} */ time, /** @type {string} */ text) =>
    h("text", { class: "time", x: Math.min(x(time), right - 3.5 * text.length), y: bottom + 18 }, text);
  return h(
    "svg",
    { role: "img", "aria-label": "Claimed, proven and accepted hash rate over time" },
    rates.map((value) => [
      h("line", { x1: MARGIN.left, x2: right, y1: y(value), y2: y(value) }),
      h("text", { x: MARGIN.left - 8, y: y(value) + 4 }, roundRate(value)),
    ]),
    pointed ? timeLabel(pointed.time, moment(pointed.time)) : times.map((time) => timeLabel(time, clock(time))),
    h("polygon", { class: "proven", points: `${MARGIN.left},${bottom} ${points("proven")} ${right},${bottom}` }),
    SERIES.toReversed().map((name) => h("polyline", { class: name, points: points(name) })),
    pointed && [
      h("line", { class: "cursor", x1: x(pointed.time), x2: x(pointed.time), y1: MARGIN.top, y2: bottom }),
      SERIES.map((name) => h("circle", { class: name, cx: x(pointed.time), cy: y(pointed[name]), r: 4 })),
    ],
  );
}
