"""Settled claims that a new node may be repeating."""

from __future__ import annotations

from dataclasses import dataclass

from knoten.analysis.doubt import challengers
from knoten.analysis.runs import Run, as_run
from knoten.analysis.unblocked import unblocked
from knoten.console.prose import counted
from knoten.model.node import Head, Node
from knoten.model.snapshot import Filter, Snapshot
from knoten.model.vocabulary import Vocabulary
from knoten.text.terms import content_words

_CANDIDATES = 50
_SHOWN = 3
_SHARED_WORDS = 2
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


def look_alikes(node: Node, snapshot: Snapshot) -> list[LookAlike]:
    """The best matches by search whose id or title shares two words with the node's.

    Under semantic search, those that are close in meaning come first.
    """
    words = snapshot.config.words
    by_words = snapshot.search_titles(node.title or node.id, _CANDIDATES)
    by_meaning = _close_in_meaning(node, snapshot)
    ranked = list(dict.fromkeys([*by_meaning[:_CANDIDATES], *by_words]))
    settled = {head.id: head for head in snapshot.heads(Filter(ranked, statuses=words.tried))}
    own_words = _naming_words(node.head, words)
    cited = {snapshot.resolve(link.to) for link in node.links if link.rel != words.rel.built_on}

    def is_alike(other: Head) -> bool:
        shared_words = own_words & _naming_words(other, words)
        return other.id in by_meaning or len(shared_words) >= _SHARED_WORDS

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


def _naming_words(head: Head, words: Vocabulary) -> set[str]:
    """The words of a node's id and title that say what it is about."""
    if head.type == words.type.run:  # a run's id says nothing of its subject
        return content_words(head.title)
    without_type = head.id.partition("-")[2] or head.id  # by custom an id starts with its type
    return content_words(f"{without_type} {head.title}")
