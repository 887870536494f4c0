// Links that lead on from where the reader is now, and not from where they were drawn.

import { linkChanges } from "../dom.js";
import { fragmentOf, go } from "../route.js";

const changesOf = (link) =>
  linkChanges.get(link) ?? (link.dataset.node && { node: link.dataset.node });

/** Keeps each `href` true, for a link that is copied or opened in a new tab. */
export function refreshLinks(route) {
  for (const link of document.links) {
    const changes = changesOf(link);
    if (changes) link.href = fragmentOf({ ...route, ...changes });
  }
}

export function followLink(event) {
  const link = event.target.closest("a");
  const changes = link && changesOf(link);
  if (!changes || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  go(changes);
}
