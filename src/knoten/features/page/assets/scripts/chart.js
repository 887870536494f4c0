// One metric's points in order, with the best so far as a line.

import { h, refill, svg } from "./dom.js";
import { isFallen, roles, targets } from "./graph.js";
import { pills, runFacts } from "./parts.js";
import { go } from "./route.js";

const MARGIN = { left: 72, right: 24, top: 58, bottom: 48 };
const OUTLIERS = 0.05;
const SHAPES = {
  kept: "M-4.5,0a4.5,4.5 0 1,0 9,0a4.5,4.5 0 1,0 -9,0",
  discarded: "M-3,0a3,3 0 1,0 6,0a3,3 0 1,0 -6,0",
  dead: "M-4,-4L4,4M-4,4L4,-4",
  doubted: "M0,-5.5L5.5,0L0,5.5L-5.5,0z",
  crashed: "M0,-5V5",
  other: "M-3.5,-3.5h7v7h-7z",
};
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
  "font-family",
  "font-size",
  "font-weight",
  "text-anchor",
];

function kindOf({ node }) {
  if (isFallen(node) || targets(node, roles.tests).some(isFallen)) return "dead";
  if (node.inQuestion) return "doubted";
  return node.tone === "alive" ? "kept" : node.tone in SHAPES ? node.tone : "other";
}

/** The span of the values, and round numbers within it. A few far-off losers must not flatten the rest. */
function scaleOf(points, sign) {
  const values = points
    .filter((p) => p.value !== undefined)
    .sort((a, b) => sign * (b.value - a.value));
  const usual = values.filter(
    (p, rank) => p.counts || rank <= values.length * (1 - OUTLIERS) || values.length < 20,
  );
  const ends = [usual[0]?.value ?? 0, usual.at(-1)?.value ?? 0];
  const [least, most] = [Math.min(...ends), Math.max(...ends)];
  const padding = (most - least || Math.abs(most) || 1) * 0.05;
  const [low, high] = [least - padding, most + padding];
  const unit = 10 ** Math.floor(Math.log10((high - low) / 7));
  const step = unit * [1, 2, 5, 10].find((times) => times * unit * 7 >= high - low);
  const ticks = Array.from({ length: 8 }, (_, place) => (Math.ceil(low / step) + place) * step);
  return { low, high, ticks: ticks.filter((tick) => tick <= high) };
}

function chartLegend(kinds, beyond, width) {
  let [left, top] = [MARGIN.left - 56, 40];
  const entries = [
    ...kinds.map((kind) => [kind, MEANINGS[kind]]),
    ...(beyond ? [["", "faint: off the scale"]] : []),
  ];
  return entries.map(([kind, text]) => {
    const length = 32 + text.length * 6.6;
    if (left + length > width) [left, top] = [MARGIN.left - 56, top + 14];
    const entry = svg(
      "g",
      { transform: `translate(${left + 5},${top})` },
      kind && svg("path", { class: `point ${kind}`, d: SHAPES[kind] }),
      svg("text", { x: 11, y: 4 }, text),
    );
    left += length;
    return entry;
  });
}

/** Where each series begins, if there are several and each has room for its name. */
function seriesStarts(points) {
  const names = points.map(({ node }) => node.run?.series ?? "");
  const starts = [...names.entries()].filter(([place, name]) => name !== names[place - 1]);
  const roomy = ([place], next) =>
    (starts[next + 1]?.[0] ?? names.length) - place > names.length / 8;
  return starts.length > 1 ? starts.filter(roomy) : [];
}

export function downloadChart(picture, name) {
  const copy = picture.cloneNode(true);
  const originals = picture.querySelectorAll("*");
  for (const [place, element] of copy.querySelectorAll("*").entries()) {
    const computed = getComputedStyle(originals[place]);
    for (const property of PAINT)
      element.setAttribute(property, computed.getPropertyValue(property));
  }
  const file = new Blob([new XMLSerializer().serializeToString(copy)], { type: "image/svg+xml" });
  h("a", { href: URL.createObjectURL(file), download: `${name}.svg` }).click();
}

