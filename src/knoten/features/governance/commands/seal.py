"""Bringing hand edits and git's merges under a verdict."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from knoten.console.command import Command, Flag
from knoten.console.prose import some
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
from knoten.features.governance.record import Record
from knoten.features.governance.unsealed import made_here, named_changes, unsealed
from knoten.features.governance.verdict import FileChange, Verdict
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
    if len(gate.record.ledger.heads) > 1:
        if paths:
            raise InvalidInput("two records are to be joined first, and that takes every file")
        return _join_records(gate, several(void))
    if void:
        hint = "Merge the remote's commits first: git pull --no-rebase --no-commit"
        raise InvalidInput(
            "a verdict can be made void only while two records are joined", hint=hint
        )
    change, notes = _to_seal(call, gate.record, paths)
    if not change:
        return Sealed(None, notes=notes)
    verdict_id, verdict = _submit_hand_edits(gate, change, is_amended=bool((amend or "").strip()))
    if CHARTER_FILE in verdict.paths:
        charter = read_charter(gate.record.source.read(CHARTER_FILE))
        notes += cautions(charter, call.read_whole().config)
    return Sealed(verdict_id, verdict.paths, notes=[*notes, *remarks(verdict)])


def _join_records(gate: Gate, void: list[str]) -> Sealed:
    left_out = [gate.record.find(prefix) for prefix in void]
    verdict_id, verdict = join(gate, published_commit(gate.call, gate.record), left_out)
    paths = [file.path for file in verdict.authored]
    return Sealed(verdict_id, paths, joined=True, void=left_out, notes=remarks(verdict))


def _to_seal(call: Call, record: Record, paths: Words) -> tuple[list[FileChange], list[str]]:
    """The hand edits to seal, and notes on those that are left alone."""
    found = unsealed(record, record.source)
    if paths:
        return named_changes(call, found, several(paths)), []
    change = made_here(call.store, record, found)
    notes = [
        f"{file.path} came unsealed from the remote, and is sealed only by name."
        for file in found
        if file not in change
    ]
    return change, notes


def _submit_hand_edits(
    gate: Gate, change: list[FileChange], *, is_amended: bool
) -> tuple[str, Verdict]:
    """Lands a verdict on files that are in place already, or raises with advice."""
    contents = contents_of(change, gate.record.source.read)
    rewrites = [] if is_amended else gate.record.amendment_violations(change, contents)
    refusal = "; ".join(f"{found.node}: [{found.rule}] {found.message}" for found in rewrites)
    verdict = gate.decide(change, contents, refusal=refusal or None)
    try:
        return gate.land(verdict, contents), verdict
    except Refused as error:
        if not error.violations:
            error.message = ""  # it would repeat the rewrites
        error.add(rewrites)
        advice = [
            "Your edits are still there. Mend them, or undo them with `knoten govern restore`."
        ]
        if rewrites:
            advice.append("For an honest correction, seal and sync with --amend REASON.")
        error.hint = "\n".join([*advice, str(error.hint)])
        raise


def sealed_lines(result: Sealed) -> Iterator[str]:
    if result.verdict_id is None:
        yield "✓ Nothing to seal."
    elif result.joined and result.void:
        left_out = [verdict_id[:12] for verdict_id in result.void]
        yield f"✓ Joined the records, without {some(left_out, 20)}"
    elif result.joined:
        yield "✓ Joined the records"
    if result.sealed:
        yield f"✓ Sealed {some(result.sealed, 20)}"
    yield from result.notes


COMMAND = Command(
    seal,
    sealed_lines,
    help="Judge and sign hand edits: all, or these nodes and paths. After a git merge, join.",
    flags={
        "void": Flag("In a join, leave this write out.", "VERDICT"),
        "amend": Flag("Why this changes the record.", "REASON"),
    },
)
