"""The verb `propose`: a change that waits for review."""

from __future__ import annotations

import uuid
from collections.abc import Sequence
from datetime import UTC
from typing import Unpack

from knoten.engine.batch import Batch
from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.errors import InvalidInput
from knoten.features.entities.events import parse_time
from knoten.features.entities.proposal_events import CREATED
from knoten.features.entities.proposals import proposal_event_file, require_proposal
from knoten.features.entities.records import Records
from knoten.features.entities.rows import Json, Space
from knoten.features.entities.verbs.changesets import apply_changeset
from knoten.model.times import timestamp


@operation("propose", writes=True)
def propose(
    call: Call,
    title: str,
    description: str,
    changeset: Json,
    *,
    reviewers: Sequence[str] = (),
    expiry: int | str | None = None,
    parent_id: str | None = None,
    **space: Unpack[Space],
) -> Json:
    """Offer a change for review. It is judged now, and again when it is approved.

    A changeset's `kind` is add_entity {entity}, add_note {note}, update_entity {id, patch},
    add_edge {source, target, relation}, merge_entities {into, from}, supersede_entity {old, new}
    or compound {steps}. `expiry` is an ISO time, or microseconds since 1970.
    """
    records, batch = Records(call, **space), Batch(call)
    if not title.strip():
        raise InvalidInput("a proposal needs a title")
    expires = None if expiry is None else parse_time(expiry)
    if expires and expires <= timestamp(call.workspace.clock().astimezone(UTC)):
        hint = "It counts microseconds since 1970."
        raise InvalidInput(f"the expiry {expires} has passed", hint=hint)
    if parent_id:
        parent_id = require_proposal(call, records, parent_id)["id"]
    with batch.atomically(keep=False):  # a trial, which raises if the change would be refused
        apply_changeset(batch, records, changeset)
    proposal: Json = {
        "id": str(uuid.uuid4()),
        "title": title,
        "description": description,
        "changeset": changeset,
        "proposer": call.actor,
        "reviewers": list(reviewers),
        "expiry": expires,
        "parent_id": parent_id,
    }
    batch.add([proposal_event_file(call, records, proposal, {CREATED: proposal})])
    summary = {key: proposal[key] for key in ("id", "parent_id", "proposer", "title")}
    return {**summary, "full_id": proposal["id"], "status": "open"}
