"""Changes that wait for someone's approval. A proposal is no more than its events."""

from __future__ import annotations

import uuid
from collections.abc import Iterator, Sequence
from datetime import UTC
from typing import Literal, NamedTuple, Unpack

from knoten.engine.batch import Batch
from knoten.engine.call import Call
from knoten.engine.json_schema import checked
from knoten.engine.operation import Operation, operation
from knoten.errors import InvalidInput, KnotenError, NotFound, suggest
from knoten.features.entities import log
from knoten.features.entities.bulk import MOST_ITEMS, numbered
from knoten.features.entities.change import update
from knoten.features.entities.create import create
from knoten.features.entities.events import Happening, event_file
from knoten.features.entities.link import link
from knoten.features.entities.merge import merge
from knoten.features.entities.proposal_events import (
    APPLIED,
    CREATED,
    PROPOSALS,
    REVIEWED,
    WITHDRAWN,
)
from knoten.features.entities.records import Records
from knoten.features.entities.rows import Json, Space
from knoten.features.entities.words import one_of
from knoten.model.change import Edit
from knoten.model.things import LOCAL
from knoten.model.times import timestamp
from knoten.model.vocabulary import ENTITY, NOTE
from knoten.store.locate import is_governed


class _Form(NamedTuple):
    """A kind of step, as a call of a verb."""

    verb: Operation[..., Json]
    arguments: dict[str, str]
    """The verb's name for each of the step's fields."""
    inner: str | None = None
    """The field that holds further arguments."""
    substrate: str | None = None


_FORMS = {
    "add_entity": _Form(create, {}, "entity", ENTITY),
    "add_note": _Form(create, {}, "note", NOTE),
    "update_entity": _Form(update, {"id": "id"}, "patch"),
    "add_edge": _Form(link, {"source": "source_id", "target": "target_id", "relation": "relation",
                             "weight": "weight", "metadata": "metadata"}),
    "merge_entities": _Form(merge, {"into": "into_id", "from": "from_id", "force": "force"}),
    "supersede_entity": _Form(link, {"new": "source_id", "old": "target_id"}),
}  # fmt: skip
_COMPOUND = "compound"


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
    ends = None if expiry is None else log.time_meant(expiry)
    if ends and ends <= timestamp(call.workspace.clock().astimezone(UTC)):
        raise InvalidInput(
            f"the expiry {ends} has passed", hint="It counts microseconds since 1970."
        )
    parent = parent_id and _require(call, records, parent_id)["id"]
    with batch.as_one(keep=False):
        _apply(batch, records, changeset)
    proposal: Json = {
        "id": str(uuid.uuid4()),
        "title": title,
        "description": description,
        "changeset": changeset,
    }
    proposal |= {
        "proposer": call.actor,
        "reviewers": list(reviewers),
        "expiry": ends,
        "parent_id": parent,
    }
    batch.add([_event(call, records, proposal, [(CREATED, proposal)])])
    told = {key: proposal[key] for key in ("id", "parent_id", "proposer", "title")}
    return {**told, "full_id": proposal["id"], "status": "open"}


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
    proposal = _undecided(call, records, id)
    _check_reviewer(proposal, actor, decision, is_governed(call.store.root))
    said = {"reviewer": actor, "decision": decision, "comment": comment}
    told: list[tuple[str, Json]] = [(REVIEWED, said)]
    answer = {"id": proposal["id"], "reviewer": actor, "decision": decision}
    if decision == "approve":
        records.namespace = proposal["namespace"]
        try:
            with batch.as_one():
                made = _apply(batch, records, proposal["changeset"])
        except KnotenError as error:
            failed = {"failed": {"error": str(error), "applied_step_count": 0}}
            told.append((APPLIED, {"applied_by": actor, "result": failed}))
            call.left_by_failure = [_event(call, records, proposal, told, "error")]
            error.message = f"the proposal cannot be applied, and stays open: {error.message}"
            raise
        told.append(
            (APPLIED, {"applied_by": actor, "result": {"success": {"created_records": made}}})
        )
        answer["created_records"] = made
    batch.add([_event(call, records, proposal, told)])
    return answer | {"status": _require(call, Records(call), id)["status"]}


