"""Running a request, and the envelope that it answers in."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Iterator
from typing import Any

from knoten.engine.batch import Batch
from knoten.engine.call import Call
from knoten.engine.json_schema import checked
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.engine.workspace import Workspace
from knoten.errors import Ambiguous, KnotenError, NotFound, ParseError, StorageError, TimeLimit
from knoten.features.entities.merge import MergeConflict
from knoten.features.entities.records import Records
from knoten.features.entities.rows import Json, Rows
from knoten.features.requests.offer import Offer, as_json
from knoten.features.requests.parser import Reference, Request, Step, parse
from knoten.model import names
from knoten.model.plain import plain
from knoten.model.violation import Refused

_WRITTEN = {
    "update": ("id",),
    "delete": ("id",),
    "restore": ("id",),
    "merge": ("into_id", "from_id"),
}
_EDGE = ("source_id", "target_id", "relation")


class ReadOnly(KnotenError):
    def __init__(self, tool: str) -> None:
        hint = "Over HTTP, a write needs `serve --write` and its token."
        super().__init__(f"{tool} writes, and this server is read-only for you", hint=hint)


class _BadReference(KnotenError):
    pass


class _Clash(KnotenError):
    pass


class _Undone(KnotenError):
    """Leaves an atomic request, taking all of it back."""


def run_request(
    workspace: Workspace, offer: Offer, text: str, *, atomic: bool = False, read_only: bool = False
) -> Json:
    """A request that cannot be parsed raises, and runs nothing."""
    parsed = parse(text)

    def request(call: Call) -> Json:
        return _Run(call, offer, parsed, read_only).envelope(atomic, writes)

    operations = (offer.operations.get(step.tool) for step in parsed.steps)
    writes = not read_only and any(each and each.writes for each in operations)
    return operation("request", writes=writes, unwrapped=True)(request).run(workspace)


class _Run:
    def __init__(self, call: Call, offer: Offer, request: Request, read_only: bool) -> None:
        self._call = call
        self._batch = Batch(call, apart=True)
        self._offer = offer
        self._steps, self._chained = request
        self._read_only = read_only
        self._entries: list[Json] = []
        self._touched: dict[str, int] = {}
        self._failure: KnotenError | None = None

    def envelope(self, atomic: bool, writes: bool) -> Json:
        if atomic:
            self._run_as_one(writes)
        else:
            self._run_all(stop_at_failure=self._chained)
        entries, last = self._entries, len(self._entries) - 1
        entries += [self._aborted(place, last) for place in range(len(entries), len(self._steps))]
        counts = Counter(
            "succeeded" if e["ok"] else "aborted" if "aborted" in e else "failed" for e in entries
        )
        summary = {
            "total": len(entries),
            **{key: counts[key] for key in ("succeeded", "failed", "aborted")},
        }
        status = "success" if counts["succeeded"] == len(entries) else "partial"
        return {"results": entries, "summary": summary, "status": status}

    def _run_as_one(self, writes: bool) -> None:
        def run() -> None:
            with self._batch.as_one():
                self._run_all(stop_at_failure=True)
                if self._failure:
                    undone = _Undone(f"call {len(self._entries)} failed: {self._failure}")
                    undone.drafted = self._failure.drafted
                    raise undone

        try:
            self._call.wrapped(run) if writes else run()
        except (_Undone, Refused) as error:
            culprit = len(self._entries) - 1
            if isinstance(error, Refused):
                culprit = self._touched.get(error.node, culprit)
                self._entries[culprit] = _failure(self._steps[culprit].tool, error)
            self._abort_all_but(culprit)
            self._batch.add(self._call.left_by_failure, alone=True)

    def _run_all(self, *, stop_at_failure: bool) -> None:
        clashing = set() if self._chained else self._clashing()
        for place, (tool, arguments) in enumerate(self._steps):
            try:
                if place in clashing:
                    raise _Clash(
                        "another call of this batch writes the same record; chain them with |"
                    )
                self._entries.append(
                    {
                        "ok": True,
                        "tool": tool,
                        **self._outcome(place, tool, self._filled(arguments)),
                    }
                )
            except KnotenError as error:
                self._failure = error
                unreadable = plain(self._batch.last.unreadable)
                self._entries.append(
                    _failure(tool, error) | ({"unreadable": unreadable} if unreadable else {})
                )
                if stop_at_failure:
                    return

    def _outcome(self, place: int, tool: str, arguments: Json) -> Json:
        verb = self._offer.require(tool)
        if arguments.pop("help", False) is True:
            return {"result": self._offer.help(self._call, tool), "usage": {"files_written": 0}}
        if verb.writes and self._read_only:
            raise ReadOnly(tool)
        answer = self._batch.run(verb, **checked(verb, arguments))
        call = self._batch.last
        edits = call.change.edits if call.change and not arguments.get("dry_run") else ()
        self._touched |= {names.node_id(edit.path): place for edit in edits}
        outcome = {"result": as_json(answer), "usage": {"files_written": len(edits)}}
        if isinstance(answer, Rows) and answer.truncated:
            outcome |= {"truncated": True, "total": answer.total}
        if not isinstance(answer, Report):  # which has places for these
            remarks = {"notes": call.notes, "unreadable": plain(call.unreadable)}
            outcome |= {key: listed for key, listed in remarks.items() if listed}
        return outcome

    def _filled(self, value: Any) -> Any:
        if isinstance(value, Reference):
            if not self._entries:
                raise _BadReference(f"{value.text} has no call before it")
            return _follow(value, self._entries[-1]["result"])
        if isinstance(value, dict):
            return {key: self._filled(item) for key, item in value.items()}
        return [self._filled(item) for item in value] if isinstance(value, list) else value

    def _clashing(self) -> set[int]:
        """The calls of a batch have no order, so two of them cannot write one record."""
        keys = [
            set(self._written_by(step)) if len(self._steps) > 1 else set() for step in self._steps
        ]
        counts = Counter(key for some in keys for key in some)
        return {place for place, some in enumerate(keys) if any(counts[key] > 1 for key in some)}

    def _written_by(self, step: Step) -> Iterator[object]:
        tool, arguments = step
        if tool in _WRITTEN:
            yield from (self._meant(arguments[key]) for key in _WRITTEN[tool] if key in arguments)
        elif tool == "link" and all(key in arguments for key in _EDGE):
            with contextlib.suppress(KnotenError):
                records = Records(self._call)
                rel = records.relation(str(arguments["relation"]))
                ends = [self._meant(arguments[key]) for key in _EDGE[:2]]
                yield rel, *(sorted(ends) if records.is_symmetric(rel) else ends)

    def _meant(self, name: object) -> str:
        with contextlib.suppress(KnotenError):
            return Records(self._call).require(str(name), deleted=True).id
        return str(name)

    def _abort_all_but(self, culprit: int) -> None:
        self._entries = [
            self._entries[place] if place == culprit else self._aborted(place, culprit)
            for place in range(len(self._steps))
        ]

    def _aborted(self, place: int, culprit: int) -> Json:
        message = f"call {culprit + 1}, {self._steps[culprit].tool}, failed"
        return {"ok": False, "tool": self._steps[place].tool, "aborted": True, "message": message}


def _follow(reference: Reference, value: Any) -> Any:
    for step in reference.steps:
        if isinstance(value, dict) and step not in value:
            raise _BadReference(f"{reference.text}: there is no {step!r}, only {', '.join(value)}")
        if not isinstance(value, dict) and not (
            isinstance(value, list) and step in range(len(value))
        ):
            found = f"a list of {len(value)}" if isinstance(value, list) else repr(value)
            raise _BadReference(f"{reference.text}: there is no {step!r} in {found}")
        holder: Any = value
        value = holder[step]
    if isinstance(value, dict) and not reference.steps:
        raise _BadReference(f"$prev is an object; choose from {', '.join(value)}")
    return value


def _failure(tool: str, error: KnotenError) -> Json:
    """As in khive, a verb's error is text, unless there is more to it than its message."""
    if isinstance(error, Refused) and error.flags and "." not in tool:  # no verb has those flags
        error.hint = "Nothing was written."
    kinds: dict[type, str] = {
        Refused: "refused",
        MergeConflict: "conflict",
        _BadReference: "substitution_error",
        _Clash: "conflict",
        Ambiguous: "ambiguous",
        ParseError: "query",
        TimeLimit: "query",
        NotFound: "not found",
        StorageError: "storage",
    }
    kind = next(
        (word for family, word in kinds.items() if isinstance(error, family)), "invalid input"
    )
    told: object = f"{kind}: {error.with_hint()}"
    if "." in tool or isinstance(error, Refused | MergeConflict | _BadReference):
        told = {"kind": kind.replace(" ", "_"), "message": str(error), **error.to_json()}
    return {"ok": False, "tool": tool, "error": told, "usage": {"files_written": 0}}
