// The history, replayed: how many claims stood at each commit, and which rose or fell.

import { counted, figure, h, refill, svg } from "./dom.js";
import { drawing, fillBox } from "./drawing.js";
import { byId, data, nodes, toneOf } from "./graph.js";
import { mapMembers } from "./map.js";
import {
  action,
  capped,
  nodeLink,
  notice,
  pill,
  signOf,
  statusPills,
  unprefixed,
} from "./parts.js";
import { adjust } from "./route.js";

const LAYERS = {
  alive: "✓ standing",
  open: "○ open",
  doubted: "? in question",
  dead: "✗ fallen",
};
const PLAYING_TIME = 20_000;
const SLOWEST_STEP = 900;

const gone = new Map(data.gone);
const standingAt = ([status, inQuestion]) => ({ status, tone: toneOf(status), inQuestion });

function layerOf([status, inQuestion]) {
  const merged = { kept: "alive", retracted: "dead" }[toneOf(status)] ?? toneOf(status);
  return inQuestion ? "doubted" : merged in LAYERS ? merged : "other";
}

function statesAt(last) {
  return new Map(data.frames.slice(0, last + 1).flatMap((frame) => frame.changes));
}

function tallies(included) {
  const states = new Map();
  const counts = Object.fromEntries(Object.keys(LAYERS).map((layer) => [layer, 0]));
  const add = (state, count) => {
    if (state && layerOf(state) in counts) counts[layerOf(state)] += count;
  };
  return data.frames.map((frame) => {
    for (const [id, state] of frame.changes.filter(([id]) => included(id))) {
      add(states.get(id), -1);
      add(state, 1);
      states.set(id, state);
    }
    return { ...counts };
  });
}

function stackedBars(counts) {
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
    class: "stack-chart",
    viewBox: `0 0 ${counts.length} ${height}`,
    preserveAspectRatio: "none",
  };
  return { columns, picture: svg("svg", { ...box, "aria-hidden": "true" }, columns) };
}

function changeList(place, included) {
  const earlier = statesAt(place - 1);
  const gravity = ([, state]) =>
    state ? ["open", "alive", "doubted", "dead"].indexOf(layerOf(state)) : 0;
  const changes = data.frames[place].changes
    .filter(([id]) => included(id))
    .sort((a, b) => gravity(b) - gravity(a));
  const line = ([id, state]) => {
    const was = earlier.get(id);
    const formerly = was?.[1] ? "in question" : state?.[0] === was?.[0] ? "sound" : was?.[0];
    const before = was ? `was ${formerly || "unset"}` : "new";
    const now = state
      ? statusPills(standingAt(state))
      : pill("other", `${signOf("other")} removed`);
    return h(
      "li.row",
      {},
      byId.has(id) ? nodeLink(byId.get(id)) : gone.get(id) || id,
      h("div.facts", {}, now, before),
    );
  };
  return capped(changes, 20, line);
}

function frameHeading({ commit, date, author, subject, steps }, place) {
  const about = [
    `${place + 1} of ${data.frames.length}`,
    date?.slice(0, 10),
    commit?.slice(0, 7),
    author,
    steps > 1 && counted(steps, "commit"),
  ];
  return [h("p.quiet", {}, about.filter(Boolean).join(" · ")), h("h2", {}, subject)];
}

function player(slider) {
  let timer = null;
  const stop = () => {
    clearInterval(timer);
    timer = null;
    button.textContent = "Play";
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
  });
  return button;
}

export function timeline(route, passes, room) {
  const { frames } = data;
  if (!frames.length) {
    const how = h(
      "p",
      {},
      "The timeline replays commits. Save the graph with knoten sync, and write this page again.",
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
  const { members, centre } = mapMembers(route, passes);
  const drawn = drawing(members, {
    width: room.width > 800 ? room.width - 320 : room.width,
    height: room.height - 170,
  });
  const [totals, story] = [h("div.legend"), h("div.story")];
  let shownPlace;
  const update = ({ at }) => {
    const place = Math.max(
      0,
      Math.min(frames.length, Number.parseInt(at, 10) || frames.length) - 1,
    );
    if (place === shownPlace) return;
    shownPlace = place;
    slider.value = place + 1;
    slider.setAttribute("aria-valuetext", frames[place].subject);
    for (const [x, column] of columns.entries()) column.classList.toggle("faint", x > place);
    const [states, changed] = [statesAt(place), new Map(frames[place].changes)];
    for (const [node, box] of drawn.boxes) {
      const then = states.get(node.id) && standingAt(states.get(node.id));
      fillBox(
        box,
        node,
        then ? `${then.tone} ${changed.has(node.id) ? "chosen" : ""}` : "unborn",
        then ? statusPills({ ...then, status: unprefixed(then.status) }) : "not yet",
      );
    }
    for (const [{ from, to }, line] of drawn.lines)
      line.classList.toggle("faint", !(states.get(from.id) && states.get(to.id)));
    const present = Object.entries(counts[place]).filter(([, count]) => count);
    refill(
      totals,
      present.map(([layer, count]) => pill(layer, `${LAYERS[layer]} ${figure(count)}`)),
      centre && h("span.quiet", {}, `The drawing shows ${members.size} of the nodes.`),
    );
    refill(
      story,
      frameHeading(frames[place], place),
      changeList(place, included),
      h("p.quiet", {}, "A node opens as it is today."),
    );
    drawn.reveal([...members].find((node) => changed.has(node.id)));
  };
  const controls = h(
    "div.scrubber",
    {},
    picture,
    slider,
    h("div.tools", {}, player(slider), totals),
  );
  return {
    element: h("div.stage", {}, controls, h("div.replay", {}, story, drawn.element)),
    mounted: () => document.activeElement.matches("input, select, aside") || slider.focus(),
    update,
  };
}
