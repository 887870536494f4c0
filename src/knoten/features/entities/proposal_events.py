"""Where a proposal's events are kept, and which of them decide it."""

from __future__ import annotations

import json
from collections.abc import Iterator

from knoten.model.names import EVENTS

PROPOSALS = "proposals"
"""Their folder among the events."""
CREATED, REVIEWED = "proposal_created", "proposal_reviewed"
APPLIED, WITHDRAWN = "proposal_applied", "proposal_withdrawn"


def is_proposal_file(path: str) -> bool:
    return path.startswith(f"{EVENTS}/{PROPOSALS}/") and path.endswith(".jsonl")


def decisions(events: bytes | None) -> Iterator[tuple[str, str]]:
    """Each proposal that a file of events settles, with `applied`, `rejected` or `withdrawn`."""
    for line in (events or b"").splitlines():
        try:
            event = json.loads(line)
            kind, payload, proposal = event["kind"], event["payload"], str(event["target_id"])
            if kind == APPLIED and "success" in payload["result"]:
                yield proposal, "applied"
            elif kind == REVIEWED and payload["decision"] == "reject":
                yield proposal, "rejected"
            elif kind == WITHDRAWN:
                yield proposal, "withdrawn"
        except (ValueError, TypeError, KeyError, RecursionError):
            continue  # it decides nothing, and reading the proposal names the damage
