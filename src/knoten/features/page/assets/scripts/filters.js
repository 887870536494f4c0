// The search box and the four menus, which narrow every view as the flags of `knoten index` do.

import { figure, groupBy, h, refill } from "./dom.js";
import { data, nodes } from "./graph.js";
import { adjust, go } from "./route.js";
import { searchFor } from "./search/ranking.js";

export const causesOf = (node) => node.causes ?? (node.cause ? [node.cause] : []);

const FACETS = {
  type: (node) => [node.type],
  status: (node) => [...new Set([node.status, ...(node.marks ?? [])])],
  tag: (node) => [...new Set(node.tags)],
  cause: causesOf,
};
export const FILTER_KEYS = ["q", "all", ...Object.keys(FACETS)];
export const NO_FILTERS = Object.fromEntries(FILTER_KEYS.map((key) => [key, ""]));

const TYPING_PAUSE = 120;

export const isSearch = (route) => Boolean(route.q?.trim());
const chosenFacets = (route) => Object.keys(FACETS).filter((key) => route[key]);
export const isNarrowed = (route) => isSearch(route) || chosenFacets(route).length > 0;
export const isSuperseded = (node) => node.status === data.superseded;

/** `index` leaves them out unless it is given a status or `--all`, and `query` never does. */
const hidesSuperseded = (route) =>
  isNarrowed(route) && !(route.status || route.all || isSearch(route));

export const passesMenus = (route, node) =>
  chosenFacets(route).every((key) => FACETS[key](node).includes(route[key]));

/** What the search finds, best first. Weak matches count only if there is no other. */
function found(route) {
  if (!isSearch(route)) return nodes;
  const { strong, weak } = searchFor(route.q);
  return strong.length ? strong : weak;
}

/** The nodes that pass the search and the menus, superseded or not. */
const candidatesFor = (route) => found(route).filter((node) => passesMenus(route, node));

/** How many superseded nodes match, where `index` would leave them out without `--all`. */
export const supersededMatches = (route) =>
  hidesSuperseded({ ...route, all: "" }) ? candidatesFor(route).filter(isSuperseded).length : 0;

/** The nodes that a route shows. With a search, the best come first. */
export function matching(route) {
  const hides = hidesSuperseded(route);
  return new Set(candidatesFor(route).filter((node) => !(hides && isSuperseded(node))));
}

/** Each value of a menu, with the number of nodes that choosing it would show. */
export function facetCounts(route, key) {
  const hides = hidesSuperseded({ ...route, [key]: "any" });
  const values = candidatesFor({ ...route, [key]: "" })
    .filter((node) => !(hides && isSuperseded(node)))
    .flatMap(FACETS[key]);
  const groups = groupBy(values.filter(Boolean), (value) => value);
  return new Map([...groups].map(([value, { length }]) => [value, length]));
}

export function filterInWords(route) {
  return [
    isSearch(route) && `search “${route.q}”`,
    ...chosenFacets(route).map((key) => `${key} ${route[key]}`),
    route.all && supersededMatches(route) > 0 && "with the superseded",
  ]
    .filter(Boolean)
    .join(", ");
}

function facetMenu(key) {
  const change = (event) => go({ [key]: event.target.value });
  return h("select", { name: key, "aria-label": key, "data-focus": `filter by ${key}`, change });
}

/** Options that are as they should be stay, so that new data does not close an open menu. */
function fillFacetMenu(select, route) {
  const key = select.name;
  const counts = facetCounts(route, key);
  const values = [...new Set([...nodes.flatMap(FACETS[key]), route[key]])].filter(Boolean).sort();
  const label = (value) =>
    value === route[key] ? value : `${value} (${figure(counts.get(value) ?? 0)})`;
  const options = [
    h("option", { value: "" }, `${key[0].toUpperCase()}${key.slice(1)}`),
    ...values.map((value) => h("option", { value }, label(value))),
  ];
  if (select.textContent !== options.map((option) => option.textContent).join(""))
    refill(select, options);
  select.hidden = values.length === 0;
  select.value = route[key] ?? "";
}

function labelSupersededButton(button, route) {
  const number = supersededMatches(route);
  button.hidden = number === 0;
  button.value = route.all ? "" : "1";
  button.textContent = `${route.all ? "Hide" : "Show"} ${figure(number)} superseded`;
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
  const box = h("input", {
    type: "search",
    name: "q",
    placeholder: "Search  /",
    "aria-label": "Search",
    "data-focus": "search",
    input,
  });
  const menus = Object.keys(FACETS).map(facetMenu);
  const button = (name, click) =>
    h(`button.${name}`, { type: "button", "data-focus": name, click });
  const superseded = button("with-superseded", () => go({ all: superseded.value }));
  const clear = button("clear-filters", () => go(NO_FILTERS));
  refill(holder, box, menus, superseded, clear);
  return (route, shown) => {
    if (typing === null) box.value = route.q ?? "";
    for (const select of menus) fillFacetMenu(select, route);
    for (const control of [box, ...menus])
      control.classList.toggle("chosen", Boolean(route[control.name]));
    labelSupersededButton(superseded, route);
    clear.hidden = !isNarrowed(route);
    clear.textContent = `${figure(shown.size)} of ${figure(nodes.length)} · Clear`;
  };
}
