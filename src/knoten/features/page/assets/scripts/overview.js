// What stands, what died and why, and what to do next.

import { counted, figure, h, styled } from "./dom.js";
import { facetCounts, isNarrowed } from "./filters.js";
import { byId, data, isFallen, nodes, roles, targets, toneOf } from "./graph.js";
import { bestOf } from "./metric.js";
import {
  capped,
  excerptOf,
  newestFirst,
  nodeLink,
  pill,
  rerunsOf,
  row,
  runFacts,
  signed,
  signOf,
  titled,
  titleOf,
  words,
} from "./parts.js";
import { address, currentRoute } from "./route.js";
import { causesInWords, matchList, rowWithReason } from "./search/matches.js";

const FIRST_ROWS = 4;
const TILE_TONES = [
  "alive",
  "open",
  "dead",
  "retracted",
  "superseded",
  "kept",
  "discarded",
  "crashed",
];
const MARK_TILES = [
  ["in question", "doubted", "?"],
  ["challenged", "doubted", "!"],
  ["retracted by another", "retracted", "⊘"],
];
const BANDS = {
  in_question: [
    "Settle what is in question",
    ({ doubt: [id] }) => ["“", byId.has(id) ? titleOf(byId.get(id)) : id, "” fell"],
  ],
  unsupported: ["Alive, but its experiments were retracted"],
  challenged: ["Answer a challenge"],
  unblocked: ["Unblocked", (node) => node.unblocked],
  open: ["Open"],
  unchecked: ["Alive, but through no gate"],
  reopenable: ["Could reopen", (node) => excerptOf(node, "reopen")],
  untested_gates: ["Gates that no claim has faced"],
};

const isSound = (node) => ["alive", "kept"].includes(node.tone) && !node.inQuestion;

/** A section with nothing in it. That is news of the whole graph, but not of a few matches. */
const emptySection = (title, text) =>
  !isNarrowed(currentRoute()) && titled(title, 0, h("p.quiet", {}, text));

/** A tile for each status that has a meaning, then for each mark. It counts what it opens. */
function tiles(route) {
  const counts = facetCounts(route, "status");
  const statuses = TILE_TONES.flatMap((tone) =>
    [...counts.keys()]
      .filter((status) => toneOf(status) === tone)
      .sort()
      .map((status) => [status, tone, signOf(tone)]),
  );
  const tile = ([status, tone, sign]) =>
    h(
      `a.tile.${tone}`,
      { href: address({ view: "cards", status, node: "" }) },
      h("b", {}, figure(counts.get(status))),
      `${sign} ${status}`,
    );
  const applies = ([status]) => counts.has(status) && (!route.status || route.status === status);
  return h("div.tiles", {}, [...statuses, ...MARK_TILES].filter(applies).map(tile));
}

function standing(shown) {
  const evidence = [roles.experiment, roles.replication, roles.source, roles.question, roles.gate];
  const sound = shown.filter((node) => isSound(node) && !node.challengedBy);
  const claims = sound.filter(
    (node) => !evidence.includes(node.type) && !targets(node, roles.retracts).length,
  );
  const weight = (node) =>
    (node.general ? 4 : 0) +
    (node.type === roles.finding ? 2 : 0) +
    (node.run || node.type === roles.idea ? 0 : 1);
  const ranked = newestFirst((claims.length ? claims : sound).toReversed()).sort(
    (a, b) => weight(b) - weight(a),
  );
  const detail = (node) =>
    node.effective ? `in effect ${node.effective[0] || "unset"}` : runFacts(node) || node.type;
  if (!ranked.length) return emptySection("What stands", "Nothing is established yet.");
  const list = capped(ranked, FIRST_ROWS, (node) => row(node, detail(node)));
  return titled("What stands", ranked.length, list);
}

function deaths(shown) {
  const fallen = newestFirst(shown.filter(isFallen));
  const death = (node) => rowWithReason(node, causesInWords(node));
  if (fallen.length)
    return titled("What died, and why", fallen.length, capped(fallen, FIRST_ROWS, death));
  const lost = shown.filter((node) => ["discarded", "crashed"].includes(node.tone)).reverse();
  if (!lost.length) return emptySection("What died, and why", "Nothing has died yet.");
  return titled("What did not work", lost.length, capped(lost, FIRST_ROWS + 2, row));
}

/** The near misses of each series that has a match. Other matches are no nearer for a filter. */
function nearMisses(passes) {
  const series = new Set([...passes].map((node) => node.run?.series));
  return data.nearMisses.map((id) => byId.get(id)).filter(({ run }) => series.has(run.series));
}

/** The bands of `knoten frontier`. A filter only hides their members. */
function nextSteps(route, passes) {
  const band = (title, members, detail) =>
    members.length > 0 && [
      h("h3", {}, title, h("span.count", {}, figure(members.length))),
      capped(members, members[0].inQuestion ? FIRST_ROWS : 2, (node) => row(node, detail?.(node))),
    ];
  const named = (ids) => ids.map((id) => byId.get(id)).filter((node) => passes.has(node));
  const clusters = data.clusters.filter(({ ids }) => named(ids).length);
  const cluster = ({ shared, ids }) => {
    const title = `Could be one finding: all share ${Object.values(shared)[0]}`;
    return h("li", {}, band(title, newestFirst(named(ids))));
  };
  const bands = [
    ...Object.entries(BANDS).map(([key, [title, detail]]) =>
      band(title, newestFirst(named(data.bands[key])), detail),
    ),
    band(
      `Near misses${isNarrowed(route) ? " of the whole series" : ""}, worth another try`,
      nearMisses(passes),
    ),
    clusters.length > 0 && capped(clusters, 2, cluster),
  ].filter(Boolean);
  if (!bands.length) return emptySection("What to do next", "Nothing is waiting.");
  return titled("What to do next", 0, bands);
}

