// The index that search_data.py wrote: how often each node has each word. A node is its place.

import { data } from "../graph.js";
import { stemOf } from "./stem.js";
import { piecesOf, withoutAccents } from "./terms.js";

const unpacked = new WeakMap();

/** Each word with its postings, which are still in writing. They are unpacked on first use. */
function indexEntries() {
  if (!unpacked.has(data)) {
    const { digits, words, postings, functionWords } = data.search;
    const [written, common] = [postings.split(" "), new Set(functionWords)];
    let word = "";
    const entries = words.split(" ").map((entry, at) => {
      word = word.slice(0, digits.indexOf(entry[0])) + entry.slice(1);
      return { word: withoutAccents(word), postings: written[at], hasGrams: !common.has(word) };
    });
    unpacked.set(data, entries);
  }
  return unpacked.get(data);
}

function* numbersIn(written) {
  const { digits } = data.search;
  const base = digits.length / 2;
  let number = 0;
  for (const character of written) {
    const digit = digits.indexOf(character);
    number = number * base + (digit % base);
    if (digit >= base) continue;
    yield number;
    number = 0;
  }
}

/** How often each node has any of these words, by the node's place. */
function countsIn(entries) {
  const counts = new Map();
  for (const { postings } of entries) {
    const numbers = numbersIn(postings);
    let place = 0;
    for (const number of numbers) {
      place += number >> 1;
      counts.set(place, (counts.get(place) ?? 0) + (number % 2 ? numbers.next().value : 1));
    }
  }
  return counts;
}

/** How often each node has a word, in any form with the same stem. */
export function countsOfWord(asked) {
  const stem = stemOf(withoutAccents(asked));
  // A stem keeps its first letter, which spares stemming most of the words.
  const candidates = stem ? indexEntries().filter(({ word }) => word[0] === stem[0]) : [];
  for (const entry of candidates) entry.stem ??= stemOf(entry.word);
  return countsIn(candidates.filter((entry) => entry.stem === stem));
}

/** How often each node has a 4-gram. A word that has it twice counts twice. */
export function countsOfGram(gram) {
  const holders = indexEntries().filter(({ word, hasGrams }) => hasGrams && word.includes(gram));
  const occurrences = (entry) =>
    piecesOf(entry.word, data.search.gramSize).flatMap((piece) => (piece === gram ? [entry] : []));
  return countsIn(gram ? holders.flatMap(occurrences) : []);
}
