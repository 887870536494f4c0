"""Does the graph keep its own rules?"""

from __future__ import annotations

import functools
import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from knoten import extensions
from knoten.analysis.loops.misjudged import wrong_goals
from knoten.analysis.loops.series_summaries import mixed_series
from knoten.console.command import Command, Flag
from knoten.console.flags import show_all
from knoten.console.prose import counted, violation_lines, violations_under
from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.errors import InvalidInput, storage_errors
from knoten.extensions import Validator
from knoten.model.plain_notes import plain_note_advice
from knoten.model.violation import Violation
from knoten.rules.engine import violations
from knoten.rules.unfinished import unfinished_nodes, unfinished_warnings
from knoten.store.kinds import is_graph
from knoten.store.locate import no_graph
from knoten.text.values import as_text

if TYPE_CHECKING:
    from knoten.console.invocation import Invocation
    from knoten.daily.record.review import Blame, Review
    from knoten.engine.workspace import Workspace
    from knoten.store.cache.snapshot import CachedSnapshot

_SHOWN = 200


@dataclass
class Validation(Report):
    nodes: int
    valid: bool
    violations: list[Violation]
    warnings: list[Violation]
    consequences: list[Violation] | None = None
    """When a change is judged: what its bad news does to other nodes. These do not block."""
    older_violations: list[Violation] | None = None
    """When a change is judged: those that were there before it. These do not block."""
    amended: list[Violation] | None = None
    """When a change is judged: what it did to the record, with a reason given."""
    hint: str | None = None
    unfinished: list[str] | None = None
    """When the whole graph is judged: the nodes that still hold a placeholder."""


@operation("validate")
def validate(
    call: Call,
    *,
    staged: bool = False,
    against: str | None = None,
    commit_message: str | None = None,
    as_of: str | None = None,
) -> Validation:
    """Check every node against the built-in checks and the graph's rules.

    With `staged`, judge what `git commit` would record, as one write on top of the last commit.
    `against` judges the change since a revision or date as one write, and protects the record too.
    So does `commit_message`, for the staged commit that will have it.
    """
    staged = staged or commit_message is not None
    if staged and not (against or as_of) and _is_on_other_branches(call.workspace.start):
        return Validation(0, True, [], [], [], [], hint="This branch has no graph to check.")
    if not call.store.place.has_files:
        if staged or against or not call.store.place.last_resort():
            raise no_graph(call.store.root)
        return _judge_last_resort(call, as_of)
    if staged and as_of:
        raise InvalidInput("the index has no past: give either --staged or --as-of")
    if against is not None:
        return _judge_since(call, against, staged, as_of)
    if staged:
        return _judge_next_commit(call, commit_message)
    return _judge_whole_graph(call.read_whole(as_of))


def _judge_last_resort(call: Call, as_of: str | None) -> Validation:
    """Judges what stands in for a graph in a project without one, which is its blueprint."""
    call.moment = call.store.moment(as_of) if as_of else None
    snapshot = call.store.last_resort(call.moment)
    assert snapshot is not None
    return _judge_whole_graph(snapshot)


def _judge_whole_graph(snapshot: CachedSnapshot) -> Validation:
    found = violations(snapshot)
    broken = [violation for violation in found if not violation.warning]
    warnings = [violation for violation in found if violation.warning]
    warnings += [_source_warning(remark, snapshot) for remark in snapshot.remarks()]
    for validator in extensions.active(Validator, settings=snapshot.config.settings):
        warnings += validator.warnings(snapshot)
    warnings += [*_graph_warnings(snapshot), *mixed_series(snapshot), *wrong_goals(snapshot)]
    warnings += unfinished_warnings(snapshot, found)
    valid = not broken and not snapshot.unreadable
    unfinished = list(unfinished_nodes(snapshot)) or None
    return Validation(snapshot.count(), valid, broken, warnings, unfinished=unfinished)


def _source_warning(remark: str, snapshot: CachedSnapshot) -> Violation:
    for source in snapshot.config.sources:
        if warning := source.warning(remark):
            return warning
    return _history_warning(remark)


def _history_warning(message: str) -> Violation:
    return Violation("commits", "history", message, warning=True)


def _is_on_other_branches(folder: str) -> bool:
    """Whether the graph is missing here, but exists on another branch.

    Hooks are shared by all branches, and so run on those that never had the graph too.
    """
    from knoten.store.git.hooks import graph_is_elsewhere

    return not is_graph(folder) and graph_is_elsewhere(folder)


def _graph_warnings(snapshot: CachedSnapshot) -> list[Violation]:
    """Warnings of nodes that rest on themselves or share a UUID."""

    def find() -> list[list[Any]]:
        from knoten.rules.graph_warnings import self_dependencies, shared_uuids

        uuids = {key: as_text(value) for key, value in snapshot.field_values("uuid")}
        if snapshot.config.kinds:  # then every node has one, written down or not
            uuids = snapshot.catalogue.uuids()
        found = [*self_dependencies(snapshot), *shared_uuids(snapshot, uuids.items())]
        return [list(vars(violation).values()) for violation in found]

    return [Violation(*row) for row in snapshot.remember("oddities", find)]


