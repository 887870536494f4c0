"""Putting files back as they were sealed. Git may never have seen that version."""

from __future__ import annotations

from dataclasses import dataclass, field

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
    folder, edits = f"{_DISCARDED}/{now:%Y%m%dT%H%M%S.%f}", []
    change = named_changes(call, unsealed(record, record.source), several(paths))
    for each in change:
        present, sealed = record.source.read(each.path), record.content(each.before)
        if each.before and sealed is None:
            hint = "Bring it back with `git restore`, or attach it again."
            raise InvalidInput("the record has only its hash", path=each.path, hint=hint)
        edits.append(Edit(each.path, present, sealed))
        edits.append(Edit(f"{folder}/{each.path}", None, present))
    call.change = Change(edits, call.name, call.arguments, call.workspace.actor, now)
    return Restored(
        [each.path for each in change], folder if any(c.after for c in change) else None
    )
