// A small plot for each parameter: its values against the metric, or against each try's effect.

import { groupBy, h, svg } from "../dom.js";
import { capped, notice, runFacts } from "../parts.js";
import { go } from "../route.js";
import { cellNumber, cellsOf, cellText, runAt, shortCell } from "./data.js";
import { digestRest } from "./digest.js";
import {
  errorBar,
  heightScale,
  kindEntries,
  kindOf,
  OFF_SCALE_ENTRY,
  offScale,
  paddedSpan,
  roundTicks,
  SHAPES,
  tickText,
  withoutOutliers,
} from "./marks.js";
import { ERRORS_OF_NOISE } from "./pair.js";

const PLOT = { width: 340, height: 180, left: 58, right: 322, top: 22, floor: 156 };
const FIRST_PLOTS = 12;
const PLOT_LABELS = 5;
const PLOT_POINTS = 1000;

const across = (share) => PLOT.left + 8 + share * (PLOT.right - PLOT.left - 16);

/** An axis with one place for each value, for texts. */
function categoryAxis(cells) {
  const inOrder = cells.toSorted(
    (a, b) => (cellNumber(a) ?? Number.MAX_VALUE) - (cellNumber(b) ?? Number.MAX_VALUE),
  );
  const names = [...new Set(inOrder.map(cellText))];
  const places = new Map(names.map((name, place) => [name, across((place + 0.5) / names.length)]));
  const every = Math.ceil(names.length / PLOT_LABELS);
  const letters = Math.floor((42 * every) / names.length);
  const cut = (name) => (name.length > letters ? `${name.slice(0, letters - 1)}…` : name);
  const ticks = names
    .filter((_, place) => place % every === 0)
    .map((name) => [places.get(name), cut(name)]);
  return { xOf: (cell) => places.get(cellText(cell)), ticks };
}

/** Whether ordered numbers spread more evenly on a logarithmic axis than on a linear one. */
function suitsLogScale(numbers) {
  const [least, most] = [numbers[0], numbers.at(-1)];
  if (least <= 0 || most < 8 * least || numbers.length < 3) return false;
  const median = (numbers[(numbers.length - 1) >> 1] + numbers[numbers.length >> 1]) / 2;
  const offCentre = (scaled) =>
    Math.abs((scaled(median) - scaled(least)) / (scaled(most) - scaled(least)) - 0.5);
  return offCentre(Math.log) < offCentre(Number);
}

/** The powers of ten between two numbers, and if those are few also their doubles and halves. */
function logTicks(least, most) {
  const powers = roundTicks(Math.log10(least) - 1, Math.log10(most), 8).filter(Number.isInteger);
  const factors = most < 300 * least ? [1, 2, 5] : [1];
  return powers
    .flatMap((power) => factors.map((factor) => Number(`${factor}e${power}`)))
    .filter((tick) => least <= tick && tick <= most);
}

function numberAxis(cells) {
  const inOrder = cells.toSorted((a, b) => cellNumber(a) - cellNumber(b));
  const numbers = [...new Set(inOrder.map(cellNumber))];
  const [least, most, isLog] = [numbers[0], numbers.at(-1), suitsLogScale(numbers)];
  const scaled = isLog ? Math.log : (number) => number / 2; // halved, the span of any two is finite;
  const span = scaled(most) - scaled(least);
  const xOf = (cell) => across(span ? (scaled(cellNumber(cell)) - scaled(least)) / span : 0.5);
  const isFew = numbers.length <= 8;
  const rounds = () => (isLog ? logTicks(least, most) : roundTicks(least, most, PLOT_LABELS));
  const ticks = [];
  for (const cell of isFew ? inOrder : rounds()) {
    const text = isFew ? shortCell(cell, 3) : tickText(cell);
    const [x, before] = ticks.at(-1) ?? [-Infinity, ""];
    if (xOf(cell) - x > (text.length + before.length) * 3.3 + 6) ticks.push([xOf(cell), text]);
  }
  return { xOf, ticks, isLog };
}

/** Each try's value of the parameter, and what it gave. A crash gave nothing. */
function plotPoints(series, plot) {
  const column = series.columns.find(({ key }) => key === plot.key);
  const rows = plot.rows.filter((row) => column && cellsOf(column).has(row));
  return rows.map((row) => {
    const node = runAt(series, row);
    const { value, difference, error } = node.run;
    const point = { node, cell: cellsOf(column).get(row) };
    if (node.tone === "crashed") return point;
    if (series.isSweep) return { ...point, value };
    const margin = ERRORS_OF_NOISE * error;
    const spread = error > 0 && [difference - margin, difference + margin];
    return { ...point, value: difference, spread };
  });
}

/** In a large sweep, the keeps and an even sample of the other runs. */
const sampleStep = (points) => Math.ceil(points.length / PLOT_POINTS);

function plotMark(point, plot, { xOf, yOf, span, worst, size }, passes) {
  const { node, cell, value, spread } = point;
  const faintness = passes.has(node) ? "" : " unmatched";
  const x = Number(xOf(cell).toFixed(1));
  const attributes = {
    class: `point ${kindOf(point)}${faintness}`,
    d: offScale(value, span) || SHAPES[kindOf(point)],
    transform: `translate(${x},${yOf(value ?? worst)}) scale(${size})`,
    click: () => go({ node: node.id }),
  };
  const told = `step ${node.run.step}, ${plot.name} ${shortCell(cell)}: ${runFacts(node)}`;
  return [
    spread && svg("path", { class: `noise-bar${faintness}`, d: errorBar(x, ...spread.map(yOf)) }),
    svg("path", attributes, svg("title", {}, told)),
  ];
}

