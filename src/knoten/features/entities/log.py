"""Reading events, and the proposals that follow from them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from knoten.errors import Ambiguous, InvalidInput
from knoten.features.entities.events import read_events
from knoten.features.entities.proposal_events import (
    APPLIED,
    CREATED,
    PROPOSALS,
    REVIEWED,
    WITHDRAWN,
)
from knoten.features.entities.records import Records
from knoten.features.entities.rows import Json
from knoten.model.identity import as_prefix
from knoten.model.times import timestamp
from knoten.model.validity import instant

UNDECIDED = ("open", "changes_requested")

_DECIDES = {"reject": "rejected", "request_changes": "changes_requested"}


def time_meant(given: int | str) -> str:
    """From microseconds since 1970, or from a date or an ISO time."""
    if isinstance(given, str):
        return timestamp(instant(given).astimezone(UTC))
    try:
        return timestamp(datetime.fromtimestamp(0, UTC) + timedelta(microseconds=given))
    except OverflowError:
        raise InvalidInput(f"{given} is not a time in microseconds since 1970") from None


def find_event(records: Records, name: str) -> Json | None:
    prefix = as_prefix(name)
    return _by_prefix(name, read_events(records.snapshot, holding=prefix) if prefix else ())


def find_proposal(records: Records, name: str, now: datetime) -> Json | None:
    prefix = as_prefix(name)
    return _by_prefix(name, proposals(records, now, prefix) if prefix else ())


def proposals(records: Records, now: datetime, holding: str = "") -> list[Json]:
    """Oldest first. What one clone made final stays so, whatever another did meanwhile."""
    events = list(read_events(records.snapshot, PROPOSALS, holding=holding))
    found = {e["target_id"]: _opened(e) for e in events if e["kind"] == CREATED}
    for event in (e for e in events if e["kind"] != CREATED and e.get("target_id") in found):
        _advance(found[event["target_id"]], event)
    for proposal in found.values():
        decisions = Counter(review["decision"] for review in proposal["reviews"])
        proposal |= {"review_count": decisions.total(), "approve_count": decisions["approve"]}
        proposal |= {"reject_count": decisions["reject"]}
        lapsed = proposal["expiry"] and proposal["expiry"] <= timestamp(now.astimezone(UTC))
        proposal |= {"status": "expired"} if lapsed and proposal["status"] in UNDECIDED else {}
    return list(found.values())


def _opened(event: Json) -> Json:
    state: Json = {"kind": "proposal", "status": "open", "reviews": [], "last_decision": None}
    times = {"created_at": event["created_at"], "updated_at": event["created_at"]}
    return {"namespace": event.get("namespace"), **event["payload"], **state, **times}


def _advance(proposal: Json, event: Json) -> None:
    payload, status = event["payload"], proposal["status"]
    proposal["updated_at"] = event["created_at"]
    if event["kind"] == REVIEWED:
        proposal["reviews"].append(
            {key: payload[key] for key in ("reviewer", "decision", "comment")}
        )
        proposal["last_decision"] = payload["decision"]
        status = _DECIDES.get(payload["decision"], status)
    elif event["kind"] == WITHDRAWN:
        status = "withdrawn"
    elif event["kind"] == APPLIED:
        proposal["result"] = payload["result"]
        proposal["status"] = status = "applied" if "success" in payload["result"] else status
    if proposal["status"] in UNDECIDED:
        proposal["status"] = status


def _by_prefix(name: str, records: Iterable[Json]) -> Json | None:
    found = [record for record in records if record["id"].startswith(as_prefix(name))]
    if len(found) > 1:
        raise Ambiguous(name, [record["id"] for record in found])
    return next(iter(found), None)
