// What rests on what. A large graph is shown one neighbourhood at a time.

import { counted, figure, groupBy, h, refill } from "../dom.js";
import { byId, fallsWith, linksOf, nodes, otherEnd, restsOn, roles } from "../graph.js";
import { action, capped, menu, nodeLink, pills, row, signed, unprefixed } from "../parts.js";
import { adjust, currentRoute, go } from "../route.js";
import { drawing, heldBack, isClutter, MOST_DRAWN, neighbourhood, subjectOf } from "./drawing.js";
import { labelsOf } from "./labels.js";

const STARTING_POINTS = 15;
const ZOOM_STEP = 1.3;
const MOST_ADDED = 60;
const MENU_LETTERS = 60;
const FIRST_LISTED = 20;

// The node whose fall the drawing was widened for. It stays while the reader moves among the added.
let widenedFor = "";

/** The questions, the falls that shake most, and the best-connected nodes. */
function startingPoints(candidates) {
  const shaken = new Map();
  for (const { doubt } of nodes) if (doubt) shaken.set(doubt[0], (shaken.get(doubt[0]) ?? 0) + 1);
  const degree = (node) => node.in.length + node.out.length;
  const weight = (node) =>
    node.type === roles.question && degree(node)
      ? Infinity
      : degree(node) + (shaken.get(node.id) ?? 0);
  return candidates.toSorted((a, b) => weight(b) - weight(a)).slice(0, STARTING_POINTS);
}

/** What to draw: everything if it fits, or else what lies around a centre. */
export function mapMembers(route, passes) {
  const narrowed = passes.size < nodes.length;
  const tidy = [...passes].filter((node) => !isClutter(node));
  const wanted = (narrowed && passes.size <= MOST_DRAWN) || !tidy.length ? [...passes] : tidy;
  const asked = byId.get(route.around);
  if (!asked && wanted.length <= MOST_DRAWN) return { members: new Set(wanted), wanted };
  const centre = asked ?? byId.get(route.node) ?? startingPoints(wanted)[0];
  // With a filter, nodes that fail it stay in as faint stepping stones.
  const allowed = (node, from) => from === centre || !isClutter(node);
  return { members: neighbourhood(centre, allowed), wanted, centre };
}

const limiterOf = (node) => byId.get(node?.effective?.[1]);

/** What holds a node back: that which sets its effective status, and a statement's blockers. */
function holdersOf(node) {
  const blockers = (node?.blockers?.first ?? []).map(([id]) => byId.get(id));
  return [...new Set([limiterOf(node), ...blockers])].filter(Boolean);
}

/** The members, and the nearest of what would fall with a node, each with the way to it. */
function widened(members, node) {
  if (!node) return members;
  const all = new Set([...members, node, ...holdersOf(node)]);
  const { falling, cameFrom } = fallsWith(node);
  for (const each of falling) {
    if (all.size >= members.size + MOST_ADDED) break;
    for (let step = each; step && !all.has(step); step = cameFrom.get(step)) all.add(step);
  }
  return all;
}

function mapTools({ wanted, centre }, view) {
  const starts = [...new Set([centre, ...startingPoints(wanted)])].filter(Boolean);
  const whole = wanted.length <= MOST_DRAWN ? [["", "The whole graph"]] : [];
  const places = [...labelsOf(starts, MENU_LETTERS)].map(([node, label]) => [
    node.id,
    `Around: ${label.length > MENU_LETTERS ? `${label.slice(0, MENU_LETTERS)}…` : label}`,
  ]);
  return [
    menu("Centre", [...whole, ...places], centre?.id ?? "", (around) => go({ around })),
    action("−", () => view().zoom(1 / ZOOM_STEP)),
    action("+", () => view().zoom(ZOOM_STEP)),
    action("Fit", () => view().fit()),
  ];
}

function drawnCount(members, passes, centre) {
  const drawn = [...members].filter((node) => passes.has(node)).length;
  const advice = centre || drawn === passes.size ? "" : "; filter for gates and runs";
  return `${figure(drawn)} of ${counted(passes.size, "node")}${advice}`;
}

/** It gives way to a long status, and to a warning. */
function kindLabel(node) {
  const crowded = node.status.length > 12 || node.inQuestion || node.challengedBy;
  const change = node.run?.difference;
  if (crowded || change === undefined) return !crowded && h("span.kind", {}, node.type);
  if (!node.run.within_noise) return h("span.kind", {}, signed(change));
  return h("span.kind", { title: signed(change) }, "within noise");
}

function undrawnLinks(node, members) {
  const hidden = new Set(
    linksOf(node)
      .map((link) => otherEnd(link, node))
      .filter((other) => !members.has(other) && other.type !== roles.gate),
  );
  const about = { title: "Linked nodes that are not drawn" };
  return hidden.size > 0 && h("span", about, `· ${figure(hidden.size)} more`);
}

function undrawnFalls(falling) {
  const summary = h(
    "summary",
    { "data-focus": "Not drawn" },
    `${figure(falling.length)} not drawn`,
  );
  const list = h("div", { "data-scroll": "not drawn" }, capped(falling, FIRST_LISTED, row));
  return falling.length > 0 && h("details.undrawn", {}, summary, list);
}