def _judge_next_commit(call: Call, message: str | None) -> Validation:
    from knoten.daily.record.review import Blame, hidden_offences, review, staged_faults
    from knoten.store.git.messages import as_recorded
    from knoten.text.commits import reason_in

    after = call.store.staged()
    found = review(call.store.next_parents(), after)
    found.judgement.added.extend(staged_faults(call.store))
    if message is None:
        return _validation_of_change(call, after, found, None)
    found.offences.extend(hidden_offences(call.store, after, found))
    has_reason = reason_in(as_recorded(message, call.store.repository()))
    blamed = Blame(found.offences, [], []) if has_reason else Blame([], found.offences, [])
    return _validation_of_change(call, after, found, blamed)


def _judge_since(call: Call, against: str, staged: bool, as_of: str | None) -> Validation:
    from knoten.daily.record.review import blame, review

    store = call.store
    since = store.moment(against)
    after = store.staged() if staged else call.read_whole(as_of)
    found = review([store.at(since._replace(time=None), "base")], after)
    tip = call.moment.commit if call.moment else None
    return _validation_of_change(
        call, after, found, blame(store, found.offences, since.commit, tip, after)
    )


def _validation_of_change(
    call: Call, after: CachedSnapshot, found: Review, blamed: Blame | None
) -> Validation:
    call.unreadable = after.unreadable
    added, consequences, older, warnings = found.judgement
    broken = [*added, *blamed.unexplained] if blamed else added
    valid = not broken and not found.unreadable
    warnings = [*warnings, *_graph_warnings(after)]
    if blamed and blamed.is_cut_off:
        message = "This clone is shallow, so some commits of the range were not checked."
        warnings.append(_history_warning(message))
    result = Validation(after.count(), valid, broken, warnings, consequences, older)
    if blamed:
        result.amended, result.hint = blamed.amended, blamed.advice()
    return result


def _prose(result: Validation, limit: int | None, is_commit: bool) -> Iterator[str]:
    yield from violation_lines(result.violations, limit=limit)
    for file in result.unreadable[:limit]:
        yield f"  ✗ {file.path}:{file.line} is unreadable"
    yield from violations_under("Warnings:", result.warnings, limit)
    if result.amended:
        yield "Changes to the record that a reason or a merge accounts for; `knoten log` has them:"
        for amended in result.amended[:limit]:
            yield f"  {amended.node}  [{amended.rule}] {amended.subject}".rstrip()
    yield from violations_under(
        "Left to settle by the bad news in this change:", result.consequences
    )
    yield from violations_under("Older violations, which do not block it:", result.older_violations)
    if result.valid:
        verdict = "all rules pass" if result.consequences is None else "nothing newly broken"
        if result.unfinished:
            verdict += f", but {len(result.unfinished)} unfinished"
        yield result.hint or f"✓ {counted(result.nodes, 'node')}, {verdict}"
    else:
        yield from _failure_lines(result, is_commit)


def _failure_lines(result: Validation, is_commit: bool) -> Iterator[str]:
    if result.hint:
        yield from result.hint.split("\n")
    yield from plain_note_advice(result.violations, result.unreadable).splitlines()
    counts = {"violation": len(result.violations), "unreadable file": len(result.unreadable)}
    faults = ", ".join(counted(number, noun) for noun, number in counts.items() if number)
    if is_commit:
        yield f"{faults}: commit REJECTED"
    else:
        yield f"{faults} in {counted(result.nodes, 'node')}"


def _run(invocation: Invocation, everything: bool, **arguments: Any) -> None:
    workspace = invocation.workspace
    result = validate.run(workspace, **arguments)
    has_message = arguments["commit_message"] is not None
    is_commit = arguments["staged"] or has_message
    if result.valid and is_commit and _means_whole_graph(workspace):
        result, is_commit = validate.run(workspace), False
    elif result.valid and has_message and not invocation.as_json:
        return  # the pre-commit hook has said it all
    prose = functools.partial(_prose, limit=None if everything else _SHOWN, is_commit=is_commit)
    invocation.report(result, prose, ok=result.valid)
    if os.environ.get("GITHUB_ACTIONS") == "true":
        from knoten.daily.github import annotate

        annotate(result, workspace.root, beside_json=invocation.as_json)


def _means_whole_graph(workspace: Workspace) -> bool:
    """Whether `pre-commit run --all-files` runs the hook, in which case nothing need be staged."""
    from knoten.store.git.hooks import is_manual_framework_run

    return is_manual_framework_run() and workspace.place.has_files


def _read_message(invocation: Invocation, path: str | None) -> str | None:
    """The text of a commit message, in whichever encoding: only a trailer's presence counts."""
    if path is None:
        return None
    with storage_errors(), open(path, encoding="utf-8", errors="replace") as file:
        return file.read()


COMMAND = Command(
    validate,
    help="Check the graph against its own rules. Warnings do not change the exit code.",
    flags={
        "staged": Flag("Check only what `git commit` would newly break."),
        "against": Flag(
            "Check what changed since REV, and that no result or death was lost.", "REV"
        ),
        "commit_message": Flag(
            "As --against, for the commit that is being made with this message.",
            "FILE",
            "--commit-msg",
            os.PathLike,
            convert=_read_message,
        ),
        "everything": show_all(f"List more than {_SHOWN} violations."),
    },
    run=_run,
)
