// The whole record of the chosen node.

import { counted, figure, groupBy, h } from "./dom.js";
import { byId, chainOfDoubt, data, images, inverse, problemsOf } from "./graph.js";
import {
  action,
  capped,
  nodeLink,
  nodeTarget,
  pill,
  pills,
  row,
  runFacts,
  titleOf,
  words,
} from "./parts.js";
import { plot, prose } from "./prose/body.js";
import { resizeButton, smallRecord } from "./prose/room.js";
import { address, go } from "./route.js";
import { runEdit } from "./runs/edit.js";

const FIRST_LINKS = 6;
const LONG_TITLE = 200;

const part = (title, ...children) => h("section", {}, h("h3", {}, title), children);
const callout = (tone, title, ...children) =>
  h(`div.callout.${tone}`, {}, h("b", {}, title), children);
const linkTo = (id) => (byId.has(id) ? nodeLink(byId.get(id)) : id);

/** `prov:wasDerivedFrom` reads better as "was derived from". */
const spoken = (rel) =>
  rel.replace(/^\w+:/, "").replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);

/** A field's value, as a link if it is a web address. */
function fieldValue(text) {
  if (!/^https?:\/\/\S+$/i.test(text)) return h("bdi", {}, text);
  return h("a", { href: text, target: "_blank", rel: "noopener noreferrer" }, text);
}

function pairTable(pairs) {
  return h(
    "dl",
    {},
    pairs.map(([name, value]) => [h("dt", {}, name), h("dd", {}, fieldValue(value))]),
  );
}

/** What `lean blockers` lists beneath a statement. */
function blockerList({ id, blockers: { first, total } }) {
  const line = ([key, reason]) =>
    byId.has(key) ? row(byId.get(key), reason) : h("li.row", {}, `${key}: ${reason}`);
  const rest = total - first.length;
  return callout(
    "doubted",
    `Held back by ${counted(total, "other statement")}`,
    h("ul.list.blockers", {}, first.map(line)),
    rest > 0 &&
      h("p", {}, `${figure(rest)} more: `, h("code", {}, `knoten lean blockers ${id} --all`)),
  );
}

function warnings(node) {
  const beyond = (id, fallen) =>
    h(
      "li",
      {},
      `${id}, which is not on this page, ${id === fallen ? "fell" : `rests on ${fallen}`}`,
    );
  const step = ({ rel, node: next, id, fallen }) =>
    next ? row(next, `link: ${spoken(rel)}`) : beyond(id, fallen);
  return [
    node.inQuestion &&
      callout(
        "doubted",
        "In question, along this chain",
        capped(chainOfDoubt(node), FIRST_LINKS, step, "ol.list"),
      ),
    node.retractedBy && callout("retracted", "Retracted by", linkTo(node.retractedBy)),
    node.challengedBy?.map((id) => callout("doubted", "Challenged by", linkTo(id))),
    node.unblocked && callout("open", "Unblocked", node.unblocked),
    node.effective &&
      callout(
        "other",
        `In effect ${node.effective[0] || "unset"}${node.effective[1] ? ", as it rests on" : ""}`,
        linkTo(node.effective[1]),
      ),
    node.blockers && blockerList(node),
    node.excuses?.map(([id, reason]) =>
      callout("other", "Stands despite", linkTo(id), h("p", { dir: "auto" }, reason)),
    ),
    node.mount && callout("other", "From the mount", node.mount),
    node.sealedBy && callout("other", "Sealed by", node.sealedBy),
    node.sealedBy === "" && callout("doubted", "Not sealed", "It was edited by hand."),
    node.amended?.map((text) => callout("other", "Amended", text)),
    problemsOf
      .get(node.id)
      ?.map(({ rule, message, warning }) => callout(warning ? "doubted" : "dead", rule, message)),
  ];
}

/** The title. A long one is smaller, and shows its first lines until the rest is asked for. */
function recordTitle(node) {
  if (node.title.length <= LONG_TITLE) return titleOf(node, h("h2"));
  const heading = titleOf(node, h("h2.long.cut"));
  const click = ({ currentTarget: button }) => {
    const isCut = heading.classList.toggle("cut");
    button.ariaExpanded = !isCut;
    button.textContent = isCut ? "Whole title" : "Less";
  };
  const about = { type: "button", "aria-expanded": "false", "data-focus": "whole title", click };
  return [heading, h("button.more.whole-title", about, "Whole title")];
}

function reproduction({ repro }) {
  if (!repro) return null;
  const command = new Map(repro).get("cmd");
  return part(
    command ? "To run it again" : "Code",
    command && h("pre.command", { tabindex: 0 }, command),
    pairTable(repro.filter(([name]) => name !== "cmd" && name !== "row")),
  );
}

function attachments({ files = [] }, body) {
  const shown = new Set([...body.querySelectorAll("img")].map((image) => image.dataset.file));
  const file = (path) => {
    const why = data.leftOut.includes(path) ? "too large for this page" : "in the graph's folder";
    const picture = images.has(path) && plot(path, path);
    return h("li.row", {}, picture, h("code", {}, path), !picture && h("span.quiet", {}, why));
  };
  const rest = files.filter((path) => !shown.has(path));
  return rest.length > 0 && part("Files", capped(rest, FIRST_LINKS, file));
}

function linkLists(node) {
  const outward = (node.links ?? []).map(([rel, id]) => [`→ ${spoken(rel)}`, id]);
  const inward = node.in.map(({ rel, from }) => [`← ${spoken(inverse(rel))}`, from.id]);
  const line = ([, id]) =>
    byId.has(id)
      ? row(byId.get(id))
      : h(
          "li.row",
          {},
          id,
          data.elsewhere.includes(id) ? pill("other", "elsewhere") : pill("dead", "missing"),
        );
  return [...groupBy([...outward, ...inward], ([label]) => label)].map(([label, links]) =>
    part(label, capped(links, FIRST_LINKS, line)),
  );
}

function commitList({ commits }) {
  const line = ({ hash, date, author, subject, status, footers }) =>
    h(
      "li.row",
      {},
      h("span", { dir: "auto" }, subject),
      h(
        "div.facts",
        {},
        [hash?.slice(0, 7), date?.slice(0, 10), author, status].filter(Boolean).join(" · "),
      ),
      pairTable(Object.entries(footers)),
    );
  return commits && part("Commits", capped(commits, FIRST_LINKS, line));
}

export function record(id) {
  const node = byId.get(id);
  const close = action("Close", () => go({ node: "" }));
  if (!node) return [h("div.tools", {}, close), h("p", {}, `This page has no node “${id}”.`)];
  const body = prose(node);
  const dates = [...new Set([node.created, node.moved])].filter(Boolean).join(" to ");
  const onMap = h(
    "a",
    { href: address({ view: "map", around: "", ...smallRecord() }) },
    "On the map",
  );
  const fields = [["tags", node.tags?.join(", ")], ...(node.fields ?? []), ["file", node.path]];
  return [
    h("div.tools", {}, h("a.id", nodeTarget(node), node.id), onMap, resizeButton(), close),
    recordTitle(node),
    h(
      "div.facts",
      {},
      pills(node),
      [node.type, node.cause && words(node.cause), dates, runFacts(node)]
        .filter(Boolean)
        .join(" · "),
    ),
    warnings(node),
    body,
    node.results && part("Results", pairTable(node.results)),
    runEdit(node),
    reproduction(node),
    attachments(node, body),
    linkLists(node),
    commitList(node),
    node.path && part("Details", pairTable(fields.filter(([, value]) => value))),
  ];
}
