// The boxes and lines that the map and the timeline share, and which nodes get one.

import { figure, h, refill, styled, svg } from "../dom.js";
import { data, linksOf, nodes, otherEnd, roles } from "../graph.js";
import { nodeTarget, unprefixed } from "../parts.js";
import { labelElement, labelsOf } from "./labels.js";
import { layOut } from "./layout.js";
import { placeFor, viewport } from "./viewport.js";

export const MOST_DRAWN = 70;

const BOX = { width: 220, height: 72 };
const NOTED_BOX = { width: 220, height: 90 };
const BOX_LETTERS = 36;
const MOST_NEIGHBOURS = 5;
const NEIGHBOURHOOD = 30;

const withClaims = new WeakMap();

function hasClaims() {
  const isClaim = ({ run, type }) => !run && ![roles.gate, roles.question].includes(type);
  if (!withClaims.has(data)) withClaims.set(data, nodes.some(isClaim));
  return withClaims.get(data);
}

/** Gates would join everything to everything. Runs would bury the claims, or the line of keeps. */
export function isClutter(node) {
  if (node.type === roles.gate) return node.tone !== "retracted";
  const cited = node.in.some(({ from }) => !from.run);
  return Boolean(node.run) && !cited && (hasClaims() || node.tone !== "kept");
}

export function neighbourhood(centre, allowed) {
  const near = new Set([centre]);
  for (const node of near) {
    if (node !== centre && isClutter(node)) continue;
    const next = linksOf(node).map((link) => otherEnd(link, node));
    const fresh = [...new Set(next)].filter((other) => allowed(other, node) && !near.has(other));
    // Its grounds come first, and then whatever most was built on.
    const pull = (other) =>
      node.out.some(({ to }) => to === other) ? Number.MAX_VALUE : other.in.length;
    fresh.sort((a, b) => pull(b) - pull(a));
    for (const other of fresh.slice(0, MOST_NEIGHBOURS * (node === centre ? 2 : 1))) {
      if (near.size < NEIGHBOURHOOD) near.add(other);
    }
  }
  return near;
}

function arrowhead() {
  const shape = {
    id: "arrow",
    viewBox: "0 0 8 8",
    refX: 8,
    refY: 4,
    markerWidth: 8,
    markerHeight: 8,
  };
  const tip = svg("path", { d: "M0,0.5L8,4L0,7.5z" });
  return svg(
    "marker",
    { ...shape, markerUnits: "userSpaceOnUse", orient: "auto-start-reverse" },
    tip,
  );
}

function linkLine({ links, path }) {
  const words = links.map(({ from, rel, to }) => `${from.id} ${rel} ${to.id}`);
  const look = links[0].carries ? "edge" : "edge weak";
  const about = svg("title", {}, words.join("\n"));
  return svg("path", { class: look, d: path, "marker-start": "url(#arrow)" }, about);
}

function emptyBox(node, geometry) {
  const about = { title: node.title, draggable: "false", "data-focus": `box ${node.id}` };
  const sides = Object.entries(geometry).map(([side, size]) => [side, `${size}px`]);
  return styled(h("a.box", { ...nodeTarget(node), ...about }), Object.fromEntries(sides));
}

/** What a route has a drawing show, which the chosen node and the timeline's step do not change. */
export const subjectOf = (route) =>
  JSON.stringify(Object.entries({ ...route, node: "", at: "", record: "" }).sort());

/**
 * Gives each node's box, and each line with its links, for a view to fill and to light.
 * A drawing of the same `subject` as an earlier one takes over its zoom and pan.
 */
export function drawing(members, room, { subject, hasNotes }) {
  const place = placeFor(subject);
  const layout = layOut(members, room, hasNotes ? NOTED_BOX : BOX, place.way);
  place.way = layout.way;
  const { size, boxes: where } = layout;
  const lines = new Map(layout.lines.map((line) => [linkLine(line), line.links]));
  const boxes = new Map([...where].map(([node, geometry]) => [node, emptyBox(node, geometry)]));
  const frames = layout.frames.map((frame) => svg("rect", { class: "alike", rx: 12, ...frame }));
  const behind = svg(
    "svg",
    { ...size, "aria-hidden": "true" },
    arrowhead(),
    frames,
    ...lines.keys(),
  );
  const view = viewport(h("div.sheet", {}, behind, [...boxes.values()]), size, place);
  const labels = labelsOf(members, BOX_LETTERS);
  const titles = new Map([...labels].map(([node, label]) => [node, labelElement(node, label)]));
  const fill = (node, look, facts, note) => {
    boxes.get(node).className = `box card ${look}`;
    refill(boxes.get(node), titles.get(node), note, h("span.facts", {}, facts));
  };
  const reveal = (wanted, reason) =>
    view.show(wanted.map((node) => where.get(node)).filter(Boolean), reason);
  return { members, boxes, lines, view, fill, reveal, wasShown: () => Boolean(place.settled) };
}

/** A box's line on effective status: what is left of its own, or how many others it holds back. */
export function heldBack(effective, holding) {
  if (!effective) return holding && h("span.note.holds", {}, `▲ holds back ${figure(holding)}`);
  const [status, limiter] = effective;
  const about = { title: limiter ? `Held back by ${limiter}` : undefined };
  return h("span.note", about, `▽ in effect ${unprefixed(status) || "unset"}`);
}
