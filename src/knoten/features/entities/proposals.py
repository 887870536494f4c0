"""Changes that wait for someone's approval. A proposal is no more than its events."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime

from knoten.engine.call import Call
from knoten.errors import InvalidInput, NotFound
from knoten.features.entities.events import NewEvent, event_file, read_events, with_id_prefix
from knoten.features.entities.proposal_events import (
    APPLIED,
    CREATED,
    PROPOSALS,
    REVIEWED,
    WITHDRAWN,
)
from knoten.features.entities.records import Records
from knoten.features.entities.rows import Json
from knoten.features.entities.substrates import PROPOSAL
from knoten.model.change import Edit
from knoten.model.identity import as_prefix
from knoten.model.times import timestamp

_UNDECIDED = ("open", "changes_requested")
_STATUS_AFTER_REVIEW = {"reject": "rejected", "request_changes": "changes_requested"}


def all_proposals(records: Records, now: datetime, holding: str = "") -> list[Json]:
    """The proposals as their events leave them, oldest first.

    Files of events without the text `holding` are passed over.
    """
    events = list(read_events(records.snapshot, PROPOSALS, holding=holding))
    found = {event["target_id"]: _opened(event) for event in events if event["kind"] == CREATED}
    for event in events:
        if event["kind"] != CREATED and event.get("target_id") in found:
            _advance(found[event["target_id"]], event)
    for proposal in found.values():
        decisions = Counter(review["decision"] for review in proposal["reviews"])
        proposal["review_count"] = decisions.total()
        proposal["approve_count"] = decisions["approve"]
        proposal["reject_count"] = decisions["reject"]
        lapsed = proposal["expiry"] and proposal["expiry"] <= timestamp(now.astimezone(UTC))
        if lapsed and proposal["status"] in _UNDECIDED:
            proposal["status"] = "expired"
    return list(found.values())


def find_proposal(call: Call, records: Records, name: str) -> Json | None:
    """Finds a proposal by its UUID or a prefix of it."""
    now, prefix = call.workspace.clock(), as_prefix(name)
    if not prefix:
        return None
    return with_id_prefix(name, all_proposals(records, now, prefix))


def require_proposal(call: Call, records: Records, name: str) -> Json:
    if proposal := find_proposal(call, records, name):
        return proposal
    raise NotFound(f"no proposal '{name}'", hint='list(kind="proposal") has them all.')


def require_undecided(call: Call, records: Records, name: str, *, or_expired: bool = False) -> Json:
    proposal = require_proposal(call, records, name)
    status = proposal["status"]
    if status in _UNDECIDED or (or_expired and status == "expired"):
        return proposal
    hint = "File a new one, with this as its parent_id."
    raise InvalidInput(f"the proposal is {status}", hint=hint)


def proposal_event_file(
    call: Call,
    records: Records,
    proposal: Json,
    payloads: Mapping[str, Json],
    outcome: str = "success",
) -> Edit:
    """A new file in the proposal's folder, with one event for each kind in `payloads`."""
    key, namespace = proposal["id"], proposal.get("namespace", records.namespace)
    events = [
        NewEvent(kind, PROPOSAL, key, {"proposal_id": key, **payload}, outcome, namespace)
        for kind, payload in payloads.items()
    ]
    return event_file(call, events, f"{PROPOSALS}/{key}")


def _opened(event: Json) -> Json:
    """A proposal as it stands after the event that created it."""
    return {
        "namespace": event.get("namespace"),
        **event["payload"],
        "kind": PROPOSAL,
        "status": "open",
        "reviews": [],
        "last_decision": None,
        "created_at": event["created_at"],
        "updated_at": event["created_at"],
    }


def _advance(proposal: Json, event: Json) -> None:
    """Applies a later event. A closed proposal stays so, unless another clone applied it."""
    payload = event["payload"]
    is_undecided = proposal["status"] in _UNDECIDED
    proposal["updated_at"] = event["created_at"]
    if event["kind"] == REVIEWED:
        review = {key: payload[key] for key in ("reviewer", "decision", "comment")}
        proposal["reviews"].append(review)
        proposal["last_decision"] = payload["decision"]
        if is_undecided and payload["decision"] in _STATUS_AFTER_REVIEW:
            proposal["status"] = _STATUS_AFTER_REVIEW[payload["decision"]]
    elif event["kind"] == WITHDRAWN and is_undecided:
        proposal["status"] = "withdrawn"
    elif event["kind"] == APPLIED:
        proposal["result"] = payload["result"]
        if "success" in payload["result"]:
            proposal["status"] = "applied"
