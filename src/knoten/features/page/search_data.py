"""The words that `query` searches, counted and packed for the page's search."""

from __future__ import annotations

import functools
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from knoten.features.page.runs.edits import without_edit
from knoten.model.node import Node
from knoten.model.run_edits import edit_text
from knoten.model.snapshot import Snapshot
from knoten.store.cache.search import GRAM_WEIGHT, TITLE_WEIGHT, searchable
from knoten.text.diff_words import changed_words
from knoten.text.terms import FUNCTION_WORDS, GRAM_SIZE, indexed_terms

# Numbers are written in the characters that JSON need not escape, with no separator. The first
# `_BASE` of them are the digits that end a number, and the others say that more digits follow.
_DIGITS = "".join(chr(code) for code in range(33, 127) if chr(code) not in '"\\')
_BASE = len(_DIGITS) // 2


def search_data(snapshot: Snapshot, *, edits: bool) -> dict[str, Any]:
    """The search index, as `search/index.js` reads it. It knows a node by its place in `nodes()`.

    It has the words of runs' edits only with `edits`, since they would give the code away.
    """
    postings: dict[str, list[str]] = defaultdict(list)
    last_place: dict[str, int] = {}
    word_lengths, gram_lengths, has_edits = [], [], False
    for place, node in enumerate(snapshot.nodes()):
        bare = without_edit(node, snapshot.config.words.heading.edit)
        attached = _attached_edit(node, snapshot) if bare is node else ""
        has_edits = has_edits or bare is not node or bool(attached)
        texts = _texts(node, snapshot, attached) if edits else _texts(bare, snapshot)
        (title, title_grams), (body, body_grams) = map(_words_and_grams, texts)
        word_lengths.append(len(title) + len(body))
        gram_lengths.append(title_grams + body_grams)
        for word, count in Counter(title * TITLE_WEIGHT + body).items():
            postings[word].append(_posting(place - last_place.get(word, 0), count))
            last_place[word] = place
    words = sorted(postings)
    return {
        "digits": _DIGITS,
        "words": " ".join(_without_shared_starts(words)),
        "postings": " ".join("".join(postings[word]) for word in words),
        "wordLengths": word_lengths,
        "gramLengths": gram_lengths,
        "functionWords": sorted(FUNCTION_WORDS),
        "gramSize": GRAM_SIZE,
        "gramWeight": GRAM_WEIGHT,
        "lacksEdits": has_edits and not edits,
    }


def _attached_edit(node: Node, snapshot: Snapshot) -> str:
    is_run = node.type == snapshot.config.words.type.run
    return (edit_text(node, snapshot) or "") if is_run else ""


def _texts(node: Node, snapshot: Snapshot, attached_edit: str = "") -> list[str]:
    """A node's title and body as the search sees them. The name of its mount is no word of it."""
    title, body = searchable(node, snapshot.config.words)
    if attached_edit:
        body += f" {changed_words(attached_edit)}"
    mount = snapshot.config.mount_of(node.id)
    return [text.replace(f"{mount}:", "") if mount else text for text in (title, body)]


def _words_and_grams(text: str) -> tuple[list[str], int]:
    """The words of a text, and the number of their 4-grams."""
    words, grams = indexed_terms(text)
    return words.split(), len(grams.split())


@functools.cache
def _posting(step: int, count: int) -> str:
    """That a node has a word `count` times, `step` places after the last node that has it.

    It is written as twice the step, plus one if a count other than 1 follows.
    """
    return _number(2 * step) if count == 1 else _number(2 * step + 1) + _number(count)


def _without_shared_starts(words: list[str]) -> Iterator[str]:
    """Each word as a digit, for how many ASCII characters it shares with the last, and the rest."""
    last = ""
    for word in words:
        shared = min(_shared_length(last, word), _BASE - 1)
        if not word[:shared].isascii():  # a script counts other characters otherwise
            shared = 0
        yield _DIGITS[shared] + word[shared:]
        last = word


def _shared_length(one: str, other: str) -> int:
    differences = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


def _number(number: int) -> str:
    rest, digit = divmod(number, _BASE)
    written = _DIGITS[digit]
    while rest:
        rest, digit = divmod(rest, _BASE)
        written = _DIGITS[_BASE + digit] + written
    return written
