// Building elements. Text only ever becomes a text node or an attribute's value.

export const SVG_NAMESPACE = "http://www.w3.org/2000/svg";

/** The change of route that each link stands for, which its `href` only shows. */
export const linkChanges = new WeakMap();

function furnish(element, attributes, children) {
  if (attributes.href?.changes) linkChanges.set(element, attributes.href.changes);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined && value !== false) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

/** `h("p.quiet", {title: "x"}, ...children)`. A function among the attributes is a listener. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  return furnish(element, attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return furnish(document.createElementNS(SVG_NAMESPACE, tag), attributes, children);
}

export function refill(element, ...children) {
  element.replaceChildren();
  return furnish(element, {}, children);
}

/** The page's policy allows no style attribute, so geometry is set through the object model. */
export function styled(element, styles) {
  Object.assign(element.style, styles);
  return element;
}

export const figure = (number) => number.toLocaleString("en");

export const counted = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;

export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}
