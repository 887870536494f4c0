"""Two runs side by side."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack

from knoten.analysis.doubt import retracted_or_in_question
from knoten.analysis.loops.contrast import Contrast, contrast, facts_for, is_same_setup, two_runs
from knoten.analysis.loops.inheritance import Descent, descents
from knoten.analysis.loops.run_facts import RunFacts, run_facts
from knoten.console.command import Command, Flag
from knoten.console.flags import NODE, show_all
from knoten.console.gain_prose import gain_lines
from knoten.console.prose import TITLE_WIDTH, counted, some, table
from knoten.console.run_prose import signed
from knoten.engine.call import Call, Scope
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.errors import InvalidInput
from knoten.features.runs.comparing import flattened
from knoten.model.node import Node
from knoten.model.numbers import difference, is_measure
from knoten.model.run_edits import edit_text
from knoten.model.snapshot import Snapshot
from knoten.text.diffs import as_diff, blocks_of
from knoten.text.markdown import one_line
from knoten.text.values import Value, as_text, same

if TYPE_CHECKING:
    from knoten.console.invocation import Invocation

_ROWS = 20
_IDS = 3
_CELL_WIDTH = 40


@dataclass
class ComparedRun:
    """One side of a comparison."""

    id: str
    title: str
    status: str
    command: str | None
    edit: str | None
    """As a diff. It is empty if the run changed nothing, and None if it is unknown."""
    inherited: list[str]
    """The earlier runs whose edits its code holds and the other's does not, oldest first."""


@dataclass
class ComparedValue:
    """A parameter or a result on both sides. It is None on a side where it is unknown."""

    name: str
    a: Value
    b: Value
    difference: float | None = None
    """B less A, for a result."""
    a_from: str | None = None
    b_from: str | None = None
    """For a parameter that the run did not set itself: the run whose edit reveals it."""


@dataclass
class Compared(Report):
    a: ComparedRun
    b: ComparedRun
    parameters: list[ComparedValue]
    results: list[ComparedValue]
    notes: list[str]
    contrast: Contrast | None = None
    """The difference in the metric. If there is none, a note says why."""


@operation("compare")
def compare(
    call: Call, a: str, b: str, *, metric: str | None = None, **scope: Unpack[Scope]
) -> Compared:
    """Two runs' parameters, edits and results side by side, with B's gain over A and its error.

    Either may be an experiment. `metric` chooses another result, as NAME or NAME:min|max.
    """
    snapshot = call.read(**scope).whole
    first, second = two_runs(snapshot, a, b)
    facts = run_facts(snapshot) | {node.id: facts_for(node, snapshot) for node in (first, second)}
    ours, theirs = descents(first.id, second.id, facts)
    result = Compared(
        _side(first, ours, facts, snapshot),
        _side(second, theirs, facts, snapshot),
        list(_parameters(first.id, ours, second.id, theirs)),
        list(_results(first, second)),
        list(_cautions(first, second, facts, snapshot)),
    )
    try:
        result.contrast = contrast(snapshot, first, second, metric)
    except InvalidInput as error:
        if metric:
            raise
        result.notes.append(_no_gain_note(error, result, snapshot))
    if is_same_setup(first, second, snapshot):
        result.notes.append("They differ only in comments or a seed, so any difference is noise.")
    elif result.contrast and result.contrast.same_by_seed:
        name = result.contrast.metric
        result.notes.append(f"Each seed that both have gave the same {name}, so any gain is noise.")
    return result


def _side(
    node: Node, descent: Descent, facts: dict[str, RunFacts], snapshot: Snapshot
) -> ComparedRun:
    def changes_code(run_id: str) -> bool:
        edit = facts[run_id].edit
        return edit is None or bool(edit.fingerprint)

    inherited = [key for key in reversed(descent.own) if key != node.id and changes_code(key)]
    command = as_text(node.mapping("repro").get("cmd")) or None
    edit = edit_text(node, snapshot)
    return ComparedRun(node.id, node.title, node.status, command, edit, inherited)


def _parameters(a: str, ours: Descent, b: str, theirs: Descent) -> Iterator[ComparedValue]:
    for key, held in sorted((ours.params | theirs.params).items()):
        row = ComparedValue(held.name, None, None)
        if first := ours.params.get(key):
            row.a, row.a_from = first.value, None if first.source == a else first.source
        if second := theirs.params.get(key):
            row.b, row.b_from = second.value, None if second.source == b else second.source
        yield row


