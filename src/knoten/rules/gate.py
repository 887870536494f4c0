"""The one gate that every write passes: a change is refused for the violations that it adds."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import NamedTuple

from knoten.analysis.doubt import withdrawn_by
from knoten.analysis.versions import renames, versions_between
from knoten.model.node import Node
from knoten.model.overlay import Overlay
from knoten.model.snapshot import Snapshot
from knoten.model.violation import Violation
from knoten.model.vocabulary import Vocabulary
from knoten.rules.demands.doubt import ForbidInQuestion
from knoten.rules.demands.results import ABOUT_RESULTS
from knoten.rules.engine import violations
from knoten.rules.numbers import KILLED, is_bad_news
from knoten.rules.supersession import TAKEN
from knoten.text.values import same


class Judgement(NamedTuple):
    added: list[Violation]
    """These refuse the change."""
    consequences: list[Violation]
    """What bad news does to other nodes. It is never a reason to leave that news unrecorded."""
    older: list[Violation]
    warnings: list[Violation]


def judge(before: Snapshot | None, after: Snapshot, changed: Collection[str]) -> Judgement:
    """`changed` holds the ids that differ. With no `before`, every violation counts as added."""
    known = _known(before, after, changed) if before else ()
    judgement = Judgement([], [], [], [])
    new: list[Violation] = []
    for found in violations(after):
        if found.warning:
            judgement.warnings.append(found)
        else:
            (judgement.older if found.identity in known else new).append(found)
    bad_news = _BadNews(before, after, changed if new else ())
    measured = {
        found.identity: found for found in new if before and is_bad_news(found, before, after)
    }
    # No rule about results may stand in the way of the result that kills its node.
    killed = {found.node for found in measured.values() if found.rule == KILLED}
    for found in new:
        excused = (
            found.identity in measured
            or (found.node in killed and found.demand in ABOUT_RESULTS)
            or bad_news.explains(found)
        )
        (judgement.consequences if excused else judgement.added).append(found)
    return judgement


def _known(before: Snapshot, after: Snapshot, changed: Collection[str]) -> set[tuple[str, ...]]:
    """The older violations, under the ids that their nodes have now."""
    older = [found for found in violations(before) if not found.warning]
    if older and not all(map(after.head, changed)):
        renamed = renames(versions_between(before, after, changed))
        for found in older[:]:
            rel, equals, name = found.subject.rpartition("=")
            subject = rel + equals + renamed.get(name, name)
            older.append(replace(found, node=renamed.get(found.node, found.node), subject=subject))
    return {found.identity for found in older}


class _BadNews:
    """Asks whether a violation would be there had no other node fallen or recorded a result."""

    def __init__(self, before: Snapshot | None, after: Snapshot, changed: Iterable[str]) -> None:
        self._after = after
        self._without: dict[tuple[int, str | None], set[tuple[str, ...]] | None] = {}
        # Between two commits a node can be opened, live and die, so both pasts are tried.
        self._pasts: tuple[dict[str, Node], dict[str, Node]] = ({}, {})
        for node_id in changed:
            if node := after.node(node_id):
                self._add_pasts(before.node(node_id) if before else None, node)

    def explains(self, violation: Violation) -> bool:
        if violation.demand == TAKEN:  # brought about by the superseder's own flip
            return False
        return any(self._vanishes(violation, number) for number in range(len(self._pasts)))

    def _add_pasts(self, old: Node | None, new: Node) -> None:
        words = self._after.config.words
        fell = new.status in words.fallen and (old is None or old.status != new.status)
        past = (
            new if withdrawn_by(new, words) <= withdrawn_by(old, words) else _silenced(new, words)
        )
        if old and (fell or old.status == words.status.alive != new.status):
            past = past.with_fields(status=old.status)
        if old and not same(old.results, new.results):
            past = past.with_fields(results=old.results)
        if past is not new:
            self._pasts[0][new.id] = past
        if fell and (old.status not in words.verdicts if old else "updated" in new.fields):
            self._pasts[1][new.id] = new.with_fields(status=words.status.alive)

    def _vanishes(self, violation: Violation, number: int) -> bool:
        past = self._pasts[number]
        # A node's own news is no excuse for its own violations. Only its neighbours' can be, which
        # keeps the cost of refusing many deaths at once linear.
        distant = violation.demand == ForbidInQuestion.key
        own = violation.node if violation.node in past and not distant else None
        if (number, own) not in self._without:
            others = {
                key: past[key] for key in (self._neighbours(own) if own else past) if key in past
            }
            self._without[number, own] = (
                {found.identity for found in violations(Overlay(self._after, others))}
                if others
                else None
            )
        still_there = self._without[number, own]
        return still_there is not None and violation.identity not in still_there

    def _neighbours(self, node_id: str) -> set[str]:
        links = [*self._after.links(sources=[node_id]), *self._after.links(targets=[node_id])]
        return {link.other_end(node_id) for link in links} - {node_id}


def _silenced(node: Node, words: Vocabulary) -> Node:
    """The node without its retractions, which fell their targets as surely as a status does."""
    kept = zip(node.listed("links"), node.links, strict=True)
    return node.with_fields(links=[raw for raw, link in kept if link.rel != words.rel.retracts])
