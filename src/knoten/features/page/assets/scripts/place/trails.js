// Finding an element again after its view was drawn anew, perhaps from other data.
// A trail names each element on the way down by what it shows, so that new siblings do not shift it.

const HEADINGS = "h2, h3, summary";

/** A heading's words, without the count that follows them. */
const headingWords = (element) =>
  element?.matches(HEADINGS) ? element.firstChild?.textContent : "";

function subjectShown(element) {
  const { focus, node, scroll } = element.dataset;
  if (focus ?? node ?? scroll) return focus ?? node ?? scroll;
  if (element.matches("li, tr")) return element.querySelector("[data-node]")?.dataset.node;
  if (element.matches("ul, ol")) return headingWords(element.previousElementSibling);
  return headingWords(element.firstElementChild);
}

const stepName = (element) =>
  `${element.localName} ${subjectShown(element) || element.classList[0]}`;

const childrenNamed = (parent, name) =>
  [...parent.children].filter(
    (child) => name.startsWith(child.localName) && stepName(child) === name,
  );

/** The steps from `root` down to an element: each a name, and a place among those of that name. */
export function trailTo(root, element) {
  if (element === root) return [];
  const [parent, name] = [element.parentElement, stepName(element)];
  return [...trailTo(root, parent), [name, childrenNamed(parent, name).indexOf(element)]];
}

export const followTrail = (root, trail) =>
  trail.reduce((parent, [name, place]) => parent && childrenNamed(parent, name)[place], root);

/** The element at a trail's end, or one of its name elsewhere, as when a node has changed lists. */
export function findAgain(root, trail) {
  const named = (each) => stepName(each) === trail.at(-1)[0];
  return (
    followTrail(root, trail) ?? [...root.querySelectorAll("[data-focus], [data-node]")].find(named)
  );
}
