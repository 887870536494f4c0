// The keys that work in every view.

import { go } from "../route.js";
import { isTextBox } from "./place.js";

/** Closes one thing, the nearest: a dialog, the search that is being typed, or the record. */
function closeNearest(event) {
  const { target } = event;
  if (document.querySelector("dialog[open]")) return; // the browser closes it
  if (target.matches("input[type=search]") && target.value) {
    event.preventDefault();
    target.value = "";
    target.dispatchEvent(new Event("input"));
  } else go({ node: "" });
}

export function pressKey(event) {
  if (event.defaultPrevented || event.isComposing || event.metaKey) return;
  if (event.key === "Escape" && !event.repeat) closeNearest(event);
  if (event.key === "/" && !isTextBox(event.target)) {
    event.preventDefault();
    document.querySelector("input[type=search]").focus();
  }
}
