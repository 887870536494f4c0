// Keeping the page up to date under `viz --watch` and `serve`, with the reader's place in it.

const PLACE = "knoten-place";
const READING_TIME = 30; // seconds
const POLLING_PAUSE = 2000;

const scrollers = () => document.querySelectorAll("main, aside, [data-scroll]");
const isChoosing = () => document.activeElement.matches("input[type=search], select");

function returnToPlace() {
  const [hash, offsets] = JSON.parse(sessionStorage.getItem(PLACE)) ?? [];
  for (const [place, element] of hash === location.hash ? scrollers().entries() : []) {
    element.scrollTo(...(offsets[place] ?? [0, 0]));
  }
}

function reloadInPlace() {
  const now = [...scrollers()].map((element) => [element.scrollLeft, element.scrollTop]);
  sessionStorage.setItem(PLACE, JSON.stringify([location.hash, now]));
  location.reload();
}

export function followServer(stamp) {
  returnToPlace();
  const poll = async () => {
    const answer = await fetch("state").catch(() => null);
    if (answer?.ok && (await answer.text()) !== stamp && !isChoosing()) reloadInPlace();
    else setTimeout(poll, POLLING_PAUSE);
  };
  setTimeout(poll, POLLING_PAUSE);
}

/** A file cannot tell whether it has changed. */
export function reloadWhenIdle(seconds) {
  returnToPlace();
  let timer;
  const reload = () => (isChoosing() ? wait() : reloadInPlace());
  const wait = (event) => {
    clearTimeout(timer);
    timer = setTimeout(reload, Math.max(seconds, event ? READING_TIME : 0) * 1000);
  };
  for (const name of ["pointermove", "pointerdown", "keydown", "wheel", "hashchange"]) {
    addEventListener(name, wait, { passive: true });
  }
  wait();
}
