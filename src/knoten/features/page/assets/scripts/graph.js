// The graph that the page was written with, and walks along it.

import { groupBy } from "./dom.js";

// A live page is given new data, so what a script works out from these must not outlast `data`.
export let data, nodes, roles, byId, images, problemsOf;
let tones, relations;

export const toneOf = (status) => tones.get(status) ?? "other";
export const inverse = (rel) => relations.get(rel)?.[0] ?? rel;
export const isFallen = (node) => node.tone === "dead" || node.tone === "retracted";

function linkNodes() {
  for (const node of nodes) {
    node.type ??= "";
    node.title ??= node.id;
    node.status ??= "";
    node.tone = node.retractedBy ? "retracted" : toneOf(node.status);
    node.inQuestion = Boolean(node.doubt) && !isFallen(node);
    node.out = [];
    node.in = [];
  }
  for (const from of nodes) {
    for (const [rel, id, carries] of from.links ?? []) {
      const to = byId.get(id);
      if (!to) continue;
      // A goal rests on its proof, against the direction in which that link is written.
      const closes = relations.get(rel)?.[1];
      const [upper, lower] = closes ? [to, from] : [from, to];
      const link = { from, to, rel, carries, closes, upper, lower };
      from.out.push(link);
      to.in.push(link);
    }
  }
}

export function adoptData(fresh) {
  data = fresh;
  ({ nodes, roles } = data);
  byId = new Map(nodes.map((node) => [node.id, node]));
  images = new Map(data.images);
  problemsOf = groupBy(data.problems, (problem) => problem.node);
  tones = new Map(data.tones);
  relations = new Map(data.relations.map(([name, ...traits]) => [name, traits]));
  linkNodes();
}

adoptData(JSON.parse(document.getElementById("data").textContent));

export const linksOf = (node) => [...node.out, ...node.in];
export const otherEnd = (link, node) => (link.from === node ? link.to : link.from);
export const citers = (node, rel) => node.in.filter((l) => l.rel === rel).map((l) => l.from);
export const targets = (node, rel) => node.out.filter((l) => l.rel === rel).map((l) => l.to);

/** The nodes that a node's links lead down to, along those that the engine says bear it. */
export function restsOn(start) {
  // A set grows while it is iterated, which makes this a breadth-first walk.
  const seen = new Set([start]);
  for (const node of seen) {
    for (const link of linksOf(node)) if (link.upper === node && link.carries) seen.add(link.lower);
  }
  seen.delete(start);
  return seen;
}

/** What `knoten affected` lists, and the node from which each was reached. It unfolds `fallout`. */
export function fallsWith(start) {
  const { steps, starts, unlisted } = data.fallout;
  const onward = new Map(steps.map(([from, ...next]) => [from, next]));
  const origin = data.nodes.indexOf(start);
  const [, first = onward.get(origin), barred] = starts.find(([at]) => at === origin) ?? [];
  onward.set(origin, first);
  const [reached, closed] = [new Map([[origin, origin]]), new Set(barred)];
  for (const at of reached.keys()) {
    for (const next of onward.get(at) ?? []) {
      if (!reached.has(next) && !closed.has(next)) reached.set(next, at);
    }
  }
  const skipped = new Set([origin, ...unlisted]);
  const onPage = [...reached].filter(([at]) => at < data.nodes.length);
  return {
    falling: new Set(onPage.filter(([at]) => !skipped.has(at)).map(([at]) => data.nodes[at])),
    cameFrom: new Map(onPage.map((pair) => pair.map((at) => data.nodes[at]))),
  };
}

/** The steps from a node in question to the fall that reaches it. */
export function chainOfDoubt(start) {
  const steps = [];
  for (let node = start; node?.doubt && steps.length < nodes.length; ) {
    const [fallen, rel, next] = node.doubt;
    node = byId.get(next);
    steps.push({ rel, node, id: next, fallen });
    if (next === fallen) break;
  }
  return steps;
}
