// One figure's card: its value, its peak and its graph.

import { element, find, format, prose } from "./dom.js";
import { SPAN_MS } from "./history.js";

/** @typedef {[x: number, y: number]} Point Both go from 0 to 100, as the SVG's view does. */

/**
 * Adds a card to the page, and returns the function that draws it.
 * @param {import("./figures.js").Figure} figure
 */
export function addGraph({ title, unit, measure, parts, top, isHigh, meaning, worry }) {
  const card = find("figure", find("#graph").content).cloneNode(true);
  /** @param {string} selector @param {(Node | string)[]} children */
  const show = (selector, ...children) => find(selector, card).replaceChildren(...children);
  /** @param {string[]} texts */
  const labels = (texts) => texts.map((text) => element("span", text));
  show("figcaption", title);
  show(".meaning", ...prose(meaning));
  show(".worry", ...prose(worry));
  show(".span", ...labels([`${SPAN_MS / 60_000} min ago`, `${SPAN_MS / 120_000} min`, "now"]));
  card.classList.toggle("wide", Boolean(parts));
  find("#graphs").append(card);
  const layers = parts ? Object.values(parts) : [measure];

  /** @param {import("./history.js").History} history @param {number} time */
  return (history, time) => {
    const { current, last, samples } = history;
    const value = current ? measure(current) : NaN;
    const peak = Math.max(...samples.map(measure).filter(Number.isFinite));
    const scale = top ?? roundUp(peak);
    card.classList.toggle("high", Boolean(current && isHigh?.(value, current)));
    show(".value", format(value));
    show(".unit", typeof unit === "string" ? unit : last ? unit(last) : "");
    show(".peak", `peak ${format(peak)}`);
    show(".scale", ...labels([scale, scale / 2, 0].map(format)));
    const counts = Object.entries(parts ?? {}).map(
      ([name, part]) => `${format(current ? part(current) : NaN)} ${name}`,
    );
    show(".legend", ...labels(counts));

    /** @param {number} at */
    const x = (at) => 100 - (100 * (time - at)) / SPAN_MS;
    const runs = history.runs();
    const stack = layers.map((_, index) => {
      /** @param {import("./history.js").Sample} sample @returns {Point} */
      const point = (sample) => {
        const sum = layers.slice(0, index + 1).reduce((sum, layer) => sum + layer(sample), 0);
        return [x(sample.at), 100 - 100 * Math.min(sum / scale, 1)];
      };
      const lines = runs.map((run) => run.map(point).filter(([, y]) => Number.isFinite(y)));
      return drawLayer(lines, index);
    });
    const gaps = history.gaps(time).map(([from, to]) => drawGap(Math.max(x(from), 0), x(to)));
    // Only numbers go into this markup. Lower layers come last, to cover the taller ones.
    find("svg", card).innerHTML = [...gaps, GRID, ...stack.reverse()].join("");
  };
}

const GRID = '<path class="grid" d="M0 0H100M0 50H100M0 100H100"/>';

/** A round top for a scale, whose half is a whole number. @param {number} peak */
function roundUp(peak) {
  if (peak <= 2) return 2;
  const power = 10 ** Math.floor(Math.log10(peak));
  return power * ([1, 2, 4, 6, 8].find((digit) => digit * power >= peak) ?? 10);
}

/** @param {number} from @param {number} to */
const drawGap = (from, to) => `<path class="gap" d="M${from} 0H${to}V100H${from}Z"/>`;

/** @param {Point[][]} lines @param {number} index */
function drawLayer(lines, index) {
  const shapes = lines.map((points) => {
    if (!points.length) return "";
    // The step of no length makes a lone point show as a dot.
    const path = `M${points.join(" ")}h0`;
    return `<path class="area" d="${path}V100H${points[0][0]}Z"/><path class="line" d="${path}"/>`;
  });
  return `<g class="layer${index}">${shapes.join("")}</g>`;
}
