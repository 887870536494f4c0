// The search box and the four menus, which narrow every view.

import { figure, groupBy, h, refill } from "./dom.js";
import { nodes } from "./graph.js";
import { adjust, go } from "./route.js";

export const IN_QUESTION = "in question";

const FACETS = {
  type: (node) => [node.type],
  status: (node) => [
    ...new Set([node.status, node.tone === "other" ? "" : node.tone]),
    node.inQuestion && IN_QUESTION,
    node.challengedBy && "challenged",
  ],
  tag: (node) => node.tags ?? [],
  cause: (node) => [node.cause],
};
export const FILTER_KEYS = ["q", ...Object.keys(FACETS)];
export const NO_FILTERS = Object.fromEntries(FILTER_KEYS.map((key) => [key, ""]));

const TYPING_PAUSE = 120;
const ENTITIES = { amp: "&", lt: "<", gt: ">", quot: '"' };

const folded = (text) =>
  text
    .normalize("NFKD")
    .replace(/\p{M}|-/gu, "")
    .toLowerCase();

function searchText(node) {
  const { id, title, tags, cause, results, fields, repro, html = "" } = node;
  const prose = html.replace(/<[^>]*>|&(\w+);/g, (_, name) => ENTITIES[name] ?? " ");
  return folded([id, title, tags, cause, results, fields, repro, prose].flat(2).join(" "));
}

export function matching(route) {
  const words = folded(route.q ?? "").match(/\S+/g) ?? [];
  const chosen = Object.keys(FACETS).filter((key) => route[key]);
  const passes = (node) => {
    if (!chosen.every((key) => FACETS[key](node).includes(route[key]))) return false;
    if (words.length) node.text ??= searchText(node);
    return words.every((word) => node.text.includes(word));
  };
  return new Set(nodes.filter(passes));
}

function facetMenu(key) {
  const values = groupBy(nodes.flatMap(FACETS[key]).filter(Boolean), (value) => value);
  const options = [...values.keys()].sort().map((value) => h("option", { value }, value));
  const change = (event) => go({ [key]: event.target.value });
  return (
    values.size > 0 &&
    h(
      "select",
      { name: key, "aria-label": key, change },
      h("option", { value: "" }, `${key[0].toUpperCase()}${key.slice(1)}`),
      options,
    )
  );
}

/** Builds the controls, and gives the function that makes them show a route. */
export function mountFilters(holder) {
  let typing = null;
  const input = (event) => {
    clearTimeout(typing);
    typing = setTimeout(() => {
      typing = null;
      adjust({ q: event.target.value });
    }, TYPING_PAUSE);
  };
  const box = {
    type: "search",
    name: "q",
    placeholder: "Search  /",
    "aria-label": "Search",
    input,
  };
  const clear = h("button", { type: "button", click: () => go(NO_FILTERS) });
  refill(holder, h("input", box), Object.keys(FACETS).map(facetMenu), clear);
  return (route, shown) => {
    for (const control of holder.querySelectorAll("[name]")) {
      if (typing === null) control.value = route[control.name] ?? "";
      control.classList.toggle("chosen", Boolean(route[control.name]));
    }
    clear.hidden = !FILTER_KEYS.some((key) => route[key]);
    clear.textContent = `${figure(shown.size)} of ${figure(nodes.length)} · Clear`;
  };
}