/** A dotted line at one value, under the names that it has, such as "start" and "best". */
function plotGuide([x, named]) {
  const label = {
    class: "middle",
    x: Math.min(x, PLOT.width - 16 * named.length),
    y: PLOT.top - 10,
  };
  return [
    svg("path", { class: "axis plot-guide", d: `M${x},${PLOT.top - 6}V${PLOT.floor}` }),
    svg("text", label, named.map(([name]) => name).join(", ")),
  ];
}

function plotGrid(span, yOf) {
  return roundTicks(...span, 5).map((value) => [
    svg("path", { class: value ? "grid" : "axis", d: `M${PLOT.left},${yOf(value)}H${PLOT.right}` }),
    svg("text", { class: "end", x: PLOT.left - 6, y: yOf(value) + 4 }, tickText(value)),
  ]);
}

/** The picture and the notes on it, or null if no run measured anything. */
function parameterPlot(series, plot, passes) {
  const { points } = plot;
  const usual = withoutOutliers(points, series.goal).flatMap((each) => each.spread || each.value);
  if (!usual.length) return null;
  const named = Object.entries({
    start: series.isSweep ? null : plot.start,
    best: plot.best,
  }).filter(([, cell]) => cell !== null);
  const cells = [...points.map((point) => point.cell), ...named.map(([, cell]) => cell)];
  const areNumbers = cells.every((cell) => cellNumber(cell) !== undefined);
  const { xOf, ticks, isLog } = areNumbers ? numberAxis(cells) : categoryAxis(cells);
  const span = paddedSpan(series.isSweep ? usual : [...usual, 0]);
  const yOf = heightScale(span, PLOT.top, PLOT.floor);
  const worst = span[series.goal === "max" ? 0 : 1];
  const frame = { xOf, yOf, span, worst, size: points.length > 150 ? 0.5 : 1 };
  const step = sampleStep(points);
  const shown = points.filter(({ node }, place) => node.tone === "kept" || place % step === 0);
  const measure = series.isSweep ? series.metric : `effect on ${series.metric}`;
  const picture = svg(
    "svg",
    {
      class: "chart",
      viewBox: `0 0 ${PLOT.width} ${PLOT.height}`,
      role: "img",
      "aria-label": `${measure} by ${plot.name}`,
    },
    plotGrid(span, yOf),
    ticks.map(([x, text]) => svg("text", { class: "middle", x, y: PLOT.floor + 18 }, text)),
    [...groupBy(named, ([, cell]) => xOf(cell))].map(plotGuide),
    shown.map((point) => plotMark(point, plot, frame, passes)),
  );
  const notes = [isLog && "log scale", step > 1 && `the keeps, and one run in ${step}`];
  return { picture, note: notes.filter(Boolean).join("; ") };
}

function plotLegend(plots, goal) {
  const points = plots.flatMap((plot) => plot.points);
  const hasOutliers = ({ points }) =>
    withoutOutliers(points, goal).length < points.filter(({ value }) => value !== undefined).length;
  const entries = [
    ...kindEntries(points),
    points.some((point) => point.spread) && [
      "noise-bar",
      errorBar(0, -6, 6),
      "within noise if this reaches 0",
    ],
    plots.some(hasOutliers) && OFF_SCALE_ENTRY,
  ];
  const entry = ([style, d, text]) =>
    h("span", {}, svg("svg", { viewBox: "-7 -7 14 14" }, svg("path", { class: style, d })), text);
  return h("div.legend.plot-legend", {}, entries.filter(Boolean).map(entry));
}

export function parametersPart({ series, passes }) {
  const section = series.sections.find((each) => each.hasPlots);
  if (!section)
    return notice(
      "No parameter was varied",
      h("p", {}, "They are read from edits, commands and titles."),
    );
  const plots = series.plots.map((plot, place) => ({
    ...plot,
    ...section.items[place],
    points: plotPoints(series, plot),
  }));
  const card = (plot) => {
    const drawn = parameterPlot(series, plot, passes);
    return h(
      "li.plot-card",
      {},
      h("h2", {}, plot.name, h("span.count", {}, drawn?.note)),
      drawn?.picture,
      h("p.quiet", {}, plot.text),
    );
  };
  const axes = series.isSweep
    ? `Each plot has ${series.metric} against one parameter.`
    : `Each plot has the runs that changed only that parameter. A mark shows how ${series.metric} differs from the run that it built on, so kept gains add up, and the best value need not have the largest one.`;
  const aim = series.goal && ` ${series.goal === "min" ? "Lower" : "Higher"} is better.`;
  return [
    series.metric && h("p", {}, axes, aim),
    plotLegend(plots, series.goal),
    capped(plots, FIRST_PLOTS, card, "ul.list.plot-cards"),
    h("p.quiet.footnote", {}, `Parameters: ${section.note}.`),
    digestRest(section),
  ];
}