/** Follows the pointer or the arrow keys, and draws the lineage of the point that it is on. */
function explore(picture, points, placeOf, caption) {
  const lineage = svg("g");
  const pointOf = new Map(points.map((point) => [point.node.id, point]));
  let cursor = points.length - 1;
  const visit = (place) => {
    cursor = Math.max(0, Math.min(points.length - 1, place));
    const point = points[cursor];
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
  return (id) => pointOf.has(id) && visit(points.indexOf(pointOf.get(id)));
}

export function chart({ label, goal, points, best }, width, height) {
  const sign = goal === "min" ? -1 : 1;
  const { low, high, ticks } = scaleOf(points, sign);
  const markSize = points.length > width ? 0.55 : 1;
  const [floor, right] = [height - MARGIN.bottom, width - MARGIN.right];
  const yOf = (value) =>
    floor -
    ((Math.max(low, Math.min(high, value)) - low) / (high - low || 1)) * (floor - MARGIN.top - 10);
  const xOf = (place) => MARGIN.left + ((place + 0.5) / points.length) * (right - MARGIN.left);
  const places = new Map(
    points.map((p, place) => [
      p,
      [
        xOf(place),
        p.value === undefined ? (goal === "min" ? MARGIN.top + 2 : floor + 12) : yOf(p.value),
      ].map((n) => Number(n.toFixed(1))),
    ]),
  );
  const isBeyond = ({ value }) => value < low || value > high;
  const records = points.filter((point) => point.record).map((point) => places.get(point));
  const staircase = records.map(([x, y], place) => (place ? `H${x}V${y}` : `M${x},${y}`)).join("");
  const kinds = points.map(kindOf);
  const marks = points.map((point, place) =>
    svg("path", {
      class: `point ${kinds[place]}${isBeyond(point) ? " beyond" : ""}`,
      d: SHAPES[kinds[place]],
      transform: `translate(${places.get(point)}) scale(${markSize})`,
    }),
  );
  const gridline = (value) => [
    svg("path", { class: "grid", d: `M${MARGIN.left},${yOf(value)}H${right}` }),
    svg(
      "text",
      { class: "end", x: MARGIN.left - 8, y: yOf(value) + 4 },
      String(Number(value.toPrecision(10))),
    ),
  ];
  const heading = `${label}: ${best ? `best ${best.value}` : "no record"}`;
  const picture = svg(
    "svg",
    {
      class: "chart",
      viewBox: `0 0 ${width} ${height}`,
      width,
      height,
      tabindex: 0,
      role: "img",
      "data-focus": label,
      "aria-label": `${heading}. Arrow keys move between points, and Enter opens one.`,
    },
    svg("rect", { class: "ground", width, height }),
    svg("text", { class: "heading", x: 16, y: 22 }, heading),
    chartLegend(
      Object.keys(SHAPES).filter((kind) => kinds.includes(kind)),
      points.some(isBeyond),
      width,
    ),
    ticks.map(gridline),
    seriesStarts(points).map(([place, name]) => [
      svg("path", { class: "grid", d: `M${xOf(place - 0.5)},${MARGIN.top}V${floor + 24}` }),
      svg("text", { x: xOf(place - 0.5) + 4, y: floor + 22 }, name),
    ]),
    records.length > 0 && svg("path", { class: "record", d: `${staircase}H${right}` }),
    marks,
    svg(
      "text",
      { class: "end", x: right, y: height - 10 },
      `${points.length} in order → · ${goal === "min" ? "lower" : "higher"} is better`,
    ),
  );
  const caption = h(
    "figcaption",
    { "aria-live": "polite" },
    h("span.quiet", {}, "Point at a mark to see what it built on. The line is the best so far."),
  );
  return {
    picture,
    caption,
    visit: explore(picture, points, (point) => places.get(point), caption),
  };
}
