// One metric's points in order, with the best so far as a line and the noise as a band around it.

import { figure, h, refill, svg } from "../dom.js";
import { isFallen, roles, targets } from "../graph.js";
import { pills, runFacts } from "../parts.js";
import { remembered } from "../place/memory.js";
import { go } from "../route.js";

const MARGIN = { left: 76, right: 24, bottom: 54 };
const REPORT_SIZE = [900, 500];
const LETTER_WIDTH = 6.4;
const LINE_HEIGHT = 17;
const OUTLIERS = 0.05;
export const SHAPES = {
  kept: "M-4.5,0a4.5,4.5 0 1,0 9,0a4.5,4.5 0 1,0 -9,0",
  discarded: "M-3,0a3,3 0 1,0 6,0a3,3 0 1,0 -6,0",
  dead: "M-4,-4L4,4M-4,4L4,-4",
  doubted: "M0,-5.5L5.5,0L0,5.5L-5.5,0z",
  crashed: "M0,-5V5",
  other: "M-3.5,-3.5h7v7h-7z",
};
export const OFF_SCALE = { up: "M-4,3L0,-4L4,3z", down: "M-4,-3L0,4L4,-3z" };
const MEANINGS = {
  kept: "kept or alive",
  discarded: "discarded",
  dead: "dead, or its claim is",
  doubted: "in question",
  crashed: "crashed",
  other: "other",
};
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

export function kindOf({ node }) {
  if (isFallen(node) || targets(node, roles.tests).some(isFallen)) return "dead";
  if (node.inQuestion) return "doubted";
  return node.tone === "alive" ? "kept" : node.tone in SHAPES ? node.tone : "other";
}

/** At most `count` + 1 round numbers between two others. */
export function roundTicks(low, high, count) {
  const unit = 10 ** Math.floor(Math.log10((high - low) / count));
  const step = unit * [1, 2, 5, 10].find((times) => times * unit * count >= high - low);
  return Array.from({ length: count + 1 }, (_, place) => (Math.ceil(low / step) + place) * step)
    .map((tick) => Number(tick.toPrecision(12)))
    .filter((tick) => tick <= high);
}

/** The span of some numbers, with a little room at both ends. */
export function paddedSpan(numbers) {
  const least = numbers.reduce((a, b) => Math.min(a, b), numbers[0] ?? 0);
  const most = numbers.reduce((a, b) => Math.max(a, b), numbers[0] ?? 0);
  const padding = (most - least || Math.abs(most) || 1) * 0.05;
  return [least - padding, most + padding];
}

/** The points that set the scale. A few far-off losers must not flatten the rest. */
export function withoutOutliers(points, goal) {
  const sign = goal === "min" ? -1 : 1;
  const ranked = points
    .filter((p) => p.value !== undefined)
    .sort((a, b) => sign * (b.value - a.value));
  return ranked.filter(
    (p, rank) => p.counts || rank <= ranked.length * (1 - OUTLIERS) || ranked.length < 20,
  );
}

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
  const kinds = new Set(points.map(kindOf));
  return [
    ...Object.keys(SHAPES)
      .filter((kind) => kinds.has(kind))
      .map((kind) => [`point ${kind}`, SHAPES[kind], MEANINGS[kind]]),
    records.size > 0 && ["record", "M-7,0H7", "best so far"],
    hasBand && ["noise-band", "M-7,-5h14v10h-14z", "within noise of it"],
    points.some((point) => point.spread) && ["seed-bar", seedBar(0, -5, 5), "range of its seeds"],
    hasOutliers && ["point other", OFF_SCALE.up, "off the scale"],
  ].filter(Boolean);
}

const seedBar = (x, from, to) => `M${x - 3},${from}h6m-3,0V${to}m-3,0h6`;

