// Two runs side by side.

import { counted, h } from "../dom.js";
import { byId } from "../graph.js";
import { action, capped, menu, nodeLink, notice, pills, row, signed, titled } from "../parts.js";
import { go } from "../route.js";
import { cellText, shortCell } from "./data.js";
import { editOf } from "./edit.js";
import { pairContrast, pairValues } from "./pair.js";

const SIDE_NAMES = ["A", "B"];
const WAYS_NAMED = 6;

const shellWord = (word) =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`;

function errorBasis({ basis, noiseRuns, counts: [a, b] }) {
  const learnt = noiseRuns ? `of ${noiseRuns} measurements` : "as declared";
  const sources = {
    pairs: `paired by seed (n = ${a})`,
    repeats: `from each side's own measurements: ${a} of A and ${b} of B`,
    noise: `from the noise ${learnt}. Compared: ${a} of A and ${b} of B`,
  };
  return basis
    ? `± is one standard error, ${sources[basis]}.`
    : "The noise is unknown, and so is the standard error.";
}

function gainLines(found, metric) {
  if (found.whyNot) return h("p.digest-course", {}, `There is no gain to give: ${found.whyNot}.`);
  const { from, to, difference, error, goal } = found;
  const amount = goal
    ? `gain ${signed(goal === "min" ? 0 - difference : difference)}`
    : `difference ${signed(difference)}`;
  const margin = error === undefined ? "" : ` ± ${signed(error).slice(1)}`;
  const aim = goal
    ? `A gain is positive if B is better, which is ${goal === "min" ? "lower" : "higher"}.`
    : "It has no goal, so neither is better.";
  return [
    h("p.digest-course", {}, amount, margin, found.withinNoise && " within noise"),
    h("p", {}, `${metric} ${from} → ${to}. ${aim}`),
    h("p.quiet", {}, errorBasis(found)),
  ];
}

function severalWays(ways) {
  const rest = ways.length > WAYS_NAMED ? ` and ${ways.length - WAYS_NAMED} more` : "";
  const named = ways.slice(0, WAYS_NAMED).join(", ");
  return `The runs differ in ${ways.length} ways, and this is the effect of all: ${named}${rest}.`;
}

function pairCautions([a, b], found, ways) {
  const isSpoiled = (node) => node.inQuestion || node.tone === "retracted";
  return [
    ...[a, b].map(
      (node, side) => isSpoiled(node) && `${SIDE_NAMES[side]} is retracted or in question.`,
    ),
    a.run.series !== b.run.series && "They are of different series, so more may differ.",
    found.sameSetup && "They differ only in comments or a seed, so any difference is noise.",
    found.sameBySeed &&
      !found.sameSetup &&
      `Each seed that both have gave the same ${a.run.metric}, so any gain is noise.`,
    found.unpaired > 0 &&
      `This leaves out ${counted(found.unpaired, "seed")} that only one of them ran. Rerun the other too.`,
    found.luckReaches &&
      `It may still be luck, which with so few measurements reaches ${found.luckReaches} standard errors. Rerun both with more seeds.`,
    !found.whyNot && ways.length > 1 && severalWays(ways),
  ].map((text) => text && h("p", {}, text));
}

