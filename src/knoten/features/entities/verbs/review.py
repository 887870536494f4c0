"""The verb `review`: a comment or a decision on a proposal."""

from __future__ import annotations

from typing import Literal, Unpack

from knoten.engine.batch import Batch
from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.errors import InvalidInput, KnotenError
from knoten.features.entities.proposal_events import APPLIED, REVIEWED
from knoten.features.entities.proposals import (
    proposal_event_file,
    require_proposal,
    require_undecided,
)
from knoten.features.entities.records import Records
from knoten.features.entities.rows import Json, Space
from knoten.features.entities.verbs.changesets import apply_changeset
from knoten.model.entity_text import LOCAL
from knoten.store.kinds import is_governed


@operation("review", writes=True)
def review(
    call: Call,
    id: str,
    decision: Literal["approve", "reject", "comment", "request_changes"],
    *,
    comment: str | None = None,
    **space: Unpack[Space],
) -> Json:
    """Comment on a proposal, or decide. Approval applies all of its steps or none."""
    records, batch, actor = Records(call, **space), Batch(call), call.actor
    proposal = require_undecided(call, records, id)
    _check_reviewer(proposal, actor, decision, is_governed(call.store.root))
    events: dict[str, Json] = {
        REVIEWED: {"reviewer": actor, "decision": decision, "comment": comment}
    }
    answer = {"id": proposal["id"], "reviewer": actor, "decision": decision}
    if decision == "approve":
        records.namespace = proposal["namespace"]
        try:
            with batch.atomically():
                created = apply_changeset(batch, records, proposal["changeset"])
        except KnotenError as error:
            failure = {"error": str(error), "applied_step_count": 0}
            events[APPLIED] = {"applied_by": actor, "result": {"failed": failure}}
            call.left_by_failure = [proposal_event_file(call, records, proposal, events, "error")]
            error.message = f"the proposal cannot be applied, and stays open: {error.message}"
            raise
        events[APPLIED] = {"applied_by": actor, "result": {"success": {"created_records": created}}}
        answer["created_records"] = created
    batch.add([proposal_event_file(call, records, proposal, events)])
    return answer | {"status": require_proposal(call, Records(call), id)["status"]}


def _check_reviewer(proposal: Json, actor: str, decision: str, governed: bool) -> None:
    """Refuses a decision that is not this actor's to make. Anyone may comment."""
    is_proposer = actor == proposal["proposer"]
    works_alone = actor == LOCAL and not governed
    if decision == "approve" and is_proposer and not works_alone:
        raise InvalidInput(f"{actor} proposed it, and so cannot approve it")
    if decision == "comment" or (decision == "reject" and is_proposer):
        return
    reviewers = proposal["reviewers"]
    if reviewers and actor not in reviewers:
        raise InvalidInput(f"only {', '.join(reviewers)} can decide on it, and you are {actor}")
