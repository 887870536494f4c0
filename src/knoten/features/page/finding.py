"""What the page searches and filters by: the words that `query` has indexed, and nodes' marks."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from knoten.analysis.doubt import challengers, in_question, retractors
from knoten.model.node import Node
from knoten.model.snapshot import Snapshot
from knoten.text.terms import FUNCTION_WORDS
from knoten.text.values import as_text

# Numbers are written in the characters that JSON need not escape, with no separator. The first
# `_BASE` of them are the digits that end a number, and the others say that more digits follow.
_DIGITS = "".join(chr(code) for code in range(33, 127) if chr(code) not in '"\\')
_BASE = len(_DIGITS) // 2


def filter_fields(node: Node, snapshot: Snapshot) -> dict[str, list[str]]:
    """What a node is filtered by, beside its type, status and tags.

    `marks` are what `index` prints in its badge. `causes` is there only if `cause` is a list.
    """
    is_withdrawn = node.id in snapshot.keep("retractors", lambda: retractors(snapshot))
    marks = {
        "in question": node.id in in_question(snapshot),
        "challenged": node.id in challengers(snapshot),
        "retracted by another": is_withdrawn
        and node.status != snapshot.config.words.status.retracted,
    }
    cause = node.fields.get("cause")
    return {
        "marks": [mark for mark, applies in marks.items() if applies],
        "causes": list(dict.fromkeys(map(as_text, cause))) if isinstance(cause, list) else [],
    }


def search_data(snapshot: Snapshot, ids: Sequence[str], *, edits: bool) -> dict[str, Any]:
    """The search index of the nodes `ids`, as `ranking.js` reads it. No other node leaves a word.

    The words of runs' edits are source code, so they go in only with `edits`.
    """
    indexed = snapshot.word_counts(edits=edits)
    places = {node_id: place for place, node_id in enumerate(ids)}
    postings = {
        term: written
        for term, counts in sorted(indexed.counts.items())
        if (written := _postings(counts, places))
    }
    return {
        "digits": _DIGITS,
        "terms": " ".join(_without_shared_starts(list(postings))),
        "postings": " ".join(postings.values()),
        "lengths": [round(indexed.lengths.get(node_id, 0), 3) for node_id in ids],
        "functionWords": sorted(FUNCTION_WORDS),
    }


def _postings(counts: Mapping[str, int], places: Mapping[str, int]) -> str:
    """The nodes that have a term, as numbers.

    Each is twice the step from the node before, plus one if a count other than 1 follows it.
    """
    written, last = [], 0
    for place, count in sorted([(places[key], n) for key, n in counts.items() if key in places]):
        step, last = 2 * (place - last), place
        written.append(_number(step) if count == 1 else _number(step + 1) + _number(count))
    return "".join(written)


def _without_shared_starts(terms: list[str]) -> Iterator[str]:
    """Each term as a digit, for how many ASCII characters it shares with the last, and the rest."""
    last = ""
    for term in terms:
        start = os.path.commonprefix([last, term])[: _BASE - 1]  # noqa: RUF071
        shared = len(start) if start.isascii() else 0  # a script counts other characters otherwise
        yield _DIGITS[shared] + term[shared:]
        last = term


@functools.cache
def _number(number: int) -> str:
    rest, digit = divmod(number, _BASE)
    written = _DIGITS[digit]
    while rest:
        rest, digit = divmod(rest, _BASE)
        written = _DIGITS[_BASE + digit] + written
    return written
