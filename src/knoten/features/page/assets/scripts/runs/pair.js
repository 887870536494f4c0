// What `knoten compare` says of two runs. A page cannot hold every pair, so the engine gives each
// run's side, and this joins two of them. Tests hold it to the command, pair by pair.

import { byId } from "../graph.js";
import { cellsOf, cellText, runIndex } from "./data.js";

export const ERRORS_OF_NOISE = 2;

/** Student's t at 95%, from one degree of freedom. With more of them it is close to two. */
const REACH_OF_LUCK = [12.71, 4.3, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26];

const meanOf = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const toDigits = (number, digits) => Number(number.toPrecision(digits));

function deviationOf(values) {
  const mean = meanOf(values);
  return Math.sqrt(
    values.reduce((sum, value) => sum + (value - mean) ** 2, 0) / (values.length - 1),
  );
}

/** `b` less `a` as on paper, with no binary residue. */
function paperDifference(b, a) {
  const decimals = (number) => {
    const [digits, exponent] = number.toExponential().split("e");
    return (digits.split(".")[1]?.length ?? 0) - Number(exponent);
  };
  const places = Math.max(decimals(a), decimals(b), 0);
  return places > 100 ? b - a : Number((b - a).toFixed(places));
}

function sideOf(node) {
  const { series, row } = runIndex().seats.get(node.id);
  return { node, series, row, ...series.sides[row] };
}

function sampleOf({ node: { run }, series, sample }) {
  const { mean = run.value, values = [run.value], seeds = [], everySeed = seeds } = sample ?? {};
  const noise = series.metric === run.metric ? series.noise : null;
  const own = values.length > 1 ? deviationOf(values) : undefined;
  const count = values.length;
  return {
    mean,
    own,
    count,
    sd: noise?.sd ?? own,
    sdFrom: noise?.runs ?? count,
    seeds: new Map(seeds),
    everySeed: new Map(everySeed),
  };
}

/** Whether seeds matter, and each seed that both samples have gave the same value in both. */
function agreeSeedForSeed({ everySeed: ours }, { everySeed: theirs }) {
  const shared = [...ours.keys()].filter((seed) => theirs.has(seed));
  const seedsMatter = [ours, theirs].some((side) => new Set(side.values()).size > 1);
  return (
    seedsMatter && shared.length > 0 && shared.every((seed) => ours.get(seed) === theirs.get(seed))
  );
}

/** The means and their error, by the first basis in the manual's table that fits. */
function estimateOf(a, b) {
  const seeds = [...a.seeds.keys()].filter((seed) => b.seeds.has(seed));
  if (seeds.length >= Math.max(2, Math.min(a.seeds.size, b.seeds.size))) {
    const [ours, theirs] = [a, b].map((side) => seeds.map((seed) => side.seeds.get(seed)));
    const gaps = theirs.map((value, place) => paperDifference(value, ours[place]));
    const error = deviationOf(gaps) / Math.sqrt(seeds.length);
    return {
      means: [ours, theirs].map(meanOf),
      counts: [seeds.length, seeds.length],
      error,
      basis: "pairs",
      unpaired: a.seeds.size + b.seeds.size - 2 * seeds.length,
    };
  }
  const found = { means: [a.mean, b.mean], counts: [a.count, b.count] };
  const error = (ours, theirs) =>
    Math.hypot(ours / Math.sqrt(a.count), theirs / Math.sqrt(b.count));
  if (a.count > 1 && b.count > 1) return { ...found, error: error(a.own, b.own), basis: "repeats" };
  if (a.sd === undefined || b.sd === undefined) return found;
  const noiseRuns = Math.min(a.sdFrom || b.sdFrom, b.sdFrom || a.sdFrom);
  return { ...found, error: error(a.sd, b.sd), basis: "noise", noiseRuns };
}

/** Two means, with as many digits as it takes to tell them apart. */
function roundedMeans(means) {
  const gap = Math.abs(paperDifference(...means.map((mean) => toDigits(mean, 14))));
  const needed = gap ? Math.ceil(Math.log10(Math.max(...means.map(Math.abs)) / gap)) + 3 : 0;
  return means.map((mean) => toDigits(mean, Math.min(14, Math.max(6, needed))));
}

/** How many standard errors luck reaches with so few measurements, if the gain is within them. */
function reachOfLuck({ basis, counts: [a, b], difference }, error) {
  const degrees = basis === "pairs" ? a - 1 : a + b - 2;
  const reach = basis !== "noise" && REACH_OF_LUCK[degrees - 1];
  return reach && Math.abs(difference) <= reach * error && reach;
}

function whyNoGain(a, b) {
  if ([a, b].some((node) => node.status === "crashed"))
    return "a run that crashed measured nothing";
  if (!a.run.metric || !b.run.metric) return "a run names no metric";
  if (a.run.metric !== b.run.metric)
    return `A is measured by ${a.run.metric}, and B by ${b.run.metric}`;
  if ([a, b].some(({ run }) => run.value === undefined))
    return `a run has no number for ${a.run.metric}`;
  return a.run.goal && b.run.goal && a.run.goal !== b.run.goal
    ? "the runs have opposite goals"
    : "";
}

