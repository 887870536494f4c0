"""Bringing hand edits and git's merges under a verdict."""

from __future__ import annotations

from dataclasses import dataclass, field

from knoten.engine.arguments import Words, several
from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.engine.result import Result
from knoten.errors import InvalidInput
from knoten.features.governance.deciding.charter import read_charter
from knoten.features.governance.deciding.charter_checks import cautions
from knoten.features.governance.gate import Gate, contents_of
from knoten.features.governance.joining import join, published_commit
from knoten.features.governance.messages import remarks
from knoten.features.governance.unsealed import made_here, named_changes, unsealed
from knoten.model.config import CHARTER_FILE
from knoten.model.violation import Refused


@dataclass
class Sealed(Result):
    verdict_id: str | None
    """None if there was nothing to seal."""
    sealed: list[str] = field(default_factory=list)
    joined: bool = False
    void: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@operation("seal", writes=True, local=True, unwrapped=True)
def seal(call: Call, paths: Words = (), *, void: Words = (), amend: str | None = None) -> Sealed:
    """Judge and sign what was changed by hand: all of it, or these nodes, files and folders.

    After git has merged two records it joins them, and leaves out the local verdicts in `void`.
    `amend` is the reason for a change to the record, such as a rewritten result.
    """
    gate = Gate(call)
    record = gate.record
    if len(record.ledger.heads) > 1:
        if paths:
            raise InvalidInput("two records are to be joined first, and that takes every file")
        left_out = [record.find(key) for key in several(void)]
        key, verdict = join(gate, published_commit(call, record), left_out)
        return Sealed(key, [c.path for c in verdict.authored], True, left_out, remarks(verdict))
    if void:
        hint = "Merge the remote's commits first: git pull --no-rebase --no-commit"
        raise InvalidInput(
            "a verdict can be made void only while two records are joined", hint=hint
        )
    found = unsealed(record, record.source)
    change = (
        named_changes(call, found, several(paths))
        if paths
        else made_here(call.store, record, found)
    )
    left = [] if paths else [each.path for each in found if each not in change]
    notes = [f"{path} came unsealed from the remote, and is sealed only by name." for path in left]
    if not change:
        return Sealed(None, notes=notes)
    contents = contents_of(change, record.source.read)
    offences = [] if (amend or "").strip() else record.amendment_violations(change, contents)
    told = "; ".join(f"{found.node}: [{found.rule}] {found.message}" for found in offences)
    verdict = gate.decide(change, contents, refusal=told or None)
    try:
        key = gate.land(verdict, contents)
    except Refused as error:
        error.message *= bool(error.violations)
        error.add(offences)
        steps = [
            "Your edits are still there. Mend them, or undo them with `knoten govern restore`."
        ]
        steps += ["For an honest correction, seal and sync with --amend REASON."] * bool(offences)
        error.hint = "\n".join([*steps, str(error.hint)])
        raise
    if any(each.path == CHARTER_FILE for each in change):
        notes += cautions(read_charter(record.source.read(CHARTER_FILE)), call.read_whole().config)
    return Sealed(key, [each.path for each in change], notes=[*notes, *remarks(verdict)])
