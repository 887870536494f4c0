"""An estimate of a text's tokens that errs high, and needs no tokenizer."""

from __future__ import annotations

import functools
import math
import re

CHARACTERS_PER_TOKEN = 4
"""No line is counted as cheaper than this, so a budget of 2,500 stays within 10,000 characters."""

# A space before a word is free, so it is no piece.
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|(?! [A-Za-z\"(`]).")
_CONSONANTS = re.compile(r"[^aeiouy]{3,}")
_UNLIKE_ENGLISH = re.compile(
    r"[jqz]|k[^es]|..[aiu]$|...o$|aa|ii|uu|sch|ung|eh|^([^aeiou][aeiou]){3,}$"
)
_LETTERS_PER_TOKEN = 4


def tokens(text: str) -> int:
    """The tokens of some lines, each with its line end. A text costs the sum of its lines."""
    return sum(map(_of_line, text.splitlines()))


@functools.lru_cache(maxsize=1024)
def _of_line(line: str) -> int:
    by_pieces = sum(map(_of_piece, _PIECE.findall(line)))
    return max(by_pieces, math.ceil(len(line) / CHARACTERS_PER_TOKEN)) + 1


@functools.lru_cache(maxsize=4096)
def _of_piece(piece: str) -> int:
    """The tokens of a word or of capitals. A digit, a sign or another script costs one a byte."""
    if not (piece.isascii() and piece.isalpha()):
        return len(piece.encode(errors="replace"))
    return math.ceil(len(piece) * 2 / 3) if piece.isupper() else _of_word(piece.lower())


def _of_word(word: str) -> int:
    """Tokenizers know English words whole, and break others into syllables or letters."""
    clusters = sum(len(run) - 2 for run in _CONSONANTS.findall(word))
    if _UNLIKE_ENGLISH.search(word):
        return min(len(word) // 2 + 1 + clusters, len(word))
    return max(len(word) // _LETTERS_PER_TOKEN, 1) + clusters
