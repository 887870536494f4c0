"""The events that follow from a write's edits: one for each changed node, edge and file."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from knoten.analysis.versions import changed_keys, links_as_written, merges, paired
from knoten.features.entities.events import NewEvent
from knoten.features.entities.rows import Json
from knoten.features.entities.substrates import EDGE, FILE, NODE
from knoten.model import names
from knoten.model.change import Edit
from knoten.model.entity_text import NameAndText, namespace_of
from knoten.model.identity import link_uuid, uuid_of
from knoten.model.node import Node
from knoten.model.snapshot import Snapshot
from knoten.store.source import digest
from knoten.text.values import Value


def events_of_edits(
    before: Snapshot, olds: Sequence[Node], news: Sequence[Node], edits: Sequence[Edit]
) -> list[NewEvent]:
    """The events of a write that turns the nodes `olds` into `news`, by these edits."""
    uuids = {node.id: uuid_of(node) for node in (*olds, *news)}
    pairs = paired(olds, news)
    merged = merges(pairs)
    events: list[NewEvent] = []
    for old, new in pairs:
        if old and old.id in merged:
            new = None  # it counts as deleted, and the survivor has a pair of its own
        events += _node_events(before, old, new)
        events += _edge_events(_edges(before, old, uuids), _edges(before, new, uuids))
    return events + [_file_event(edit) for edit in edits if not names.is_node_path(edit.path)]


def _node_events(before: Snapshot, old: Node | None, new: Node | None) -> Iterator[NewEvent]:
    node = new or old
    assert node
    earlier, later = _values(old), _values(new)
    changed = changed_keys(earlier, later)
    if changed in ([], ["updated"]):
        return
    action = _action(old, new)
    kind = before.config.kinds.get(node.type)
    substrate = kind.substrate if kind else NODE
    target = uuid_of(node)
    payload: Json = {"id": target, "node": node.id, "changed_fields": changed}
    if action == "deleted":
        payload["hard"] = new is None
    payload["old"] = {key: earlier.get(key) for key in changed} if old else None
    payload["new"] = {key: later.get(key) for key in changed} if new else None
    yield NewEvent(
        f"{substrate}_{action}", substrate, target, payload, namespace=namespace_of(node)
    )


def _action(old: Node | None, new: Node | None) -> str:
    if old is None:
        return "created"
    if new is None:
        return "deleted"
    if old.is_deleted == new.is_deleted:
        return "updated"
    return "deleted" if new.is_deleted else "restored"


def _values(node: Node | None) -> dict[str, Value]:
    """All of a node that is compared, but for its links."""
    if node is None:
        return {}
    name, text = NameAndText.of(node)
    fields = {key: value for key, value in node.fields.items() if key != "links"}
    return fields | {"id": node.id, "name": name, "text": text or None}


def _edges(before: Snapshot, node: Node | None, uuids: dict[str, str]) -> dict[str, Value]:
    """A node's links by their UUIDs. The UUID of each target is remembered in `uuids`."""
    if node is None:
        return {}
    edges: dict[str, Value] = {}
    for (_, rel, to), entry in links_as_written(before.resolved(node)):
        if to not in uuids:
            target = before.node(to)
            uuids[to] = uuid_of(target) if target else to
        key = link_uuid(entry, uuid_of(node), uuids[to], before.config.words.relations.get(rel))
        edges[key] = {"from": node.id, **entry}
    return edges


def _edge_events(earlier: dict[str, Value], later: dict[str, Value]) -> Iterator[NewEvent]:
    for key in changed_keys(earlier, later):
        if key not in earlier:
            kind = "link_created"
        elif key not in later:
            kind = "edge_deleted"
        else:
            kind = "edge_updated"
        yield NewEvent(kind, EDGE, key, {"id": key, "old": earlier.get(key), "new": later.get(key)})


def _file_event(edit: Edit) -> NewEvent:
    old, new = (None if data is None else digest(data) for data in (edit.before, edit.after))
    return NewEvent("file_changed", FILE, None, {"path": edit.path, "old": old, "new": new})
