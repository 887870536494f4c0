// One metric's points in order, with the best so far as a line and the noise as a band around it.

import { figure, h, refill, svg } from "../dom.js";
import { action, pills, runFacts, titleOf } from "../parts.js";
import { remembered } from "../place/memory.js";
import { go } from "../route.js";
import { shortCell } from "./data.js";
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

const MARGIN = { name: 40, right: 24, bottom: 54 };
const REPORT_SIZE = [900, 500];
const LETTER_WIDTH = 6.4;
const HEADING_LETTER_WIDTH = 8.6;
const LINE_HEIGHT = 17;
const PAINT = [
  "fill",
  "stroke",
  "stroke-width",
  "stroke-dasharray",
  "opacity",
  "fill-opacity",
  "font-family",
  "font-size",
  "font-weight",
  "text-anchor",
];

/** The band's stretches: from one place to another, the values within noise of the record. */
function noiseStretches({ points, records, noise }) {
  const stretches = [];
  let [record, margin] = [undefined, 0];
  for (const [place, point] of points.entries()) {
    margin = noise.get(point.id) ?? margin;
    const [low, high, last] = [record - margin, record + margin, stretches.at(-1)];
    if (last?.to === place - 1 && last.low === low && last.high === high) last.to = place;
    else if (margin) stretches.push({ from: place - 1, to: place, low, high });
    if (records.has(point.id)) record = point.value;
  }
  return stretches;
}

/** The legend's entries in as many lines as they need, and where the last line is. */
function chartLegend(entries, top, width) {
  let [left, bottom] = [16, top];
  const drawn = entries.map(([style, d, text]) => {
    const length = 32 + text.length * LETTER_WIDTH;
    if (left > 16 && left + length > width) [left, bottom] = [16, bottom + LINE_HEIGHT];
    const entry = svg(
      "g",
      { transform: `translate(${left + 6},${bottom})` },
      svg("path", { class: style, d }),
      svg("text", { x: 12, y: 4 }, text),
    );
    left += length;
    return entry;
  });
  return { drawn, bottom };
}

function legendEntries({ points, records }, hasBand, hasOutliers) {
  return [
    ...kindEntries(points),
    records.size > 0 && ["record", "M-7,0H7", "best so far"],
    hasBand && ["noise-band", "M-7,-5h14v10h-14z", "within noise of it"],
    points.some((point) => point.spread) && ["seed-bar", errorBar(0, -5, 5), "range of its seeds"],
    hasOutliers && OFF_SCALE_ENTRY,
  ].filter(Boolean);
}

function filterNote({ points }, { passes, words }) {
  const count = points.filter(({ node }) => passes.has(node)).length;
  const rest = count < points.length ? ", and the rest are faint" : "";
  return (
    words && `Filter: ${words}. It matches ${figure(count)} of ${figure(points.length)}${rest}.`
  );
}

/** A text in lines of at most so many letters, since SVG breaks none by itself. */
function brokenLines(text, letters) {
  const most = Math.floor(letters);
  return text.match(new RegExp(`\\S.{0,${most - 1}}(?=\\s|$)|\\S{${most}}`, "gu")) ?? [];
}

/** Where each series begins, if there are several and each has room for its name. */
function seriesStarts(points) {
  const names = points.map(({ node }) => node.run?.series ?? "");
  const starts = [...names.entries()].filter(([place, name]) => name !== names[place - 1]);
  const roomy = ([place], next) =>
    (starts[next + 1]?.[0] ?? names.length) - place > names.length / 8;
  return starts.length > 1 ? starts.filter(roomy) : [];
}

/** The horizontal axis' name, and its ticks by place: steps within one series, or else a count. */
function orderAxis(points, room) {
  const names = new Set(points.map(({ node }) => node.run?.series));
  const [series] = names;
  const bySteps = names.size === 1 && series !== undefined;
  const numbers = points.map(({ node }, place) => (bySteps ? node.run.step : place + 1));
  const ticks = roundTicks(numbers[0] - 0.5, numbers.at(-1) + 0.5, Math.ceil(room / 80))
    .map((tick) => [numbers.indexOf(tick), tick])
    .filter(([place]) => place >= 0);
  return { name: bySteps ? `step of ${series}` : "measurement, oldest first", ticks };
}

