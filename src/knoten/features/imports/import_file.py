"""Taking in a file: a bundle of nodes, or an experiment log."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from knoten.analysis.runs import runs
from knoten.console.command import Command, Flag
from knoten.console.flags import PARTITION
from knoten.console.prose import counted, some, write_report_lines
from knoten.console.run_prose import tally
from knoten.engine.call import Call
from knoten.engine.draft import Draft, Written
from knoten.engine.operation import operation
from knoten.errors import InvalidInput
from knoten.features.imports.dialects import read_log
from knoten.features.imports.known_rows import known_rows
from knoten.features.imports.log_reading import COMMIT, STATUS, TITLE, SegmentReading
from knoten.features.imports.new_rows import RowFiler
from knoten.features.imports.source import Source
from knoten.features.mounts.archive import is_bundle
from knoten.features.mounts.import_bundle import ImportedBundle, import_bundle
from knoten.features.runs.series import OpenSeries
from knoten.model.numbers import UNNAMED_METRIC, Goal, metric_and_goal

_GENERIC_WORDS = {"autoresearch", "experiment", "experiments", "log", "result", "results", "runs"}
_CHANGED_ROWS_SHOWN = 10


@dataclass
class ChangedRow:
    """A row that differs from the run that it became. The run stays as it is."""

    line: int
    id: str
    differences: list[str]


@dataclass
class ImportedSeries:
    """What became of one segment of a log."""

    name: str
    metric: str | None
    goal: Goal | None
    inferred: list[str]
    kept: int = 0
    discarded: int = 0
    crashed: int = 0
    """`kept`, `discarded` and `crashed` count the new rows."""
    diffs: int = 0
    known: int = 0
    """The rows that were there already."""
    changed_rows: list[ChangedRow] = field(default_factory=list)
    gone: list[str] = field(default_factory=list)
    """The runs whose rows are no longer in the log."""


@dataclass
class Imported(Written):
    status: str
    """IMPORTED, or DRY_RUN."""
    series: list[ImportedSeries]
    nodes: list[str]
    bundle: ImportedBundle | None = None


@operation("import_file", writes=True, local=True)
def import_file(
    call: Call,
    file: str | os.PathLike[str],
    *,
    series: str | None = None,
    metric: str | None = None,
    title_column: str | None = None,
    status_column: str | None = None,
    statuses: Mapping[str, str] | None = None,
    expect: str | None = None,
    dry_run: bool = False,
) -> Imported:
    """File a bundle's nodes, or a log's new rows as runs, all or none: TSV, CSV or JSON Lines.

    `metric` is `NAME:min` or `NAME:max`. `statuses` maps the log's own words to kept, discarded
    or crashed. `expect` is the identity that a bundle must have, or its signer's fingerprint.
    """
    draft, path = Draft(call, dry_run), Path(file)
    outcome = Imported("DRY_RUN" if dry_run else "IMPORTED", [], [])
    with _naming_the_file(file):
        if is_bundle(path) or expect:
            outcome.bundle, outcome.nodes = import_bundle(call, draft, str(path.resolve()), expect)
            return draft.submit(outcome, outcome.nodes or [outcome.bundle.name])

        # Any other file is a log, in one of the dialects.
        name = _series_name(path) if series is None else series
        expected = [title_column or TITLE, status_column or STATUS, COMMIT, UNNAMED_METRIC]
        for segment in read_log(Source(path).text, expected):
            reading = SegmentReading(segment, draft.config, title_column, status_column, statuses)
            target = _open_series(draft, name, reading, metric)
            _file_segment(draft, target, reading, path, outcome)
    return draft.submit(outcome, outcome.nodes or [name])


@contextlib.contextmanager
def _naming_the_file(file: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except InvalidInput as error:
        error.path = error.path or str(file)
        raise


def _series_name(path: Path) -> str:
    """The file's name, or its folder's if every loop calls its log that."""
    words = re.findall(r"[^\W_]+", path.stem.lower())
    if _GENERIC_WORDS.issuperset(words):
        return Path(os.path.abspath(path)).parent.name or path.stem
    return path.stem


def _open_series(
    draft: Draft, name: str, reading: SegmentReading, given_metric: str | None
) -> OpenSeries:
    """The series that a segment goes into, with its metric and goal settled."""
    segment = reading.segment
    series = OpenSeries(draft, f"{name}.{segment.number}" if segment.number else name)
    named, goal = metric_and_goal(given_metric or "")
    if not (named or segment.metric):
        named = series.metric or ""
    metric = reading.metric(named)
    series.measure_by(metric, goal)
    if metric and not goal:
        series.goal = reading.goal(metric, _known_goal(series, draft))
    return series


def _known_goal(series: OpenSeries, draft: Draft) -> Goal | None:
    """The goal that the graph has for a series.

    What another log meant by a column called `metric` says nothing about this one.
    """
    if series.metric == UNNAMED_METRIC and len(series.runs) < 2:
        others = (run for run in runs(draft.before).values() if run.series != series.name)
        if any(run.metric == UNNAMED_METRIC for run in others):
            return None
    return series.goal


def _file_segment(
    draft: Draft, series: OpenSeries, reading: SegmentReading, log: Path, outcome: Imported
) -> None:
    """Files a segment's new rows, and reports on them and on the others in `outcome`."""
    entries, words = reading.entries, draft.words.outcome
    known = known_rows(entries, series, draft.before)
    filer = RowFiler(draft, series, reading.segment.number)
    filer.file(entries, known.run_ids, log)
    changed_rows = [
        ChangedRow(entries[position].line, known.run_ids[position], differences)
        for position, differences in known.differences.items()
    ]
    report = ImportedSeries(
        series.name,
        series.metric,
        series.goal,
        reading.inferred,
        kept=filer.statuses[words.kept],
        discarded=filer.statuses[words.discarded],
        crashed=filer.statuses[words.crashed],
        diffs=filer.diffs,
        known=len(known.run_ids) - len(changed_rows),
        changed_rows=changed_rows,
        gone=known.gone,
    )
    outcome.series.append(report)
    outcome.nodes += filer.added


