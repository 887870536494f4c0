// A series' digest, in the words of `knoten digest`.

import { figure, h } from "../dom.js";
import { byId } from "../graph.js";
import { capped, nodeTarget, titled } from "../parts.js";
import { address } from "../route.js";

const DIGEST_LINES = 6;

function stepLink(id) {
  const node = byId.get(id);
  return h("a", { ...nodeTarget(node), title: node.title }, `step ${node.run.step}`);
}

/** The line of a keep, whose step and effect stand in columns. */
function keepLine({ text, run }) {
  const [, effect, rest] = text.match(/^step \S+ +([-+\d]\S*)? *(.*)$/s);
  return h("li.row.digest-keep", {}, stepLink(run), h("b", {}, effect), h("span", {}, rest));
}

function digestLine(item) {
  if (item.run) return keepLine(item);
  return h(
    "li.row",
    {},
    h("span", {}, item.text),
    item.runs && h("div.facts", {}, item.runs.map(stepLink)),
    item.command && h("pre.command", { tabindex: 0 }, item.command),
  );
}

/** What to say if the page holds only the first lines of a section. */
export function digestRest({ count, items }) {
  const text = `The page has the first ${items.length} of ${figure(count)}. `;
  return (
    count > items.length &&
    h("p.quiet", {}, text, h("code", {}, "knoten digest --all"), " lists them all.")
  );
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

export function digestPart({ series }) {
  const [counts, course, ...remarks] = series.head;
  const href = address({ view: "metric", metric: series.metric, series: series.name });
  return [
    h(
      "section.digest-head",
      {},
      h("p.quiet", {}, counts),
      h("p.digest-course", {}, course),
      remarks.map((text) => h("p", {}, text)),
      series.start && h("p", {}, h("a", { href }, "See the chart")),
    ),
    h("div.digest-sections", {}, series.sections.map(digestSection)),
  ];
}
