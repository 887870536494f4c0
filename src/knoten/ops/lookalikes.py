"""Settled claims that a new node may be repeating."""

from __future__ import annotations

from dataclasses import dataclass

from knoten.analysis.unblocked import unblocked
from knoten.model.node import Node
from knoten.model.snapshot import Filter, Snapshot
from knoten.text.terms import content_words

_CANDIDATES = 50
_SHOWN = 3
_SHARED_WORDS = 2
_EXCERPT = 200


@dataclass
class LookAlike:
    id: str
    verdict: str
    title: str
    why_it_died: str | None = None
    unblocked: str | None = None


def look_alikes(node: Node, snapshot: Snapshot) -> list[LookAlike]:
    """The best matches by search whose id or title shares two words with the node's."""
    words = snapshot.config.words
    ranked = snapshot.search_titles(node.title or node.id, _CANDIDATES)
    settled = {head.id: head for head in snapshot.heads(Filter(ranked, statuses=words.verdicts))}
    own = _naming_words(node.id, node.title)
    retired = node.targets(words.rel.supersedes)
    alike = [
        snapshot.require(other)
        for other in ranked
        if other in settled and other not in retired
        if len(own & _naming_words(other, settled[other].title)) >= _SHARED_WORDS
    ]
    return [
        LookAlike(
            found.id,
            words.verdict(found.status),
            found.title,
            found.says(words.heading.death, _EXCERPT),
            unblocked(snapshot).get(found.id),
        )
        for found in alike[:_SHOWN]
    ]


def _naming_words(node_id: str, title: str) -> set[str]:
    """An id's first part is by custom its type, which says nothing about its subject."""
    return content_words(f"{node_id.partition('-')[2] or node_id} {title}")