function chartAxes({ metric, goal, points }, { xOf, yOf, values, top, floor, left, right }) {
  const order = orderAxis(points, right - left);
  const upright = `translate(18,${(top + floor) / 2}) rotate(-90)`;
  return [
    values.map((value) => [
      svg("path", { class: "grid", d: `M${left},${yOf(value)}H${right}` }),
      svg("text", { class: "end", x: left - 8, y: yOf(value) + 4 }, tickText(value)),
    ]),
    svg("path", { class: "axis", d: `M${left},${top}V${floor}H${right}` }),
    order.ticks.map(([place, number]) => [
      svg("path", { class: "axis", d: `M${xOf(place)},${floor}v5` }),
      svg("text", { class: "middle", x: xOf(place), y: floor + 19 }, figure(number)),
    ]),
    seriesStarts(points).map(([place, name]) => [
      svg("path", { class: "grid", d: `M${xOf(place - 0.5)},${top - 12}V${floor}` }),
      svg("text", { x: xOf(place - 0.5) + 4, y: top - 4 }, name),
    ]),
    svg("text", { class: "axis-name", x: (left + right) / 2, y: floor + 42 }, order.name),
    svg(
      "text",
      { class: "axis-name", transform: upright },
      `${metric.name} (${goal === "min" ? "lower" : "higher"} is better)`,
    ),
  ];
}

/** Where things go: the edges of the plot, and the position of a place and of a value. */
function chartFrame(count, [low, high], top, width, height) {
  const [floor, right] = [height - MARGIN.bottom, width - MARGIN.right];
  const values = roundTicks(low, high, Math.max(5, Math.round((floor - top) / 36)));
  const letters = Math.max(2, ...values.map((value) => tickText(value).length));
  const left = MARGIN.name + Math.ceil(letters * LETTER_WIDTH);
  return {
    ...{ values, top, floor, left, right },
    xOf: (place) => Number((left + ((place + 0.5) / count) * (right - left)).toFixed(1)),
    yOf: heightScale([low, high], top, floor),
  };
}

/** The picture of a pool, and where each of its points is. */
function drawChart(pool, filter, width, height) {
  const { label, goal, points, best, records } = pool;
  const stretches = noiseStretches(pool);
  const [low, high] = paddedSpan([
    ...withoutOutliers(points, goal).flatMap((point) => point.spread ?? point.value),
    ...stretches.flatMap((each) => (goal === "min" ? each.low : each.high)),
  ]);
  const arrowOf = ({ value }) => offScale(value, [low, high]);
  const heading = `${label}: ${best ? `best ${shortCell(best.value)}` : "no record"}`;
  const headings = brokenLines(heading, (width - 32) / HEADING_LETTER_WIDTH);
  const notes = brokenLines(filterNote(pool, filter), (width - 32) / LETTER_WIDTH);
  const lineAt = (line) => 22 + line * LINE_HEIGHT + (line < headings.length ? 0 : 3);
  const entries = legendEntries(pool, stretches.length > 0, points.some(arrowOf));
  const legend = chartLegend(entries, lineAt(headings.length + notes.length) - 2, width);
  const frame = chartFrame(points.length, [low, high], legend.bottom + 28, width, height);
  const { xOf, yOf } = frame;
  const worst = goal === "min" ? high : low;
  const places = new Map(points.map((p, place) => [p, [xOf(place), yOf(p.value ?? worst)]]));
  const faintness = ({ node }) => (filter.passes.has(node) ? "" : " unmatched");
  const matches = points.filter(({ node }) => filter.passes.has(node)).length;
  // Crowded marks are small, and the few that a filter leaves are large.
  const sizeOf = (point) => {
    if (!faintness(point) && matches * 4 < points.length) return 1.4;
    return points.length * 3 > width ? 0.6 : 1;
  };
  const mark = (point) =>
    svg("path", {
      class: `point ${kindOf(point)}${faintness(point)}`,
      d: arrowOf(point) || SHAPES[kindOf(point)],
      transform: `translate(${places.get(point)}) scale(${sizeOf(point)})`,
    });
  const bar = (point) =>
    svg("path", {
      class: `seed-bar${faintness(point)}`,
      d: errorBar(places.get(point)[0], ...point.spread.map(yOf)),
    });
  const band = stretches
    .map((s) => `M${xOf(s.from)},${yOf(s.low)}H${xOf(s.to)}V${yOf(s.high)}H${xOf(s.from)}z`)
    .join("");
  const staircase = points
    .filter((point) => records.has(point.id))
    .map((point) => places.get(point))
    .map(([x, y], place) => (place ? `H${x}V${y}` : `M${x},${y}`))
    .join("");
  const picture = svg(
    "svg",
    { class: "chart", viewBox: `0 0 ${width} ${height}`, width, height, role: "img" },
    svg("rect", { class: "ground", width, height }),
    headings.map((text, line) => svg("text", { class: "heading", x: 16, y: lineAt(line) }, text)),
    notes.map((text, line) => svg("text", { x: 16, y: lineAt(headings.length + line) }, text)),
    legend.drawn,
    band && svg("path", { class: "noise-band", d: band }),
    chartAxes(pool, frame),
    staircase && svg("path", { class: "record", d: `${staircase}H${frame.right}` }),
    points.filter((point) => point.spread).map(bar),
    points.map(mark),
  );
  picture.setAttribute("aria-label", heading);
  return { picture, places };
}

