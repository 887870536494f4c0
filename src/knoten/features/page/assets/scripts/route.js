// All that a reader has chosen lives in the URL's fragment: #view/node?status=dead

const decoded = (text) => new URLSearchParams(`x=${text}`).get("x");

export function currentRoute() {
  const [path, query] = location.hash.slice(1).split("?");
  const [view, node = ""] = path.split("/");
  const settings = Object.fromEntries(new URLSearchParams(query));
  return { ...settings, view: view || "overview", node: decoded(node) };
}

export function fragmentOf({ view, node, ...settings }) {
  const query = String(new URLSearchParams(Object.entries(settings).filter(([, value]) => value)));
  return `#${view}${node ? `/${encodeURIComponent(node)}` : ""}${query ? `?${query}` : ""}`;
}

/** A link's `href`. It keeps its changes, so that the link applies them to the route of the moment. */
export function address(changes) {
  return { changes, toString: () => fragmentOf({ ...currentRoute(), ...changes }) };
}

let lastStep = null;

function stepTo(changes, navigate) {
  const fragment = String(address(changes));
  if (fragment === String(address({}))) return;
  navigate(fragment);
  lastStep = location.hash;
}

export const go = (changes) => stepTo(changes, (fragment) => location.assign(fragment));

/** For typing and sliding, which would otherwise fill the history. */
export const adjust = (changes) => stepTo(changes, (fragment) => location.replace(fragment));

/** Whether the browser led here, by Back, Forward or a reload. Ask once for each new route. */
export function cameBack() {
  const isOwnStep = lastStep === location.hash;
  lastStep = null;
  return !isOwnStep;
}
