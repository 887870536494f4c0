// Keeping the page up to date under `serve` and `viz --watch`, without loading it again.

import { data } from "../graph.js";
import { settingsFault, showAlerts } from "./alerts.js";
import { serverSource, Trouble, watchSource } from "./sources.js";

const READING_TIME = 30; // seconds
const GESTURE_PAUSE = 200;
// After an update that took 3 seconds the page rests for 6, and leaves the machine to the runs.
const REST_PER_WORK = 2;
const OPEN_MENU = CSS.supports("selector(:open)") ? "main select:open" : "main select:active";

const sleep = (time) => new Promise((wake) => setTimeout(wake, time));

/** Gives a function that says whether the reader is in the middle of what a redraw would cut off. */
function trackGestures() {
  let [isPressing, isComposing, lastMove] = [false, false, -Infinity];
  const on = (names, note) => {
    for (const name of names) addEventListener(name, note, { capture: true, passive: true });
  };
  on(["pointerdown", "pointermove", "pointerup", "pointercancel", "blur"], (event) => {
    if (event.type !== "blur" || event.target === window) isPressing = event.buttons > 0;
  });
  on(["compositionstart", "compositionend"], ({ type }) => {
    isComposing = type === "compositionstart";
  });
  on(["scroll", "pointerup"], () => {
    lastMove = performance.now();
  });
  return () =>
    isPressing ||
    isComposing ||
    performance.now() - lastMove < GESTURE_PAUSE ||
    Boolean(document.querySelector(`${OPEN_MENU}, dialog[open], [data-busy]`));
}

function showLiveness(source, trouble) {
  const light = document.getElementById("live");
  light.hidden = false;
  light.className = `pill ${trouble ? "doubted" : "alive"}`;
  light.textContent = trouble ? "○ not live" : "● live";
  light.title = trouble?.message ?? `This page follows the graph, through ${source.name}.`;
}

async function follow(source, redraw) {
  const isBusy = trackGestures();
  let [stamp, refusal, lastHeard] = [data.live.stamp, null, source.loadedAt];
  const update = async () => {
    const fresh = await source.data();
    while (isBusy()) await sleep(GESTURE_PAUSE);
    stamp = fresh.live.stamp;
    // Without its settings the graph would have other metrics and statuses, so the old data stays.
    const fault = !settingsFault(data) && settingsFault(fresh);
    refusal = fault && new Trouble("graph.yaml cannot be read.", fault.message);
    if (fresh.live.program !== data.live.program)
      location.reload(); // knoten was upgraded
    else if (!refusal) redraw(fresh);
  };
  const look = async () => {
    const state = await source.state();
    if (state.stamp !== stamp) await update();
    if (!refusal) lastHeard = state.time;
    return refusal || null;
  };
  const asTrouble = (error) => {
    if (error instanceof Trouble) {
      stamp = null; // the command may come back with other flags, or as another version
      return error;
    }
    reportError(error);
    refusal = new Trouble("This page failed to show the new data. Reload it.", error.message);
    return refusal;
  };
  showLiveness(source, null);
  for (let rest = 0; ; ) {
    await sleep(Math.max(source.pause, rest));
    while (document.hidden) await sleep(source.pause);
    const start = performance.now();
    const trouble = await look().catch(asTrouble);
    showAlerts(trouble, lastHeard);
    showLiveness(source, trouble);
    rest = Math.min((performance.now() - start) * REST_PER_WORK, READING_TIME * 1000);
  }
}

/** For a file that something else rewrites, and which cannot tell whether it has changed. */
function reloadWhenIdle(seconds) {
  let timer;
  const wait = (event) => {
    clearTimeout(timer);
    timer = setTimeout(() => location.reload(), Math.max(seconds, event ? READING_TIME : 0) * 1000);
  };
  for (const name of ["pointermove", "pointerdown", "keydown", "wheel", "hashchange"]) {
    addEventListener(name, wait, { passive: true });
  }
  wait();
}

/** Calls `redraw` with each new state of the graph, if this page was written to follow one. */
export function stayUpToDate(redraw) {
  if (data.live) follow(data.live.source === "server" ? serverSource() : watchSource(), redraw);
  else if (data.reload) reloadWhenIdle(data.reload);
}
