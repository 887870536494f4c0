// Adds up a query's score from the counts in the index, as `knoten query` does.

import { data, nodes } from "../graph.js";
import { countsOfGram, countsOfWord } from "./index.js";
import { caseFolded, piecesOf, queryWords, valueWords, withoutAccents } from "./terms.js";

const [BM25_K, BM25_B] = [1.2, 0.75];
const HITS_OF_QUERY = 10;

/** BM25 by the node's place, from the counts of each term. It is scaled so that the best is 1. */
function scoresFor(countsOfTerms, lengths) {
  const meanLength = lengths.reduce((sum, length) => sum + length, 0) / lengths.length;
  const scores = new Map();
  for (const counts of countsOfTerms) {
    const odds = (nodes.length - counts.size + 0.5) / (counts.size + 0.5);
    const rarity = Math.max(Math.log(odds), 1e-6);
    for (const [place, count] of counts) {
      const damping = BM25_K * (1 - BM25_B + (BM25_B * lengths[place]) / meanLength);
      scores.set(place, (scores.get(place) ?? 0) + (rarity * count) / (count + damping));
    }
  }
  const best = [...scores.values()].reduce((a, b) => Math.max(a, b), 0);
  return new Map([...scores].map(([place, score]) => [place, score / best]));
}

/** The words that a node shares with the text: those that were typed, or else the joined ones. */
function sharedWords(text, countsByWord, place) {
  const shared = [...countsByWord.keys()].filter((word) => countsByWord.get(word).has(place));
  const typed = shared.filter((word) => caseFolded(text).includes(word));
  return typed.length ? typed : shared;
}

function rankMatches(text) {
  const { functionWords, gramSize, gramWeight, wordLengths, gramLengths } = data.search;
  const words = queryWords(text, functionWords);
  const whole = [...words, ...valueWords(text, functionWords)];
  const countsByWord = new Map(whole.map((word) => [word, countsOfWord(word)]));
  const grams = new Set(words.flatMap((word) => piecesOf(withoutAccents(word), gramSize)));
  const byWords = scoresFor(countsByWord.values(), wordLengths);
  const byGrams = scoresFor([...grams].map(countsOfGram), gramLengths);
  const score = (place) => (byWords.get(place) ?? 0) + gramWeight * (byGrams.get(place) ?? 0);
  const places = [...new Set([...byWords.keys(), ...byGrams.keys()])];
  places.sort((a, b) => score(b) - score(a) || (nodes[a].id < nodes[b].id ? -1 : 1));
  const strong = places.filter((place) => byWords.has(place));
  const weak = places.slice(0, HITS_OF_QUERY).filter((place) => !byWords.has(place));
  return {
    text,
    strong: strong.map((place) => nodes[place]),
    weak: weak.map((place) => nodes[place]),
    wordsOf: (node) => sharedWords(text, countsByWord, nodes.indexOf(node)),
    hasSeveralWords: words.length > 1,
  };
}

const lastSearch = new WeakMap();

/**
 * The `strong` matches share a word with the text. The `weak` ones share only parts of words, and
 * yet are among the first ten. Both lists have the best first.
 */
export function searchFor(text) {
  if (lastSearch.get(data)?.text !== text) lastSearch.set(data, rankMatches(text));
  return lastSearch.get(data);
}