@operation("withdraw", writes=True)
def withdraw(call: Call, id: str, *, rationale: str | None = None, **space: Unpack[Space]) -> Json:
    """Take back a proposal of your own."""
    records, actor = Records(call, **space), call.actor
    proposal = _undecided(call, records, id, "expired")
    if actor != proposal["proposer"]:
        raise InvalidInput(f"only {proposal['proposer']} can withdraw it, and you are {actor}")
    Batch(call).add(
        [_event(call, records, proposal, [(WITHDRAWN, {"by": actor, "reason": rationale})])]
    )
    return {"id": proposal["id"], "status": "withdrawn", "by": actor}


def _require(call: Call, records: Records, name: str) -> Json:
    if proposal := log.find_proposal(records, name, call.workspace.clock()):
        return proposal
    raise NotFound(f"no proposal '{name}'", hint='list(kind="proposal") has them all.')


def _undecided(call: Call, records: Records, name: str, *also: str) -> Json:
    if (proposal := _require(call, records, name))["status"] not in (*log.UNDECIDED, *also):
        hint = "File a new one, with this as its parent_id."
        raise InvalidInput(f"the proposal is {proposal['status']}", hint=hint)
    return proposal


def _check_reviewer(proposal: Json, actor: str, decision: str, signed: bool) -> None:
    own, named = actor == proposal["proposer"], proposal["reviewers"]
    if decision == "approve" and own and (signed or actor != LOCAL):
        raise InvalidInput(f"{actor} proposed it, and so cannot approve it")
    if (
        named
        and actor not in named
        and decision != "comment"
        and not (own and decision == "reject")
    ):
        raise InvalidInput(f"only {', '.join(named)} can decide on it, and you are {actor}")


def _event(
    call: Call,
    records: Records,
    proposal: Json,
    told: list[tuple[str, Json]],
    outcome: str = "success",
) -> Edit:
    key, namespace = proposal["id"], proposal.get("namespace", records.namespace)
    events = [
        Happening(kind, "proposal", key, {"proposal_id": key, **payload}, outcome, namespace)
        for kind, payload in told
    ]
    return event_file(call, events, f"{PROPOSALS}/{key}")


def _apply(batch: Batch, records: Records, changeset: Json) -> list[str]:
    """Gives the ids of what was made. A later step can name an earlier one's entity."""
    if not 0 < len(steps := list(_steps(changeset))) <= MOST_ITEMS:
        raise InvalidInput(f"a proposal has from 1 to {MOST_ITEMS} steps")
    made = []
    for index, step in enumerate(steps):
        with numbered("step", index):
            form = _FORMS[one_of(step["kind"], "kind of step", [*_FORMS, _COMPOUND])]
            arguments = {"namespace": records.namespace, **_arguments(form, step, records)}
            result = batch.run(form.verb, **checked(form.verb, arguments))
        made += [result["id"]] if form.verb in (create, link) and "id" in result else []
    return made


def _steps(changeset: object) -> Iterator[Json]:
    if not isinstance(changeset, dict) or not isinstance(changeset.get("kind"), str):
        raise InvalidInput(
            "a changeset is an object with a kind", hint=suggest("", [*_FORMS, _COMPOUND])
        )
    if one_of(changeset["kind"], "kind of step", [*_FORMS, _COMPOUND]) != _COMPOUND:
        yield changeset
    elif changeset.keys() != {"kind", "steps"} or not isinstance(changeset["steps"], list):
        raise InvalidInput("a compound changeset has a list of steps, and nothing else")
    else:
        yield from (step for inner in changeset["steps"] for step in _steps(inner))


def _arguments(form: _Form, step: Json, records: Records) -> Json:
    legal = [*form.arguments, *filter(None, [form.inner])]
    for key in step.keys() - {"kind", *legal}:
        raise InvalidInput(f"{step['kind']} has no field '{key}'", hint=suggest(key, legal))
    if not isinstance(inner := step.get(form.inner) if form.inner else {}, dict):
        raise InvalidInput(f"{step['kind']} needs the object '{form.inner}'")
    arguments = inner | {name: step[key] for key, name in form.arguments.items() if key in step}
    if form.substrate:
        arguments |= {"kind": form.substrate, f"{form.substrate}_kind": inner.get("kind")}
    return arguments | (
        {"relation": records.roles["supersedes"]} if "old" in form.arguments else {}
    )
