// Porter's stemmer as SQLite has it, so that a query's word meets the engine's terms.

const endings = (text) => text.split(/\s+/).map((rule) => rule.split(">"));

const DOUBLE_ENDINGS = endings(`ational>ate tional>tion enci>ence anci>ance izer>ize logi>log
  bli>ble alli>al entli>ent eli>e ousli>ous ization>ize ation>ate ator>ate alism>al iveness>ive
  fulness>ful ousness>ous aliti>al iviti>ive biliti>ble`);
const MIDDLE_ENDINGS = endings("icate>ic ative alize>al iciti>ic ical>ic ful ness");
const LAST_ENDINGS = endings(`al ance ence er ic able ible ant ement ment ent sion>s tion>t ou ism
  ate iti ous ive ize`);

const bytesIn = (text) =>
  (/^\p{ASCII}*$/u.test(text) ? text : new TextEncoder().encode(text)).length;

/** A word as its consonants and vowels: "toy" is "cvc". Each byte outside ASCII is a consonant. */
function soundsOf(word) {
  let sounds = "";
  for (const letter of word) {
    const isVowel = "aeiou".includes(letter) || (letter === "y" && sounds.endsWith("c"));
    sounds += isVowel ? "v" : "c".repeat(bytesIn(letter));
  }
  return sounds;
}

const syllablesOf = (word) => soundsOf(word).split("vc").length - 1;
const hasVowel = (word) => soundsOf(word).includes("v");
const isShortStem = (word) =>
  syllablesOf(word) === 1 && soundsOf(word).endsWith("cvc") && !/[wxy]$/.test(word);

/** Applies the first rule that fits, if that many syllables come before its ending. */
function withoutEnding(word, rules, syllables) {
  const rule = rules.find(([ending]) => word.endsWith(ending) && word !== ending);
  if (!rule) return word;
  const [ending, replacement = ""] = rule;
  const start = word.slice(0, -ending.length);
  const counted = /^[st]ion$/.test(ending) ? start + replacement : start;
  return syllablesOf(counted) >= syllables ? start + replacement : word;
}

function withoutTense(word) {
  if (/.eed$/.test(word)) return withoutEnding(word, [["eed", "ee"]], 1);
  const start = word.replace(/(ed|ing)$/, "");
  if (start === word || !hasVowel(start)) return word;
  if (/.(at|bl|iz)$/.test(start)) return `${start}e`;
  if (/([^aeioulsz\P{ASCII}])\1$/u.test(start)) return start.slice(0, -1);
  return isShortStem(start) ? `${start}e` : start;
}

export function stemOf(whole) {
  const bytes = bytesIn(whole);
  if (bytes < 3 || bytes > 64) return whole;
  let word = withoutTense(whole.replace(/(?<=.ss|.i)es$|(?<!s)s$/, ""));
  if (word.endsWith("y") && hasVowel(word.slice(0, -1))) word = `${word.slice(0, -1)}i`;
  word = withoutEnding(word, DOUBLE_ENDINGS, 1);
  word = withoutEnding(word, MIDDLE_ENDINGS, 1);
  word = withoutEnding(word, LAST_ENDINGS, 2);
  if (!isShortStem(word.slice(0, -1))) word = withoutEnding(word, [["e"]], 1);
  return word.endsWith("ll") && syllablesOf(word.slice(0, -1)) > 1 ? word.slice(0, -1) : word;
}
