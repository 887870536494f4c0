// Under `viz --watch` the page loads itself again when its reader is idle, and keeps their place.

const PLACE = "knoten-place";
const READING_TIME = 30; // seconds

const scrollers = () => document.querySelectorAll("main, aside, [data-scroll]");

export function reloadWhenIdle(seconds) {
  const [hash, offsets] = JSON.parse(sessionStorage.getItem(PLACE)) ?? [];
  for (const [place, element] of hash === location.hash ? scrollers().entries() : []) {
    element.scrollTo(...(offsets[place] ?? [0, 0]));
  }
  let timer;
  const reload = () => {
    if (document.activeElement.matches("input[type=search], select")) return wait();
    const now = [...scrollers()].map((element) => [element.scrollLeft, element.scrollTop]);
    sessionStorage.setItem(PLACE, JSON.stringify([location.hash, now]));
    location.reload();
  };
  const wait = (event) => {
    clearTimeout(timer);
    timer = setTimeout(reload, Math.max(seconds, event ? READING_TIME : 0) * 1000);
  };
  for (const name of ["pointermove", "pointerdown", "keydown", "wheel", "hashchange"]) {
    addEventListener(name, wait, { passive: true });
  }
  wait();
}
