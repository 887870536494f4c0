// A window on a drawing, which zooms and pans, and keeps the nodes that matter in sight.

import { h, styled } from "../dom.js";
import { remembered } from "../place/memory.js";

export const LEGIBLE = 0.72;

const SMALLEST = 0.5; // unless it takes less to show the whole drawing
const LARGEST = 2;
const CLEARANCE = 16;
const DRAG = 4;
const WHEEL_PER_DOUBLING = 250;
const ALERT_HEIGHT = 130; // One that comes or goes above the view is no reason to move the reader.

// How the reader left each drawing, by what it shows.
const keptPlaces = remembered("drawings");

export function placeFor(subject) {
  if (!keptPlaces.has(subject)) keptPlaces.set(subject, { left: 0, top: 0 });
  return keptPlaces.get(subject);
}

/** The mouse pans, and a drag that ends on a node does not open it. */
function dragToPan(element) {
  let [last, travelled] = [null, 0];
  element.addEventListener("pointerdown", (event) => {
    const onScrollbar =
      event.target === element &&
      (event.offsetX >= element.clientWidth || event.offsetY >= element.clientHeight);
    [last, travelled] = [event.pointerType === "mouse" && !onScrollbar ? event : null, 0];
  });
  element.addEventListener("pointermove", (event) => {
    if (!last || event.buttons !== 1) return;
    const [x, y] = [last.clientX - event.clientX, last.clientY - event.clientY];
    [last, travelled] = [event, travelled + Math.hypot(x, y)];
    element.scrollBy(x, y);
    // From here on the click goes to the viewport, and not to the node under the pointer.
    if (travelled > DRAG) element.setPointerCapture(event.pointerId);
  });
  element.addEventListener("pointerup", () => {
    last = null;
  });
}

function enclosing(boxes) {
  const sides = (side) => boxes.map((box) => box[side]);
  const [left, top] = ["left", "top"].map((side) => Math.min(...sides(side)) - CLEARANCE);
  const width = Math.max(...boxes.map((box) => box.left + box.width)) + CLEARANCE - left;
  const height = Math.max(...boxes.map((box) => box.top + box.height)) + CLEARANCE - top;
  return { left, top, width, height };
}

/** The scroll that shows a stretch: as it is if that does, or else with the stretch in the middle. */
const scrollShowing = (scroll, room, start, length) =>
  start >= scroll && start + length <= scroll + room ? scroll : start + (length - room) / 2;

/** `place` holds the scale and the scroll, and whether the reader chose that scale. */
export function viewport(sheet, size, place) {
  const frame = h("div.frame", {}, sheet);
  const element = h("div.viewport", { "data-scroll": "drawing" }, frame);
  let wanted = [];

  // Scrollbars come and go with the scale, so their room is always set aside.
  const room = () => [element.offsetWidth - CLEARANCE, element.offsetHeight - CLEARANCE];
  const isHidden = () => room().some((length) => length <= 0);
  const fit = ({ width, height }) => Math.min(1, room()[0] / width, room()[1] / height);
  const remember = () => Object.assign(place, { left: element.scrollLeft, top: element.scrollTop });
  const apply = (scale, left, top) => {
    place.scale = scale;
    styled(sheet, { transform: `scale(${scale})` });
    styled(frame, { width: `${size.width * scale}px`, height: `${size.height * scale}px` });
    element.scrollTo(left, top);
    remember();
  };
  /** The point of the drawing at `x` and `y` in the window stays there. */
  const rescale = (scale, x = element.clientWidth / 2, y = element.clientHeight / 2) => {
    const growth = scale / (place.scale ?? scale);
    apply(scale, (place.left + x) * growth - x, (place.top + y) * growth - y);
  };
  const bestScale = () => {
    if (place.mode === "zoomed") return place.scale;
    if (place.mode === "fitted" || fit(size) >= LEGIBLE) return fit(size);
    // What must be scrolled anyway may as well be large.
    const roomy = Math.max(LEGIBLE, Math.min(0.9, room()[0] / size.width));
    const needed = wanted.length ? fit(enclosing(wanted)) : 1;
    // Shrinking is in vain if most of what is wanted stays out of sight.
    if (needed < LEGIBLE / 2) return roomy;
    return Math.min(roomy, Math.max(LEGIBLE, needed));
  };
  const scrollToWanted = () => {
    const { scale } = place;
    // As many as there is room for, in the order of their importance.
    const shown = wanted.slice(0, 1);
    for (const box of wanted) {
      if (fit(enclosing([...shown, box])) >= Math.min(1, scale)) shown.push(box);
    }
    const { left, top, width, height } = enclosing(shown);
    apply(
      scale,
      scrollShowing(place.left, element.clientWidth, left * scale, width * scale),
      scrollShowing(place.top, element.clientHeight, top * scale, height * scale),
    );
  };
  /** Frames what is wanted, unless the reader has seen that in a room of about this size already. */
  const settle = () => {
    if (isHidden()) return;
    if (place.scale) apply(place.scale, place.left, place.top);
    const [situation, height] = [`${place.reason} ${room()[0]}`, room()[1]];
    if (situation === place.settled && Math.abs(height - place.height) < ALERT_HEIGHT) return;
    Object.assign(place, { settled: situation, height });
    rescale(bestScale());
    if (wanted.length) scrollToWanted();
  };
  const zoom = (factor, x, y) => {
    place.mode = "zoomed";
    remember();
    const smallest = Math.min(SMALLEST, fit(size));
    rescale(Math.min(LARGEST, Math.max(smallest, place.scale * factor)), x, y);
  };
  /** A pinch on a touchpad arrives as the wheel with Ctrl. */
  const zoomByWheel = (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    const { left, top } = element.getBoundingClientRect();
    zoom(2 ** (-event.deltaY / WHEEL_PER_DOUBLING), event.clientX - left, event.clientY - top);
  };

  element.addEventListener("wheel", zoomByWheel, { passive: false });
  element.addEventListener("scroll", () => isHidden() || remember());
  new ResizeObserver(settle).observe(element, { box: "border-box" });
  dragToPan(element);
  return {
    element,
    settle,
    zoom,
    fit() {
      place.mode = "fitted";
      rescale(fit(size));
    },
    /** Brings boxes into sight, once for each new `reason`. */
    show(boxes, reason) {
      wanted = boxes;
      // Fit is for the room that there was, and the record of a newly chosen node takes some.
      if (place.mode === "fitted" && reason && !place.reason) place.mode = undefined;
      place.reason = reason;
      settle();
    },
  };
}