/** How B's metric differs from A's, or `whyNot`. */
export function pairContrast(a, b) {
  const whyNot = whyNoGain(a, b);
  const sides = [a, b].map(sideOf);
  const sameSetup = Boolean(sides[0].setup) && sides[0].setup === sides[1].setup;
  if (whyNot) return { whyNot, sameSetup };
  const samples = sides.map(sampleOf);
  const sameBySeed = agreeSeedForSeed(...samples);
  const { means, counts, error, ...source } = estimateOf(...samples);
  const [from, to] = counts.some((count) => count > 1) ? roundedMeans(means) : means;
  const difference = paperDifference(to, from);
  const found = {
    from,
    to,
    difference,
    counts,
    ...source,
    sameSetup,
    sameBySeed,
    goal: a.run.goal ?? b.run.goal,
  };
  if (!source.basis) return found;
  const rounded = toDigits(error, 3);
  const withinNoise = sameSetup || sameBySeed || Math.abs(difference) <= ERRORS_OF_NOISE * rounded;
  const luckReaches = !withinNoise && reachOfLuck(found, rounded);
  return { ...found, error: rounded, withinNoise, luckReaches };
}

/** A run and those that it built on, the oldest first. */
function runAncestry(node) {
  const line = new Set([node]);
  for (const each of line) if (byId.has(each.run.built_on)) line.add(byId.get(each.run.built_on));
  return [...line].reverse();
}

/** The cells of a run's own row: its parameters by their keys, or its results by their names. */
function ownCells(node, areParameters) {
  const { series, row } = sideOf(node);
  const columns = series.columns.filter(
    (column) => "key" in column === areParameters && cellsOf(column).has(row),
  );
  return new Map(
    columns.map((column) => [
      column.key ?? column.label,
      { column, cell: cellsOf(column).get(row), source: node },
    ]),
  );
}

/** The old or new values in some runs, or null where unknown. The last run counts. */
function valuesAlong(line, isOld) {
  const found = new Map();
  for (const source of line) {
    const { changes = [], hinted = [], series } = sideOf(source);
    for (const key of hinted) found.set(key, null);
    for (const [key, old, now] of changes) {
      const cell = isOld ? old : now;
      const column = series.columns.find((each) => each.key === key) ?? { label: key };
      found.set(key, cell === null ? null : { column, cell, source });
    }
  }
  return [...found];
}

const knownValues = (entries) => [...entries].filter(([, value]) => value);

/** The runs whose edits only our side holds, and the value that each parameter had on it. */
function descentOf(ours, theirs) {
  const [mine, other] = [new Set(ours), new Set(theirs)];
  const own = ours.filter((node) => !other.has(node));
  const shared = ours.filter((node) => other.has(node));
  const start = ours[0].run.commit;
  // What the other side first replaced is what both had when they parted.
  const haveParted = shared.length > 0 || (start && start === theirs[0].run.commit);
  const replacing = haveParted ? theirs.filter((node) => !mine.has(node)).reverse() : [];
  const held = new Map([
    ...valuesAlong(shared, false),
    ...knownValues(valuesAlong(replacing, true)),
    ...valuesAlong(own, false),
    ...ownCells(ours.at(-1), true),
  ]);
  const inherited = own.filter((node) => node !== ours.at(-1) && !sideOf(node).sameCode);
  return { own, inherited, values: new Map(knownValues(held)) };
}

function pairedRows(ours, theirs) {
  return [...new Map([...ours, ...theirs])].map(([key, { column }]) => {
    const [a, b] = [ours.get(key), theirs.get(key)];
    const differs = !a || !b || cellText(a.cell) !== cellText(b.cell);
    return { key, name: column.label, isSeed: column.isSeed, a, b, differs };
  });
}

/** The runs that changed more than values, by an edit that only one of the two lines holds. */
function unsharedEdits(...lines) {
  const [ours, theirs] = lines.map(
    (line) => new Map(line.map((node) => [sideOf(node).furtherEdit, node])),
  );
  return [...ours, ...theirs]
    .filter(([edit]) => edit && ours.has(edit) !== theirs.has(edit))
    .map(([, node]) => node);
}

/** The parameters and results of two runs, the earlier edits of each, and the ways they differ. */
export function pairValues(a, b) {
  const [first, second] = [a, b].map(runAncestry);
  const [ours, theirs] = [descentOf(first, second), descentOf(second, first)];
  const results = pairedRows(ownCells(a, false), ownCells(b, false));
  for (const row of results) {
    const cells = [row.b?.cell, row.a?.cell];
    if (cells.every((cell) => typeof cell === "number")) row.difference = paperDifference(...cells);
  }
  const parameters = pairedRows(ours.values, theirs.values).sort((x, y) =>
    x.key < y.key ? -1 : 1,
  );
  const ways = [
    ...parameters.filter((row) => row.differs && !row.isSeed).map((row) => row.name),
    ...unsharedEdits(ours.own, theirs.own).map(({ run }) => `the edit of step ${run.step}`),
  ];
  return { parameters, results, ways, inherited: [ours.inherited, theirs.inherited] };
}