def imported_lines(result: Imported) -> Iterator[str]:
    if result.bundle:
        yield from _bundle_lines(result.bundle, len(result.nodes))
    elif not result.series:
        yield "The log has no rows, so nothing was imported."
    for series in result.series:
        yield from _series_lines(series)
    yield from write_report_lines(result)


def _bundle_lines(bundle: ImportedBundle, added: int) -> Iterator[str]:
    summary = f"{bundle.name}: {counted(added, 'new node')} in {bundle.partition}"
    if bundle.known:
        summary += f", {len(bundle.known)} there already"
    yield summary
    signed = f"signed by {bundle.signer}" if bundle.signer else "not signed"
    yield f"  {bundle.identity}, {signed}"


def _series_lines(series: ImportedSeries) -> Iterator[str]:
    counts = series.kept, series.discarded, series.crashed
    summary = f"added {tally(*counts)}" if any(counts) else "no new rows"
    if series.diffs:
        summary += f", {counted(series.diffs, 'diff')} attached"
    if series.known:
        summary += f", {series.known} there already"
    yield f"{series.name}: {summary}"
    if not series.known:
        for inference in series.inferred:
            yield f"  {inference}"
    for row in series.changed_rows[:_CHANGED_ROWS_SHOWN]:
        yield f"  ! line {row.line} has changed ({'; '.join(row.differences[:3])})"
        yield f"    {row.id} stays as it was, unless you `update --amend` it"
    not_shown = len(series.changed_rows) - _CHANGED_ROWS_SHOWN
    if not_shown > 0:
        yield f"  ! {not_shown} more rows have changed; --json lists them"
    if series.gone:
        yield f"  ! no longer in the log, and still on record: {some(series.gone, 3)}"


COMMAND = Command(
    import_file,
    imported_lines,
    help="File a bundle's nodes, or the new rows of a log as runs: TSV, CSV or JSON Lines.",
    flags={
        "series": Flag("If not the log's name, or its folder's.", "NAME"),
        "metric": Flag("The column that decides.", "NAME:min|max"),
        "title_column": Flag("If not description.", "NAME"),
        "status_column": Flag("If not status.", "NAME"),
        "statuses": Flag("What a status in the log means.", "WORD=kept|discarded|crashed", "--map"),
        "expect": Flag("A bundle's identity, or its signer's fingerprint.", "HASH"),
        "partition": PARTITION,
    },
)