function legend({ chosen, beneath, above }, members) {
  if (!chosen) {
    const hint = "An arrow points at what a node builds on. A dashed one carries no doubt.";
    return h("span.quiet", {}, hint);
  }
  const [holder, ...others] = holdersOf(chosen);
  const more = Math.max(others.length, (chosen.blockers?.total ?? 0) - 1);
  return [
    h("span.key.beneath", {}, `rests on ${figure(beneath.size)}`),
    h("span.key.above", {}, `${figure(above.size)} would fall with it`),
    undrawnFalls([...above].filter((node) => !members.has(node))),
    action("Centre on it", () => go({ around: chosen.id })),
    holder &&
      h(
        "span.key.limiter",
        {},
        more ? `held back by ${figure(more + 1)}, such as ` : "held back by ",
        nodeLink(holder),
      ),
  ];
}

function lightBoxes(drawn, { chosen, beneath, above }, passes) {
  const holding = groupBy(nodes.filter(limiterOf), limiterOf);
  const holders = holdersOf(chosen);
  for (const node of drawn.members) {
    const looks = Object.entries({
      chosen: node === chosen,
      above: above.has(node),
      beneath: beneath.has(node),
      limiter: holders.includes(node),
    }).flatMap(([look, applies]) => (applies ? [look] : []));
    const faint = chosen ? !looks.length : !passes.has(node);
    const facts = [
      pills({ ...node, status: unprefixed(node.status) }),
      kindLabel(node),
      node.tone !== "discarded" && undrawnLinks(node, drawn.members), // it would be its parent
    ];
    const note = heldBack(node.effective, holding.get(node)?.length);
    drawn.fill(node, [node.tone, ...looks, faint ? "faint" : ""].join(" "), facts, note);
  }
}

function lightLines(drawn, { chosen, beneath, above }) {
  const isLit = (node) => node === chosen || above.has(node) || beneath.has(node);
  const joins = (set, near, far) => set.has(far) && (near === chosen || set.has(near));
  const rises = ({ upper, lower, carries }) => carries && joins(above, lower, upper);
  const sinks = ({ upper, lower, carries }) => carries && joins(beneath, upper, lower);
  const isAside = ({ upper, lower }) => Boolean(chosen) && !(isLit(upper) && isLit(lower));
  for (const [line, links] of drawn.lines) {
    line.classList.toggle("above", links.some(rises));
    line.classList.toggle("beneath", links.some(sinks));
    line.classList.toggle("faint", links.every(isAside));
  }
}

function lighting(chosen) {
  if (!chosen) return { beneath: new Set(), above: new Set() };
  return { chosen, beneath: restsOn(chosen), above: fallsWith(chosen).falling };
}

export function map(route, passes, room) {
  const scope = mapMembers(route, passes);
  const [count, key] = [h("span.quiet"), h("div.legend")];
  const membersFor = (id) => widened(scope.members, byId.get(id));
  const draw = (members) => {
    const added = members.size > scope.members.size ? widenedFor : "";
    const hasNotes = nodes.some((node) => node.effective);
    const subject = `${subjectOf(route)} ${added}`;
    return drawing(members, { ...room, height: room.height - 90 }, { subject, hasNotes });
  };
  if (!currentRoute().node) widenedFor = "";
  let drawn = draw(membersFor(widenedFor));

  /** Draws again if the choice needs other nodes. The focus stays on the node that has it. */
  const makeRoomFor = (id) => {
    const members = membersFor(id);
    const isEnough = [...members].every((node) => drawn.members.has(node));
    if (isEnough && (id || members.size === drawn.members.size)) return;
    widenedFor = id;
    const [old, focused] = [drawn, byId.get(document.activeElement.dataset?.node)];
    const hadFocus = old.view.element.contains(document.activeElement);
    drawn = draw(members);
    old.view.element.replaceWith(drawn.view.element);
    if (hadFocus) drawn.boxes.get(focused)?.focus({ preventScroll: true });
  };
  const update = ({ node, around }) => {
    const chosen = byId.get(node);
    if (chosen && !drawn.members.has(chosen) && around !== node) return adjust({ around: node });
    makeRoomFor(chosen?.id ?? "");
    const lit = lighting(chosen);
    lightBoxes(drawn, lit, passes);
    lightLines(drawn, lit);
    refill(count, drawnCount(drawn.members, passes, scope.centre));
    refill(key, legend(lit, drawn.members));
    const first = chosen ?? scope.centre ?? [...drawn.boxes.keys()][0];
    const wanted = [first, ...holdersOf(chosen), ...lit.above, ...lit.beneath];
    // Closing the record leaves the reader where they are.
    if (chosen || !drawn.wasShown()) drawn.reveal(wanted, chosen?.id);
    else drawn.view.settle();
  };
  const tools = h(
    "div.tools",
    {},
    mapTools(scope, () => drawn.view),
    count,
  );
  return { element: h("div.stage.map", {}, tools, key, drawn.view.element), update };
}
