// A node's body, and the plots in it.

import { h, styled } from "../dom.js";
import { images } from "../graph.js";
import { markup } from "../parts.js";
import { address } from "../route.js";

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
      keydown: (event) => event.stopPropagation(), // Escape closes this, and not the record too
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

/** Makes a link lead to another place in the record, and leave the route alone. */
function jumpOnClick(link, target) {
  if (!target) return;
  link.href = address({});
  link.addEventListener("click", (event) => {
    event.preventDefault();
    event.stopPropagation();
    target.focus();
  });
}

function joinFootnotes(element) {
  const citations = [...element.querySelectorAll("[data-cites]")];
  for (const note of element.querySelectorAll("[data-note]")) {
    const citing = citations.filter((link) => link.dataset.cites === note.dataset.note);
    for (const link of citing) jumpOnClick(link, note);
    jumpOnClick(note, citing[0]);
  }
}

/** Lets what is wider than the record scroll sideways, by the keyboard too. */
function addScrollers(element, id) {
  element.querySelectorAll("table, span.displayed").forEach((wide, place) => {
    const box = h("div.scroller", { "data-scroll": `wide ${place} of ${id}` });
    wide.replaceWith(box);
    box.append(wide);
  });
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
  joinFootnotes(element);
  addScrollers(element, node.id);
  return element;
}
