// Typesets TeX as MathML. Temml is only in pages that have a formula.

import { h } from "../dom.js";

const LONGEST_FORMULA = 10_000;
// A macro of one's own can double its argument at each step, which no count of steps holds back.
const DEFINES_A_MACRO = /\\([egx]?def|let|futurelet|(new|renew|provide)command)(?![a-zA-Z])/;
// Temml would make ids and links of these, and the URL's fragment belongs to the page.
const REFERENCES = { "\\ref": "\\text{#1}", "\\eqref": "\\text{(#1)}" };

/** Drops ids and links. Styles go through the object model, as the page's policy demands. */
function fitToPolicy(tree) {
  const { id, href, style, ...others } = tree.attributes ?? {};
  tree.attributes = others;
  if (style) tree.style = { cssText: style, ...tree.style };
  tree.children?.forEach(fitToPolicy);
  return tree;
}

function mathML(source, displayMode) {
  if (source.length > LONGEST_FORMULA) throw new Error("It is too long.");
  if (DEFINES_A_MACRO.test(source)) throw new Error("It defines a macro.");
  const tree = temml.__renderToMathMLTree(source, {
    displayMode,
    macros: { ...REFERENCES },
    maxSize: [20, 200],
    throwOnError: true,
    trust: false,
    wrap: "tex",
  });
  return fitToPolicy(tree).toNode();
}

/** Replaces each formula's source inside an element. One that fails stays, and says why. */
export function typeset(element) {
  for (const code of element.querySelectorAll("code.formula")) {
    const displayed = code.classList.contains("displayed");
    try {
      const math = mathML(code.textContent, displayed);
      code.replaceWith(h("span", { class: code.className, dir: "ltr" }, math));
    } catch (error) {
      code.title = `This formula could not be typeset. ${error.message.trim()}`;
    }
  }
  return element;
}
