// A column for each type, in the order in which research goes.

import { counted, figure, groupBy, h } from "./dom.js";
import { citers, data, roles, targets } from "./graph.js";
import { capped, nodeTarget, pills, runFacts, words } from "./parts.js";

const FIRST_CARDS = 30;

/** Each covered node, with the standing general node that it folds under. */
function coverers(passes) {
  const under = new Map();
  for (const general of passes) {
    if (!general.general || general.tone !== "alive") continue;
    const covered = new Set(targets(general, roles.supersedes));
    for (const node of covered) {
      if (node.tone !== "superseded" || under.has(node)) continue;
      under.set(node, general);
      for (const deeper of targets(node, roles.supersedes)) covered.add(deeper);
    }
  }
  return under;
}

function cardDetail(node) {
  if (node.type === roles.gate) {
    const [passed, killed] = [roles.survived, roles.killed].map((rel) => citers(node, rel).length);
    return `✓ ${passed} passed · ✗ ${killed} killed`;
  }
  const numbers = node.results?.slice(0, 2).map((pair) => pair.join(" "));
  return runFacts(node) || (node.cause && words(node.cause)) || numbers?.join(" · ");
}

function card(node, covered) {
  const detail = cardDetail(node);
  const face = h(
    `a.card.${node.tone}`,
    nodeTarget(node),
    h("span.title", {}, node.title),
    h("span.facts", {}, pills(node), detail && h("span", {}, detail)),
  );
  const members = covered.get(node);
  const fold =
    members &&
    h(
      "details",
      {},
      h("summary", {}, `covers ${counted(members.length, "node")}`),
      capped(members, FIRST_CARDS, (member) => card(member, covered), "ul.stack"),
    );
  return h("li", {}, face, fold);
}

export function cards(_route, passes) {
  const under = coverers(passes);
  const covered = groupBy(
    [...passes].filter((node) => under.has(node)),
    (node) => under.get(node),
  );
  const byType = groupBy(
    [...passes].filter((node) => !under.has(node)),
    (node) => node.type,
  );
  const meanings = new Map(data.types);
  const usual = ["question", "source", "idea", "hypothesis", "experiment", "finding"].map(
    (role) => roles[role],
  );
  const order = new Set([...usual, ...meanings.keys(), ...[...byType.keys()].sort()]);
  order.delete(roles.gate);
  const column = (type) => {
    const members = byType
      .get(type)
      .sort((a, b) => (a.created ?? "").localeCompare(b.created ?? "", "en"));
    return h(
      "section.column",
      {},
      h("h2", {}, type || "no type", h("span.count", {}, figure(members.length))),
      h("p.quiet", { title: meanings.get(type) }, meanings.get(type)),
      capped(members, FIRST_CARDS, (node) => card(node, covered), "ul.stack"),
    );
  };
  const types = [...order, roles.gate].filter((type) => byType.has(type));
  return { element: h("div.columns", { "data-scroll": "cards" }, types.map(column)) };
}
