// The list of all that a search or a filter finds, and what to say if that is nothing.

import { counted, figure, h } from "../dom.js";
import { causesOf, isSearch, NO_FILTERS, passesMenus, supersededMatches } from "../filters.js";
import { byId, citers, data, isFallen, roles } from "../graph.js";
import {
  action,
  capped,
  excerptOf,
  newestFirst,
  nodeLink,
  notice,
  row,
  runFacts,
  titled,
  titleOf,
  words,
} from "../parts.js";
import { address, go } from "../route.js";
import { searchFor } from "./ranking.js";

const FIRST_MATCHES = 20;
const WORDS_SHOWN = 8;

export const causesInWords = (node) => causesOf(node).map(words).join(", ");

function whyItDied(node, element) {
  const retractor = byId.get(node.retractedBy);
  return excerptOf(node, "why", element) ?? (retractor && titleOf(retractor, element));
}

/** A row that says why its node died, if it did. */
export function rowWithReason(node, detail) {
  const item = row(node, detail);
  const reason = isFallen(node) && whyItDied(node, h("p.excerpt"));
  if (reason) item.append(reason);
  return item;
}

const unsearchedNote = (route) =>
  isSearch(route) &&
  data.search.lacksEdits &&
  " The runs' edits are not searched: this page was written without --edits.";

/** What a list of a search's matches must say of itself. */
export function rankingNote(route) {
  const order = searchFor(route.q).strong.length
    ? "These share a word with the search. The best come first."
    : "No node shares a whole word with the search. These share parts of words.";
  return h("p.quiet", {}, order, unsearchedNote(route));
}

/** The weak matches that `query` would list among its strong ones. They are not counted. */
export function weakMatches(route, render, selector) {
  const { strong, weak } = searchFor(route.q);
  const shown = strong.length ? weak.filter((node) => passesMenus(route, node)) : [];
  const heading = h("h3", {}, "These share only parts of words");
  const list = capped(shown, shown.length, render, selector);
  return shown.length > 0 && h("div.weak-matches", {}, heading, list);
}

/** Which words of a longer search a node has, since one of them is enough to list it. */
function matchedWords(route, node) {
  const search = isSearch(route) && searchFor(route.q);
  const shared = search?.hasSeveralWords ? search.wordsOf(node).slice(0, WORDS_SHOWN) : [];
  return shared.length > 0 && h("span.matched", {}, `matched: ${shared.join(", ")}`);
}

/** A run also names the claims that were drawn from it, which `query` puts in its place. */
function matchRow(route, node) {
  const facts = runFacts(node) || [node.type, causesInWords(node)].filter(Boolean).join(" · ");
  const item = rowWithReason(node, facts);
  const shared = matchedWords(route, node);
  if (shared) item.querySelector(".facts").append(shared);
  const lessons = node.run ? citers(node, roles.derived).filter((claim) => !claim.run) : [];
  item.append(...lessons.map((claim) => h("p.excerpt", {}, "Led to: ", nodeLink(claim))));
  return item;
}

export const supersededLink = (number, changes) =>
  number > 0 && h("a.left-out", { href: address(changes) }, `and ${figure(number)} superseded`);

export function matchList(route, shown) {
  const line = (node) => matchRow(route, node);
  const parts = isSearch(route)
    ? [rankingNote(route), capped(shown, FIRST_MATCHES, line), weakMatches(route, line)]
    : [
        capped(newestFirst(shown), FIRST_MATCHES, line),
        !route.all && supersededLink(supersededMatches(route), { all: "1" }),
      ];
  const section = titled("Matches", shown.length, parts);
  section.classList.add("matches");
  return section;
}

export function noMatch(route) {
  const clear = action("Clear the filters", () => go(NO_FILTERS));
  const superseded = supersededMatches(route);
  if (superseded > 0) {
    const show = action(`Show ${counted(superseded, "superseded node")}`, () => go({ all: "1" }));
    return notice("Only superseded nodes match", h("p", {}, show, " ", clear));
  }
  const caution = "That proves nothing: it may have been tried in other words.";
  return notice(
    "No node matches",
    isSearch(route) && h("p", {}, caution, unsearchedNote(route)),
    clear,
  );
}
