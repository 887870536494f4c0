// A run's edit, in colour.

import { counted, h } from "../dom.js";
import { byId, data } from "../graph.js";
import { address } from "../route.js";
import { runIndex } from "./data.js";

const DIFF_KINDS = { "+": "diff-added", "-": "diff-removed", "@": "diff-hunk" };

function diffLine(line, place, lines) {
  const namesOld = (at) => lines[at]?.startsWith("--- ") && lines[at + 1]?.startsWith("+++ ");
  if (namesOld(place) || /^index \w+\.\.\w+/.test(line)) return null;
  if (
    line.startsWith("diff --git ") &&
    lines.slice(place, place + 4).some((_, n) => namesOld(place + n))
  )
    return null;
  if (namesOld(place - 1)) {
    const header = line === "+++ /dev/null" ? lines[place - 1] : line;
    return h("span.diff-file", {}, header.replace(/^.{4}([ab]\/)?/, ""));
  }
  return h("span", { class: DIFF_KINDS[line[0]] }, line || " ");
}

/** The edit of a run, or why the page lacks it. Null if the run has none. */
export function editOf(node, place) {
  const { edits, editsLeftOut } = runIndex();
  if (editsLeftOut.has(node.id)) {
    const why = data.edits.wanted
      ? `This edit did not fit in the ${data.edits.budget / 1e6} MB that the page has for edits.`
      : [
          "Edits are source code, and only ",
          h("code", {}, "knoten viz --edits"),
          " includes them.",
        ];
    return h("p.quiet", {}, why);
  }
  if (!edits.has(node.id)) return null;
  const { text, linesCut } = edits.get(node.id);
  const lines = h("code", {}, text.split(/\r?\n/).map(diffLine));
  return [
    h("pre.run-diff", { tabindex: 0, "data-scroll": `edit in ${place}` }, lines),
    linesCut > 0 && h("p.quiet", {}, `It is cut here, before ${counted(linesCut, "more line")}.`),
  ];
}

/** The part of a run's record that says what it changed. */
export function runEdit(node) {
  if (!node.run) return null;
  const [edit, base] = [editOf(node, "record"), byId.get(node.run.built_on)];
  if (!edit && !base) return null;
  const sides = { a: base?.id, b: node.id, series: node.run.series };
  const href = address({ view: "runs", node: "", part: "compare", ...sides });
  const link = base && h("p", {}, h("a", { href }, "Compare it with the run that it built on"));
  return h("section.run-edit", {}, h("h3", {}, "Edit"), edit, link);
}
