// What the page remembers while its tab is open, through new data and through a reload.

const MOST_REMEMBERED = 200;

/** A browser may forbid storage, or have no room. The page then forgets at a reload. */
function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

/** A map of plain data. A view keeps here what the document does not show, such as a zoom. */
export function remembered(name, beforeLeaving) {
  const key = `knoten ${name} ${location.pathname}`;
  const isReturn = performance.getEntriesByType("navigation")[0]?.type !== "navigate";
  const memory = new Map(
    isReturn ? withStorage((storage) => JSON.parse(storage.getItem(key))) : [],
  );
  const save = (storage) =>
    storage.setItem(key, JSON.stringify([...memory].slice(-MOST_REMEMBERED)));
  addEventListener("pagehide", () => {
    beforeLeaving?.();
    withStorage(save);
  });
  return memory;
}
