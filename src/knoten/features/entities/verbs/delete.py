"""The verb `delete`: hiding a record, or removing it for good."""

from __future__ import annotations

import shlex
from collections import defaultdict
from collections.abc import Iterator
from typing import Unpack

from knoten.analysis.doubt import in_question
from knoten.engine.call import Call
from knoten.engine.draft import Draft
from knoten.engine.operation import operation
from knoten.errors import InvalidInput
from knoten.features.entities.edges import remove_edges
from knoten.features.entities.editing import require_editable
from knoten.features.entities.events import ExtraEvents, NewEvent
from knoten.features.entities.records import UNLINKED, Edge, Records
from knoten.features.entities.rows import Json, Space
from knoten.features.entities.substrates import NODE
from knoten.model.identity import uuid_of
from knoten.model.node import DELETED, Node
from knoten.model.times import timestamp
from knoten.model.violation import Refused
from knoten.rules.record import check_deletion


@operation("delete", writes=True)
def delete(
    call: Call, id: str, *, kind: str | None = None, hard: bool = False, **space: Unpack[Space]
) -> Json:
    """Hide a record until `restore`, or with `hard`, remove it and every edge that touches it."""
    records, draft = Records(call, **space), Draft(call, dry_run=False)
    record = require_editable(records, id, kind, deleted=hard)
    now = timestamp(call.workspace.tick())
    if isinstance(record, Edge):
        remove_edges(records, draft, [record], cascade=hard)
        if not hard:
            draft.edit(record.holder).frontmatter.extend(UNLINKED, [record.raw | {"deleted": now}])
    else:
        if hard:
            _remove_node(records, draft, record)
        else:
            draft.edit(record).frontmatter.set(DELETED, now)
        _check_deletable(records, record)
    draft.land([id])
    return {"deleted": True, "id": id, "kind": kind}


def _check_deletable(records: Records, node: Node) -> None:
    """Refuses to hide a verdict, or a node through which doubt reaches others."""
    snapshot, words = records.snapshot, records.config.words
    if violation := next(iter(check_deletion(node, words)), None):
        violation.message = "It has a verdict or results, which stay on record. Retract it instead."
        raise Refused.because(node.id, [violation], "Nothing was written.")
    doubted = in_question(snapshot)
    fallen = doubted.get(node.id)
    if not fallen:
        return
    for link in snapshot.links(words.relations_that("carries"), targets=[node.id]):
        if link.source in doubted:
            hint = (
                f"Settle that first: knoten update {shlex.quote(node.id)} "
                f"--despite {shlex.quote(fallen)}=REASON"
            )
            raise InvalidInput(f"the fall of {fallen} reaches {link.source} through it", hint=hint)


def _remove_node(records: Records, draft: Draft, node: Node) -> None:
    """Removes a node with its attachments and edges, unless a research node links to it."""
    edges = records.touching(node)
    for edge in edges:
        if records.substrate(edge.holder) == NODE:
            message = f"'{edge.holder.id}' links to it, and would lose that record"
            hint = "Retract it instead, or first remove that link with knoten.update."
            raise InvalidInput(message, hint=hint)
    draft.kept(ExtraEvents).extend(_loss_warnings(records, node, edges))
    remove_edges(records, draft, edges, cascade=True)
    for name in node.attachments:
        draft.put(draft.before.attachment(node, name), None)
    draft.remove(node)


def _loss_warnings(records: Records, node: Node, edges: list[Edge]) -> Iterator[NewEvent]:
    """An audit event for each relation among these edges whose loss the pack warns of."""
    warnings = records.roles["losses"]
    lost = defaultdict(list)
    for edge in edges:
        if edge.rel in warnings:
            lost[edge.rel].append(records.shape(edge))
    for rel, shapes in lost.items():
        payload = {
            "severity": "warning",
            "warning": warnings[rel],
            "relation": rel,
            "deleted_id": uuid_of(node),
            "edge_count": len(shapes),
            "edges": shapes,
        }
        yield NewEvent("audit", records.substrate(node), uuid_of(node), payload)
