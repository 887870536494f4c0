// Shows what the URL's fragment asks for.

import { cards } from "./cards.js";
import { h, refill } from "./dom.js";
import { FILTER_KEYS, matching, mountFilters, NO_FILTERS } from "./filters.js";
import { data, nodes } from "./graph.js";
import { map } from "./map.js";
import { metricView } from "./metric.js";
import { overview } from "./overview.js";
import { record } from "./panel.js";
import { action, notice } from "./parts.js";
import { followServer, reloadWhenIdle } from "./reload.js";
import { address, currentRoute, go } from "./route.js";
import { runsView } from "./runs/view.js";
import { timeline } from "./timeline.js";

// A view gives its `element`. It may give `update`, for changes that need no new element, and
// `mounted`. One that is `fluid` is drawn anew when its room changes.
const VIEWS = new Map(
  Object.entries({ overview, cards, map, runs: runsView, metric: metricView, timeline }),
);
const REDRAWN_BY = ["view", "around", "metric", "series", ...FILTER_KEYS];

const [tabs, stage, panel] = ["views", "view", "panel"].map((id) => document.getElementById(id));
const showFilters = mountFilters(document.getElementById("filters"));
let current = { route: { node: "" } };
let opener = null;

function firstSteps() {
  const commands = 'knoten idea "What you want to try"\nknoten import results.tsv';
  const faults = data.problems.map(({ message }) => h("p", {}, message));
  return notice(
    "This graph is empty",
    h("p", {}, "File an idea, or take in a log. Then run knoten viz again."),
    h("pre", {}, commands),
    faults,
  );
}

function build(route, passes) {
  if (!nodes.length) return { element: firstSteps() };
  if (!passes.size) {
    const advice = h("p", {}, "That proves nothing: it may have been tried in other words.");
    return {
      element: notice(
        "No node matches",
        advice,
        action("Clear the filters", () => go(NO_FILTERS)),
      ),
    };
  }
  const room = { width: stage.clientWidth, height: stage.clientHeight };
  return (VIEWS.get(route.view) ?? overview)(route, passes, room);
}

function showView(route) {
  const passes = matching(route);
  const focused = document.activeElement.dataset?.focus;
  showFilters(route, passes);
  current.view = build(route, passes);
  current.width = stage.clientWidth;
  refill(stage, current.view.element).scrollTo(0, 0);
  current.view.mounted?.();
  focusable(focused)?.focus();
}

/** The control of this name, which outlives any one drawing of its view. */
function focusable(name) {
  return [...stage.querySelectorAll("[data-focus]")].find((each) => each.dataset.focus === name);
}

function showPanel(id) {
  panel.hidden = !id;
  refill(panel, id && record(id)).scrollTo(0, 0);
  if (id) panel.focus();
  else
    (opener?.isConnected ? opener : (focusable(opener?.dataset.focus) ?? stage)).focus({
      preventScroll: true,
    });
}

function show() {
  const [route, earlier] = [currentRoute(), current.route];
  current = { ...current, route };
  if (route.node !== earlier.node) {
    if (!panel.contains(document.activeElement)) opener = document.activeElement;
    showPanel(route.node);
  }
  const resized = current.view?.fluid && current.width !== stage.clientWidth;
  if (resized || REDRAWN_BY.some((key) => route[key] !== earlier[key])) showView(route);
  current.view.update?.(route);
  for (const tab of tabs.children) {
    tab.href = address({ view: tab.textContent, around: "", at: "" });
    tab.ariaCurrent = tab.textContent === route.view ? "page" : null;
  }
  for (const link of stage.querySelectorAll("[data-node]")) {
    link.ariaCurrent = link.dataset.node === route.node ? "true" : null;
  }
}

// A link's own address is that of when it was drawn, and the reader may have moved on since.
addEventListener("click", (event) => {
  const link = event.target.closest("[data-node]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go({ node: link.dataset.node });
});
addEventListener("keydown", (event) => {
  if (event.key === "Escape") go({ node: "" });
  if (event.key === "/" && !event.target.matches("input[type=search]")) {
    event.preventDefault();
    document.querySelector("input[type=search]").focus();
  }
});
addEventListener("hashchange", show);
addEventListener("resize", show);

refill(
  tabs,
  [...VIEWS.keys()].map((name) => h("a", {}, name)),
);
const when = [
  data.asOf && `as of ${data.asOf.slice(0, 7)}`,
  data.validAt && `valid at ${data.validAt}`,
  data.label,
];
document.querySelector("h1").append(h("span.count", {}, when.filter(Boolean).join(", ")));
show();
if (data.reload) reloadWhenIdle(data.reload);
if (data.served) followServer(data.served);
