// The reader's place inside an element: what is opened, scrolled, selected and focused.
// It is read from the document as plain data, so a view need not know that it is kept.

import { findAgain, followTrail, trailTo } from "./trails.js";

const OPENABLE = "details[open], [aria-expanded=true], [data-extended]";
const LANDMARKS = 7;

export const isTextBox = (element) => element.matches("input:is([type=search], [type=text])");

function reopen(element, length) {
  if (element.matches("details")) element.open = true;
  else if (element.ariaExpanded === "false") element.click();
  else element.dispatchEvent(new CustomEvent("extend", { detail: length }));
}

const scrolledIn = (root) =>
  [root, ...root.querySelectorAll(":not(svg *)")].filter(
    (each) => each.scrollTop || each.scrollLeft,
  );

function offsetIn(scroller, element) {
  const [outer, inner] = [scroller, element].map((each) => each.getBoundingClientRect());
  return [inner.left - outer.left, inner.top - outer.top];
}

/** Some of the nodes in sight, with where they are. A sticky bar would tell nothing. */
function landmarksOf(scroller) {
  const frame = scroller.getBoundingClientRect();
  const inSight = [...scroller.querySelectorAll("[data-node]:not(.tools *)")].filter((element) => {
    const { left, right, top, bottom } = element.getBoundingClientRect();
    return right > frame.left && left < frame.right && bottom > frame.top && top < frame.bottom;
  });
  const stride = Math.ceil(inSight.length / LANDMARKS);
  return inSight
    .filter((_, place) => place % stride === 0)
    .map((element) => [trailTo(scroller, element), offsetIn(scroller, element)]);
}

/** Scrolls as far as before, and on by as much as most landmarks have moved. A start stays a start. */
function scrollBack(scroller, offsets, landmarks) {
  scroller.scrollTo(...offsets);
  const shifts = landmarks.flatMap(([trail, [x, y]]) => {
    const element = followTrail(scroller, trail);
    if (!element?.getClientRects().length) return [];
    const [left, top] = offsetIn(scroller, element);
    return [[left - x, top - y]];
  });
  const median = (axis) =>
    shifts.map((shift) => shift[axis]).sort((a, b) => a - b)[shifts.length >> 1];
  scroller.scrollBy(...offsets.map((offset, axis) => (offset && median(axis)) || 0));
}

function restoreScrolls(root, scrolled) {
  for (const element of scrolledIn(root)) element.scrollTo(0, 0);
  for (const [trail, offsets, landmarks] of scrolled) {
    const element = followTrail(root, trail);
    if (element) scrollBack(element, offsets, landmarks);
  }
}

function selectionIn(root) {
  const { anchorNode, anchorOffset, focusNode, focusOffset, isCollapsed } = getSelection();
  if (isCollapsed || !root.contains(anchorNode) || !root.contains(focusNode)) return null;
  const end = (node, offset) => {
    const element = node instanceof Element ? node : node.parentElement;
    return [trailTo(root, element), [...element.childNodes].indexOf(node), offset];
  };
  return [end(anchorNode, anchorOffset), end(focusNode, focusOffset)];
}

function selectAgain(root, ends) {
  const found = ends.flatMap(([trail, child, offset]) => {
    const element = followTrail(root, trail);
    const node = child < 0 ? element : element?.childNodes[child];
    return node && offset <= (node.length ?? node.childNodes.length) ? [node, offset] : [];
  });
  if (found.length === 4) getSelection().setBaseAndExtent(...found);
}

/** Where the focus is inside an element. Only a redraw keeps what has been typed there. */
export function focusIn(root, { withTyping } = {}) {
  const element = document.activeElement;
  if (!root.contains(element)) return null;
  const typed = withTyping &&
    isTextBox(element) && [element.value, element.selectionStart, element.selectionEnd];
  return { trail: trailTo(root, element), typed };
}

function typeAgain(box, [text, start, end]) {
  if (box.value !== text) {
    // Unlike a value that a script sets, this counts as the reader's edit, which Enter then sends.
    box.select();
    document.execCommand("insertText", false, text);
  }
  box.setSelectionRange(start, end);
}

/** If the element is gone, `root` takes the focus, so that the keyboard goes on from nearby. */
export function focusAgain(root, { trail, typed }) {
  const element = findAgain(root, trail);
  element?.focus({ preventScroll: true });
  if (document.activeElement !== element) root.focus({ preventScroll: true });
  else if (typed) typeAgain(element, typed);
}

export function placeIn(root, options) {
  return {
    opened: [...root.querySelectorAll(OPENABLE)].map((element) => [
      trailTo(root, element),
      Number(element.dataset.extended ?? 0),
    ]),
    scrolled: scrolledIn(root).map((element) => [
      trailTo(root, element),
      [element.scrollLeft, element.scrollTop],
      landmarksOf(element),
    ]),
    selection: selectionIn(root),
    focus: focusIn(root, options),
  };
}

export function returnTo(root, { opened, scrolled, selection, focus }) {
  for (const [trail, length] of opened) {
    const element = followTrail(root, trail);
    if (element) reopen(element, length);
  }
  if (focus) focusAgain(root, focus);
  if (selection) selectAgain(root, selection);
  restoreScrolls(root, scrolled);
  // An image has no height until it has loaded.
  const loading = [...root.querySelectorAll("img")].filter((image) => !image.complete);
  if (!loading.length) return;
  Promise.allSettled(loading.map((image) => image.decode())).then(
    () => loading[0].isConnected && restoreScrolls(root, scrolled),
  );
}