function bar(tone, part, whole) {
  return styled(h(`span.bar.${tone}`), { width: `${(100 * part) / (whole || 1)}%` });
}

function causes(route) {
  const ranked = [...facetCounts(route, "cause")]
    .filter(([cause]) => !route.cause || route.cause === cause)
    .sort((a, b) => b[1] - a[1]);
  const line = ([cause, count]) =>
    h(
      "li.measure",
      {},
      h("a.name", { href: address({ view: "cards", cause, node: "" }) }, words(cause)),
      h("span.quiet", {}, figure(count)),
      h("div.track", {}, bar("dead", count, ranked[0][1])),
    );
  return ranked.length > 0 && titled("Causes of death", 0, capped(ranked, 7, line));
}

function gateRecords(shown) {
  const records = shown.filter((node) => node.tally).map((gate) => [gate, ...gate.tally]);
  const most = Math.max(...records.map(([, survived, killed]) => survived + killed));
  const line = ([gate, survived, killed]) =>
    h(
      "li.measure",
      {},
      nodeLink(gate),
      h("span.quiet", {}, `✓ ${figure(survived)} passed · ✗ ${figure(killed)} killed`),
      h("div.track", {}, bar("alive", survived, most), bar("dead", killed, most)),
    );
  return records.length > 0 && titled("Gates", 0, capped(records, 5, line));
}

/** Whether a record's gain is within noise, and what its reruns gave. */
function recordCaveats(run, metric) {
  if (run?.metric !== metric) return false;
  const mark = run.within_noise && `${signed(run.difference)} within noise`;
  const text = [mark, rerunsOf(run)].filter(Boolean).join("; ");
  return text !== "" && h("span", {}, text);
}

/** The record of each series that has a match, whether or not the record itself matches. */
function bestResults(passes) {
  const bests = data.metrics.flatMap((metric) => bestOf(metric, passes));
  const line = ({ metric, best, label }) =>
    h(
      "li.row",
      {},
      h(
        "a.name",
        { href: address({ view: "metric", metric: metric.name }) },
        `${label}: `,
        h("b", {}, String(best.value)),
      ),
      h("div.facts", {}, nodeLink(best.node), recordCaveats(best.node.run, metric.name)),
    );
  return bests.length > 0 && titled("Best so far", 0, capped(bests, 5, line));
}

const isViolation = (problem) => !problem.warning;

function problemList(passes) {
  const found = data.problems.filter(({ node }) => !byId.has(node) || passes.has(byId.get(node)));
  const line = ({ node, rule, message, warning }) =>
    h(
      "li.row",
      {},
      byId.has(node) ? nodeLink(byId.get(node)) : node,
      h(
        "div.facts",
        {},
        pill(warning ? "doubted" : "dead", `${warning ? "warning:" : "△"} ${rule}`),
        message,
      ),
    );
  if (!found.length) return emptySection("Violations", "✓ No rule is broken.");
  const broken = found.filter(isViolation);
  const ordered = [...broken, ...found.filter((problem) => problem.warning)];
  return titled(
    "Violations",
    broken.length,
    !data.problems.some(isViolation) && h("p.quiet", {}, "✓ No rule is broken."),
    capped(ordered, FIRST_ROWS, line),
  );
}

function footnote() {
  const [each, all] = data.imageLimits.map((bytes) => `${bytes / 1e6} MB`);
  const leftOut = `Left out, at over ${each} each or ${all} in all: ${data.leftOut.join(", ")}.`;
  return h(
    "p.quiet.footnote",
    {},
    `${counted(nodes.length, "node")}, written by knoten. `,
    data.leftOut.length > 0 && leftOut,
  );
}

/** The sections in three columns. A broken rule comes before other work. */
function overviewColumns(route, passes) {
  const shown = [...passes];
  const work = [nextSteps(route, passes), problemList(passes)];
  // A tag is a topic, and worth summing up. For other filters the matches say the same.
  const isTopic = !isNarrowed({ ...route, tag: "" });
  const [stands, died] = isTopic ? [standing(shown), deaths(shown)] : [];
  return [
    [stands, bestResults(passes), gateRecords(shown)],
    [died, causes(route)],
    data.problems.some(isViolation) ? work.reverse() : work,
  ];
}

export function overview(route, passes) {
  const questions = nodes.filter((node) => node.type === roles.question && node.title !== "TODO");
  const lead = questions.slice(0, 3).map((node) => h("p.question", {}, nodeLink(node)));
  const columns = overviewColumns(route, passes);
  const body = isNarrowed(route)
    ? h("div.beside-matches", {}, matchList(route, [...passes]), h("div", {}, columns))
    : h(
        "div.thirds",
        {},
        columns.map((sections) => h("div", {}, sections)),
      );
  const element = h(
    "div.overview",
    {},
    h(
      "div.lead",
      {},
      h("div", {}, lead, data.description && h("p.quiet", {}, data.description)),
      tiles(route),
    ),
    body,
    footnote(),
  );
  return { element };
}
