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


def partitions_of(change: FileChange, data: bytes | None, sides: Sequence[Snapshot]) -> set[str]:
    """An attachment or a new event goes with its node, as any of the `sides` has it."""
    if names.is_node_path(change.path):
        return {partition_of(change.path)}
    if is_attachment(change.path):
        return set(_homes(change.path.split("/")[1], sides)) or {META}
    if change.path.startswith(f"{names.EVENTS}/") and change.before is None:
        try:
            return {home for name in _named_in(data or b"") for home in _homes(name, sides)}
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            return {META}
    return {META}


def _homes(name: str, sides: Sequence[Snapshot]) -> Iterator[str]:
    paths = (side.path(side.resolve(name) or name) for side in sides)
    return (partition_of(path) for path in paths if path)


def _named_in(events: bytes) -> Iterator[str]:
    for line in filter(bytes.strip, events.splitlines()):
        event: dict[str, Any] = json.loads(line)
        payload = event["payload"]
        links = [payload.get(end) for end in ("old", "new")] if event["substrate"] == "edge" else []
        named = [payload.get("node"), *(link.get("from") for link in links if link)]
        yield from (name for name in named if isinstance(name, str))
