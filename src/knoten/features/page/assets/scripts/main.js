// Shows what the URL's fragment asks for.

import { cards } from "./cards.js";
import { h, refill } from "./dom.js";
import { FILTER_KEYS, matching, mountFilters } from "./filters.js";
import { adoptData, byId, data, nodes } from "./graph.js";
import { map } from "./map/map.js";
import { timeline } from "./map/timeline.js";
import { metricView } from "./metric.js";
import { overview } from "./overview.js";
import { record } from "./panel.js";
import { notice } from "./parts.js";
import { showAlerts } from "./place/alerts.js";
import { pressKey } from "./place/keys.js";
import { followLink, refreshLinks } from "./place/links.js";
import { stayUpToDate } from "./place/live.js";
import { remembered } from "./place/memory.js";
import { focusAgain, focusIn, placeIn, returnTo } from "./place/place.js";
import { address, cameBack, currentRoute, fragmentOf } from "./route.js";
import { runsView } from "./runs/view.js";
import { noMatch } from "./search/matches.js";

// A view gives its `element`. It may give `update`, for changes that need no new element, and
// `mounted`. One that is `fluid` is drawn anew when its room changes.
const VIEWS = new Map(
  Object.entries({ overview, cards, map, runs: runsView, metric: metricView, timeline }),
);
const REDRAWN_BY = ["view", "around", "metric", "series", ...FILTER_KEYS];

const [tabs, stage, panel] = ["views", "view", "panel"].map((id) => document.getElementById(id));
const showFilters = mountFilters(document.getElementById("filters"));
const current = { route: { node: "" } };
// Where the focus was when the record opened, and the reader's place at each address they left.
let opener = null;
const placesLeft = remembered("places", rememberPlace);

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
  if (!passes.size) return { element: noMatch(route) };
  const room = { width: stage.clientWidth, height: stage.clientHeight };
  return (VIEWS.get(route.view) ?? overview)(route, passes, room);
}

function showView(route) {
  const passes = matching(route);
  showFilters(route, passes);
  Object.assign(current, { drawnFor: route, view: build(route, passes), width: stage.clientWidth });
  refill(stage, current.view.element).scrollTo(0, 0);
  current.view.mounted?.();
}

/** Draws the view as it was first asked for, so that a map keeps its centre, and in its place. */
function redrawView() {
  const [place, focused] = [placeIn(stage, { withTyping: true }), document.activeElement];
  // A text box that is taken away would send what is only half typed.
  const withhold = (event) => event.stopPropagation();
  stage.addEventListener("change", withhold, true);
  showView(current.drawnFor);
  stage.removeEventListener("change", withhold, true);
  current.view.update?.(current.route);
  if (!place.focus && document.activeElement !== focused) {
    document.activeElement.blur(); // a view may take the focus when it is mounted
    focused.focus({ preventScroll: true });
  }
  returnTo(stage, place);
}

function showRecord(id) {
  panel.hidden = !id;
  refill(panel, id && record(id)).scrollTo(0, 0);
}

/** The tab's title, the addresses of links, and the marks on the chosen view and node. */
function showWhereabouts(route) {
  const view = VIEWS.has(route.view) ? route.view : "overview";
  const recordName = byId.get(route.node)?.title ?? route.node;
  document.title = [recordName, view !== "overview" && view, data.title]
    .filter(Boolean)
    .join(" · ");
  refreshLinks(route);
  for (const tab of tabs.children) tab.ariaCurrent = tab.textContent === view ? "page" : null;
  for (const link of stage.querySelectorAll("[data-node]")) {
    link.ariaCurrent = link.dataset.node === route.node ? "true" : null;
  }
}

function showHeading() {
  const when = [
    data.asOf && `as of ${data.asOf.slice(0, 7)}`,
    data.validAt && `valid at ${data.validAt}`,
    data.label,
  ];
  const note = h("span.count", {}, when.filter(Boolean).join(", "));
  refill(document.querySelector("h1"), data.title, note);
  showAlerts();
}

function rememberPlace() {
  const { fragment, drawnFor } = current;
  placesLeft.delete(fragment); // the oldest are forgotten first
  placesLeft.set(fragment, { view: placeIn(stage), record: placeIn(panel), opener, drawnFor });
}

const isResized = () => current.view.fluid && current.width !== stage.clientWidth;

/** A control outside the record that has the focus is where the reader will want it back. */
function noteOpener(route) {
  const focused = document.activeElement;
  const isNowhere = focused === stage || focused === document.body;
  if (panel.contains(focused) || (isNowhere && !route.node)) return;
  opener = focusIn(document.body);
}

/** Gives the focus back to the link that opened the record, or else to the view. */
function leaveRecord() {
  stage.focus({ preventScroll: true });
  if (opener?.trail.length) focusAgain(document.body, opener);
}

/** Goes from the route that is shown to another. A new record or view starts at its top. */
function moveTo(route, drawnFor = route) {
  const [earlier, focus] = [current.route, focusIn(stage)];
  const hasOtherRecord = route.node !== earlier.node;
  const hasOtherView = REDRAWN_BY.some((key) => route[key] !== earlier[key]);
  if (hasOtherRecord) noteOpener(route);
  Object.assign(current, { route, fragment: fragmentOf(route) });
  if (hasOtherRecord) showRecord(route.node);
  if (hasOtherView) showView(drawnFor);
  else if (isResized()) redrawView();
  current.view.update?.(route);
  if (hasOtherView && focus) focusAgain(stage, focus);
  if (hasOtherRecord && route.node) panel.focus();
  else if (hasOtherRecord) leaveRecord();
}

function show() {
  const [route, isReturn] = [currentRoute(), cameBack()];
  if (current.fragment === fragmentOf(route)) return;
  if (current.view) rememberPlace();
  const place = isReturn ? placesLeft.get(fragmentOf(route)) : null;
  moveTo(route, place?.drawnFor);
  if (place) {
    if (route.node) panel.focus({ preventScroll: true });
    returnTo(stage, place.view);
    returnTo(panel, place.record);
    opener = place.opener;
  }
  showWhereabouts(route);
}

function showNewData(fresh) {
  const recordPlace = placeIn(panel);
  adoptData(fresh);
  showHeading();
  redrawView();
  showRecord(current.route.node);
  returnTo(panel, recordPlace);
  showWhereabouts(current.route);
}

addEventListener("click", followLink);
addEventListener("keydown", pressKey);
addEventListener("hashchange", show);
addEventListener("resize", () => {
  if (!isResized()) return;
  redrawView();
  showWhereabouts(current.route);
});

refill(
  tabs,
  [...VIEWS.keys()].map((view) => h("a", { href: address({ view, around: "", at: "" }) }, view)),
);
showHeading();
show();
stayUpToDate(showNewData);
