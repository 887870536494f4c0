// The view of one series of runs, in four parts.

import { counted, h, refill } from "../dom.js";
import { data } from "../graph.js";
import { menu, notice } from "../parts.js";
import { address, go } from "../route.js";
import { comparePart } from "./compare.js";
import { runAt } from "./data.js";
import { digestPart } from "./digest.js";
import { parametersPart } from "./plots.js";
import { tablePart } from "./table.js";

const RUN_PARTS = new Map(
  Object.entries({
    digest: digestPart,
    table: tablePart,
    parameters: parametersPart,
    compare: comparePart,
  }),
);
const RUN_SETTINGS = ["part", "sort", "where", "page", "a", "b"];

function noRuns() {
  const how = h(
    "pre",
    {},
    "knoten run --metric loss:min -- python train.py\nknoten import results.tsv",
  );
  return notice("This graph has no runs", h("p", {}, "Record one, or import a log."), how);
}

/** Whether the page holds source code, which one should know before sending it on. */
function editsNote({ wanted, budget, shown, leftOut }) {
  const missing = `the edits of ${counted(leftOut.length, "run")}`;
  if (!wanted) return leftOut.length > 0 && `Written without --edits, so it lacks ${missing}.`;
  const rest = leftOut.length > 0 ? ` Its ${budget / 1e6} MB had no room for ${missing}.` : "";
  return (
    shown.length > 0 &&
    `This page holds source code: the edits of ${counted(shown.length, "run")}.${rest}`
  );
}

function runsBar(series, part) {
  const names = data.series.map(({ name }) => [name, name]);
  // A tick in the table outlasts the series, so that runs of two can be compared.
  const pair = part === "compare" && { a: "", b: "" };
  const choose = (name) => go({ series: name, sort: "", where: "", page: "", ...pair });
  const tab = (name) =>
    h(
      "a",
      {
        href: address({ part: name }),
        "aria-current": name === part && "page",
        "data-focus": `runs ${name}`,
      },
      name,
    );
  return h(
    "div.tools",
    {},
    h("div.run-parts", {}, [...RUN_PARTS.keys()].map(tab)),
    names.length > 1 && menu("Series", names, series.name, choose),
    h("span.quiet.run-count", {}, editsNote(data.edits)),
  );
}

/** The chosen series, or else the first that has a run which passes the filters. */
function chosenSeries(route, passes) {
  const hasMatch = (series) => series.ids.some((_, row) => passes.has(runAt(series, row)));
  return (
    data.series.find(({ name }) => name === route.series) ??
    data.series.find(hasMatch) ??
    data.series[0]
  );
}

/** Fills an element anew. The focus stays on its control, and with `keepsScroll` the table stays. */
function refillRuns(element, children, keepsScroll) {
  const focused = element.contains(document.activeElement) && document.activeElement.dataset.focus;
  const { scrollLeft = 0, scrollTop = 0 } = element.querySelector(".run-grid") ?? {};
  refill(element, children);
  element.querySelector(".run-grid")?.scrollTo(scrollLeft, keepsScroll ? scrollTop : 0);
  const controls = [...element.querySelectorAll("[data-focus]")];
  controls.find((each) => each.dataset.focus === focused)?.focus({ preventScroll: true });
}

export function runsView(firstRoute, passes, room) {
  if (!data.series.length) return { element: noRuns() };
  const series = chosenSeries(firstRoute, passes);
  const element = h("div.runs-view");
  let drawn = null;
  const update = (route) => {
    const changed = RUN_SETTINGS.filter((key) => route[key] !== drawn?.[key]);
    if (drawn && !changed.length) return;
    drawn = route;
    const part = RUN_PARTS.has(route.part) ? route.part : "digest";
    const children = [runsBar(series, part), RUN_PARTS.get(part)({ series, route, passes, room })];
    refillRuns(
      element,
      children,
      changed.every((key) => key === "a" || key === "b"),
    );
  };
  update(firstRoute);
  return { element, update, fluid: true };
}
