"""What a title is about, as words that can be compared with another title's."""

from __future__ import annotations

import re
from typing import NamedTuple

from knoten.text.terms import content_words
from knoten.text.titles import spoken_changes, without_remarks

_PLAIN_WORDS = """\
    add adjust again also apply baseline based better bigger bump change decrease double during
    each enable exp experiment feat give help higher improve increase instead larger less lower
    make more method new only over paper propose per raise reduce result retry run set smaller
    test try tune use using versus via vs worse"""
_COMPARISON = re.compile(r"(?i)\s(?:vs\.?|versus|against|than|beats?|outperforms?|compared)\s")
_PLACE = re.compile(r"(?i)\s(?:on|in|for|with|under|at)\s")
_OUTCOME = re.compile(r"(?:[:,;]|\s—)\s[^:,;—]*\d\.\d+\s+vs\b.*")
"""The end of a title that reports a result, as in "Mixup: loss 2.31 vs 2.20"."""
_ENDINGS = re.compile(r"(?<=\w{3})(?:ation|ing|ed|ie|e|y)$")


class Subject(NamedTuple):
    """A title's telling words, each by its stem. Numbers and everyday verbs tell nothing."""

    words: dict[str, str]
    compared: set[str]
    """The stems before a word such as "vs": what was tried, and not what it was measured by."""
    setting: set[str]
    """The stems after a word such as "on": where it was tried."""
    parameters: list[set[str]]
    """The stems of each parameter that it sets."""


def subject_of(title: str) -> Subject:
    text = _OUTCOME.sub("", without_remarks(title))
    words = _telling_words(text)
    compared = _telling_words(_COMPARISON.split(text)[0]) or words
    setting = _telling_words(" ".join(_PLACE.split(text)[1:]))
    parameters = [set(_telling_words(name)) for name in spoken_changes(title)]
    return Subject(words, set(compared), set(setting), parameters)


def _stem(word: str) -> str:
    """The same for "prune", "pruned" and "pruning", and for "clip" and "clipping"."""
    return re.sub(r"([a-z])\1$", r"\1", _ENDINGS.sub("", word.rstrip("s") or word))


_PLAIN_STEMS = {_stem(word) for word in _PLAIN_WORDS.split()}


def _telling_words(text: str) -> dict[str, str]:
    no_numbers = re.sub(r"(?<![^\W_])\d[\d.,]*(?:[eE][-+]?\d+|[kKMBGx])?(?![^\W_])", " ", text)
    found = content_words(no_numbers)
    found -= {word.rstrip("0123456789") for word in found if word[-1:].isdigit()}  # beta in beta2
    words = {_stem(word): word for word in sorted(found) if word[:1].isalpha()}
    return {stem: word for stem, word in words.items() if stem not in _PLAIN_STEMS}
