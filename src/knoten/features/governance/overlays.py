"""Trying a write to an overlay against the policies of its governed parent."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence

from knoten.engine.call import Answer, Call
from knoten.features.governance.deciding.enforcement import Enforcement, written_nodes
from knoten.features.governance.deciding.facts import Facts, State
from knoten.features.governance.gate import pending_edits
from knoten.features.governance.messages import add_notes
from knoten.features.governance.record import Record
from knoten.features.governance.verdict import Evaluation, read_time
from knoten.model import names
from knoten.model.change import Edit
from knoten.model.config import CONFIG_FILE
from knoten.model.patched_files import with_files
from knoten.model.times import time_text
from knoten.model.violation import Refused, Violation
from knoten.store import journal
from knoten.store.folder import Folder
from knoten.store.source import digest

_HINT = "Nothing was written. These are the parent's policies, which `promote` would meet too."


def under_parent_policies(call: Call, parent: str, perform: Callable[[], Answer]) -> Answer:
    """Runs a write to an overlay, and refuses it if a policy of the parent would.

    It needs no key and leaves no verdict. Authority and approval are left to `promote`.
    """
    answer = perform()
    edits = pending_edits(call)
    if not edits or call.arguments.get("rehearsal"):
        return answer
    change, call.change = call.change, None  # nothing lands unless the policies have been met
    evaluations = _evaluations(call, parent, edits)
    reasons = [
        Violation(evaluation.target, evaluation.policy, evaluation.message or "")
        for evaluation in evaluations
        if evaluation.response == "blocked"
    ]
    if reasons:
        raise Refused.because(reasons[0].node, reasons, _HINT)
    call.change = change
    add_notes(call, answer, _notes(evaluations))
    return answer


def _notes(evaluations: Sequence[Evaluation]) -> Iterator[str]:
    for evaluation in evaluations:
        if evaluation.response == "warned":
            yield evaluation.summary
        elif evaluation.response == "escalated":
            yield f"{evaluation.summary} `promote` will need approval."


def _evaluations(call: Call, parent: str, edits: Sequence[Edit]) -> list[Evaluation]:
    """Evaluates the edits under the policies and shapes that the parent has sealed."""
    record = Record(call.store, Folder(parent, journal.pending(parent)), "parent")
    record.move_to_head()
    charter = record.charter
    shapes = record.files.read(charter.shapes) if charter.shapes else None
    if not charter.policies and shapes is None:
        return []
    before = _state(call, {edit.path: edit.before for edit in edits})
    after = _state(call, {edit.path: edit.after for edit in edits})
    enforcement = Enforcement(
        before,
        after,
        written_nodes([edit.path for edit in edits], after.snapshot),
        call.workspace.kept(Facts),
        read_time(record.time_after(record.ledger.heads, time_text(call.workspace.clock()))),
    )
    return list(enforcement.evaluations(charter.policies, shapes))


def _state(call: Call, files: Mapping[str, bytes | None]) -> State:
    """The overlay with these files, whether or not a batch has laid its own over it already."""
    present, config = call.store.work_tree(), None
    data = files.get(CONFIG_FILE)
    if data:
        config = call.store.documents().config(
            data, lambda path: files[path] if path in files else present.read(path)
        )
    seals = {path: seal for path, seal in present.digests().items() if seal}
    laid = {
        path: None if data is None else digest(data)
        for path, data in files.items()
        if names.is_node_path(path)
    }
    return State(with_files(present, files, config), seals, laid)
