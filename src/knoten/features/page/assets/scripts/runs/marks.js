// What the chart and the small plots share: marks, scales and round numbers.

import { isFallen, roles, targets } from "../graph.js";

const OUTLIERS = 0.05;
const LARGEST_DRAWN = 1e300; // so that the distance between two values is a number too

export const SHAPES = {
  kept: "M-4.5,0a4.5,4.5 0 1,0 9,0a4.5,4.5 0 1,0 -9,0",
  discarded: "M-3,0a3,3 0 1,0 6,0a3,3 0 1,0 -6,0",
  dead: "M-4,-4L4,4M-4,4L4,-4",
  doubted: "M0,-5.5L5.5,0L0,5.5L-5.5,0z",
  crashed: "M0,-5V5",
  other: "M-3.5,-3.5h7v7h-7z",
};
const OFF_SCALE = { up: "M-4,3L0,-4L4,3z", down: "M-4,-3L0,4L4,-3z" };
const MEANINGS = {
  kept: "kept or alive",
  discarded: "discarded",
  dead: "dead, or its claim is",
  doubted: "in question",
  crashed: "crashed",
  other: "other",
};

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
  const drawn = numbers.map((each) => Math.max(-LARGEST_DRAWN, Math.min(LARGEST_DRAWN, each)));
  const least = drawn.reduce((a, b) => Math.min(a, b), drawn[0] ?? 0);
  const most = drawn.reduce((a, b) => Math.max(a, b), drawn[0] ?? 0);
  const padding = Math.max((most - least || Math.abs(most) || 1) * 0.05, Math.abs(most) * 1e-11);
  return [least - padding, most + padding];
}

/** A function from a value to its height between two lines. One beyond the span is at its end. */
export function heightScale([low, high], top, floor) {
  const share = (value) => (Math.max(low, Math.min(high, value)) - low) / (high - low);
  return (value) => Number((floor - share(value) * (floor - top)).toFixed(1));
}

/** The points that set the scale. A few far-off losers must not flatten the rest. */
export function withoutOutliers(points, goal) {
  const sign = goal === "min" ? -1 : 1;
  const ranked = points
    .filter((p) => p.value !== undefined)
    .sort((a, b) => sign * (b.value - a.value));
  if (ranked.length < 20) return ranked;
  const [best, usual] = [ranked[0], ranked[Math.floor(ranked.length * (1 - OUTLIERS))]];
  const reach = 1.5 * Math.abs(usual.value - best.value);
  return ranked.filter((p) => p.counts || Math.abs(p.value - best.value) <= reach);
}

/** A round number in few letters. */
export function tickText(value) {
  const [plain, short] = [String(value), value.toExponential()];
  return plain.length > 8 && short.length < plain.length ? short : plain;
}

export const errorBar = (x, from, to) => `M${x - 3},${from}h6m-3,0V${to}m-3,0h6`;

/** The arrow that stands for a value beyond a span, if it is. */
export const offScale = (value, [low, high]) =>
  (value > high && OFF_SCALE.up) || (value < low && OFF_SCALE.down);

/** A legend's entry for each kind of these points: its class, its shape and its meaning. */
export function kindEntries(points) {
  const kinds = new Set(points.map(kindOf));
  return Object.keys(SHAPES)
    .filter((kind) => kinds.has(kind))
    .map((kind) => [`point ${kind}`, SHAPES[kind], MEANINGS[kind]]);
}

export const OFF_SCALE_ENTRY = ["point other", OFF_SCALE.up, "off the scale"];
