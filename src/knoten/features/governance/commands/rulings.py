"""Ruling on a request for approval."""

from __future__ import annotations

from dataclasses import dataclass

from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.engine.result import Result
from knoten.errors import Ambiguous, InvalidInput, NotFound
from knoten.features.governance.commands.seal import Sealed
from knoten.features.governance.gate import Gate, contents_of
from knoten.features.governance.messages import remarks
from knoten.features.governance.record import Record
from knoten.features.governance.verdict import FileChange, Request, Ruling, Verdict, seal_of
from knoten.model.change import Edit


@dataclass
class Ruled(Result):
    request: str
    approved: bool
    writer: str
    paths: list[str]
    until: str
    verdict_id: str


@operation("approve", writes=True, local=True, unwrapped=True)
def approve(call: Call, request: str, *, reason: str | None = None) -> Ruled:
    """Let someone else's refused change pass once, if they retry it within its window."""
    return _rule(call, request, approved=True)


@operation("reject", writes=True, local=True, unwrapped=True)
def reject(call: Call, request: str, *, reason: str | None = None) -> Ruled:
    """Refuse that change by that writer for good. It outranks an approval."""
    return _rule(call, request, approved=False)


@operation("retry", writes=True, local=True, unwrapped=True)
def retry(call: Call, request: str) -> Sealed:
    """Offer the very change of a refused request again, such as a run that took hours."""
    gate = Gate(call)
    record, edits = gate.record, []
    for each in _asked(record, request)[1].change:
        present, data = record.source.read(each.path), record.content(each.after)
        if each.after and data is None:
            raise InvalidInput("the record has only its hash: repeat the write", path=each.path)
        if record.seal(each.path) == each.after:
            raise InvalidInput("this change has landed already", path=each.path)
        if (
            seal_of(present) not in (each.before, each.after)
            or record.seal(each.path) != each.before
        ):
            raise InvalidInput("it has changed since the request: repeat the write", path=each.path)
        edits.append(Edit(each.path, present, data))
    change = [FileChange(e.path, record.seal(e.path), seal_of(e.after)) for e in edits]
    contents = contents_of(change, {edit.path: edit.after for edit in edits}.get)
    verdict = gate.decide(change, contents)
    return Sealed(
        gate.land(verdict, contents, edits), [e.path for e in edits], notes=remarks(verdict)
    )


def _asked(record: Record, prefix: str) -> tuple[Request, Verdict]:
    """By the request's id, or by that of the verdict which left it."""
    asking = [
        (key, v.request, v) for key, v in record.verdicts_of_kind("approval").items() if v.request
    ]
    found = {
        r.id: (r, v)
        for key, r, v in asking
        if prefix and prefix in (key[: len(prefix)], r.id[: len(prefix)])
    }
    if not found:
        hint = "`knoten govern status` lists the open ones. A colleague's comes with `knoten sync`."
        raise NotFound(f"no request '{prefix}'", hint=hint)
    if len(found) > 1:
        raise Ambiguous(prefix, [*found])
    return next(iter(found.values()))


def _rule(call: Call, prefix: str, *, approved: bool) -> Ruled:
    gate = Gate(call)
    request, refused = _asked(gate.record, prefix)
    key, _ = gate.submit(ruling=Ruling(request.id, approved))
    paths = [each.path for each in refused.change]
    return Ruled(request.id, approved, refused.actor, paths, request.until, key)