function pairTableOf(title, rows, pair) {
  const cell = (held, side) => {
    if (!held) return h("td.run-value.quiet", {}, "?");
    const isOwn = held.source === pair[side];
    const title = isOwn ? cellText(held.cell) : `Read from step ${held.source.run.step}`;
    return h("td.run-value", { title }, shortCell(held.cell), !isOwn && "*");
  };
  const hasGaps = rows.some((each) => "difference" in each);
  const line = (each) =>
    h(
      "tr",
      { class: !each.differs && "quiet" },
      h("th", { scope: "row" }, each.name),
      [each.a, each.b].map(cell),
      hasGaps && h("td.run-value", {}, "difference" in each && signed(each.difference)),
    );
  const headers = [...SIDE_NAMES, hasGaps && "B − A"].map(
    (name) => name && h("th.run-value", { scope: "col" }, name),
  );
  const isRead = rows.some(({ a, b }) =>
    [a, b].some((held, side) => held && held.source !== pair[side]),
  );
  const table = h(
    "table.run-table",
    {},
    h("thead", {}, h("tr", {}, h("td"), headers)),
    h("tbody", {}, rows.map(line)),
  );
  return (
    rows.length > 0 &&
    titled(
      title,
      0,
      h("div.pair-values", { tabindex: 0, "data-scroll": title }, table),
      h(
        "p.quiet.footnote",
        {},
        isRead && "* is not set by this run, but read from another's edit. ",
        rows.some(({ a, b }) => !a || !b) && "? is unknown.",
      ),
    )
  );
}

function sideCard(node, name, inherited) {
  const command = new Map(node.repro).get("cmd");
  const earlier = `Only ${name} holds the edits of ${counted(inherited.length, "earlier run")}`;
  return h(
    "section.pair-side",
    {},
    h("h2", {}, `${name}: step ${node.run.step} of ${node.run.series}`),
    h("p", {}, nodeLink(node)),
    h("div.facts", {}, pills(node)),
    command && h("pre.command", { tabindex: 0 }, command),
    editOf(node, name),
    inherited.length > 0 && [h("h3", {}, earlier), capped(inherited, 3, (each) => row(each))],
  );
}

/** The runs that the reader chose. Until then, the series' start and its best, or its two ends. */
function chosenPair(series, route) {
  const usual = [series.start, series.best, series.ids[0], series.ids.at(-1)];
  const isRun = (id) => Boolean(byId.get(id)?.run);
  const a = isRun(route.a) ? route.a : usual.find((id) => isRun(id) && id !== route.b);
  const b = isRun(route.b) ? route.b : usual.find((id) => isRun(id) && id !== a);
  return [a, b].map((id) => byId.get(id));
}

function pairMenus(series, [a, b]) {
  const choices = (name, chosen) =>
    [...new Set([...series.ids, chosen.id])].map((id) => {
      const { run, title } = byId.get(id);
      return [id, `${name}: step ${run.step}, ${title.slice(0, 60)}`];
    });
  return h(
    "div.tools",
    {},
    menu("Run A", choices("A", a), a.id, (id) => go({ a: id, b: b.id })),
    menu("Run B", choices("B", b), b.id, (id) => go({ a: a.id, b: id })),
    action("Swap", () => go({ a: b.id, b: a.id })),
  );
}

export function comparePart({ series, route }) {
  const pair = chosenPair(series, route);
  const [a, b] = pair;
  if (!a || !b) return notice("This series has one run", h("p", {}, "It takes two to compare."));
  if (a === b) return [pairMenus(series, pair), notice("A and B are the same run")];
  const found = pairContrast(a, b);
  const { parameters, results, ways, inherited } = pairValues(a, b);
  const isMetric = ({ name }) => Number(name === a.run.metric);
  return [
    pairMenus(series, pair),
    h(
      "section.digest-head",
      {},
      gainLines(found, a.run.metric),
      pairCautions(pair, found, ways),
      h("pre.command", { tabindex: 0 }, `knoten compare ${shellWord(a.id)} ${shellWord(b.id)}`),
    ),
    h(
      "div.pair-halves",
      {},
      pairTableOf(
        "Parameters",
        parameters.toSorted((x, y) => y.differs - x.differs),
        pair,
      ),
      pairTableOf(
        "Results",
        results.toSorted((x, y) => isMetric(y) - isMetric(x)),
        pair,
      ),
    ),
    h(
      "div.pair-halves",
      {},
      pair.map((node, side) => sideCard(node, SIDE_NAMES[side], inherited[side])),
    ),
  ];
}
