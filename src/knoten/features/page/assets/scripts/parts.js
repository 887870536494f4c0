// The pieces that every view is made of. A status always has its sign and its word.

import { counted, figure, h, refill } from "./dom.js";
import { problemsOf } from "./graph.js";
import { typeset } from "./prose/formulas.js";
import { address } from "./route.js";

const SIGNS = {
  alive: "✓",
  kept: "✓",
  open: "○",
  dead: "✗",
  retracted: "⊘",
  superseded: "↷",
  discarded: "−",
  crashed: "↯",
};
const MORE_AT_ONCE = 100;
const RERUNS_SHOWN = 5;

export const signOf = (tone) => SIGNS[tone] ?? "•";

export const pill = (tone, text) => h(`span.pill.${tone}`, {}, text);

export function statusPills({ status, tone, inQuestion }) {
  const word = tone === "retracted" ? tone : status || "no status";
  return [pill(tone, `${signOf(tone)} ${word}`), inQuestion && pill("doubted", "? in question")];
}

export function pills(node) {
  return [
    statusPills(node),
    node.challengedBy && pill("doubted", "! challenged"),
    problemsOf.get(node.id)?.some((problem) => !problem.warning) && pill("dead", "△ breaks a rule"),
  ];
}

export const nodeTarget = (node) => ({ href: address({ node: node.id }), "data-node": node.id });

/** The one place where markup is parsed. knoten made it from markdown, with raw HTML escaped. */
export function markup(element, html) {
  element.innerHTML = html;
  return typeset(element);
}

/** Fills an element with a line of the node's markdown, which holds no link. */
function withLine(element, node, key) {
  element.dir = "auto";
  const html = node[`${key}Html`];
  if (!html) return refill(element, node[key]);
  element.classList.add("marked");
  return markup(element, html);
}

/** A title with its markdown shown. `node.title` is its plain text. */
export const titleOf = (node, element = h("span")) => withLine(element, node, "title");

/** The excerpt "why" or "reopen" with its markdown shown, if the node has it. */
export const excerptOf = (node, key, element = h("span")) =>
  node[key] && withLine(element, node, key);

export const nodeLink = (node) => titleOf(node, h("a.name", nodeTarget(node)));

export const words = (cause) => cause.replaceAll("_", " ");

/** For a small box, where `math.` would crowd out the word that matters. */
export const unprefixed = (status) => status.replace(/^\w+\./, "");

export function signed(number) {
  const digits = Math.abs(number).toLocaleString("en", { maximumSignificantDigits: 6 });
  return `${number < 0 ? "−" : "+"}${digits}`;
}

/** What a kept run's reruns gave, to stand beside its own draw. */
export function rerunsOf(run) {
  if (!run?.reruns) return "";
  const more = run.reruns.length - RERUNS_SHOWN;
  const values = run.reruns.slice(0, RERUNS_SHOWN).join(", ");
  return `reruns gave ${values}${more > 0 ? ` and ${more} more` : ""}`;
}

export function runFacts({ run }) {
  if (!run) return "";
  const change = run.difference === undefined ? "" : ` (${signed(run.difference)})`;
  const mark = run.within_noise ? " within noise" : "";
  const measured = run.value === undefined ? "" : `${run.metric} ${run.value}${change}${mark}, `;
  const later = run.keeps_since ? counted(run.keeps_since, "later run") : "no later run";
  const standing = `${measured}${later} ${run.keeps_since > 1 ? "were" : "was"} kept`;
  return run.reruns ? `${standing}; ${rerunsOf(run)}` : standing;
}

export function row(node, detail = runFacts(node)) {
  return h(
    "li.row",
    {},
    nodeLink(node),
    h("div.facts", {}, pills(node), detail && h("span", {}, detail)),
  );
}

/** A list that shows its first items, and more when asked. */
export function capped(items, first, render, selector = "ul.list") {
  const list = h(selector);
  let shown = 0;
  const button = h("button.more", { type: "button" });
  const last = h("li", {}, button);
  const show = (count) => {
    const added = items.slice(shown, shown + count).map((item) => render(item));
    shown += added.length;
    last.before(...added);
    button.textContent = `${figure(items.length - shown)} more`;
    if (shown === items.length) last.remove();
    return added[0];
  };
  // place.js reads how far the list was extended, and asks a new list for as much.
  const extend = (total) => {
    list.dataset.extended = total;
    return show(Math.max(0, total - shown));
  };
  list.addEventListener("extend", ({ detail }) => extend(detail));
  button.addEventListener("click", () =>
    extend(shown + MORE_AT_ONCE)
      .querySelector("a")
      ?.focus(),
  );
  list.append(last);
  show(items.length === first + 1 ? items.length : first);
  return list;
}

export function titled(title, count, ...children) {
  const heading = h("h2", {}, title, count > 0 && h("span.count", {}, figure(count)));
  return h("section", {}, heading, children);
}

export const notice = (title, ...text) => h("div.notice", {}, h("h2", {}, title), text);

export function menu(label, choices, chosen, choose) {
  const options = choices.map(([value, text]) =>
    h("option", { value, selected: value === chosen }, text),
  );
  const change = (event) => choose(event.target.value);
  return h("select", { "aria-label": label, "data-focus": label, change }, options);
}

export const action = (label, click) =>
  h("button", { type: "button", "data-focus": label, click }, label);

export const newestFirst = (list) =>
  list.toSorted((a, b) => (b.moved ?? "").localeCompare(a.moved ?? "", "en"));
