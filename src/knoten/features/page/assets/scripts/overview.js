// What stands, what died and why, and what to do next.

import { counted, figure, groupBy, h, styled } from "./dom.js";
import { FILTER_KEYS, IN_QUESTION } from "./filters.js";
import { byId, citers, data, isFallen, nodes, roles, targets } from "./graph.js";
import { bestOf } from "./metric.js";
import {
  capped,
  newestFirst,
  nodeLink,
  pill,
  rerunsOf,
  row,
  runFacts,
  signed,
  signOf,
  titled,
  words,
} from "./parts.js";
import { address, currentRoute } from "./route.js";

const FIRST_ROWS = 4;
const BANDS = {
  in_question: [
    "Settle what is in question",
    ({ doubt: [id] }) => `“${byId.get(id)?.title ?? id}” fell`,
  ],
  challenged: ["Answer a challenge"],
  unblocked: ["Unblocked", (node) => node.unblocked],
  open: ["Open"],
  unchecked: ["Alive, but through no gate"],
  reopenable: ["Could reopen", (node) => node.reopen],
  untested_gates: ["Gates that no claim has faced"],
};

const isSound = (node) => ["alive", "kept"].includes(node.tone) && !node.inQuestion;
const isNarrowed = () => FILTER_KEYS.some((key) => currentRoute()[key]);
const nothing = (text) => h("p.quiet", {}, isNarrowed() ? "None among the matches." : text);

function tiles(shown) {
  const count = (test) => shown.filter(test).length;
  const kinds = ["alive", "open", "dead", "retracted", "kept", "discarded", "crashed"].map(
    (tone) => [tone, signOf(tone), tone, count((node) => node.tone === tone)],
  );
  kinds.splice(2, 0, ["doubted", "?", IN_QUESTION, count((node) => node.inQuestion)]);
  const tile = ([tone, sign, status, number]) =>
    number > 0 &&
    h(
      `a.tile.${tone}`,
      { href: address({ view: "cards", status, node: "" }) },
      h("b", {}, figure(number)),
      `${sign} ${status}`,
    );
  return h("div.tiles", {}, kinds.map(tile));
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
  const list = capped(ranked, FIRST_ROWS, (node) => row(node, detail(node)));
  return titled(
    "What stands",
    ranked.length,
    ranked.length ? list : nothing("Nothing is established yet."),
  );
}

function deaths(shown) {
  const fallen = newestFirst(shown.filter(isFallen));
  const death = (node) => {
    const item = row(node, node.cause && words(node.cause));
    const why = node.why ?? byId.get(node.retractedBy)?.title;
    if (why) item.append(h("p.excerpt", {}, why));
    return item;
  };
  if (fallen.length)
    return titled("What died, and why", fallen.length, capped(fallen, FIRST_ROWS, death));
  const lost = shown.filter((node) => ["discarded", "crashed"].includes(node.tone)).reverse();
  const list = lost.length ? capped(lost, FIRST_ROWS + 2, row) : nothing("Nothing has died yet.");
  return titled(lost.length ? "What did not work" : "What died, and why", lost.length, list);
}

function nearMisses(shown) {
  const loss = ({ run }) => run.difference * (run.goal === "min" ? 1 : -1);
  const misses = shown.filter(
    (n) =>
      n.tone === "discarded" &&
      !n.inQuestion &&
      n.in.length === 0 &&
      n.run?.difference !== undefined &&
      !n.run.changes_nothing,
  );
  const series = groupBy(misses, (node) => node.run.series).values();
  return [...series].flatMap((runs) => runs.sort((a, b) => loss(a) - loss(b)).slice(0, FIRST_ROWS));
}

function nextSteps(shown, passes) {
  const band = (title, members, detail) =>
    members.length > 0 && [
      h("h3", {}, title, h("span.count", {}, figure(members.length))),
      capped(members, members[0].inQuestion ? FIRST_ROWS : 2, (node) => row(node, detail?.(node))),
    ];
  const isWork = (node) => passes.has(node) && (node.type !== roles.question || node.inQuestion);
  const named = (ids) => newestFirst(ids.map((id) => byId.get(id)).filter(isWork));
  const bands = [
    ...Object.entries(BANDS).map(([key, [title, detail]]) =>
      band(title, named(data.bands[key]), detail),
    ),
    band("Near misses, worth another try", nearMisses(shown)),
    ...data.clusters
      .slice(0, 2)
      .map(({ shared, ids }) =>
        band(`Could be one finding: all share ${Object.values(shared)[0]}`, named(ids)),
      ),
  ].filter(Boolean);
  return titled("What to do next", 0, bands.length ? bands : nothing("Nothing is waiting."));
}

function bar(tone, part, whole) {
  return styled(h(`span.bar.${tone}`), { width: `${(100 * part) / (whole || 1)}%` });
}

function causes(shown) {
  const groups = groupBy(
    shown.filter((node) => isFallen(node) && node.cause),
    (node) => node.cause,
  );
  const ranked = [...groups].sort((a, b) => b[1].length - a[1].length);
  const line = ([cause, { length }]) =>
    h(
      "li.measure",
      {},
      h("a.name", { href: address({ view: "cards", cause }) }, words(cause)),
      h("span.quiet", {}, figure(length)),
      h("div.track", {}, bar("dead", length, ranked[0][1].length)),
    );
  return ranked.length > 0 && titled("Causes of death", 0, capped(ranked, 7, line));
}

function gateRecords(passes) {
  const tally = (gate, rel) => citers(gate, rel).filter((node) => passes.has(node)).length;
  const records = nodes
    .filter((node) => node.type === roles.gate)
    .map((gate) => [gate, tally(gate, roles.survived), tally(gate, roles.killed)])
    .filter(([gate, survived, killed]) => passes.has(gate) || survived + killed);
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
  return (
    bests.length > 0 &&
    titled(isNarrowed() ? "Best among the matches" : "Best so far", 0, capped(bests, 5, line))
  );
}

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
  const broken = found.filter((problem) => !problem.warning);
  const ordered = [...broken, ...found.filter((problem) => problem.warning)];
  return titled(
    "Violations",
    broken.length,
    !broken.length && nothing("✓ No rule is broken."),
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

export function overview(_route, passes) {
  const shown = [...passes];
  const questions = nodes.filter((node) => node.type === roles.question && node.title !== "TODO");
  const lead = questions.slice(0, 3).map((node) => h("p.question", {}, nodeLink(node)));
  const broken = data.problems.some((problem) => !problem.warning);
  const element = h(
    "div.overview",
    {},
    h(
      "div.lead",
      {},
      h("div", {}, lead, data.description && h("p.quiet", {}, data.description)),
      tiles(shown),
    ),
    h(
      "div.thirds",
      {},
      h("div", {}, standing(shown), bestResults(passes), gateRecords(passes)),
      h("div", {}, deaths(shown), causes(shown)),
      h(
        "div",
        {},
        broken && problemList(passes),
        nextSteps(shown, passes),
        !broken && problemList(passes),
      ),
    ),
    footnote(),
  );
  return { element };
}
