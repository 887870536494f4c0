// A column for each type, in the order in which research goes, or the ranked matches of a search.

import { counted, figure, groupBy, h } from "./dom.js";
import { isNarrowed, isSearch, isSuperseded } from "./filters.js";
import { data, roles, targets } from "./graph.js";
import { capped, nodeTarget, pills, runFacts, titleOf } from "./parts.js";
import { causesInWords, rankingNote, supersededLink, weakMatches } from "./search/matches.js";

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
  if (node.tally) {
    const [passed, killed] = node.tally.map(figure);
    return `✓ ${passed} passed · ✗ ${killed} killed`;
  }
  const numbers = node.results?.slice(0, 2).map((pair) => pair.join(" "));
  return runFacts(node) || causesInWords(node) || numbers?.join(" · ");
}

function card(node, covered, detail = cardDetail(node)) {
  const face = h(
    `a.card.${node.tone}`,
    nodeTarget(node),
    titleOf(node, h("span.title")),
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

function rankedCards(route, passes) {
  const detail = (node) => [node.type, cardDetail(node)].filter(Boolean).join(" · ");
  const ranked = (node) => card(node, new Map(), detail(node));
  return h(
    "section.column.ranked",
    {},
    h("h2", {}, "Matches", h("span.count", {}, figure(passes.size))),
    rankingNote(route),
    capped([...passes], FIRST_CARDS, ranked, "ul.stack"),
    weakMatches(route, ranked, "ul.stack"),
  );
}

function typesInOrder(present) {
  const usual = ["question", "source", "idea", "hypothesis", "experiment", "finding"].map(
    (role) => roles[role],
  );
  const order = new Set([...usual, ...data.types.map(([type]) => type), ...present.toSorted()]);
  order.delete(roles.gate);
  return [...order, roles.gate].filter((type) => present.includes(type));
}

/** With no filter, a column counts its superseded nodes apart, as `index` does, and folds them. */
function typeColumns(route, passes) {
  const isWhole = !isNarrowed(route);
  const under = coverers(isWhole ? passes : []);
  const covered = groupBy(
    [...passes].filter((node) => under.has(node)),
    (node) => under.get(node),
  );
  const byType = groupBy(passes, (node) => node.type);
  const meanings = new Map(data.types);
  const column = (type) => {
    const members = byType
      .get(type)
      .filter((node) => !(isWhole && isSuperseded(node)))
      .sort((a, b) => (a.created ?? "").localeCompare(b.created ?? "", "en"));
    const leftOut = byType.get(type).length - members.length;
    return h(
      "section.column",
      {},
      h("h2", {}, type || "no type", h("span.count", {}, figure(members.length))),
      h("p.quiet", { title: meanings.get(type) }, meanings.get(type)),
      capped(members, FIRST_CARDS, (node) => card(node, covered), "ul.stack"),
      supersededLink(leftOut, { type, status: data.superseded }),
    );
  };
  return typesInOrder([...byType.keys()]).map(column);
}

export function cards(route, passes) {
  const columns = isSearch(route) ? rankedCards(route, passes) : typeColumns(route, passes);
  return { element: h("div.columns", { "data-scroll": "cards" }, columns) };
}
