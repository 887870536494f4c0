// A series' digest, in the words of `knoten digest`, beside its chart.

import { figure, h, styled } from "../dom.js";
import { isNarrowed } from "../filters.js";
import { byId } from "../graph.js";
import { seriesChart } from "../metric.js";
import { capped, nodeLink, nodeTarget, titled } from "../parts.js";
import { address } from "../route.js";

const DIGEST_LINES = 6;
const DIGEST_WIDTH = { most: 1440, forTwoColumns: 1000 };

/** A command's text, in which backticks enclose code. */
const withCode = (text) =>
  text.split(/`([^`]+)`/).map((piece, place) => (place % 2 ? h("code", {}, piece) : piece));

function stepLink(id) {
  const node = byId.get(id);
  return h("a", { ...nodeTarget(node), title: node.title }, `step ${node.run.step}`);
}

function keepLine({ keep, effect, share, text }) {
  const node = byId.get(keep);
  const bar =
    share && styled(h("span.digest-share", {}, share), { backgroundSize: `${share} 3px` });
  return h(
    "li.row.digest-keep",
    {},
    h("span.quiet", {}, `step ${node.run.step}`),
    h("b", {}, effect),
    bar,
    h("span.digest-title", {}, text, nodeLink(node)),
  );
}

function digestLine(item) {
  if (item.keep) return keepLine(item);
  return h(
    "li.row",
    {},
    h("span", {}, item.name && [h("b", {}, item.name), ": "], withCode(item.text)),
    item.runs && h("div.facts", {}, item.runs.map(stepLink)),
    item.command && h("pre.command", { tabindex: 0 }, item.command),
  );
}

/** What to say if the page holds only the first lines of a section. */
export function digestRest({ count, items }) {
  const text = `The page has the first ${items.length} of ${figure(count)}. \`knoten digest --all\` lists them all.`;
  return count > items.length && h("p.quiet", {}, withCode(text));
}

function digestSection(section) {
  const plots = h("a", { href: address({ part: "parameters" }) }, "See their plots");
  return titled(
    section.title,
    section.count,
    h("p.quiet", {}, section.note, section.hasPlots && [section.note && ". ", plots]),
    capped(section.items, DIGEST_LINES, digestLine),
    digestRest(section),
  );
}

export function digestPart({ series, route, passes, room }) {
  const [counts, course, ...remarks] = series.head;
  const head = h(
    "section.digest-head",
    {},
    h("p.quiet", {}, counts),
    h("p.digest-course", {}, course),
    remarks.map((text) => h("p", {}, withCode(text))),
    isNarrowed(route) &&
      h("p.quiet", {}, "The digest is of the whole series, whatever the filters."),
  );
  const whole = Math.min(room.width, DIGEST_WIDTH.most) - (room.width > 700 ? 48 : 24);
  const isSplit = room.width >= DIGEST_WIDTH.forTwoColumns;
  const chart = seriesChart(series, route, passes, (isSplit ? (whole - 12) / 2 : whole) - 2, 360);
  return h(
    `div.digest-sections${isSplit ? ".split" : ""}`,
    {},
    isSplit
      ? inTwoColumns(head, chart, series.sections)
      : [head, chart, series.sections.map(digestSection)],
  );
}

/** The head and the chart at the top, and each section in the column that is shorter so far. */
function inTwoColumns(head, chart, sections) {
  const columns = [
    { children: [head], lines: 3 },
    { children: [chart], lines: chart ? 9 : 0 },
  ];
  for (const section of sections) {
    const shorter = columns[Number(columns[1].lines < columns[0].lines)];
    shorter.children.push(digestSection(section));
    shorter.lines += 2 + Math.min(section.items.length, DIGEST_LINES);
  }
  return columns.map(({ children }) => h("div.digest-sections", {}, children));
}
