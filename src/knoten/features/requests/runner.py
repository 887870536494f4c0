"""Running a request, and the envelope that it answers in."""

from __future__ import annotations

from collections import Counter
from typing import Any

from knoten.engine.batch import Batch
from knoten.engine.call import Call
from knoten.engine.json_schema import checked
from knoten.engine.operation import operation
from knoten.engine.result import Report, Result
from knoten.engine.workspace import Workspace
from knoten.errors import Ambiguous, KnotenError, NotFound, ParseError, StorageError, TimeLimit
from knoten.features.entities.rows import Json, Rows
from knoten.features.entities.verbs.merge import MergeConflict
from knoten.features.requests.clashes import Clash, clashing_steps
from knoten.features.requests.parser import Reference, Request, parse
from knoten.features.requests.verb_help import verb_help
from knoten.features.requests.verb_registry import all_verbs, require_verb
from knoten.model import names
from knoten.model.plain import plain
from knoten.model.violation import Refused


class ReadOnly(KnotenError):
    """A client asked for a write that the server does not allow it."""

    def __init__(self, tool: str) -> None:
        hint = "A write needs `serve --write` and its token, or `knoten-mcp` without --read-only."
        super().__init__(f"{tool} writes, and this server is read-only for you", hint=hint)


class _BadReference(KnotenError):
    """A `$prev` names something that the result before does not have."""


class _Undone(KnotenError):
    """Leaves an atomic request, taking all of it back."""


_ERROR_KINDS: dict[type, str] = {
    Refused: "refused",
    MergeConflict: "conflict",
    _BadReference: "substitution_error",
    Clash: "conflict",
    Ambiguous: "ambiguous",
    ParseError: "query",
    TimeLimit: "query",
    NotFound: "not found",
    StorageError: "storage",
}


def run_request(
    workspace: Workspace, text: str, *, atomic: bool = False, read_only: bool = False
) -> Json:
    """Runs a request and gives its envelope. If it cannot be parsed, nothing runs."""
    parsed = parse(text)
    verbs = [all_verbs().get(step.tool) for step in parsed.steps]
    writes = not read_only and any(verb and verb.writes for verb in verbs)

    @operation("request", writes=writes, unwrapped=True)
    def request(call: Call) -> Json:
        return _envelope(_Runner(call, parsed, read_only).run(atomic, writes))

    return request.run(workspace)


def as_json(answer: object) -> Any:
    """The answer of any operation as plain JSON."""
    return answer.to_json() if isinstance(answer, Result) else plain(answer)


