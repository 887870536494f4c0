"""Retiring the nodes that a new one supersedes, in the same change."""

from __future__ import annotations

from dataclasses import dataclass

from knoten.analysis.compression import rules_and_specifics
from knoten.analysis.lineage import questions_of
from knoten.engine.draft import Draft
from knoten.model.node import Node


@dataclass
class Compression:
    """What came of one node superseding others."""

    targets: list[str]
    flipped: list[str]
    """The targets that were alive, and that this write marks as superseded."""
    gates: int
    """How many gates the superseding node survived."""
    gates_bonus: bool
    """Whether it survived more gates than any one of its targets."""
    question: str | None
    rules: int
    specifics: int
    type: str


def retire_targets(draft: Draft, node: Node) -> Compression | None:
    """Marks the nodes that this one supersedes as superseded. None if there are none.

    Only what is alive is retired. Any other target is left for the rules to object to.
    """
    words = draft.words
    target_ids = node.targets(words.rel.supersedes)
    named = (draft.node(other) for other in target_ids if other != node.id)
    targets = [target for target in named if target]
    if not targets:
        return None
    alive = [target for target in targets if target.status == words.status.alive]
    for target in alive:
        _retire(draft, target, node)
    after = draft.after()
    gates = len(node.targets(words.rel.survived))
    rules, specifics = rules_and_specifics(after)
    return Compression(
        targets=target_ids,
        flipped=[target.id for target in alive],
        gates=gates,
        gates_bonus=all(gates > len(target.targets(words.rel.survived)) for target in targets),
        question=questions_of(after, [node.id]).get(node.id),
        rules=rules,
        specifics=specifics,
        type="/".join(sorted({target.type for target in targets})),
    )


def _retire(draft: Draft, target: Node, successor: Node) -> None:
    editor = draft.edit(target)
    editor.frontmatter.set(("status",), draft.words.status.superseded)
    line = f"superseded by {successor.id} on {draft.today}"
    editor.add_to_section(draft.words.heading.superseded, line, tight=True)
    draft.stamp(target.id)
