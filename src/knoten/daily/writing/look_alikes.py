"""Settled claims that a new node may be repeating."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable
from dataclasses import dataclass

from knoten.analysis.doubt import challengers, in_question, retracted
from knoten.analysis.loops.runs import Run, as_run
from knoten.analysis.unblocked import unblocked
from knoten.console.prose import counted
from knoten.model.node import Head, Node
from knoten.model.snapshot import Filter, Snapshot
from knoten.text.subjects import Subject, subject_of

_CANDIDATES = 50
_SHOWN = 3
_FEWEST_WORDS = 2
_MOST = 0.5
"""Of the telling words of two titles, more than this share must be in both."""
_MANY_WORDS, _MUCH = 4, 0.34
"""Sentences are reworded more freely, so with this many rare words in both, this share will do."""
_MANY_TITLES, _MANY_SHARE = 8, 0.04
"""A word in more titles than both this number and this share of the graph is no evidence."""
_CLOSE_COSINE = 0.55
_EXCERPT = 200


@dataclass
class LookAlike:
    """A settled claim or a run that resembles a new node."""

    id: str
    status: str
    verdict: str
    title: str
    challenged: bool
    why_it_died: str | None = None
    unblocked: str | None = None
    run: Run | None = None
    in_question: bool = False
    retracted: bool = False


def look_alikes(node: Node, snapshot: Snapshot) -> list[LookAlike]:
    """The best matches by search whose title says mostly what the node's does.

    Under semantic search, those that are close in meaning come first.
    """
    words = snapshot.config.words
    by_words = snapshot.search_titles(node.title or node.id, _CANDIDATES)
    by_meaning = _close_in_meaning(node, snapshot)
    ranked = list(dict.fromkeys([*by_meaning[:_CANDIDATES], *by_words]))
    settled = {head.id: head for head in snapshot.heads(Filter(ranked, statuses=words.tried))}
    own, is_common = _subject(node.head), _common_words(snapshot)
    cited = {snapshot.resolve(link.to) for link in node.links if link.rel != words.rel.built_on}

    def is_alike(other: Head) -> bool:
        return other.id in by_meaning or _say_the_same(own, _subject(other), is_common)

    candidates = [settled[other] for other in ranked if other in settled and other not in cited]
    alike = [head.id for head in candidates if is_alike(head)]
    return [_look_alike(snapshot.require(other), snapshot) for other in alike[:_SHOWN]]


def _close_in_meaning(node: Node, snapshot: Snapshot) -> list[str]:
    if not node.title:
        return []
    cosines = snapshot.closest(node.title)
    return [other for other, cosine in cosines.items() if cosine >= _CLOSE_COSINE]


def _look_alike(node: Node, snapshot: Snapshot) -> LookAlike:
    words = snapshot.config.words
    return LookAlike(
        id=node.id,
        status=node.status,
        verdict=words.verdict(node.status),
        title=node.title,
        challenged=node.id in challengers(snapshot),
        why_it_died=node.says(words.heading.death, _EXCERPT),
        unblocked=unblocked(snapshot).get(node.id),
        run=as_run(snapshot, node.id, node.status),
        in_question=node.id in in_question(snapshot),
        retracted=node.id in retracted(snapshot),
    )


def repetition_warning(similar: list[LookAlike] | None) -> str | None:
    if not similar:
        return None
    if all(other.run for other in similar):
        return f"This looks like {counted(len(similar), 'earlier run')}."
    return (
        f"This looks like {counted(len(similar), 'settled claim')}. If it asks the same thing, "
        "link to that node, or supersede or retract it."
    )


def _subject(head: Head) -> Subject:
    without_type = head.id.partition("-")[2] or head.id  # by custom an id starts with its type
    return subject_of(head.title or without_type)


def _common_words(snapshot: Snapshot) -> Callable[[str], bool]:
    """A test of whether many of the graph's titles have a word."""

    @functools.cache
    def is_common(word: str) -> bool:
        many = max(_MANY_TITLES, int(snapshot.count() * _MANY_SHARE))
        return len(snapshot.search_titles(word, many + 1)) > many

    return is_common


def _say_the_same(one: Subject, other: Subject, is_common: Callable[[str], bool]) -> bool:
    """Whether the rare words that two titles share are most of what each says.

    A common word that both have counts neither way. One that only one has tells them apart.
    To set the same parameter is enough, unless its name is one word such as `alpha`.
    """
    mine, theirs = set(one.words), set(other.words)
    if mine == theirs:
        return bool(mine)
    if _set_other_parameters(one, other) or _try_other_things(one, other):
        return False
    if any(len(name) > 1 and name in other.parameters for name in one.parameters):
        return True
    shared = mine & theirs
    if len(shared) < _FEWEST_WORDS or _share(mine, theirs) <= _MUCH:
        return False
    common = {stem for stem in shared if is_common(one.words[stem])}
    needed = _MUCH if len(shared - common) >= _MANY_WORDS else _MOST
    return _share(mine - common, theirs - common) > needed


def _set_other_parameters(one: Subject, other: Subject) -> bool:
    """Whether both titles set parameters, and none of one's could be one of the other's."""
    pairs = list(itertools.product(one.parameters, other.parameters))
    return bool(pairs) and not any(mine <= theirs or theirs <= mine for mine, theirs in pairs)


def _try_other_things(one: Subject, other: Subject) -> bool:
    """Whether both titles are like "X vs baseline" or like "X on CIFAR", and their Xs differ."""
    if all(each.compared != each.words.keys() for each in (one, other)):
        return _share(one.compared, other.compared) <= _MOST
    mine, theirs = (each.words.keys() - each.setting for each in (one, other))
    return one.setting == other.setting and bool(mine and theirs) and mine.isdisjoint(theirs)


def _share(one: set[str], other: set[str]) -> float:
    """The share of all the words of two titles that are in both."""
    return 2 * len(one & other) / (len(one) + len(other) or 1)
