"""The approaches to a statement that died: the fallen nodes in files that link to it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from knoten.daily.summary import summarise
from knoten.extensions import AnswerPart
from knoten.model.snapshot import Filter, Snapshot

if TYPE_CHECKING:
    from knoten.engine.call import Call
    from knoten.model.node import Node


class DeadEnds(AnswerPart):
    """Has `show` tell, with a statement, why each approach to it died."""

    def node_details(self, call: Call, snapshot: Snapshot, node: Node) -> dict[str, Any]:
        fallen = dead_ends(snapshot, [node.id]).get(node.id) if node.origin else None
        return {"dead_ends": [summarise(one, snapshot) for one in fallen]} if fallen else {}


def dead_ends(snapshot: Snapshot, ids: Collection[str]) -> dict[str, list[Node]]:
    """The dead ends of those of these statements that have any."""
    targets: dict[str, set[str]] = defaultdict(set)
    for link in snapshot.links(targets=ids):
        targets[link.source].add(link.to)
    found: dict[str, list[Node]] = defaultdict(list)
    for node in snapshot.nodes(Filter(ids=targets, statuses=snapshot.config.words.fallen)):
        if node.path:
            for target in targets[node.id]:
                found[target].append(node)
    return found
