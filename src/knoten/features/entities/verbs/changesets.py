"""Applying what a proposal would change: each step is a call of a verb."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from knoten.engine.batch import Batch
from knoten.engine.json_schema import checked
from knoten.engine.operation import Operation
from knoten.errors import InvalidInput, suggest
from knoten.features.entities.bulk import MOST_ITEMS, numbered
from knoten.features.entities.records import Records
from knoten.features.entities.rows import Json
from knoten.features.entities.spelling import one_of
from knoten.features.entities.verbs.create import create
from knoten.features.entities.verbs.link import link
from knoten.features.entities.verbs.merge import merge
from knoten.features.entities.verbs.update import update
from knoten.model.vocabulary import ENTITY, NOTE


class _StepKind(NamedTuple):
    """A kind of step, as a call of a verb."""

    verb: Operation[..., Json]
    arguments: dict[str, str]
    """The verb's name for each of the step's fields."""
    inner: str | None = None
    """The field that holds further arguments."""
    substrate: str | None = None
    """What the step creates, if it is an entity or a note."""
    role: str | None = None
    """The role in the pack of the relation that it links by, if the step names none."""


_STEP_KINDS = {
    "add_entity": _StepKind(create, {}, "entity", ENTITY),
    "add_note": _StepKind(create, {}, "note", NOTE),
    "update_entity": _StepKind(update, {"id": "id"}, "patch"),
    "add_edge": _StepKind(
        link,
        {
            "source": "source_id",
            "target": "target_id",
            "relation": "relation",
            "weight": "weight",
            "metadata": "metadata",
        },
    ),
    "merge_entities": _StepKind(merge, {"into": "into_id", "from": "from_id", "force": "force"}),
    "supersede_entity": _StepKind(
        link, {"new": "source_id", "old": "target_id"}, role="supersedes"
    ),
}
_COMPOUND = "compound"
_KIND_NAMES = [*_STEP_KINDS, _COMPOUND]


def apply_changeset(batch: Batch, records: Records, changeset: Json) -> list[str]:
    """Runs the steps, and gives the ids of what they made. One can name an earlier one's entity."""
    steps = list(_steps(changeset))
    if not 0 < len(steps) <= MOST_ITEMS:
        raise InvalidInput(f"a proposal has from 1 to {MOST_ITEMS} steps")
    created = []
    for index, step in enumerate(steps):
        with numbered("step", index):
            kind = _STEP_KINDS[_kind_name(step)]
            arguments = {"namespace": records.namespace, **_arguments(kind, step, records)}
            result = batch.run(kind.verb, **checked(kind.verb, arguments))
        if kind.verb in (create, link) and "id" in result:
            created.append(result["id"])
    return created


def _kind_name(changeset: Json) -> str:
    return one_of(changeset["kind"], "kind of step", _KIND_NAMES)


def _steps(changeset: object) -> Iterator[Json]:
    """The single steps of a changeset, however its compounds are nested."""
    if not isinstance(changeset, dict) or not isinstance(changeset.get("kind"), str):
        raise InvalidInput("a changeset is an object with a kind", hint=suggest("", _KIND_NAMES))
    if _kind_name(changeset) != _COMPOUND:
        yield changeset
        return
    if changeset.keys() != {"kind", "steps"} or not isinstance(changeset["steps"], list):
        raise InvalidInput("a compound changeset has a list of steps, and nothing else")
    for inner in changeset["steps"]:
        yield from _steps(inner)


def _arguments(kind: _StepKind, step: Json, records: Records) -> Json:
    """The arguments with which a step calls its verb."""
    legal = list(kind.arguments)
    if kind.inner:
        legal.append(kind.inner)
    for key in step:
        if key != "kind" and key not in legal:
            raise InvalidInput(f"{step['kind']} has no field '{key}'", hint=suggest(key, legal))
    inner = step.get(kind.inner) if kind.inner else {}
    if not isinstance(inner, dict):
        raise InvalidInput(f"{step['kind']} needs the object '{kind.inner}'")
    arguments = inner | {name: step[key] for key, name in kind.arguments.items() if key in step}
    if kind.substrate:
        arguments |= {"kind": kind.substrate, f"{kind.substrate}_kind": inner.get("kind")}
    if kind.role:
        arguments["relation"] = records.roles[kind.role]
    return arguments
