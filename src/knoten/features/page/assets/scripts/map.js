// What rests on what. A large graph is shown one neighbourhood at a time.

import { counted, figure, h, refill } from "./dom.js";
import { drawing, fillBox, isClutter, MOST_DRAWN, neighbourhood } from "./drawing.js";
import { byId, fallsWith, linksOf, nodes, otherEnd, restsOn, roles } from "./graph.js";
import { action, menu, pills, signed, unprefixed } from "./parts.js";
import { adjust, go } from "./route.js";

const STARTING_POINTS = 15;
const ZOOM_STEP = 1.3;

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

function mapTools({ members, wanted, centre }, passes, zoom) {
  const starts = [...new Set([centre, ...startingPoints(wanted)])].filter(Boolean);
  const whole = wanted.length <= MOST_DRAWN ? [["", "The whole graph"]] : [];
  const choices = [
    ...whole,
    ...starts.map((node) => [node.id, `Around: ${node.title.slice(0, 70)}`]),
  ];
  const drawn = [...members].filter((node) => passes.has(node)).length;
  return [
    menu("Centre", choices, centre?.id ?? "", (around) => go({ around })),
    action("−", () => zoom(1 / ZOOM_STEP)),
    action("+", () => zoom(ZOOM_STEP)),
    action("Fit", () => zoom(0)),
    h(
      "span.quiet",
      {},
      `${figure(drawn)} of ${counted(passes.size, "node")}${centre || drawn === passes.size ? "" : "; filter for gates and runs"}`,
    ),
  ];
}

/** It gives way to a long status, and to a warning. */
function kindLabel(node) {
  const crowded = node.status.length > 12 || node.inQuestion || node.challengedBy;
  const change = node.run?.difference;
  if (crowded || change === undefined) return !crowded && h("span.kind", {}, node.type);
  if (!node.run.within_noise) return h("span.kind", {}, signed(change));
  return h("span.kind", { title: signed(change) }, "within noise");
}

function legend(chosen, beneath, above) {
  if (!chosen)
    return h(
      "span.quiet.hint",
      {},
      "An arrow points at what a node builds on. A dashed one carries no doubt.",
    );
  return [
    h("span.key.beneath", {}, `rests on ${figure(beneath.size)}`),
    h("span.key.above", {}, `${figure(above.size)} would fall with it`),
    action("Centre on it", () => go({ around: chosen.id })),
  ];
}

export function map(route, passes, room) {
  const scope = mapMembers(route, passes);
  const { members, centre } = scope;
  const drawn = drawing(members, { ...room, height: room.height - 60 });
  const key = h("div.legend");
  const update = ({ node, around }) => {
    const chosen = byId.get(node);
    if (chosen && !members.has(chosen) && around !== node) return adjust({ around: node });
    const [beneath, above] = chosen ? [restsOn(chosen), fallsWith(chosen)] : [new Set(), new Set()];
    const role = (each) =>
      each === chosen ? "chosen" : above.has(each) ? "above" : beneath.has(each) ? "beneath" : "";
    for (const [each, box] of drawn.boxes) {
      const hidden = new Set(
        linksOf(each)
          .map((link) => otherEnd(link, each))
          .filter((other) => !members.has(other) && other.type !== roles.gate),
      );
      const adjacent = linksOf(each).some((link) => otherEnd(link, each) === chosen);
      const faint = chosen ? !role(each) && !adjacent : !passes.has(each);
      const more =
        hidden.size > 0 &&
        h("span", { title: "Linked nodes that are not drawn" }, `· ${figure(hidden.size)} more`);
      fillBox(
        box,
        each,
        `${each.tone} ${role(each)} ${faint ? "faint" : ""}`,
        pills({ ...each, status: unprefixed(each.status) }),
        kindLabel(each),
        more,
      );
    }
    for (const [{ upper, lower, carries, closes }, line] of drawn.lines) {
      const bears = Boolean(carries || closes);
      line.classList.toggle(
        "above",
        bears && above.has(upper) && (lower === chosen || above.has(lower)),
      );
      line.classList.toggle(
        "beneath",
        bears && beneath.has(lower) && (upper === chosen || beneath.has(upper)),
      );
      line.classList.toggle("faint", Boolean(chosen) && !(role(upper) && role(lower)));
    }
    refill(key, legend(chosen, beneath, above));
    drawn.reveal(chosen);
  };
  const tools = h("div.tools", {}, mapTools(scope, passes, drawn.zoom), key);
  const mounted = () =>
    drawn.reveal(byId.get(route.node) ?? centre ?? [...drawn.boxes.keys()][0], "center");
  return { element: h("div.stage", {}, tools, drawn.element), update, mounted };
}
