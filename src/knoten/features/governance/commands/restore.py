"""Putting files back as they were sealed. Git may never have seen that version."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from knoten.console.command import Command
from knoten.console.prose import some
from knoten.engine.arguments import Words, several
from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.engine.result import Result
from knoten.errors import InvalidInput
from knoten.features.governance.record import Record
from knoten.features.governance.unsealed import named_changes, unsealed
from knoten.model.change import Change, Edit

_DISCARDED = ".knoten.discarded"


@dataclass
class Restored(Result):
    restored: list[str] = field(default_factory=list)
    kept_in: str | None = None
    """The folder that has what was there instead."""


@operation("restore", writes=True, local=True, unwrapped=True)
def restore(call: Call, paths: Words = ()) -> Restored:
    """Undo what is not sealed: all of it, or these nodes, files and folders. A copy is kept."""
    record, now = Record.required(call.store), call.workspace.tick()
    record.joined_heads()
    folder = f"{_DISCARDED}/{now:%Y%m%dT%H%M%S.%f}"
    change = named_changes(call, unsealed(record, record.source), several(paths))
    edits = []
    for file in change:
        present, sealed = record.source.read(file.path), record.content(file.before)
        if file.before and sealed is None:
            hint = "Bring it back with `git restore`, or attach it again."
            raise InvalidInput("the record has only its hash", path=file.path, hint=hint)
        edits.append(Edit(file.path, present, sealed))
        edits.append(Edit(f"{folder}/{file.path}", None, present))
    call.change = Change(edits, call.name, call.arguments, call.workspace.actor, now)
    has_copies = any(file.after for file in change)
    return Restored([file.path for file in change], folder if has_copies else None)


def _prose(result: Restored) -> Iterator[str]:
    if result.restored:
        yield f"✓ As sealed again: {some(result.restored, 20)}"
    else:
        yield "✓ All is sealed."
    if result.kept_in:
        yield f"What was there is kept in {result.kept_in}"


COMMAND = Command(
    restore,
    _prose,
    help="Undo hand edits that are not sealed: all, or these nodes and paths. A copy is kept.",
)
