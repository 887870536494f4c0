// Titles for small boxes. Those that would be cut alike give up what they share.

import { groupBy, h } from "../dom.js";
import { titleOf } from "../parts.js";

const KEPT_LETTERS = 12;
const GAP = " … ";
const MOST_CUTS = 2;
const WIDE = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}]/u;

/** As much of a text as fits in the room of so many Latin letters. */
function leading(text, room) {
  let left = room;
  const fits = (letter) => {
    left -= WIDE.test(letter) ? 2 : 1;
    return left >= 0;
  };
  return [...text.slice(0, 2 * room)].filter(fits).join("");
}

/** Where some texts part: at the start of that word, unless the word is long. */
function parting([first, ...others]) {
  let shared = "";
  for (const letter of first) {
    if (!others.every((other) => other.startsWith(letter, shared.length))) break;
    shared += letter;
  }
  return shared.replace(/(?<=\s)\S{1,12}$/u, "").length;
}

/** A formula cannot be cut, as what was left of it could not be typeset. */
const hasFormula = (node) => node.titleHtml?.includes('<code class="formula');

const wholeWords = (text) => text.replace(/\s\S*$/, "");

/** A long id loses the parts before the one in which it differs from others, at `from`. */
function shortId(id, from, room) {
  if (id.length <= room / 2 || from <= KEPT_LETTERS) return id;
  return `…${id.slice(id.slice(0, from).search(/[\p{L}\p{N}]{0,6}$/u))}`;
}

/** A label for each node, of which no two agree in their first `room` letters. */
export function labelsOf(members, room) {
  const labels = new Map([...members].map((node) => [node, node.title]));
  const alike = () =>
    [...groupBy(members, (node) => leading(labels.get(node), room)).values()].filter(
      (group) => group.length > 1,
    );
  for (let cuts = 1; cuts <= MOST_CUTS; cuts++) {
    for (const group of alike().filter((each) => !each.some(hasFormula))) {
      const texts = group.map((node) => labels.get(node));
      const from = parting(texts);
      const spare = room - GAP.length - Math.max(...texts.map((text) => text.length - from));
      const head = wholeWords(leading(texts[0], Math.max(KEPT_LETTERS * cuts, spare)));
      if (new Set(texts).size === 1 || from <= head.length + GAP.length) continue;
      for (const node of group) labels.set(node, head + GAP + labels.get(node).slice(from));
    }
  }
  for (const group of alike()) {
    const from = parting(group.map((node) => node.id));
    for (const node of group)
      labels.set(node, `${shortId(node.id, from, room)}: ${labels.get(node)}`);
  }
  return labels;
}

/** A label as an element, in which a title that was left whole shows its markdown. */
export function labelElement(node, label) {
  if (label === node.title) return titleOf(node, h("span.title"));
  const isWhole = label.endsWith(node.title);
  const parts = isWhole ? [label.slice(0, -node.title.length), titleOf(node)] : label;
  return h("span.title", { dir: "auto" }, parts);
}