class _Runner:
    """Runs the calls of one request, and keeps an entry of the envelope for each."""

    def __init__(self, call: Call, request: Request, read_only: bool) -> None:
        self._call = call
        self._batch = Batch(call, apart=True)
        self._steps, self._chained = request
        self._read_only = read_only
        self._entries: list[Json] = []
        self._last_writer: dict[str, int] = {}
        """For each node that was written, the position of the last call to do so."""
        self._failure: KnotenError | None = None

    def run(self, atomic: bool, writes: bool) -> list[Json]:
        """Gives an entry for every call, whether or not it came to run."""
        if atomic:
            self._run_as_one(writes)
        else:
            self._run_all(stop_at_failure=self._chained)
        ran = len(self._entries)
        not_run = [self._aborted(index, ran - 1) for index in range(ran, len(self._steps))]
        return self._entries + not_run

    def _run_as_one(self, writes: bool) -> None:
        try:
            if writes:
                self._call.wrapped(self._run_all_or_undo)
            else:
                self._run_all_or_undo()
        except (_Undone, Refused) as error:
            culprit = len(self._entries) - 1
            if isinstance(error, Refused):
                culprit = self._last_writer.get(error.node, culprit)
                self._entries[culprit] = _failure_entry(self._steps[culprit].tool, error)
            self._abort_all_but(culprit)
            self._batch.add(self._call.left_by_failure, alone=True)

    def _run_all_or_undo(self) -> None:
        with self._batch.atomically():
            self._run_all(stop_at_failure=True)
            if self._failure:
                undone = _Undone(f"call {len(self._entries)} failed: {self._failure}")
                undone.drafted = self._failure.drafted
                raise undone

    def _run_all(self, *, stop_at_failure: bool) -> None:
        clashing = set() if self._chained else clashing_steps(self._call, self._steps)
        for index, (tool, arguments) in enumerate(self._steps):
            try:
                if index in clashing:
                    raise Clash
                outcome = self._run_one(index, tool, self._substituted(arguments))
            except KnotenError as error:
                self._record_failure(tool, error)
                if stop_at_failure:
                    return
            else:
                self._entries.append({"ok": True, "tool": tool, **outcome})

    def _run_one(self, index: int, tool: str, arguments: Json) -> Json:
        verb = require_verb(tool)
        if arguments.pop("help", False) is True:
            return {"result": verb_help(self._call, tool), "usage": {"files_written": 0}}
        if verb.writes and self._read_only:
            raise ReadOnly(tool)
        answer = self._batch.run(verb, **checked(verb, arguments))
        call = self._batch.last
        edits = call.change.edits if call.change and not arguments.get("dry_run") else ()
        self._last_writer |= {names.node_id(edit.path): index for edit in edits}
        outcome = {"result": as_json(answer), "usage": {"files_written": len(edits)}}
        return outcome | _remarks(call, answer)

    def _record_failure(self, tool: str, error: KnotenError) -> None:
        self._failure = error
        entry = _failure_entry(tool, error)
        if unreadable := plain(self._batch.last.unreadable):
            entry["unreadable"] = unreadable
        self._entries.append(entry)

    def _substituted(self, value: Any) -> Any:
        """A copy of a value, with each `$prev` in it replaced by what that names."""
        if isinstance(value, Reference):
            if not self._entries:
                raise _BadReference(f"{value.text} has no call before it")
            return _follow(value, self._entries[-1]["result"])
        if isinstance(value, dict):
            return {key: self._substituted(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._substituted(item) for item in value]
        return value

    def _abort_all_but(self, culprit: int) -> None:
        self._entries = [
            self._entries[index] if index == culprit else self._aborted(index, culprit)
            for index in range(len(self._steps))
        ]

    def _aborted(self, index: int, culprit: int) -> Json:
        message = f"call {culprit + 1}, {self._steps[culprit].tool}, failed"
        return {"ok": False, "tool": self._steps[index].tool, "aborted": True, "message": message}


def _envelope(entries: list[Json]) -> Json:
    counts = Counter(map(_ending, entries))
    summary = {"total": len(entries)}
    summary |= {key: counts[key] for key in ("succeeded", "failed", "aborted")}
    status = "success" if counts["succeeded"] == len(entries) else "partial"
    return {"results": entries, "summary": summary, "status": status}


def _ending(entry: Json) -> str:
    if entry["ok"]:
        return "succeeded"
    return "aborted" if "aborted" in entry else "failed"


def _remarks(call: Call, answer: object) -> Json:
    """What an entry says beside an answer that has no place for it. A `Report` has such places."""
    remarks: Json = {}
    if isinstance(answer, Rows) and answer.truncated:
        remarks |= {"truncated": True, "total": answer.total}
    if not isinstance(answer, Report):
        if call.notes:
            remarks["notes"] = call.notes
        if call.unreadable:
            remarks["unreadable"] = plain(call.unreadable)
    return remarks


def _follow(reference: Reference, value: Any) -> Any:
    """The part of a result that a reference names."""
    for key in reference.path:
        _check_has(reference, value, key)
        value = value[key]
    if isinstance(value, dict) and not reference.path:
        raise _BadReference(f"$prev is an object; choose from {', '.join(value)}")
    return value


def _check_has(reference: Reference, value: object, key: str | int) -> None:
    missing = f"{reference.text}: there is no {key!r}"
    if isinstance(value, dict):
        if key not in value:
            raise _BadReference(f"{missing}, only {', '.join(value)}")
    elif isinstance(value, list):
        if key not in range(len(value)):
            raise _BadReference(f"{missing} in a list of {len(value)}")
    else:
        raise _BadReference(f"{missing} in {value!r}")


def _failure_entry(tool: str, error: KnotenError) -> Json:
    """The entry of a failed call. As in khive, a verb's error is text unless it has details."""
    is_khive_verb = "." not in tool
    if is_khive_verb and isinstance(error, Refused) and error.flags:  # no verb has those flags
        error.hint = "Nothing was written."
    kinds = (kind for family, kind in _ERROR_KINDS.items() if isinstance(error, family))
    kind = next(kinds, "invalid input")
    reported: str | Json
    if is_khive_verb and not isinstance(error, Refused | MergeConflict | _BadReference):
        reported = f"{kind}: {error.with_hint()}"
    else:
        reported = {"kind": kind.replace(" ", "_"), "message": str(error), **error.to_json()}
    return {"ok": False, "tool": tool, "error": reported, "usage": {"files_written": 0}}
