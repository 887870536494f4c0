// Nodes in layers, with what is rested on to the left or above. Dagre places them.

import { h, styled, svg } from "./dom.js";
import { linksOf, nodes, otherEnd, roles } from "./graph.js";
import { nodeTarget } from "./parts.js";

export const MOST_DRAWN = 70;

const BOX = { width: 220, height: 72 };
const LEGIBLE = 0.72;
const MOST_NEIGHBOURS = 5;
const NEIGHBOURHOOD = 30;

const hasClaims = nodes.some(
  ({ run, type }) => !run && ![roles.gate, roles.question].includes(type),
);

/** Gates would join everything to everything. Runs would bury the claims, or the line of keeps. */
export function isClutter(node) {
  if (node.type === roles.gate) return node.tone !== "retracted";
  const cited = node.in.some(({ from }) => !from.run);
  return Boolean(node.run) && !cited && (hasClaims || node.tone !== "kept");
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

function layOut(members, links, rankdir) {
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
  for (const node of members) layout.setNode(key.get(node), { ...BOX });
  for (const { lower, upper } of links) layout.setEdge(key.get(lower), key.get(upper), {});
  dagre.layout(layout);
  const { width, height } = layout.graph();
  return {
    width,
    height,
    across: rankdir === "LR",
    place: (node) => layout.node(key.get(node)),
    bends: ({ lower, upper }) => layout.edge(key.get(lower), key.get(upper)).points.slice(1, -1),
  };
}

/** From the side of one box to the side of the other, level at each bend. */
function curve(link, layout) {
  const [axis, size] = layout.across ? ["x", BOX.width] : ["y", BOX.height];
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

function dragToPan(viewport) {
  viewport.addEventListener("pointermove", (event) => {
    if (event.pointerType === "mouse" && event.buttons === 1 && event.target !== viewport) {
      viewport.scrollBy(-event.movementX, -event.movementY);
    }
  });
}

/** Gives the element, each node's box and each link's line, for a view to fill and to light. */
export function drawing(members, room) {
  const links = [...members].flatMap((node) =>
    node.out.filter(({ to }) => members.has(to) && to !== node),
  );
  const fit = ({ width, height }) => Math.min(1, room.width / width, room.height / height);
  // Scrolling down is easier than scrolling sideways, so width counts double.
  const ease = (layout) => fit(layout) * Math.min(1, room.width / (layout.width * LEGIBLE));
  const [layout] = ["LR", "TB"]
    .map((way) => layOut(members, links, way))
    .sort((a, b) => ease(b) - ease(a));
  const lines = new Map(
    links.map((link) => {
      const weak = link.carries || link.closes ? "" : " weak";
      const about = svg("title", {}, `${link.from.id} ${link.rel} ${link.to.id}`);
      return [
        link,
        svg(
          "path",
          { class: `edge${weak}`, d: curve(link, layout), "marker-start": "url(#arrow)" },
          about,
        ),
      ];
    }),
  );
  const position = (node) => {
    const { x, y } = layout.place(node);
    return layout.across ? [x, y] : [y, x];
  };
  const inReadingOrder = [...members].sort(
    (a, b) => position(a)[0] - position(b)[0] || position(a)[1] - position(b)[1],
  );
  const boxes = new Map(
    inReadingOrder.map((node) => {
      const { x, y } = layout.place(node);
      const box = h("a.box", { ...nodeTarget(node), title: node.title, draggable: "false" });
      const geometry = { left: x - BOX.width / 2, top: y - BOX.height / 2, ...BOX };
      return [
        node,
        styled(
          box,
          Object.fromEntries(Object.entries(geometry).map(([side, size]) => [side, `${size}px`])),
        ),
      ];
    }),
  );
  const size = { width: layout.width, height: layout.height };
  const sheet = h(
    "div.sheet",
    {},
    svg("svg", { ...size, "aria-hidden": "true" }, arrowhead(), [...lines.values()]),
    [...boxes.values()],
  );
  const frame = h("div.frame", {}, sheet);
  const element = h("div.viewport", { "data-scroll": "drawing" }, frame);
  let scale = 1;
  const zoom = (factor) => {
    const middle = [
      (element.scrollLeft + element.clientWidth / 2) / scale,
      (element.scrollTop + element.clientHeight / 2) / scale,
    ];
    scale = Math.min(2, Math.max(fit(layout), scale * factor));
    styled(sheet, { transform: `scale(${scale})` });
    styled(frame, { width: `${layout.width * scale}px`, height: `${layout.height * scale}px` });
    element.scrollTo(
      middle[0] * scale - element.clientWidth / 2,
      middle[1] * scale - element.clientHeight / 2,
    );
  };
  // What must be scrolled anyway may as well be large.
  zoom(
    fit(layout) >= LEGIBLE
      ? fit(layout)
      : Math.max(LEGIBLE, Math.min(0.9, (room.width - 20) / layout.width)),
  );
  dragToPan(element);
  const reveal = (node, where = "nearest") =>
    boxes.get(node)?.scrollIntoView({ block: where, inline: where });
  return { element, boxes, lines, zoom, reveal };
}

export function fillBox(box, node, look, ...facts) {
  box.className = `box card ${look}`;
  box.replaceChildren(h("span.title", {}, node.title), h("span.facts", {}, facts));
}