/** Saves a figure for a report: drawn anew, light and of one size, whatever the screen shows. */
function downloadChart(pool, filter) {
  const { picture } = drawChart(pool, filter, ...REPORT_SIZE);
  picture.classList.add("for-report");
  document.body.append(picture); // for its styles, which the file must carry as attributes
  const paints = [...picture.querySelectorAll("*")].map((element) => {
    const computed = getComputedStyle(element);
    return [element, PAINT.map((name) => [name, computed.getPropertyValue(name)])];
  });
  picture.remove();
  for (const [element, paint] of paints)
    for (const [name, value] of paint) element.setAttribute(name, value);
  const text = new XMLSerializer().serializeToString(picture);
  const file = new Blob([text], { type: "image/svg+xml" });
  h("a", { href: URL.createObjectURL(file), download: `${pool.label}.svg` }).click();
}

// The point that each chart's cursor is on, which holds until another node is chosen.
const chartCursors = remembered("chart cursors");

/** Follows the pointer or the arrow keys over `points`, and draws each one's lineage among `all`. */
function explore(picture, all, points, placeOf, caption) {
  const lineage = svg("g");
  const pointOf = new Map(all.map((point) => [point.node.id, point]));
  let [cursor, chosen] = [points.length - 1, ""];
  const visit = (place) => {
    cursor = Math.max(0, Math.min(points.length - 1, place));
    const point = points[cursor];
    chartCursors.set(picture.dataset.focus, { id: point.node.id, chosen });
    const ancestors = new Set([point]);
    const steps = [];
    for (const later of ancestors) {
      for (const earlier of later.parents.map((id) => pointOf.get(id)).filter(Boolean)) {
        ancestors.add(earlier);
        steps.push(`M${placeOf(later)}L${placeOf(earlier)}`);
      }
    }
    const [cx, cy] = placeOf(point);
    refill(
      lineage,
      svg("path", { class: "lineage", d: steps.join("") }),
      svg("circle", { class: "lineage", cx, cy, r: 9 }),
    );
    refill(
      caption,
      titleOf(point.node, h("b")),
      h("span.facts", {}, pills(point.node), runFacts(point.node) || String(point.value)),
    );
  };
  const nearest = (event) => {
    const toChart = picture.getScreenCTM().inverse();
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(toChart);
    const distances = points.map(placeOf).map(([px, py]) => Math.hypot(px - x, py - y));
    visit(
      distances.reduce((best, distance, place) => (distance < distances[best] ? place : best), 0),
    );
  };
  const choose = () => go({ node: points[cursor].node.id });
  picture.addEventListener("pointermove", nearest);
  picture.addEventListener("click", (event) => {
    nearest(event);
    choose();
  });
  picture.addEventListener("keydown", (event) => {
    const moves = { ArrowLeft: cursor - 1, ArrowRight: cursor + 1, Home: 0, End: points.length };
    if (event.key === "Enter") choose();
    if (!(event.key in moves)) return;
    event.preventDefault();
    visit(moves[event.key]);
  });
  picture.append(lineage);
  return (id) => {
    chosen = id;
    const kept = chartCursors.get(picture.dataset.focus);
    const place = points.indexOf(pointOf.get(kept?.chosen === id ? kept.id : id));
    if (place >= 0) visit(place);
  };
}

/** A pool's chart with its caption and its download. `visit` moves its cursor to a node. */
export function chartFigure(pool, filter, width, height) {
  const { picture, places } = drawChart(pool, filter, width, height);
  const keys = "Arrow keys move between points, and Enter opens one.";
  picture.setAttribute("tabindex", 0);
  picture.setAttribute("data-focus", pool.label);
  picture.setAttribute("aria-label", `${picture.getAttribute("aria-label")}. ${keys}`);
  const caption = h(
    "figcaption",
    { "aria-live": "polite" },
    h("span.quiet", {}, "Point at a mark to see what it built on."),
  );
  const matches = pool.points.filter(({ node }) => filter.passes.has(node));
  const visit = explore(picture, pool.points, matches, (point) => places.get(point), caption);
  const download = action("Download SVG", () => downloadChart(pool, filter));
  return { element: h("figure", {}, picture, h("div.under", {}, caption, download)), visit };
}
