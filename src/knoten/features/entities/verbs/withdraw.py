"""The verb `withdraw`: taking back a proposal."""

from __future__ import annotations

from typing import Unpack

from knoten.engine.batch import Batch
from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.errors import InvalidInput
from knoten.features.entities.proposal_events import WITHDRAWN
from knoten.features.entities.proposals import proposal_event_file, require_undecided
from knoten.features.entities.records import Records
from knoten.features.entities.rows import Json, Space


@operation("withdraw", writes=True)
def withdraw(call: Call, id: str, *, rationale: str | None = None, **space: Unpack[Space]) -> Json:
    """Take back a proposal of your own."""
    records, actor = Records(call, **space), call.actor
    proposal = require_undecided(call, records, id, or_expired=True)
    if actor != proposal["proposer"]:
        raise InvalidInput(f"only {proposal['proposer']} can withdraw it, and you are {actor}")
    events = {WITHDRAWN: {"by": actor, "reason": rationale}}
    Batch(call).add([proposal_event_file(call, records, proposal, events)])
    return {"id": proposal["id"], "status": "withdrawn", "by": actor}
