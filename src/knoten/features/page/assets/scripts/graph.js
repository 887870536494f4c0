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

/** A set grows while it is iterated, which makes this a breadth-first walk. */
function reach(start, onward) {
  const seen = new Set([start]);
  for (const node of seen) for (const next of onward(node, seen)) seen.add(next);
  seen.delete(start);
  return seen;
}

export function restsOn(start) {
  // A broken proof is no ground for a goal that stands on another.
  const bears = ({ carries, closes, upper, lower }) =>
    closes ? upper.inQuestion || !isFallen(lower) : carries;
  return reach(start, (node) =>
    linksOf(node)
      .filter((link) => link.upper === node && bears(link))
      .map((link) => link.lower),
  );
}

/** What `knoten affected` answers. */
export function fallsWith(start) {
  const reached = reach(start, (node, seen) => {
    const unsound = (proof) => proof && (seen.has(proof) || isFallen(proof) || proof.inQuestion);
    const gives = ({ upper, carries, closes }) =>
      closes ? upper.needs?.every((id) => unsound(byId.get(id))) : carries;
    return linksOf(node)
      .filter((link) => link.lower === node && gives(link))
      .map((link) => link.upper)
      .filter((upper) => !upper.despite?.includes(start.id));
  });
  return new Set([...reached].filter((node) => !isFallen(node)));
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