/** The lines under the heading that name the filter. */
function filterLines({ points }, { passes, words }, width) {
  if (!words) return [];
  const count = points.filter(({ node }) => passes.has(node)).length;
  const text = `Filter: ${words}. It matches ${figure(count)} of ${figure(points.length)}, and the rest are faint.`;
  const letters = Math.floor((width - 32) / LETTER_WIDTH);
  return text.match(new RegExp(`\\S.{0,${letters}}(?=\\s|$)|\\S{${letters}}`, "gu"));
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

function chartAxes({ metric, goal, points }, { xOf, yOf, low, high, top, floor, right }) {
  const order = orderAxis(points, right - MARGIN.left);
  const upright = `translate(18,${(top + floor) / 2}) rotate(-90)`;
  return [
    roundTicks(low, high, 7).map((value) => [
      svg("path", { class: "grid", d: `M${MARGIN.left},${yOf(value)}H${right}` }),
      svg("text", { class: "end", x: MARGIN.left - 8, y: yOf(value) + 4 }, tickText(value)),
    ]),
    svg("path", { class: "axis", d: `M${MARGIN.left},${top}V${floor}H${right}` }),
    order.ticks.map(([place, number]) => [
      svg("path", { class: "axis", d: `M${xOf(place)},${floor}v5` }),
      svg("text", { class: "middle", x: xOf(place), y: floor + 19 }, figure(number)),
    ]),
    seriesStarts(points).map(([place, name]) => [
      svg("path", { class: "grid", d: `M${xOf(place - 0.5)},${top - 12}V${floor}` }),
      svg("text", { x: xOf(place - 0.5) + 4, y: top - 4 }, name),
    ]),
    svg("text", { class: "axis-name", x: (MARGIN.left + right) / 2, y: floor + 42 }, order.name),
    svg(
      "text",
      { class: "axis-name", transform: upright },
      `${metric.name} (${goal === "min" ? "lower" : "higher"} is better)`,
    ),
  ];
}

/** A round number in few letters. */
export function tickText(value) {
  const [plain, short] = [String(value), value.toExponential()];
  return plain.length > 6 && short.length < plain.length ? short : plain;
}

/** Where things go: the edges of the plot, and the position of a place and of a value. */
function chartFrame(count, [low, high], top, width, height) {
  const [floor, right] = [height - MARGIN.bottom, width - MARGIN.right];
  const share = (value) => (Math.max(low, Math.min(high, value)) - low) / (high - low || 1);
  const tenth = (number) => Number(number.toFixed(1));
  return {
    ...{ low, high, top, floor, right },
    xOf: (place) => tenth(MARGIN.left + ((place + 0.5) / count) * (right - MARGIN.left)),
    yOf: (value) => tenth(floor - share(value) * (floor - top)),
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
  const offScale = ({ value }) => (value > high && OFF_SCALE.up) || (value < low && OFF_SCALE.down);
  const notes = filterLines(pool, filter, width);
  const entries = legendEntries(pool, stretches.length > 0, points.some(offScale));
  const legend = chartLegend(entries, 40 + notes.length * LINE_HEIGHT, width);
  const frame = chartFrame(points.length, [low, high], legend.bottom + 28, width, height);
  const { xOf, yOf } = frame;
  const worst = goal === "min" ? high : low;
  const places = new Map(points.map((p, place) => [p, [xOf(place), yOf(p.value ?? worst)]]));
  const faintness = ({ node }) => (filter.passes.has(node) ? "" : " unmatched");
  const mark = (point) =>
    svg("path", {
      class: `point ${kindOf(point)}${faintness(point)}`,
      d: offScale(point) || SHAPES[kindOf(point)],
      transform: `translate(${places.get(point)}) scale(${points.length > width ? 0.55 : 1})`,
    });
  const bar = (point) =>
    svg("path", {
      class: `seed-bar${faintness(point)}`,
      d: seedBar(places.get(point)[0], ...point.spread.map(yOf)),
    });
  const band = stretches
    .map((s) => `M${xOf(s.from)},${yOf(s.low)}H${xOf(s.to)}V${yOf(s.high)}H${xOf(s.from)}z`)
    .join("");
  const staircase = points
    .filter((point) => records.has(point.id))
    .map((point) => places.get(point))
    .map(([x, y], place) => (place ? `H${x}V${y}` : `M${x},${y}`))
    .join("");
  const heading = `${label}: ${best ? `best ${best.value}` : "no record"}`;
  const picture = svg(
    "svg",
    { class: "chart", viewBox: `0 0 ${width} ${height}`, width, height, role: "img" },
    svg("rect", { class: "ground", width, height }),
    svg("text", { class: "heading", x: 16, y: 22 }, heading),
    notes.map((text, line) => svg("text", { x: 16, y: 42 + line * LINE_HEIGHT }, text)),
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
export function downloadChart(pool, filter) {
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
      h("b", {}, point.node.title),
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

export function chart(pool, filter, width, height) {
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
  return { picture, caption, visit };
}
