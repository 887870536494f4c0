"""What an import says."""

from __future__ import annotations

import shlex
from collections.abc import Iterator

from knoten.console.prose import counted, some, write_report_lines
from knoten.console.run_prose import tally
from knoten.features.imports.notes.declare import TYPE as NOTE
from knoten.features.imports.notes.report import notes_lines
from knoten.features.imports.outcome import Imported, ImportedSeries
from knoten.features.imports.references.import_references import references_lines
from knoten.features.mounts.imported_nodes import ImportedBundle

_CHANGED_ROWS_SHOWN, _REMARKS_SHOWN = 10, 8


def imported_lines(result: Imported) -> Iterator[str]:
    if result.bundle:
        yield from _bundle_lines(result.bundle)
    elif result.notes_imported:
        yield from notes_lines(result.notes_imported)
    elif result.references:
        yield from references_lines(result.references)
    elif not result.series:
        yield "It has no rows yet, so nothing was imported."
    for series in result.series:
        yield from _series_lines(series)
    yield from write_report_lines(result)
    if result.changed and result.diff is None:
        yield f"Next: knoten {shlex.join(_next_command(result))}"


def _next_command(result: Imported) -> list[str]:
    extended = [each.name for each in result.series if each.kept or each.discarded or each.crashed]
    if extended:
        return ["digest", "--series", extended[-1]]
    if notes := result.notes_imported:
        written = [*notes.added, *notes.updated]
        return ["show", *written] if len(written) == 1 else ["index", "--type", NOTE]
    if result.references:
        return ["show", result.references.first]
    return ["show", result.nodes[0]] if result.nodes else ["index"]


def _bundle_lines(bundle: ImportedBundle) -> Iterator[str]:
    summary = f"{bundle.name}: {counted(len(bundle.added), 'new node')} in {bundle.partition}"
    if bundle.updated:
        summary += f", {len(bundle.updated)} updated"
    if bundle.known:
        summary += f", {len(bundle.known)} there already"
    yield summary
    signed = f"signed by {bundle.signer}" if bundle.signer else "not signed"
    yield f"  {bundle.identity}, {signed}"
    if bundle.fallen:
        yield f"Now dead or retracted, as in the bundle: {some(bundle.fallen, _CHANGED_ROWS_SHOWN)}"
    for node_id, why in list(bundle.kept.items())[:_CHANGED_ROWS_SHOWN]:
        yield f"! {node_id} differs from the bundle's version, and was not replaced: {why}."
    if len(bundle.kept) > _CHANGED_ROWS_SHOWN:
        yield f"  … and {len(bundle.kept) - _CHANGED_ROWS_SHOWN} more; --json lists them"


def first_remarks(series: ImportedSeries) -> list[str]:
    more = len(series.remarks) - _REMARKS_SHOWN
    rest = [f"{more} more remarks; `import --json` lists them"] if more > 0 else []
    return series.remarks[:_REMARKS_SHOWN] + rest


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
    yield from (f"  ! {remark}" for remark in first_remarks(series))
    for row in series.changed_rows[:_CHANGED_ROWS_SHOWN]:
        place = f"line {row.line}" if row.line else "a run"
        yield f"  ! {place} has changed ({'; '.join(row.differences[:3])})"
        yield f"    its run stays as it was, unless you amend it: {row.command}"
    not_shown = len(series.changed_rows) - _CHANGED_ROWS_SHOWN
    if not_shown > 0:
        yield f"  ! {not_shown} more rows have changed; --json lists them"
    if series.gone:
        yield f"  ! no longer in the log, and still on record: {some(series.gone, 3)}"
