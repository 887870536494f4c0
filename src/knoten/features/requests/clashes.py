"""The calls of a batch have no order, so two of them may not write the same record."""

from __future__ import annotations

import contextlib
from collections import Counter

from knoten.engine.call import Call
from knoten.errors import KnotenError
from knoten.features.entities.records import Records
from knoten.features.requests.parser import Step

_WRITTEN = {
    "update": ("id",),
    "delete": ("id",),
    "restore": ("id",),
    "merge": ("into_id", "from_id"),
}
"""For each verb, the arguments that name a record which it writes."""
_EDGE_ARGUMENTS = {"source_id", "target_id", "relation"}


class Clash(KnotenError):
    def __init__(self) -> None:
        super().__init__("another call of this batch writes the same record; chain them with |")


def clashing_steps(call: Call, steps: list[Step]) -> set[int]:
    """The positions of the steps that write a record which another one writes too."""
    if len(steps) < 2:
        return set()
    written = [_written_by(call, step) for step in steps]
    writers = Counter(key for keys in written for key in keys)
    return {index for index, keys in enumerate(written) if any(writers[key] > 1 for key in keys)}


def _written_by(call: Call, step: Step) -> set[object]:
    """A key for each record that a step writes: a node's id, or an edge's relation and ends."""
    tool, arguments = step
    if tool in _WRITTEN:
        return {_node_id(call, arguments[key]) for key in _WRITTEN[tool] if key in arguments}
    if tool == "link" and arguments.keys() >= _EDGE_ARGUMENTS:
        with contextlib.suppress(KnotenError):  # the step itself will report it
            records = Records(call)
            rel = records.relation(str(arguments["relation"]))
            ends = [_node_id(call, arguments[key]) for key in ("source_id", "target_id")]
            return {(rel, *records.ordered_ends(rel, ends))}
    return set()


def _node_id(call: Call, name: object) -> str:
    """The id of the node that a name means, or else the name itself."""
    with contextlib.suppress(KnotenError):
        return Records(call).require(str(name), deleted=True).id
    return str(name)
