// The history, replayed: how many claims stood at each commit, and which rose or fell.

import { figure, groupBy, h, refill, styled, svg } from "../dom.js";
import { byId, data, nodes, toneOf } from "../graph.js";
import {
  action,
  capped,
  nodeLink,
  notice,
  pill,
  signOf,
  statusPills,
  unprefixed,
} from "../parts.js";
import { adjust } from "../route.js";
import { drawing, heldBack, subjectOf } from "./drawing.js";
import { mapMembers } from "./map.js";

const LAYERS = {
  alive: "✓ standing",
  open: "○ open",
  doubted: "? in question",
  dead: "✗ fallen",
  other: "• other",
};
const PLAYING_TIME = 20_000;
const SLOWEST_STEP = 900;
const FIRST_CHANGES = 20;
const MOST_SPACED_BARS = 60;

const standingAt = ([status, inQuestion]) => ({ status, tone: toneOf(status), inQuestion });

function layerOf([status, inQuestion]) {
  const merged = { kept: "alive", retracted: "dead" }[toneOf(status)] ?? toneOf(status);
  return inQuestion ? "doubted" : merged in LAYERS ? merged : "other";
}

/** A frame names each value once, with the nodes that have it. This gives each node with its value. */
const byNode = (groups) =>
  groups.flatMap(([value, positions]) => positions.map((at) => [data.frameIds[at], value]));

function statesAt(last) {
  const states = new Map();
  for (const frame of data.frames.slice(0, last + 1)) {
    for (const [id, state] of byNode(frame.changes)) states.set(id, state);
  }
  return states;
}

function tallies(included) {
  const states = new Map();
  const counts = Object.fromEntries(Object.keys(LAYERS).map((layer) => [layer, 0]));
  const add = (state, count) => {
    if (state) counts[layerOf(state)] += count;
  };
  return data.frames.map((frame) => {
    for (const [id, state] of byNode(frame.changes).filter(([id]) => included(id))) {
      add(states.get(id), -1);
      add(state, 1);
      states.set(id, state);
    }
    return { ...counts };
  });
}

/** The other nodes are mostly discarded runs, which would flatten the claims. */
function stackedBars(tally) {
  const counts = tally.map((each) => ({ ...each, other: 0 }));
  const total = (each) => Object.values(each).reduce((sum, count) => sum + count);
  const height = Math.max(1, ...counts.map(total));
  const columns = counts.map((each, x) => {
    let y = height;
    const pieces = Object.entries(each).map(([layer, count]) => {
      y -= count;
      return count > 0 && svg("rect", { class: layer, x, y, width: 1, height: count });
    });
    return svg("g", { click: () => adjust({ at: String(x + 1) }) }, pieces);
  });
  const box = {
    class: counts.length > MOST_SPACED_BARS ? "stack-chart" : "stack-chart spaced",
    viewBox: `0 0 ${counts.length} ${height}`,
    preserveAspectRatio: "none",
  };
  return { columns, picture: svg("svg", { ...box, "aria-hidden": "true" }, columns) };
}

/** The day in the reader's zone, as `--as-of` takes it. */
function dayOf(time) {
  const date = new Date(time * 1000);
  const parts = [date.getFullYear(), date.getMonth() + 1, date.getDate()];
  return parts.map((part) => String(part).padStart(2, "0")).join("-");
}

const commitFacts = ([commit, time, author]) => [time && dayOf(time), commit?.slice(0, 7), author];
const dotted = (facts) => facts.filter(Boolean).join(" · ");

function nameOf(id) {
  if (byId.has(id)) return nodeLink(byId.get(id));
  return data.gone.find(([each]) => each === id)?.[1] || id;
}

function formerly(was, now) {
  if (!was) return "new";
  const [status, inQuestion, effective] = was;
  if (status !== now?.[0]) return status ? `was ${status}` : "had no status";
  if (inQuestion !== now[1]) return inQuestion ? "was in question" : "was sound";
  return effective ? `was in effect ${effective[0] || "unset"}` : "";
}

function changeRow(id, was, now) {
  const [effective, limiter] = now?.[2] ?? [];
  const state = now ? statusPills(standingAt(now)) : pill("other", `${signOf("other")} removed`);
  const limit = [
    `in effect ${effective || "unset"}`,
    limiter && [", held back by ", nameOf(limiter)],
  ];
  return h(
    "li.row",
    {},
    nameOf(id),
    h("div.facts", {}, state, formerly(was, now)),
    now?.[2] && h("div.limit", {}, limit),
  );
}

/** A frame's changes under its subject. Falls that another commit made go under that one's. */
function story(place, included) {
  const { caption, commits, changes, falls } = data.frames[place];
  const [earlier, causes] = [statesAt(place - 1), new Map(byNode(falls))];
  const gravity = ([, state]) =>
    state ? ["open", "alive", "doubted", "dead"].indexOf(layerOf(state)) : 0;
  const shown = new Map(byNode(changes).filter(([id]) => included(id)));
  const list = (ids) =>
    capped(ids, FIRST_CHANGES, (id) => changeRow(id, earlier.get(id), shown.get(id)));
  const isApart = (id) => causes.has(id) && (commits > 1 || causes.get(id)[0] !== caption[0]);
  const apart = groupBy(
    [...causes.keys()].filter((id) => shown.has(id) && isApart(id)),
    (id) => causes.get(id),
  );
  const fall = ([cause, ids]) =>
    h(
      "li.cause",
      {},
      h("p.quiet", {}, dotted(commitFacts(cause))),
      h("h3", {}, cause[3]),
      list(ids),
    );
  const rest = [...shown].filter(([id]) => !isApart(id)).sort((a, b) => gravity(b) - gravity(a));
  return [
    h("p.quiet", {}, dotted([`${place + 1} of ${data.frames.length}`, ...commitFacts(caption)])),
    h(
      "h2",
      { dir: "auto" },
      commits > 1 ? `${figure(commits)} commits, up to “${caption[3]}”` : caption[3],
    ),
    apart.size > 0 && capped([...apart], 5, fall),
    apart.size > 0 && rest.length > 0 && h("h3.others", {}, "Other changes"),
    list(rest.map(([id]) => id)),
  ];
}

