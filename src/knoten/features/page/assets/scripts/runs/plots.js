// A small plot for each parameter: its values against the metric, or against each try's effect.

import { groupBy, h, svg } from "../dom.js";
import { capped, notice, runFacts } from "../parts.js";
import { go } from "../route.js";
import {
  kindOf,
  OFF_SCALE,
  paddedSpan,
  roundTicks,
  SHAPES,
  tickText,
  withoutOutliers,
} from "./chart.js";
import { cellNumber, cellsOf, cellText, runAt, shortCell } from "./data.js";
import { digestRest } from "./digest.js";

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

/** An axis for numbers, which is logarithmic if they span a factor of 50. */
function numberAxis(cells) {
  const inOrder = cells.toSorted((a, b) => cellNumber(a) - cellNumber(b));
  const [least, most] = [inOrder[0], inOrder.at(-1)].map(cellNumber);
  const isLog = least > 0 && most >= 50 * least;
  const scaled = isLog ? Math.log : (number) => number;
  const span = scaled(most) - scaled(least);
  const xOf = (cell) => across(span ? (scaled(cellNumber(cell)) - scaled(least)) / span : 0.5);
  const isFew = new Set(cells.map(cellNumber)).size <= 8;
  const powers = () =>
    roundTicks(Math.log10(least), Math.log10(most), 5)
      .filter(Number.isInteger)
      .map((power) => Number(`1e${power}`));
  const rounds = () => (isLog ? powers() : roundTicks(least, most, PLOT_LABELS));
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
    const measured = series.isSweep ? node.run.value : node.run.difference;
    return {
      node,
      cell: cellsOf(column).get(row),
      value: node.tone === "crashed" ? undefined : measured,
    };
  });
}

function parameterPlot(series, plot, passes) {
  const points = plotPoints(series, plot);
  const usual = withoutOutliers(points, series.goal).map((point) => point.value);
  if (!usual.length) return null;
  const named = [
    ["start", series.isSweep ? null : plot.start],
    ["best", plot.best],
  ].filter(([, cell]) => cell !== null);
  const cells = [...points.map((point) => point.cell), ...named.map(([, cell]) => cell)];
  const axis = (cells.every((cell) => cellNumber(cell) !== undefined) ? numberAxis : categoryAxis)(
    cells,
  );
  const [low, high] = paddedSpan(series.isSweep ? usual : [...usual, 0]);
  const share = (value) => (Math.max(low, Math.min(high, value)) - low) / (high - low);
  const yOf = (value) => PLOT.floor - share(value) * (PLOT.floor - PLOT.top);
  const worst = series.goal === "max" ? low : high;
  const mark = (point) => {
    const { node, cell, value } = point;
    const offScale = (value > high && OFF_SCALE.up) || (value < low && OFF_SCALE.down);
    const place = `${axis.xOf(cell).toFixed(1)},${yOf(value ?? worst).toFixed(1)}`;
    const attributes = {
      class: `point ${kindOf(point)}${passes.has(node) ? "" : " unmatched"}`,
      d: offScale || SHAPES[kindOf(point)],
      transform: `translate(${place}) scale(${points.length > 150 ? 0.5 : 1})`,
      click: () => go({ node: node.id }),
    };
    return svg(
      "path",
      attributes,
      svg("title", {}, `step ${node.run.step}, ${plot.name} ${shortCell(cell)}: ${runFacts(node)}`),
    );
  };
  const guide = ([x, members]) => [
    svg("path", { class: "axis plot-guide", d: `M${x},${PLOT.top - 6}V${PLOT.floor}` }),
    svg(
      "text",
      { class: "middle", x: Math.min(x, PLOT.width - 16 * members.length), y: PLOT.top - 10 },
      members.map(([name]) => name).join(", "),
    ),
  ];
  const measure = series.isSweep ? series.metric : `effect on ${series.metric}`;
  const picture = svg(
    "svg",
    {
      class: "chart",
      viewBox: `0 0 ${PLOT.width} ${PLOT.height}`,
      role: "img",
      "aria-label": `${measure} by ${plot.name}`,
    },
    roundTicks(low, high, 4).map((value) => [
      svg("path", {
        class: value === 0 ? "axis" : "grid",
        d: `M${PLOT.left},${yOf(value)}H${PLOT.right}`,
      }),
      svg("text", { class: "end", x: PLOT.left - 6, y: yOf(value) + 4 }, tickText(value)),
    ]),
    axis.ticks.map(([x, text]) => svg("text", { class: "middle", x, y: PLOT.floor + 18 }, text)),
    [...groupBy(named, ([, cell]) => axis.xOf(cell))].map(guide),
    thinned(points).map(mark),
  );
  return { picture, isLog: axis.isLog };
}

/** In a large sweep, the keeps and an even sample of the other runs. */
function thinned(points) {
  const every = Math.ceil(points.length / PLOT_POINTS);
  return points.filter(({ node }, place) => node.tone === "kept" || place % every === 0);
}

export function parametersPart({ series, passes }) {
  const section = series.sections.find((each) => each.hasPlots);
  if (!section)
    return notice(
      "No parameter was varied",
      h("p", {}, "They are read from edits, commands and titles."),
    );
  const card = ([place, plot]) => {
    const drawn = parameterPlot(series, plot, passes);
    const every = Math.ceil(plot.rows.length / PLOT_POINTS);
    const notes = [
      drawn?.isLog && "log scale",
      drawn && every > 1 && `the keeps, and one run in ${every}`,
    ];
    const { text } = section.items[place];
    return h(
      "li.plot-card",
      {},
      h("h2", {}, plot.name, h("span.count", {}, notes.filter(Boolean).join("; "))),
      drawn?.picture,
      h("p.quiet", {}, text.startsWith(`${plot.name}: `) ? text.slice(plot.name.length + 2) : text),
    );
  };
  const axes = series.isSweep
    ? `Each plot has ${series.metric} against the parameter.`
    : `Each plot has the runs that changed only that parameter, and their effect on ${series.metric}.`;
  const aim = series.goal && ` ${series.goal === "min" ? "Lower" : "Higher"} is better.`;
  return [
    h("p.quiet", {}, `Parameters, ${section.note}. `, series.metric && [axes, aim]),
    capped([...series.plots.entries()], FIRST_PLOTS, card, "ul.list.plot-cards"),
    digestRest(section),
  ];
}
