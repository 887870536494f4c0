// A run's edit, in colour.

import { counted, h } from "../dom.js";
import { byId, data } from "../graph.js";
import { address } from "../route.js";
import { runIndex } from "./data.js";

const DIFF_KINDS = { "+": "diff-added", "-": "diff-removed", "@": "diff-hunk" };
const HUNK_START = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/;

/** The places of the lines that name a new file. Within a hunk, `+++ x` adds the line `++ x`. */
function fileHeaders(lines) {
  const places = new Set();
  let due = 0; // the hunk's lines that are yet to come, in the old file and the new one together
  for (const [place, line] of lines.entries()) {
    const [isHunk, oldLines = 1, newLines = 1] = line.match(HUNK_START) ?? [];
    if (isHunk) due = Number(oldLines) + Number(newLines);
    else if (due > 0) due -= { "+": 1, "-": 1, "\\": 0 }[line[0]] ?? 2;
    else if (line.startsWith("+++ ") && lines[place - 1]?.startsWith("--- ")) places.add(place);
  }
  return places;
}

/** Each line in its colour. A file's name stands in place of the lines of its header. */
function diffLines(text) {
  const lines = text.split(/\r?\n/);
  const headers = fileHeaders(lines);
  const isPreamble = (line, place) =>
    /^(diff --git|index) /.test(line) && [2, 3, 4].some((ahead) => headers.has(place + ahead));
  return lines.map((line, place) => {
    if (headers.has(place + 1) || isPreamble(line, place)) return null;
    if (!headers.has(place)) return h("span", { class: DIFF_KINDS[line[0]] }, line || " ");
    const named = line === "+++ /dev/null" ? lines[place - 1] : line;
    return h("span.diff-file", {}, named.replace(/^.{4}([ab]\/)?/, ""));
  });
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
  const lines = h("code", {}, diffLines(text));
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
