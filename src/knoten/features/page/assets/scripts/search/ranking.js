// Adds up a query's score from the terms and counts that finding.py wrote, as `knoten query` does.

import { data, nodes } from "../graph.js";
import { indexedForm, piecesOf, queryWords, valueWords } from "./terms.js";

const [BM25_K, BM25_B] = [1.2, 0.75];
const [GRAM_SIZE, GRAM_WEIGHT] = [4, 0.5];
const WEAK_MATCHES = 10;

const searchIndexes = new WeakMap();

/** Each term's postings, still in writing, and the last search. It is unpacked on first use. */
function searchIndex() {
  if (!searchIndexes.has(data)) {
    const { digits, terms, postings } = data.search;
    const written = postings.split(" ");
    let term = "";
    const entries = terms.split(" ").map((entry, at) => {
      term = term.slice(0, digits.indexOf(entry[0])) + entry.slice(1);
      return [term, written[at]];
    });
    searchIndexes.set(data, { postings: new Map(entries) });
  }
  return searchIndexes.get(data);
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

/** How often each node has any of these terms, by the node's place. */
function termCounts(terms) {
  const counts = new Map();
  for (const term of terms) {
    const numbers = numbersIn(searchIndex().postings.get(term) ?? "");
    let place = 0;
    for (const number of numbers) {
      place += number >> 1;
      counts.set(place, (counts.get(place) ?? 0) + (number % 2 ? numbers.next().value : 1));
    }
  }
  return counts;
}

/** BM25 by the node's place, scaled so that the best is 1. Each group of terms counts as one. */
function scoresFor(groups) {
  const scores = new Map();
  for (const counts of groups.map(termCounts)) {
    const odds = (nodes.length - counts.size + 0.5) / (counts.size + 0.5);
    const rarity = Math.max(Math.log(odds), 1e-6);
    for (const [place, count] of counts) {
      const damping = BM25_K * (1 - BM25_B + BM25_B * data.search.lengths[place]);
      scores.set(place, (scores.get(place) ?? 0) + (rarity * count) / (count + damping));
    }
  }
  const best = [...scores.values()].reduce((a, b) => Math.max(a, b), 0);
  return new Map([...scores].map(([place, score]) => [place, score / best]));
}

/** The engine's table of 4-grams would treble the index, so they are looked for in its terms. */
function scoresByGrams(words) {
  const terms = [...searchIndex().postings.keys()];
  const grams = new Set(words.flatMap((word) => piecesOf(indexedForm(word), GRAM_SIZE)));
  const holders = (gram) =>
    gram.length < GRAM_SIZE ? [gram] : terms.filter((term) => term.includes(gram));
  return scoresFor([...grams].map(holders));
}

function rankMatches(text) {
  const { functionWords } = data.search;
  const words = queryWords(text, functionWords);
  const whole = new Set([...words, ...valueWords(text, functionWords)]);
  const byWords = scoresFor([...whole].map((word) => [indexedForm(word)]));
  const byGrams = scoresByGrams(words);
  const isWeak = byWords.size === 0;
  const score = (place) => (byWords.get(place) ?? 0) + GRAM_WEIGHT * (byGrams.get(place) ?? 0);
  const places = [...(isWeak ? byGrams : byWords).keys()];
  places.sort((a, b) => score(b) - score(a) || a - b);
  const ranked = (isWeak ? places.slice(0, WEAK_MATCHES) : places).map((place) => nodes[place]);
  return { text, ranked, isWeak };
}

/** The nodes that share a word with a text, best first. If none does, a few that share parts. */
export function searchFor(text) {
  const index = searchIndex();
  if (index.last?.text !== text) index.last = rankMatches(text);
  return index.last;
}