/** The record is today's, so this says how to read that of an earlier step. */
function recordHint({ caption: [commit] }) {
  if (!commit) return null;
  const command = h("code", {}, `knoten show ID --as-of ${commit.slice(0, 7)}`);
  return h("p.quiet.hint", {}, "A node opens as it is today. To read it as it was: ", command);
}

function showStates(drawn, states, changed) {
  const limiters = [...states.values()].map((state) => state?.[2]?.[1]);
  const holding = groupBy(limiters, (id) => id);
  for (const node of drawn.members) {
    const state = states.get(node.id);
    if (!state) {
      drawn.fill(node, "unborn", states.has(node.id) ? "removed" : "not yet");
      continue;
    }
    const then = standingAt(state);
    drawn.fill(
      node,
      `${then.tone} ${changed.has(node.id) ? "chosen" : ""}`,
      statusPills({ ...then, status: unprefixed(then.status) }),
      heldBack(state[2], holding.get(node.id)?.length),
    );
  }
  const isThere = ({ from, to }) => states.get(from.id) && states.get(to.id);
  for (const [line, links] of drawn.lines) line.classList.toggle("faint", !links.some(isThere));
}

function player(slider) {
  let timer = null;
  const stop = () => {
    clearInterval(timer);
    timer = null;
    button.textContent = "Play";
    button.removeAttribute("data-busy");
  };
  const advance = () => {
    if (!slider.isConnected || slider.value === slider.max) stop();
    else adjust({ at: String(Number(slider.value) + 1) });
  };
  const button = action("Play", () => {
    if (timer) return stop();
    if (slider.value === slider.max) adjust({ at: "1" });
    timer = setInterval(advance, Math.min(SLOWEST_STEP, PLAYING_TIME / data.frames.length));
    button.textContent = "Pause";
    button.setAttribute("data-busy", ""); // new data waits, as a redraw would stop the play
  });
  return button;
}

export function timeline(route, passes, room) {
  const { frames } = data;
  if (!frames.length) {
    const how = h(
      "p",
      {},
      "The timeline replays commits. Commit your work with git or knoten sync, and write this page again.",
    );
    return { element: notice("There is no history in this page", how) };
  }
  const included = (id) =>
    passes.has(byId.get(id)) || (!byId.has(id) && passes.size === nodes.length);
  const counts = tallies(included);
  const { columns, picture } = stackedBars(counts);
  const input = (event) => adjust({ at: event.target.value });
  const slider = h("input", {
    type: "range",
    min: 1,
    max: frames.length,
    "aria-label": "Commit",
    "data-focus": "Commit",
    input,
  });
  styled(slider, { marginInline: `calc(${50 / frames.length}% - var(--thumb) / 2)` });
  const { members, centre } = mapMembers(route, passes);
  const space = {
    width: room.width > 800 ? room.width - 320 : room.width,
    height: room.height - 170,
  };
  const hasNotes = frames.some(({ changes }) => changes.some(([state]) => state?.[2]));
  const drawn = drawing(members, space, { subject: subjectOf(route), hasNotes });
  const [totals, told] = [h("div.legend"), h("div.story", { "data-scroll": "story" })];
  let shownPlace;
  const update = ({ at }) => {
    const place = Math.max(
      0,
      Math.min(frames.length, Number.parseInt(at, 10) || frames.length) - 1,
    );
    if (place === shownPlace) return;
    shownPlace = place;
    slider.value = place + 1;
    slider.setAttribute("aria-valuetext", frames[place].caption[3]);
    for (const [x, column] of columns.entries()) column.classList.toggle("faint", x > place);
    const changed = new Map(byNode(frames[place].changes));
    showStates(drawn, statesAt(place), changed);
    const present = Object.entries(counts[place]).filter(([, count]) => count);
    refill(
      totals,
      present.map(([layer, count]) => pill(layer, `${LAYERS[layer]} ${figure(count)}`)),
      centre && h("span.quiet", {}, `The drawing shows ${members.size} of the nodes.`),
    );
    refill(told, story(place, included), place < frames.length - 1 && recordHint(frames[place]));
    // A reader who follows the latest step is not moved by each new one.
    drawn.reveal(
      [...members].filter((node) => changed.has(node.id)),
      at,
    );
  };
  const controls = h(
    "div.scrubber",
    {},
    picture,
    slider,
    h("div.tools", {}, player(slider), totals),
  );
  return {
    element: h("div.stage", {}, controls, h("div.replay", {}, told, drawn.view.element)),
    mounted: () => document.activeElement.matches("input, select, aside") || slider.focus(),
    update,
  };
}
