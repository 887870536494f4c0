"""Following edges, for the verbs `neighbors`, `traverse` and `context`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from knoten.engine.call import Call
from knoten.errors import InvalidInput
from knoten.features.entities.records import Edge, Records, unknown
from knoten.features.entities.rows import Json
from knoten.features.entities.spelling import BOTH, IN, OUT, parse_direction
from knoten.model.identity import as_prefix, uuid_of
from knoten.model.node import Node

MOST_NODES = 1000

_MOST_STEPS = 100_000
_UUID_LENGTH = 36


class Step(NamedTuple):
    """An edge as seen from one end, with the node at its other end."""

    edge: Edge
    neighbor: Node
    direction: str

    def heaviest_first(self) -> tuple[float, str]:
        """The key by which steps are sorted."""
        return -self.edge.weight, uuid_of(self.neighbor)


class Walker:
    """Follows the edges that a verb's filters allow, and refuses a walk that grows too long."""

    def __init__(
        self,
        records: Records,
        direction: str,
        relations: Sequence[str] | None,
        min_weight: float = 0,
    ) -> None:
        self._records = records
        self._direction = parse_direction(direction)
        self._relations = records.relations(relations)
        self._min_weight = min_weight
        self._edges_seen = 0

    def steps(self, node: Node) -> list[Step]:
        """The steps from a node, the heaviest first. A symmetric edge leads both ways."""
        edges = self._records.live(self._records.touching(node))
        self._edges_seen += len(edges)
        if self._edges_seen > _MOST_STEPS:
            raise InvalidInput(f"the walk is longer than {_MOST_STEPS:,} edges", hint="Narrow it.")
        steps = [
            self._step(node, edge)
            for edge in edges
            if edge.leads_to_a_node and edge.weight >= self._min_weight
        ]
        return sorted(filter(self._is_wanted, steps), key=Step.heaviest_first)

    def _step(self, node: Node, edge: Edge) -> Step:
        is_outgoing = edge.holder.id == node.id
        (neighbor,) = self._records.load([edge.to if is_outgoing else edge.holder.id])
        if self._records.is_symmetric(edge.rel):
            return Step(edge, neighbor, BOTH)
        return Step(edge, neighbor, OUT if is_outgoing else IN)

    def _is_wanted(self, step: Step) -> bool:
        if self._relations is not None and step.edge.rel not in self._relations:
            return False
        return self._direction == BOTH or step.direction in (BOTH, self._direction)


def find_start(call: Call, records: Records, name: str) -> Node | None:
    """Finds where a walk starts. An unknown name is an error, unless it is a whole UUID."""
    if node := records.find(name):
        return node
    if len(as_prefix(name) or "") < _UUID_LENGTH:
        raise unknown(name)
    call.notes.append(f"There is no record {name}.")
    return None


def brief(records: Records, node: Node) -> Json:
    """The few keys that a walk gives of each node that it reaches."""
    return {
        "id": uuid_of(node),
        "node": node.id,
        "name": records.name(node),
        "kind": records.kind(node),
        **records.cautions(node),
    }
