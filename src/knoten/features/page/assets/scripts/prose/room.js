// How much of the screen the record takes. A large one is wide on a desk, and fills a phone.

import { h } from "../dom.js";
import { adjust, currentRoute } from "../route.js";

const PHONE = matchMedia("(max-width: 800px)");

function recordIsLarge() {
  const { record, view } = currentRoute();
  // A node is chosen on the map to see what it lights.
  return record ? record === "large" : PHONE.matches && view !== "map";
}

const resizeLabel = () => (recordIsLarge() ? "Shrink" : "Expand");

function sizeRecord() {
  document.getElementById("panel").classList.toggle("large", recordIsLarge());
  document.querySelector("button.resize")?.replaceChildren(resizeLabel());
}

/** The change of route that leaves room for the view beside the record. */
export const smallRecord = () => ({ record: PHONE.matches ? "small" : "" });

export function resizeButton() {
  const click = () => adjust(recordIsLarge() ? smallRecord() : { record: "large" });
  return h("button.resize", { type: "button", "data-focus": "resize", click }, resizeLabel());
}

// These run before the listeners of main.js, so a view is drawn for the room that is left.
addEventListener("hashchange", sizeRecord);
addEventListener("resize", sizeRecord);
sizeRecord();
