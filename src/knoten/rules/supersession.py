"""The bar that a node must clear to supersede others."""

from __future__ import annotations

import re
from collections.abc import Iterator

from knoten.analysis.compression import supersessions
from knoten.analysis.lineage import questions_of
from knoten.model.node import Node
from knoten.model.snapshot import Filter, Snapshot
from knoten.model.violation import Violation
from knoten.rules.demands.base import flag

RULE = "supersession"
TAKEN = "taken"

_Fault = tuple[str, str, str, str | None]  # demand, subject, message, mend


def check_supersession(snapshot: Snapshot) -> Iterator[Violation]:
    words = snapshot.config.words
    targets = supersessions(snapshot)
    targeted = {target for some in targets.values() for target in some}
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
    targets = [found for other in target_ids if other != node.id if (found := snapshot.node(other))]
    if node.type not in config.compressible:
        allowed = ", ".join(config.compressible)
        yield (
            "type",
            "",
            f"A '{node.type}' cannot supersede; `compressible` allows: {allowed}.",
            None,
        )
    if node.id in target_ids:
        yield "cycle", node.id, "It supersedes itself.", None
    for target in targets:
        yield from _target_faults(node, target, snapshot)
        if target.id not in questions:
            yield "question", target.id, f"'{target.id}' leads back to no question.", None
    asked = sorted({questions[each.id] for each in [node, *targets] if each.id in questions})
    if len(asked) > 1:
        yield "question", "", f"It spans several questions: {', '.join(asked)}.", None
    gates = {gate: target.id for target in targets for gate in target.targets(words.rel.survived)}
    for gate, survivor in gates.items():
        if gate not in node.targets(words.rel.survived):
            message = f"It must survive '{gate}', as '{survivor}' did."
            yield "gate", gate, message, flag("link", f"{words.rel.survived}={gate}")
    covers = node.section(words.heading.covers) or ""
    for target in targets:
        known_as = "|".join(map(re.escape, [target.id, *target.other_names]))
        if not re.search(rf"(?<![a-z0-9_-])(?:{known_as})(?![a-z0-9_-])", covers):
            message = f"The section '## {words.heading.covers}' must name '{target.id}'."
            mend = flag("section", f"{words.heading.covers}={target.id}: ...")
            yield "covers", target.id, message, mend


def _target_faults(node: Node, target: Node, snapshot: Snapshot) -> Iterator[_Fault]:
    words = snapshot.config.words
    alive, superseded = words.status.alive, words.status.superseded
    if node.id < target.id and node.id in target.targets(words.rel.supersedes):
        yield "cycle", target.id, f"It and '{target.id}' supersede each other.", None
    if target.status not in (alive, superseded):
        message = f"'{target.id}' is {target.status}, and only what is {alive} can be superseded."
        yield "status", target.id, message, None
    elif target.status == superseded and node.status == alive:
        others = set(snapshot.citers(target.id, words.rel.supersedes)) - {node.id}
        for rival in snapshot.ids(Filter(ids=others, statuses=[alive]))[:1]:
            message = f"'{target.id}' is already superseded by '{rival}'. Supersede that instead."
            yield TAKEN, target.id, message, None
    if target.type not in snapshot.config.compressible:
        yield "type", target.id, f"'{target.id}' is a '{target.type}', not `compressible`.", None
