"""Which partition each file belongs to."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import Any

from knoten.features.governance.verdict import FileChange
from knoten.model import names
from knoten.model.partitions import META, partition_of
from knoten.model.snapshot import Snapshot


def is_attachment(path: str) -> bool:
    return path.startswith(f"{names.ATTACHMENTS}/")


def partitions_of(
    change: FileChange, data: bytes | None, snapshots: Sequence[Snapshot]
) -> set[str]:
    """The partitions that a change to one file needs.

    An attachment or a new event goes with its node, wherever any of the `snapshots` has that.
    """
    if names.is_node_path(change.path):
        return {partition_of(change.path)}
    if is_attachment(change.path):
        return set(_partitions_of_node(change.path.split("/")[1], snapshots)) or {META}
    if change.path.startswith(f"{names.EVENTS}/") and change.before is None:
        try:
            return {
                partition
                for name in _nodes_named_in(data or b"")
                for partition in _partitions_of_node(name, snapshots)
            }
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            return {META}
    return {META}


def _partitions_of_node(name: str, snapshots: Sequence[Snapshot]) -> Iterator[str]:
    paths = (snapshot.path(snapshot.resolve(name) or name) for snapshot in snapshots)
    return (partition_of(path) for path in paths if path)


def _nodes_named_in(events: bytes) -> Iterator[str]:
    for line in filter(bytes.strip, events.splitlines()):
        event: dict[str, Any] = json.loads(line)
        payload = event["payload"]
        links = [payload.get(end) for end in ("old", "new")] if event["substrate"] == "edge" else []
        named = [payload.get("node"), *(link.get("from") for link in links if link)]
        yield from (name for name in named if isinstance(name, str))
