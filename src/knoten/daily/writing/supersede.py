"""Retiring the nodes that a new one supersedes, in the same change."""

from __future__ import annotations

from dataclasses import dataclass

from knoten.analysis.compression import rules_and_specifics
from knoten.analysis.lineage import questions_of
from knoten.engine.draft import Draft
from knoten.model.node import Node


@dataclass
class Compression:
    targets: list[str]
    flipped: list[str]
    gates: int
    gates_bonus: bool
    """It survived more gates than any one of its targets."""
    question: str | None
    rules: int
    specifics: int
    type: str


def retire_targets(draft: Draft, node: Node) -> Compression | None:
    """Only what is alive is retired. Any other target is left for the gate to object to."""
    words = draft.words
    target_ids = node.targets(words.rel.supersedes)
    targets = [found for other in target_ids if other != node.id if (found := draft.node(other))]
    if not targets:
        return None
    alive = [target for target in targets if target.status == words.status.alive]
    for target in alive:
        editor = draft.edit(target)
        editor.frontmatter.set(("status",), words.status.superseded)
        line = f"superseded by {node.id} on {draft.today}"
        editor.add_to_section(words.heading.superseded, line, tight=True)
        draft.stamp(target.id)
    after = draft.after()
    gates = len(node.targets(words.rel.survived))
    return Compression(
        target_ids,
        [target.id for target in alive],
        gates,
        all(gates > len(target.targets(words.rel.survived)) for target in targets),
        questions_of(after, [node.id]).get(node.id),
        *rules_and_specifics(after),
        "/".join(sorted({target.type for target in targets})),
    )
