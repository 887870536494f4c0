// A node's body, and the plots in it.

import { h, styled } from "../dom.js";
import { images } from "../graph.js";
import { markup } from "../parts.js";
import { address } from "../route.js";

const LONGEST_UNBROKEN_CELL = 20;

/** Shows an image as large as the screen allows. If that gains little, it doubles and scrolls. */
function enlarge(image) {
  const { width, height } = image.getBoundingClientRect();
  const fitting = Math.min(innerWidth / width, innerHeight / height) * 0.94;
  const large = styled(image.cloneNode(), {
    width: `${width * (fitting < 1.3 ? 2.2 : fitting)}px`,
  });
  const dialog = h(
    "dialog.enlarged",
    {
      "aria-label": image.alt || "Plot",
      click: () => dialog.close(),
      close: () => dialog.remove(),
    },
    h("button", { type: "button" }, "Close"),
    large,
  );
  document.body.append(dialog);
  dialog.showModal();
}

export function plot(path, alt) {
  const image = h("img", { src: images.get(path), alt, "data-file": path });
  const click = () => enlarge(image);
  return h(
    "button.plot",
    { type: "button", title: "Enlarge", "data-focus": `plot ${path}`, click },
    image,
  );
}

/** Links each footnote and its citations to one another. They move the focus, and not the route. */
function joinFootnotes(element) {
  const join = (own, other) => {
    for (const mark of element.querySelectorAll(`[data-${own}]`)) {
      const label = mark.dataset[own];
      const target = () => element.querySelector(`[data-${other}="${CSS.escape(label)}"]`);
      if (!target()) continue;
      const about = { href: address({}), [`data-${own}`]: label, click: () => target().focus() };
      mark.replaceWith(h("a", about, label));
    }
  };
  join("cites", "note");
  join("note", "cites");
}

/** Lets what is wider than the record scroll sideways. */
function addScrollers(element) {
  for (const wide of element.querySelectorAll("table, span.displayed")) {
    const box = h("div.scroller");
    wide.replaceWith(box);
    box.append(wide);
  }
}

export function prose(node) {
  const element = markup(h("div.prose"), node.html ?? "");
  for (const image of element.querySelectorAll("img")) {
    image.replaceWith(plot(image.dataset.file, image.alt));
  }
  for (const link of element.querySelectorAll("[data-node]")) {
    link.href = address({ node: link.dataset.node });
  }
  for (const block of element.children) block.dir ||= "auto";
  for (const cell of element.querySelectorAll("th, td")) {
    cell.classList.toggle("wordy", cell.textContent.length > LONGEST_UNBROKEN_CELL);
  }
  joinFootnotes(element);
  addScrollers(element);
  return element;
}
