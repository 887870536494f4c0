// A query as search terms. These are the steps of text/terms.py, and a test holds the two together.

const UNSPACED_RUN =
  /([\u3400-\u9fff\uf900-\ufaff\u{20000}-\u{323af}\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\uac00-\ud7af]+)/u;
const COMPOUND = /[^ -*,/:-^`{-~]+/g;
const ATOM = /\d+(?:\.\d+)?(?:e[-+]\d+)?|[^ -`{-~]+/g;
const ADJACENT_ATOMS = new RegExp(`(?:${ATOM.source})+`, "g");
const WORD_OR_NUMBER = /\d+(?:\.\d+)?(?:e[-+]\d+)?|[a-z]+|->|→/g;
const LANGUAGE_NAMES = { "c++": "cplusplus", "c#": "csharp", "f#": "fsharp" };
const LATIN_ACCENTS =
  /[\u0300-\u0304\u0306-\u030c\u030f\u0311\u031b\u0323-\u0328\u032d\u032e\u0330\u0331]/g;
const WORDS_OF_A_NAME = 3;

/** Python's `casefold`, which differs from lower case in such letters as ß and ς. */
export const caseFolded = (text) =>
  text
    .normalize("NFKC")
    .replace(/[^ı]/gu, (each) => each.toLowerCase().toUpperCase().toLowerCase());

const simplified = (text) =>
  text
    .replace(/\p{Pd}/gu, "-")
    .replace(/\p{Pf}/gu, "'")
    .replace(/[^ -~\p{L}\p{M}\p{N}]/gu, " ");

/** One spelling for each decimal, which is Python's. */
function canonicalAtom(atom) {
  if (!/^\d+\D/.test(atom)) return atom;
  const number = Number(atom);
  if (number === Infinity) return "inf";
  if (number === 0 || (number >= 1e-4 && number < 1e16)) return String(number);
  return number.toExponential().replace(/(?<=[-+])\d$/, "0$&");
}

/** `qwen3-8b` gives its parts, their letters and digits apart, and the parts joined. */
function compoundWords(compound) {
  const parts = (compound.match(ADJACENT_ATOMS) ?? []).map((part) =>
    part.match(ATOM).map(canonicalAtom),
  );
  const joined = parts.map((atoms) => atoms.join(""));
  return [
    ...joined,
    ...parts.flatMap((atoms) => atoms.filter((atom) => atoms.length > 1 && [...atom].length > 1)),
    ...joined.slice(1).map((right, at) => joined[at] + right),
    ...(joined.length > 2 ? [joined.join("")] : []),
  ];
}

function spacedWords(text) {
  const plain = text
    .replace(/(?<![\p{L}\p{N}_])(c\+\+|[cf]#)/gu, (name) => LANGUAGE_NAMES[name])
    .replace(/'s(?![\p{L}\p{N}_])/gu, "");
  return (plain.match(COMPOUND) ?? []).flatMap(compoundWords);
}

/** Each run of `size` characters. A shorter text is its own. */
export function piecesOf(text, size) {
  const characters = [...text];
  const length = Math.max(characters.length - size + 1, 1);
  return Array.from({ length }, (_, at) => characters.slice(at, at + size).join(""));
}

/** The distinct words to look for. Function words count only if there is nothing else. */
export function queryWords(text, functionWords) {
  const runs = simplified(caseFolded(text)).split(UNSPACED_RUN);
  const all = [
    ...new Set(runs.flatMap((run, at) => (at % 2 ? piecesOf(run, 2) : spacedWords(run)))),
  ];
  const meaningful = all.filter((word) => !functionWords.includes(word));
  return meaningful.length ? meaningful : all;
}

/** Each number joined to the words before it: "heads from 4 to 2" gives `heads2`. */
export function valueWords(text, functionWords) {
  const atoms = caseFolded(text).match(WORD_OR_NUMBER) ?? [];
  const [names, joined] = [[], new Set()];
  atoms.forEach((atom, at) => {
    if (/^\d/.test(atom) && !["to", "->", "→"].includes(atoms[at + 1])) {
      for (const name of names.slice(-WORDS_OF_A_NAME)) joined.add(name + canonicalAtom(atom));
    } else if (/^[a-z]/.test(atom) && !functionWords.includes(atom)) names.push(atom);
  });
  return [...joined];
}

const unaccented = (letter) => letter.normalize("NFD").match(/^[a-z]/)?.[0] ?? letter;

/** A word without the accents of Latin letters, which SQLite's tokenizer drops. */
export const withoutAccents = (word) =>
  word.replace(/(?![a-z])\p{Script=Latin}/gu, unaccented).replace(LATIN_ACCENTS, "");
