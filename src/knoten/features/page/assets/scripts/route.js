// All that a reader has chosen lives in the URL's fragment: #view/node?status=dead

const decoded = (text) => new URLSearchParams(`x=${text}`).get("x");

export function currentRoute() {
  const [path, query] = location.hash.slice(1).split("?");
  const [view, node = ""] = path.split("/");
  const settings = Object.fromEntries(new URLSearchParams(query));
  return { ...settings, view: view || "overview", node: decoded(node) };
}

export function address(changes) {
  const { view, node, ...settings } = { ...currentRoute(), ...changes };
  const query = String(new URLSearchParams(Object.entries(settings).filter(([, value]) => value)));
  return `#${view}${node ? `/${encodeURIComponent(node)}` : ""}${query ? `?${query}` : ""}`;
}

export function go(changes) {
  location.hash = address(changes);
}

/** For typing and sliding, which would otherwise fill the history. */
export function adjust(changes) {
  location.replace(address(changes));
}
