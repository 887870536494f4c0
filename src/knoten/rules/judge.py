"""The one gate that every write passes: a change is refused for the violations that it adds."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import NamedTuple

from knoten.analysis.doubt import withdrawn_by
from knoten.analysis.versions import renames, versions_between
from knoten.model.node import Node
from knoten.model.patched import PatchedSnapshot
from knoten.model.snapshot import Snapshot
from knoten.model.violation import Violation
from knoten.model.vocabulary import Vocabulary
from knoten.rules.demands import ABOUT_RESULTS, FAR_REACHING
from knoten.rules.demands.fields import ForbidFields
from knoten.rules.engine import violations
from knoten.rules.numbers import KILLED, is_bad_news
from knoten.rules.supersession import TAKEN
from knoten.text.values import same

_Identities = set[tuple[str, ...]]


class Judgement(NamedTuple):
    """The violations after a change, sorted by whether the change answers for them."""

    added: list[Violation]
    """These refuse the change."""
    consequences: list[Violation]
    """What bad news does to other nodes. It is never a reason to leave that news unrecorded."""
    older: list[Violation]
    warnings: list[Violation]


def judge(
    before: Snapshot | None, after: Snapshot, changed: Collection[str], *, quickly: bool = False
) -> Judgement:
    """Sort the violations of `after` by whether the change from `before` answers for them.

    `changed` holds the ids that differ. With no `before`, every violation counts as added.
    `quickly` spares a look at the attachments of all other nodes, and so may miss older violations.
    """
    attachments_of = changed if quickly else None
    known = _known(before, after, changed, attachments_of) if before else set()
    judgement = Judgement([], [], [], [])
    new: list[Violation] = []
    for found in violations(after, attachments_of):
        if found.warning:
            judgement.warnings.append(found)
        elif found.identity in known:
            judgement.older.append(found)
        else:
            new.append(found)
    if not new:
        return judgement
    bad_news = _BadNews(before, after, changed)
    measured = _caused_by_new_results(new, before, after) if before else set()
    for found in new:
        if found.identity in measured or bad_news.explains(found):
            judgement.consequences.append(found)
        else:
            judgement.added.append(_without_futile_unset(found, before, after))
    return judgement


def _without_futile_unset(found: Violation, before: Snapshot | None, after: Snapshot) -> Violation:
    """`--unset` cannot remove a forbidden field that the same write sets. That flag must go."""
    if found.demand != ForbidFields.key or before is None:
        return found
    old, new, field = before.node(found.node), after.require(found.node), found.subject
    if old and field in old.fields and same(old.fields[field], new.fields[field]):
        return found
    return replace(found, mend=None, message=f"{found.message} Leave it out.")


def _caused_by_new_results(new: list[Violation], before: Snapshot, after: Snapshot) -> _Identities:
    """The violations that a new measurement brought on a claim which is itself unchanged."""
    measured = [found for found in new if is_bad_news(found, before, after)]
    # No rule about results may stand in the way of the result that kills its node.
    killed = {found.node for found in measured if found.rule == KILLED}
    measured += [found for found in new if found.node in killed and found.demand in ABOUT_RESULTS]
    return {found.identity for found in measured}


def _known(
    before: Snapshot,
    after: Snapshot,
    changed: Collection[str],
    attachments_of: Collection[str] | None,
) -> _Identities:
    """The older violations, also under the ids that their nodes have now."""
    older = [found for found in violations(before, attachments_of) if not found.warning]
    if older and not all(map(after.head, changed)):
        renamed = renames(versions_between(before, after, changed))
        older += [_under_new_ids(found, renamed) for found in older]
    return {found.identity for found in older}


def _under_new_ids(found: Violation, renamed: dict[str, str]) -> Violation:
    rel, equals, name = found.subject.rpartition("=")
    subject = rel + equals + renamed.get(name, name)
    return replace(found, node=renamed.get(found.node, found.node), subject=subject)


class _BadNews:
    """Asks whether a violation would be there had no other node fallen or recorded a result."""

    def __init__(self, before: Snapshot | None, after: Snapshot, changed: Iterable[str]) -> None:
        # Between two commits a node can be opened, live and die, so both pasts are tried.
        as_before, as_alive = _WhatIf(after), _WhatIf(after)
        self._pasts = as_before, as_alive
        words = after.config.words
        for node_id in changed:
            new = after.node(node_id)
            if new is None:
                continue
            old = before.node(node_id) if before else None
            earlier = _without_bad_news(old, new, words)
            if earlier is not new:
                as_before.nodes[new.id] = earlier
            if _may_have_lived(old, new, words):
                as_alive.nodes[new.id] = new.with_fields(status=words.status.alive)

    def explains(self, violation: Violation) -> bool:
        if violation.demand == TAKEN:  # brought about by the superseder's own flip
            return False
        return any(past.removes(violation) for past in self._pasts)


class _WhatIf:
    """A snapshot with other versions of some of its nodes, and the violations that it has then."""

    def __init__(self, after: Snapshot) -> None:
        self.nodes: dict[str, Node] = {}
        self._after = after
        self._remaining: dict[str | None, _Identities | None] = {}

    def removes(self, violation: Violation) -> bool:
        # A node's own news is no excuse for its own violations. Only its neighbours' can be, which
        # keeps the cost of refusing many deaths at once linear.
        has_own_news = violation.node in self.nodes and violation.demand not in FAR_REACHING
        around = violation.node if has_own_news else None
        if around not in self._remaining:
            self._remaining[around] = self._violations(around)
        remaining = self._remaining[around]
        return remaining is not None and violation.identity not in remaining

    def _violations(self, around: str | None) -> _Identities | None:
        """The violations with one node's neighbours replaced, or all nodes. None if none is."""
        ids = self._neighbours(around) if around else self.nodes
        replaced = {key: self.nodes[key] for key in ids if key in self.nodes}
        if not replaced:
            return None
        return {found.identity for found in violations(PatchedSnapshot(self._after, replaced))}

    def _neighbours(self, node_id: str) -> set[str]:
        links = [*self._after.links(sources=[node_id]), *self._after.links(targets=[node_id])]
        return {link.other_end(node_id) for link in links} - {node_id}


def _without_bad_news(old: Node | None, new: Node, words: Vocabulary) -> Node:
    """`new` with its fall, its new retractions and its new results undone, or else `new` itself."""
    node = new
    if withdrawn_by(new, words) - withdrawn_by(old, words):
        node = _without_retractions(node, words)
    if old is None:
        return node
    left_alive = old.status == words.status.alive and new.status != old.status
    if left_alive or _fell(old, new, words):
        node = node.with_fields(status=old.status)
    if not same(old.results, new.results):
        node = node.with_fields(results=old.results)
    return node


def _fell(old: Node | None, new: Node, words: Vocabulary) -> bool:
    return new.status in words.fallen and (old is None or old.status != new.status)


def _may_have_lived(old: Node | None, new: Node, words: Vocabulary) -> bool:
    """Whether a node that fell may have been alive at some time between its two versions."""
    if not _fell(old, new, words):
        return False
    return old.status not in words.verdicts if old else "updated" in new.fields


def _without_retractions(node: Node, words: Vocabulary) -> Node:
    """The node without its retractions, which fell their targets as surely as a status does."""
    kept = zip(node.listed("links"), node.links, strict=True)
    return node.with_fields(links=[raw for raw, link in kept if link.rel != words.rel.retracts])
