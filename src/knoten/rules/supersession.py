"""The bar that a node must clear to supersede others."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from knoten.analysis.compression import supersessions
from knoten.analysis.lineage import questions_of
from knoten.model.node import Node
from knoten.model.snapshot import Filter, Snapshot
from knoten.model.violation import Violation
from knoten.rules.demands.base import flag

RULE = "supersession"
TAKEN = "taken"
"""The `demand` that is unmet when another node has superseded the target already."""


class _Fault(NamedTuple):
    demand: str
    subject: str
    message: str
    mend: str | None = None


def check_supersession(snapshot: Snapshot) -> Iterator[Violation]:
    words = snapshot.config.words
    targets = supersessions(snapshot)
    targeted = {target for ids in targets.values() for target in ids}
    questions = questions_of(snapshot, {*targets, *targeted})
    for node in snapshot.nodes(Filter(ids=targets)):
        for demand, subject, message, mend in _faults(node, questions, snapshot):
            yield Violation.on(
                node, RULE, message, key="links", demand=demand, subject=subject, mend=mend
            )
    orphans = set(snapshot.ids(Filter(statuses=[words.status.superseded]))) - targeted
    for node in snapshot.nodes(Filter(ids=orphans)):
        message = f"Its status is {node.status}, but no node supersedes it."
        mend = f"--status {words.status.alive}"
        yield Violation.on(node, RULE, message, key="status", demand="orphan", mend=mend)


def _faults(node: Node, questions: dict[str, str], snapshot: Snapshot) -> Iterator[_Fault]:
    config, words = snapshot.config, snapshot.config.words
    target_ids = node.targets(words.rel.supersedes)
    others = (snapshot.node(other) for other in target_ids if other != node.id)
    targets = [target for target in others if target]
    if node.type not in config.compressible:
        allowed = ", ".join(config.compressible)
        message = f"A '{node.type}' cannot supersede; `compressible` allows: {allowed}."
        yield _Fault("type", "", message)
    if node.id in target_ids:
        yield _Fault("cycle", node.id, "It supersedes itself.")
    for target in targets:
        yield from _target_faults(node, target, snapshot)
        if target.id not in questions:
            yield _Fault("question", target.id, f"'{target.id}' leads back to no question.")
    asked = sorted({questions[member.id] for member in (node, *targets) if member.id in questions})
    if len(asked) > 1:
        yield _Fault("question", "", f"It spans several questions: {', '.join(asked)}.")
    yield from _gates_not_survived(node, targets, words.rel.survived)
    yield from _targets_not_covered(node, targets, words.heading.covers)


def _gates_not_survived(node: Node, targets: list[Node], survived: str) -> Iterator[_Fault]:
    """A node must survive every gate that one of its targets did."""
    gates = {gate: target.id for target in targets for gate in target.targets(survived)}
    for gate, survivor in gates.items():
        if gate not in node.targets(survived):
            message = f"It must survive '{gate}', as '{survivor}' did."
            yield _Fault("gate", gate, message, flag("link", f"{survived}={gate}"))


def _targets_not_covered(node: Node, targets: list[Node], heading: str) -> Iterator[_Fault]:
    """A node must name each of its targets, by any of its ids, in the section with this heading."""
    covers = node.section(heading) or ""
    for target in targets:
        known_as = "|".join(map(re.escape, [target.id, *target.other_names]))
        if not re.search(rf"(?<![a-z0-9_-])(?:{known_as})(?![a-z0-9_-])", covers):
            message = f"The section '## {heading}' must name '{target.id}'."
            mend = flag("section", f"{heading}={target.id}: ...")
            yield _Fault("covers", target.id, message, mend)


def _target_faults(node: Node, target: Node, snapshot: Snapshot) -> Iterator[_Fault]:
    words = snapshot.config.words
    alive, superseded = words.status.alive, words.status.superseded
    if node.id < target.id and node.id in target.targets(words.rel.supersedes):
        yield _Fault("cycle", target.id, f"It and '{target.id}' supersede each other.")
    if target.status not in (alive, superseded):
        message = f"'{target.id}' is {target.status}, and only what is {alive} can be superseded."
        yield _Fault("status", target.id, message)
    elif target.status == superseded and node.status == alive:
        others = set(snapshot.citers(target.id, words.rel.supersedes)) - {node.id}
        if rivals := snapshot.ids(Filter(ids=others, statuses=[alive])):
            rival = rivals[0]
            message = f"'{target.id}' is already superseded by '{rival}'. Supersede that instead."
            yield _Fault(TAKEN, target.id, message)
    if target.type not in snapshot.config.compressible:
        yield _Fault("type", target.id, f"'{target.id}' is a '{target.type}', not `compressible`.")
