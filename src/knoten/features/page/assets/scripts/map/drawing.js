// Nodes in layers, with what is rested on to the left or above. Dagre places them.

import { figure, h, refill, styled, svg } from "../dom.js";
import { data, linksOf, nodes, otherEnd, roles } from "../graph.js";
import { nodeTarget, unprefixed } from "../parts.js";
import { labelsOf } from "./labels.js";
import { LEGIBLE, placeFor, viewport } from "./viewport.js";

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

function layOut(members, links, rankdir, box) {
  const layout = new dagre.graphlib.Graph();
  const key = new Map([...members].map((node, place) => [node, `n${place}`]));
  layout.setGraph({
    rankdir,
    nodesep: 14,
    edgesep: 10,
    ranksep: rankdir === "LR" ? 54 : 44,
    marginx: 20,
    marginy: 20,
  });
  for (const node of members) layout.setNode(key.get(node), { ...box });
  for (const { lower, upper } of links) layout.setEdge(key.get(lower), key.get(upper), {});
  dagre.layout(layout);
  const { width, height } = layout.graph();
  return {
    width,
    height,
    box,
    rankdir,
    across: rankdir === "LR",
    place: (node) => layout.node(key.get(node)),
    bends: ({ lower, upper }) => layout.edge(key.get(lower), key.get(upper)).points.slice(1, -1),
  };
}

/** From the side of one box to the side of the other, level at each bend. */
function curve(link, layout) {
  const [axis, size] = layout.across ? ["x", layout.box.width] : ["y", layout.box.height];
  const [start, end] = [link.lower, link.upper].map(layout.place);
  const reach = (Math.sign(end[axis] - start[axis]) * size) / 2;
  const bends = layout.bends(link);
  const points = [
    { ...start, [axis]: start[axis] + reach },
    ...bends
      .filter((_, place) => place % 2)
      .flatMap((bend) => [-reach, reach].map((by) => ({ ...bend, [axis]: bend[axis] + by }))),
    { ...end, [axis]: end[axis] - reach },
  ];
  const at = ({ x, y }) => `${x.toFixed(1)},${y.toFixed(1)}`;
  const pieces = points.slice(1).map((to, place) => {
    const from = points[place];
    const middle = { [axis]: (from[axis] + to[axis]) / 2 };
    return `C${at({ ...from, ...middle })} ${at({ ...to, ...middle })} ${at(to)}`;
  });
  return `M${at(points[0])}${pieces.join("")}`;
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

function linkLine(link, layout) {
  const about = svg("title", {}, `${link.from.id} ${link.rel} ${link.to.id}`);
  const look = link.carries ? "edge" : "edge weak";
  return svg("path", { class: look, d: curve(link, layout), "marker-start": "url(#arrow)" }, about);
}

/** Across or down, whichever suits the room, unless the reader has seen it one way already. */
function bestLayout(members, links, room, box, earlierWay) {
  const fit = ({ width, height }) => Math.min(1, room.width / width, room.height / height);
  // Scrolling down is easier than scrolling sideways, so width counts double.
  const ease = (layout) => fit(layout) * Math.min(1, room.width / (layout.width * LEGIBLE));
  const layouts = (earlierWay ? [earlierWay] : ["LR", "TB"]).map((way) =>
    layOut(members, links, way, box),
  );
  return layouts.sort((a, b) => ease(b) - ease(a))[0];
}

/** Where each node's box lies, in reading order. */
function geometries(members, { box, across, place }) {
  const [first, second] = across ? ["left", "top"] : ["top", "left"];
  const placed = [...members].map((node) => {
    const { x, y } = place(node);
    return [node, { left: x - box.width / 2, top: y - box.height / 2, ...box }];
  });
  return new Map(placed.sort(([, a], [, b]) => a[first] - b[first] || a[second] - b[second]));
}

function emptyBox(node, geometry) {
  const about = { title: node.title, draggable: "false", "data-focus": `box ${node.id}` };
  const sides = Object.entries(geometry).map(([side, size]) => [side, `${size}px`]);
  return styled(h("a.box", { ...nodeTarget(node), ...about }), Object.fromEntries(sides));
}

/** What a route has a drawing show, which the chosen node and the timeline's step do not change. */
export const subjectOf = (route) =>
  JSON.stringify(Object.entries({ ...route, node: "", at: "" }).sort());

/**
 * Gives each node's box and each link's line, for a view to fill and to light.
 * A drawing of the same `subject` as an earlier one takes over its zoom and pan.
 */
export function drawing(members, room, { subject, hasNotes }) {
  const place = placeFor(subject);
  const links = [...members].flatMap((node) =>
    node.out.filter(({ to }) => members.has(to) && to !== node),
  );
  const layout = bestLayout(members, links, room, hasNotes ? NOTED_BOX : BOX, place.way);
  place.way = layout.rankdir;
  const lines = new Map(links.map((link) => [link, linkLine(link, layout)]));
  const [where, labels] = [geometries(members, layout), labelsOf(members, BOX_LETTERS)];
  const boxes = new Map([...where].map(([node, geometry]) => [node, emptyBox(node, geometry)]));
  const size = { width: layout.width, height: layout.height };
  const edges = svg("svg", { ...size, "aria-hidden": "true" }, arrowhead(), [...lines.values()]);
  const view = viewport(h("div.sheet", {}, edges, [...boxes.values()]), size, place);
  const fill = (node, look, facts, note) => {
    const title = h("span.title", { dir: "auto" }, labels.get(node));
    boxes.get(node).className = `box card ${look}`;
    refill(boxes.get(node), title, note, h("span.facts", {}, facts));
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
