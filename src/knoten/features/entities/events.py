"""Writing and reading events. Each write leaves a new file, so two clones never conflict."""

from __future__ import annotations

import contextlib
import json
import posixpath
import uuid
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from knoten.engine.call import Call
from knoten.errors import Ambiguous, InvalidInput
from knoten.features.entities.rows import Json
from knoten.model import names
from knoten.model.change import Edit
from knoten.model.entity_text import LOCAL
from knoten.model.identity import as_prefix
from knoten.model.plain import plain
from knoten.model.times import timestamp
from knoten.model.validity import instant
from knoten.store.cache.snapshot import CachedSnapshot

_REQUIRED_KEYS = {"id", "kind", "created_at", "actor", "payload"}


class NewEvent(NamedTuple):
    """An event that is yet to be written, and so has no id, verb, actor or time."""

    kind: str
    substrate: str
    target: str | None
    payload: Json
    outcome: str = "success"
    namespace: str = LOCAL


class ExtraEvents(list[NewEvent]):
    """Kept on a draft: the events to record besides those that follow from its edits."""


def event_file(call: Call, events: Sequence[NewEvent], folder: str | None = None) -> Edit:
    """A new file of events. Its name starts with the time, which orders files across folders."""
    now = timestamp(call.workspace.tick())
    stored = [
        {
            "id": str(uuid.uuid4()),
            "namespace": event.namespace,
            "kind": event.kind,
            "verb": call.name,
            "substrate": event.substrate,
            "actor": call.actor,
            "outcome": event.outcome,
            "target_id": event.target,
            "created_at": now,
            "payload": plain(event.payload),
        }
        for event in events
    ]
    name = f"{now.replace(':', '')}-{uuid.uuid4().hex[:8]}.jsonl"
    lines = "".join(json.dumps(event, ensure_ascii=False) + "\n" for event in stored)
    return Edit(f"{names.EVENTS}/{folder or now[:10]}/{name}", None, lines.encode(errors="replace"))


def read_events(
    snapshot: CachedSnapshot, folder: str = "", *, newest_first: bool = False, holding: str = ""
) -> Iterator[Json]:
    """The stored events in order of time. Files without the text `holding` are passed over."""
    paths = snapshot.listing(posixpath.join(names.EVENTS, folder).rstrip("/"))
    paths = [path for path in paths if path.endswith(".jsonl")]
    for path in sorted(paths, key=posixpath.basename, reverse=newest_first):
        data = snapshot.read(path) or b""
        if holding.encode() in data:
            events = _parsed(path, data)
            if newest_first:
                events.reverse()
            yield from events


def find_event(snapshot: CachedSnapshot, name: str) -> Json | None:
    """Finds an event by its UUID or a prefix of it."""
    prefix = as_prefix(name)
    if not prefix:
        return None
    return with_id_prefix(name, read_events(snapshot, holding=prefix))


def with_id_prefix(name: str, records: Iterable[Json]) -> Json | None:
    """The one record whose id starts with `name`, if any. Several are an error."""
    prefix = as_prefix(name)
    found = [record for record in records if record["id"].startswith(prefix)]
    if len(found) > 1:
        raise Ambiguous(name, [record["id"] for record in found])
    return next(iter(found), None)


def parse_time(given: int | str) -> str:
    """A time as events store it, from microseconds since 1970, a date or an ISO time."""
    if isinstance(given, str):
        return timestamp(instant(given).astimezone(UTC))
    try:
        return timestamp(datetime.fromtimestamp(0, UTC) + timedelta(microseconds=given))
    except OverflowError:
        raise InvalidInput(f"{given} is not a time in microseconds since 1970") from None


def _parsed(path: str, data: bytes) -> list[Json]:
    with contextlib.suppress(ValueError, AttributeError, RecursionError):
        events = [json.loads(line) for line in data.splitlines() if line.strip()]
        if all(event.keys() >= _REQUIRED_KEYS for event in events):
            return events
    raise InvalidInput("these events are damaged", path=path, hint="Restore the file from git.")