def _results(a: Node, b: Node) -> Iterator[ComparedValue]:
    ours, theirs = flattened(a.results), flattened(b.results)
    for name in ours | theirs:
        row = ComparedValue(name, ours.get(name), theirs.get(name))
        if is_measure(row.a) and is_measure(row.b):
            row.difference = difference(row.b, row.a)
        yield row


def _cautions(a: Node, b: Node, facts: dict[str, RunFacts], snapshot: Snapshot) -> Iterator[str]:
    for node in (a, b):
        if node.id in retracted_or_in_question(snapshot):
            yield f"{node.id} is retracted or in question."
    first, second = facts[a.id].series, facts[b.id].series
    if first and second and first != second:
        yield f"They are of different series, {first} and {second}, so more may differ."


def _no_gain_note(error: InvalidInput, result: Compared, snapshot: Snapshot) -> str:
    note = f"There is no gain to give: {error.message}."
    has_crash = snapshot.config.words.outcome.crashed in (result.a.status, result.b.status)
    if not has_crash and any(row.difference is not None for row in result.results):
        note += " Choose a result with --metric NAME:min|max."
    return note


def _prose(result: Compared, limit: int | None) -> Iterator[str]:
    sides = {"A": result.a, "B": result.b}
    yield from table(
        [(k, run.id, run.status, one_line(run.title, TITLE_WIDTH)) for k, run in sides.items()]
    )
    if result.a.command != result.b.command:
        for label, run in sides.items():
            if run.command:
                yield f"{label} ran: {one_line(run.command, limit and 2 * TITLE_WIDTH)}"
    yield from _value_lines(result, limit)
    for label, run in sides.items():
        yield from _edit_lines(label, run, limit)
    yield from result.notes
    if result.contrast:
        yield from gain_lines(result.contrast)


def _value_lines(result: Compared, limit: int | None) -> Iterator[str]:
    """One table of the parameters, those that differ first, and of the results."""
    parameters = sorted(result.parameters, key=lambda row: same(row.a, row.b))
    metric = result.contrast.metric if result.contrast else None
    results = sorted(result.results, key=lambda row: row.name != metric)
    rows: list[tuple[str, ...]] = []
    left_out = []
    for noun, members in (("parameter", parameters), ("result", results)):
        if members:
            rows.append((f"{noun.upper()}S", "A", "B", "B - A" if members is results else ""))
            rows += map(_cells, members[:limit])
        if limit and len(members) > limit:
            left_out.append(counted(len(members) - limit, f"more {noun}"))
    yield from table(rows)
    if left_out:
        yield f"  … and {' and '.join(left_out)}; --all lists them"
    if any(row.a_from or row.b_from for row in parameters[:limit]):
        yield "  * not set by this run, but read from another's edit"


def _cells(row: ComparedValue) -> tuple[str, ...]:
    change = "" if row.difference is None else signed(row.difference)
    name = one_line(row.name, _CELL_WIDTH)
    return f"  {name}", _cell(row.a, row.a_from), _cell(row.b, row.b_from), change


def _cell(value: Value, source: str | None) -> str:
    text = "?" if value is None else one_line(as_text(value), _CELL_WIDTH)
    return f"{text}*" if source else text


def _edit_lines(label: str, run: ComparedRun, limit: int | None) -> Iterator[str]:
    if run.edit:
        diff = as_diff(blocks_of(run.edit)).split("\n")[:-1]
        lines = [line for line in diff if line != "@@" and not line.startswith("--- a/")]
        yield f"EDIT OF {label}"
        yield from (f"  {_diff_line(line, limit)}" for line in lines[:limit])
        if limit and len(lines) > limit:
            yield f"  … and {counted(len(lines) - limit, 'more line')}; --all shows them"
    if run.inherited:
        yield f"Only {label} holds the edits of {some(run.inherited, limit and _IDS)}"


def _diff_line(line: str, limit: int | None) -> str:
    """A changed line with its indentation, or the name of its file."""
    text = line.removeprefix("+++ b/").expandtabs(4).rstrip()
    text = "".join(mark if mark.isprintable() else "?" for mark in text)
    return f"{text[: 2 * TITLE_WIDTH]}…" if limit and len(text) > 2 * TITLE_WIDTH else text


def _run(invocation: Invocation, everything: bool, **arguments: Any) -> None:
    result = compare.run(invocation.workspace, **arguments)
    invocation.report(result, functools.partial(_prose, limit=None if everything else _ROWS))


COMMAND = Command(
    compare,
    flags={
        "a": NODE,
        "b": NODE,
        "metric": Flag("Compare by this result.", "NAME[:min|max]"),
        "everything": show_all(f"Show more than {_ROWS} parameters, results and lines."),
    },
    run=_run,
)
