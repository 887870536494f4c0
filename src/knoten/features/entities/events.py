"""The events that a write leaves: a new file each time, so that two clones never conflict."""

from __future__ import annotations

import json
import posixpath
import uuid
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from knoten.analysis.versions import paired
from knoten.engine.call import Call
from knoten.errors import InvalidInput
from knoten.model import names
from knoten.model.change import Edit
from knoten.model.identity import link_uuid, uuid_of
from knoten.model.node import Node
from knoten.model.plain import plain
from knoten.model.snapshot import Snapshot
from knoten.model.things import LOCAL, Wording, namespace_of
from knoten.model.times import timestamp
from knoten.store.cache.snapshot import CachedSnapshot
from knoten.store.source import digest
from knoten.text.values import Value, same

Json = dict[str, Any]

EDGE, NODE, FILE = "edge", "node", "file"


class Happening(NamedTuple):
    kind: str
    substrate: str
    target: str | None
    payload: Json
    outcome: str = "success"
    namespace: str = LOCAL


class ExtraHappenings(list[Happening]):
    """Kept on a draft: the events to record besides those that follow from its edits."""


def event_file(call: Call, told: Sequence[Happening], folder: str | None = None) -> Edit:
    """Its name starts with the time, which orders the files of all folders."""
    now = timestamp(call.workspace.tick())
    events = [
        {
            "id": str(uuid.uuid4()),
            "namespace": each.namespace,
            "kind": each.kind,
            "verb": call.name,
            "substrate": each.substrate,
            "actor": call.actor,
            "outcome": each.outcome,
            "target_id": each.target,
            "created_at": now,
            "payload": plain(each.payload),
        }
        for each in told
    ]
    name = f"{now.replace(':', '')}-{uuid.uuid4().hex[:8]}.jsonl"
    lines = "".join(json.dumps(event, ensure_ascii=False) + "\n" for event in events)
    return Edit(f"{names.EVENTS}/{folder or now[:10]}/{name}", None, lines.encode(errors="replace"))


def read_events(
    snapshot: CachedSnapshot, folder: str = "", *, newest_first: bool = False, holding: str = ""
) -> Iterator[Json]:
    """Files without the text `holding` are passed over."""
    paths = snapshot.listing(posixpath.join(names.EVENTS, folder).rstrip("/"))
    paths = [path for path in paths if path.endswith(".jsonl")]
    for path in sorted(paths, key=posixpath.basename, reverse=newest_first):
        if holding.encode() in (data := snapshot.read(path) or b""):
            events = _parsed(path, data)
            yield from reversed(events) if newest_first else events


def _parsed(path: str, data: bytes) -> list[Json]:
    try:
        events = [json.loads(line) for line in data.splitlines() if line.strip()]
        if all(
            {"id", "kind", "created_at", "actor", "payload"} <= event.keys() for event in events
        ):
            return events
    except (ValueError, AttributeError, RecursionError):
        pass
    raise InvalidInput("these events are damaged", path=path, hint="Restore the file from git.")


def happenings(
    before: Snapshot, olds: Sequence[Node], news: Sequence[Node], edits: Sequence[Edit]
) -> list[Happening]:
    uuids = {node.id: uuid_of(node) for node in (*olds, *news)}
    merged = {node.id for node in olds} & {node.id for node in news}
    told: list[Happening] = []
    for old, new in paired(olds, news):
        if old and new and old.id != new.id and new.id in merged:
            new = None
        told += _of_node(before, old, new)
        told += _of_links(*(_links(before, node, uuids) for node in (old, new)))
    for path, *versions, _ in (edit for edit in edits if not names.is_node_path(edit.path)):
        was, now = (None if data is None else digest(data) for data in versions)
        told.append(Happening("file_changed", FILE, None, {"path": path, "old": was, "new": now}))
    return told


def _of_node(before: Snapshot, old: Node | None, new: Node | None) -> Iterator[Happening]:
    node = new or old
    assert node
    was, now = _values(old), _values(new)
    changed = [key for key in was | now if not same(was.get(key), now.get(key))]
    if not set(changed) - {"updated"}:
        return
    deed = "created" if old is None else "updated"
    if new is None or (old and old.is_deleted != new.is_deleted):
        deed = "restored" if new and not new.is_deleted else "deleted"
    kind = before.config.kinds.get(node.type)
    substrate, target = kind.substrate if kind else NODE, uuid_of(node)
    payload: Json = {"id": target, "node": node.id, "changed_fields": changed}
    payload |= {"hard": new is None} if deed == "deleted" else {}
    payload |= {"old": old and {key: was.get(key) for key in changed}}
    payload |= {"new": new and {key: now.get(key) for key in changed}}
    yield Happening(f"{substrate}_{deed}", substrate, target, payload, namespace=namespace_of(node))


def _values(node: Node | None) -> dict[str, Value]:
    if node is None:
        return {}
    name, text = Wording.of(node)
    fields = {key: value for key, value in node.fields.items() if key != "links"}
    return fields | {"id": node.id, "name": name, "text": text or None}


def _links(before: Snapshot, node: Node | None, uuids: dict[str, str]) -> dict[str, Value]:
    found: dict[str, Value] = {}
    if node is None:
        return found
    for (_, rel, to), raw in zip(before.resolved(node).links, node.listed("links"), strict=True):
        assert isinstance(raw, dict)
        if to not in uuids:
            uuids[to] = uuid_of(target) if (target := before.node(to)) else to
        key = link_uuid(raw, uuid_of(node), uuids[to], before.config.words.relations.get(rel))
        found[key] = {"from": node.id, **raw}
    return found


def _of_links(was: dict[str, Value], now: dict[str, Value]) -> Iterator[Happening]:
    for key in was | now:
        if not same(old := was.get(key), new := now.get(key)):
            kind = (
                "link_created" if old is None else "edge_deleted" if new is None else "edge_updated"
            )
            yield Happening(kind, EDGE, key, {"id": key, "old": old, "new": new})
