// Where boxes and lines go: in layers, with what is rested on to the left or above. Dagre places
// blocks. A block is one node, or a grid of many that are linked alike, such as a source's runs.

import { groupBy } from "../dom.js";
import { LEGIBLE } from "./viewport.js";

const FEWEST_IN_GRID = 6;
const SPACING = 14;
const BORDER = 20;
const byNumbers = new Intl.Collator("en", { numeric: true }).compare;

/** Nodes are linked alike if they rest on the same in the same way, and nothing rests on them. */
function blocksOf(members, links) {
  const bearers = new Set(links.map((link) => link.lower));
  const linksDown = groupBy(links, (link) => link.upper);
  const grounds = (node) =>
    (linksDown.get(node) ?? []).map(({ lower, carries }) => `${lower.id} ${carries}`).sort();
  const alike = groupBy(members, (node) => (bearers.has(node) ? node : String(grounds(node))));
  const blocks = [...alike.values()].flatMap((group) =>
    group.length < FEWEST_IN_GRID
      ? group.map((node) => [node])
      : [group.sort((a, b) => byNumbers(a.id, b.id))],
  );
  const blockOf = new Map(blocks.flatMap((block) => block.map((node) => [node, block])));
  return [...new Set([...members].map((node) => blockOf.get(node)))];
}

/** A block's size, and its boxes as seen from its corner. A grid is square, if there is room. */
function gridOf(block, box, room) {
  const [across, down] = [box.width + SPACING, box.height + SPACING];
  const fitting = Math.max(2, Math.floor(room.width / LEGIBLE / across));
  const columns = Math.min(fitting, Math.ceil(Math.sqrt((block.length * down) / across)));
  const padding = block.length > 1 ? SPACING : 0;
  return {
    width: columns * across - SPACING + 2 * padding,
    height: Math.ceil(block.length / columns) * down - SPACING + 2 * padding,
    cells: block.map((node, place) => ({
      node,
      left: padding + (place % columns) * across,
      top: padding + Math.floor(place / columns) * down,
    })),
  };
}

/** Gives a line's corners. It runs straight through each layer, and so clear of the blocks there. */
function router(blocks, axis) {
  const length = axis === "x" ? "width" : "height";
  const layers = groupBy(blocks, (block) => Math.round(block[axis]));
  const depth = (point) =>
    Math.max(0, ...(layers.get(Math.round(point[axis])) ?? []).map((block) => block[length]));
  return (start, bends, end) => {
    const half = Math.sign(end[axis] - start[axis]) / 2;
    const moved = (point, by) => ({ ...point, [axis]: point[axis] + by * half });
    const inLayers = bends.filter((_, place) => place % 2);
    return [
      moved(start, start[length]),
      moved(start, depth(start)),
      ...inLayers.flatMap((bend) => [moved(bend, -depth(bend)), moved(bend, depth(bend))]),
      moved(end, -depth(end)),
      moved(end, -end[length]),
    ].filter((point, place, all) => point[axis] !== all[place - 1]?.[axis]);
  };
}

/** A smooth path that is level at each point. */
function curve(points, axis) {
  const at = ({ x, y }) => `${x.toFixed(1)},${y.toFixed(1)}`;
  const pieces = points.slice(1).map((to, place) => {
    const from = points[place];
    const middle = { [axis]: (from[axis] + to[axis]) / 2 };
    return `C${at({ ...from, ...middle })} ${at({ ...to, ...middle })} ${at(to)}`;
  });
  return `M${at(points[0])}${pieces.join("")}`;
}

/** The drawing's size. Dagre's own leaves out a line that goes around the outermost blocks. */
function roomForLines(graph) {
  const points = graph.edges().flatMap((edge) => graph.edge(edge).points);
  const blocks = graph.nodes().map((key) => graph.node(key));
  const extent = (axis, length) => {
    const least = points.reduce((low, point) => Math.min(low, point[axis]), BORDER);
    const most = points.reduce((high, point) => Math.max(high, point[axis] + BORDER), length);
    for (const each of [...points, ...blocks]) each[axis] += BORDER - least;
    return most + BORDER - least;
  };
  return { width: extent("x", graph.graph().width), height: extent("y", graph.graph().height) };
}

function placeBlocks(grids, links, rankdir, box) {
  const graph = new dagre.graphlib.Graph();
  const [axis, crossAxis, ranksep] = rankdir === "LR" ? ["x", "y", 54] : ["y", "x", 44];
  const margins = { marginx: BORDER, marginy: BORDER };
  graph.setGraph({ rankdir, ranksep, nodesep: SPACING, edgesep: 10, ...margins });
  const keys = new Map();
  for (const [place, grid] of grids.entries()) {
    graph.setNode(`n${place}`, { ...grid });
    for (const { node } of grid.cells) keys.set(node, `n${place}`);
  }
  const endsOf = ({ lower, upper }) => [keys.get(lower), keys.get(upper)];
  for (const link of links) graph.setEdge(...endsOf(link), {});
  dagre.layout(graph);
  const size = roomForLines(graph);

  const blocks = graph.nodes().map((key) => graph.node(key));
  blocks.sort((a, b) => a[axis] - b[axis] || a[crossAxis] - b[crossAxis]);
  const corner = ({ x, y, width, height }) => ({ x: x - width / 2, y: y - height / 2 });
  const boxesIn = (block) => {
    const { x, y } = corner(block);
    return block.cells.map(({ node, left, top }) => [
      node,
      { left: x + left, top: y + top, ...box },
    ]);
  };
  const route = router(blocks, axis);
  const lineFor = (bundle) => {
    const ends = endsOf(bundle[0]);
    const [start, end] = ends.map((key) => graph.node(key));
    const bends = graph.edge(...ends).points.slice(1, -1);
    return { links: bundle, path: curve(route(start, bends, end), axis) };
  };
  return {
    way: rankdir,
    size,
    boxes: new Map(blocks.flatMap(boxesIn)),
    frames: blocks
      .filter((block) => block.cells.length > 1)
      .map((block) => ({ ...corner(block), width: block.width, height: block.height })),
    lines: [...groupBy(links, (link) => `${endsOf(link)} ${link.carries}`).values()].map(lineFor),
  };
}

/**
 * Gives the `boxes` in reading order, the `frames` of grids, and `lines` with the links of each.
 * It goes across or down, whichever suits the room, unless the reader has seen it one `way` already.
 */
export function layOut(members, room, box, way) {
  const links = [...members].flatMap((node) =>
    node.out.filter(({ to }) => members.has(to) && to !== node),
  );
  const grids = blocksOf(members, links).map((block) => gridOf(block, box, room));
  const fit = ({ width, height }) => Math.min(1, room.width / width, room.height / height);
  // Scrolling down is easier than scrolling sideways, so width counts double.
  const ease = ({ size }) => fit(size) * Math.min(1, room.width / (size.width * LEGIBLE));
  const layouts = (way ? [way] : ["LR", "TB"]).map((each) => placeBlocks(grids, links, each, box));
  return layouts.sort((a, b) => ease(b) - ease(a))[0];
}
