"""Submitting the change of a request again, from the copy that its verdict keeps."""

from __future__ import annotations

from knoten.console.command import Command
from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.errors import InvalidInput
from knoten.features.governance.commands.rulings import find_request
from knoten.features.governance.commands.seal import Sealed, sealed_lines
from knoten.features.governance.gate import Gate, contents_of
from knoten.features.governance.messages import remarks
from knoten.features.governance.record import Record
from knoten.features.governance.verdict import FileChange, seal_of
from knoten.model.change import Edit


@operation("retry", writes=True, local=True, unwrapped=True)
def retry(call: Call, request: str) -> Sealed:
    """Offer the very change of a refused request again, such as a run that took hours."""
    gate = Gate(call)
    record = gate.record
    _, refused = find_request(record, request)
    edits = [_edit_for(record, file) for file in refused.change]
    # From the sealed files, since the work tree may have the change already, as a hand edit.
    change = [FileChange(edit.path, record.seal(edit.path), seal_of(edit.after)) for edit in edits]
    contents = contents_of(change, {edit.path: edit.after for edit in edits}.get)
    verdict = gate.decide(change, contents)
    return Sealed(gate.land(verdict, contents, edits), refused.paths, notes=remarks(verdict))


def _edit_for(record: Record, file: FileChange) -> Edit:
    """The edit that makes a refused change to one file. Raises if the file has moved on."""
    present, data = record.source.read(file.path), record.content(file.after)
    if file.after and data is None:
        raise InvalidInput("the record has only its hash: repeat the write", path=file.path)
    sealed = record.seal(file.path)
    if sealed == file.after:
        raise InvalidInput("this change has landed already", path=file.path)
    if sealed != file.before or seal_of(present) not in (file.before, file.after):
        raise InvalidInput("it has changed since the request: repeat the write", path=file.path)
    return Edit(file.path, present, data)


COMMAND = Command(
    retry,
    sealed_lines,
    help="Offer the very change of a refused request again, once it is approved.",
)
