"""Settled claims that a new node may be repeating."""

from __future__ import annotations

from dataclasses import dataclass

from knoten.analysis.doubt import challengers
from knoten.analysis.runs import Run, as_run
from knoten.analysis.unblocked import unblocked
from knoten.model.node import Head, Node
from knoten.model.snapshot import Filter, Snapshot
from knoten.model.vocabulary import Vocabulary
from knoten.text.terms import content_words

_CANDIDATES = 50
_SHOWN = 3
_SHARED_WORDS = 2
_CLOSE = 0.55  # a cosine
_EXCERPT = 200


@dataclass
class LookAlike:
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
    ranked = snapshot.search_titles(node.title or node.id, _CANDIDATES)
    close = (
        [key for key, cosine in snapshot.closest(node.title).items() if cosine >= _CLOSE]
        if node.title
        else []
    )
    ranked = list(dict.fromkeys([*close[:_CANDIDATES], *ranked]))
    settled = {head.id: head for head in snapshot.heads(Filter(ranked, statuses=words.tried))}
    own = _naming_words(node.head, words)
    cited = {snapshot.resolve(link.to) for link in node.links if link.rel != words.rel.built_on}
    alike = [
        snapshot.require(other)
        for other in ranked
        if other in settled and other not in cited
        if other in close or len(own & _naming_words(settled[other], words)) >= _SHARED_WORDS
    ]
    return [
        LookAlike(
            found.id,
            found.status,
            words.verdict(found.status),
            found.title,
            found.id in challengers(snapshot),
            found.says(words.heading.death, _EXCERPT),
            unblocked(snapshot).get(found.id),
            as_run(snapshot, found.id, found.status),
        )
        for found in alike[:_SHOWN]
    ]


def repetition_warning(similar: list[LookAlike] | None) -> str | None:
    if not similar:
        return None
    if all(other.run for other in similar):
        return f"This looks like {len(similar)} earlier run{'s' * (len(similar) > 1)}."
    return (
        f"This looks like {len(similar)} settled claim{'s' * (len(similar) > 1)}. If it asks "
        "the same thing, link to that node, or supersede or retract it."
    )


def _naming_words(head: Head, words: Vocabulary) -> set[str]:
    """An id's first part is by custom its type, and a run's id says nothing of its subject."""
    named = "" if head.type == words.type.run else head.id.partition("-")[2] or head.id
    return content_words(f"{named} {head.title}")
