"""Text to search terms. Nodes and queries go through the same steps."""

import functools
import itertools
import re
import unicodedata
from collections.abc import Iterator

FUNCTION_WORDS = frozenset(
    """a about after all an and any anybody anyone are as at be been before being but by can could
    did do does for from had has have how i if in into is it its me my of on or our should so
    someone than that the their them then there these they this those to tried us was we were what
    when where which while who why will with would you your""".split()  # noqa: SIM905
)

_HAN = ((0x3400, 0x9FFF), (0xF900, 0xFAFF), (0x20000, 0x323AF))
# Scripts that put no spaces between words, or glue particles on: Thai and Lao, Myanmar, Khmer,
# kana and Hangul.
_UNSPACED = (
    *_HAN,
    (0x0E00, 0x0EFF),
    (0x1000, 0x109F),
    (0x1780, 0x17FF),
    (0x3040, 0x30FF),
    (0xAC00, 0xD7AF),
)
# A number, or a run of anything but ASCII digits and punctuation.
_ATOM = r"[0-9]+(?:\.[0-9]+)?(?:e[-+][0-9]+)?|[^ -`{-~]+"
_COMPOUND = r"[^ -*,/:-^`{-~]+"
_LANGUAGES = {"c++": "cplusplus", "c#": "csharp", "f#": "fsharp"}
_ASCII_FOR_CATEGORY = {"Pd": "-", "Pf": "'"}
GRAM_SIZE = 4
_WORD_OR_NUMBER = r"[0-9]+(?:\.[0-9]+)?(?:e[-+][0-9]+)?|[a-z]+|->|→"
_WORDS_OF_A_NAME = 3


def fold(text: str) -> str:
    """The text in the one case and Unicode form in which terms are compared."""
    return unicodedata.normalize("NFKC", text).casefold()


def indexed_terms(text: str) -> tuple[str, str]:
    """The words of `text` and their character 4-grams, each as one spaced string."""
    analysed = [_indexed(chunk) for chunk in fold(text).split()]
    return " ".join([words for words, _ in analysed]), " ".join([grams for _, grams in analysed])


def query_terms(text: str) -> list[str]:
    """The distinct words to look for. Function words count only if there is nothing else."""
    words = list(dict.fromkeys(word for chunk in fold(text).split() for word in _words(chunk)))
    return [word for word in words if word not in FUNCTION_WORDS] or words


def value_terms(text: str) -> list[str]:
    """Each number of a query joined to the words before it, as a name and its value are indexed.

    "heads from 4 to 2" gives `heads2`. The 4 is the old value, and is left out.
    """
    words: list[str] = []
    terms = []
    atoms = re.findall(_WORD_OR_NUMBER, fold(text))
    for atom, following in itertools.pairwise([*atoms, ""]):
        if atom[0].isdigit() and following not in ("to", "->", "→"):
            terms += [word + _canonical(atom) for word in words[-_WORDS_OF_A_NAME:]]
        elif atom.isalpha() and atom not in FUNCTION_WORDS:
            words.append(atom)
    return list(dict.fromkeys(terms))


def content_words(text: str) -> set[str]:
    """The words of `text` that carry meaning, each once: no joined forms, and no plural s."""
    chunks = re.split(r"[\s_-]+", fold(text))
    words = {word for chunk in chunks for word in _words(chunk)} - FUNCTION_WORDS
    return {word.removesuffix("s") for word in words}


def grams(word: str) -> list[str]:
    """The character 4-grams of a word. A shorter word is its own gram."""
    return [word[at : at + GRAM_SIZE] for at in range(max(len(word) - GRAM_SIZE + 1, 1))]


@functools.lru_cache(maxsize=100_000)
def _indexed(chunk: str) -> tuple[str, str]:
    """The words and the grams of one run of text without spaces."""
    words = list(_words(chunk))
    pieces = [gram for word in words if word not in FUNCTION_WORDS for gram in grams(word)]
    # A single Han character is often a word, so it must be findable inside a longer run.
    singles = [] if chunk.isascii() else [char for char in chunk if _within(char, _HAN)]
    return " ".join(words + singles), " ".join(pieces)


def _words(chunk: str) -> Iterator[str]:
    """The words of a run of text without spaces. Unspaced scripts give pairs of characters."""
    if chunk.isascii() and chunk.isalpha():
        yield chunk
        return
    for unspaced, run in itertools.groupby(map(_simplified, chunk), _is_unspaced):
        text = "".join(run)
        if unspaced:
            yield from (text[at : at + 2] for at in range(max(len(text) - 1, 1)))
            continue
        text = re.sub(r"\b(?:c\+\+|[cf]#)", lambda name: _LANGUAGES[name[0]], text)
        for compound in re.findall(_COMPOUND, re.sub(r"'s\b", "", text)):
            yield from _compound_words(compound)


def _compound_words(compound: str) -> Iterator[str]:
    """`qwen3-8b` gives its parts, their letters and digits apart, and the parts joined."""
    parts: list[list[str]] = []
    end = -1
    for atom in re.finditer(_ATOM, compound):
        if atom.start() != end:
            parts.append([])
        parts[-1].append(_canonical(atom[0]))
        end = atom.end()
    joined = ["".join(atoms) for atoms in parts]
    yield from joined
    yield from (atom for atoms in parts if len(atoms) > 1 for atom in atoms if len(atom) > 1)
    yield from (left + right for left, right in itertools.pairwise(joined))
    if len(joined) > 2:
        yield "".join(joined)


def _canonical(atom: str) -> str:
    """One spelling for each decimal, so that 0.0003 finds 3e-4."""
    is_decimal = "0" <= atom[0] <= "9" and not atom.isdigit()
    return repr(float(atom)).removesuffix(".0") if is_decimal else atom


def _simplified(character: str) -> str:
    """A character as search sees it.

    Letters, digits and combining marks stay, dashes and closing quotes become ASCII, and any other
    character outside ASCII becomes a space.
    """
    if " " <= character <= "~":
        return character
    category = unicodedata.category(character)
    if category[0] in "LMN":
        return character
    return _ASCII_FOR_CATEGORY.get(category, " ")


def _is_unspaced(character: str) -> bool:
    return character > "~" and _within(character, _UNSPACED)


def _within(character: str, ranges: tuple[tuple[int, int], ...]) -> bool:
    return any(first <= ord(character) <= last for first, last in ranges)
