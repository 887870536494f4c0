from collections.abc import Iterator
from typing import Any

import click

from knoten.analysis.compression import Cluster
from knoten.analysis.runs import Series
from knoten.cli.options import json_option, scope_options
from knoten.console.invocation import Invocation
from knoten.console.prose import CHALLENGED, TITLE_WIDTH, counted, some, table
from knoten.console.run_prose import placed, run_rows, tally
from knoten.daily.frontier import Frontier, FrontierRow, frontier
from knoten.text.markdown import one_line

_ROWS = 10
_CLUSTER_IDS = 8
_OFFER_WIDTH = 120
_HEADINGS = {
    "in_question": "IN QUESTION: settle each, or record update ID --despite FALLEN=reason",
    "challenged": "CHALLENGED: settle each, or retract the challenge",
    "compressible": "COMPRESSIBLE: could one general claim stand for these?",
    "unblocked": "UNBLOCKED: what stopped these may not hold",
    "open": "OPEN: started and not settled",
    "unchecked": "UNCHECKED: alive, but through no gate",
    "reopenable": "REOPENABLE: dead, with a way back",
    "untested_gates": "UNTESTED GATES: no claim has faced them",
    "runs": "RUNS: a near miss, many keeps ago, is worth another try",
}


@click.command("frontier")
@click.option("--all", "everything", is_flag=True, help="Every row, and not ten to a band.")
@scope_options
@json_option
@click.pass_obj
def command(invocation: Invocation, /, everything: bool, **scope: Any) -> None:
    """What to work on next, most recent first."""
    limit = None if everything or invocation.as_json else _ROWS
    invocation.report(frontier.run(invocation.workspace, limit=limit, **scope), _prose)


def _prose(result: Frontier) -> Iterator[str]:
    shape = result.shape
    counts = [counted(shape.rules, "general rule"), counted(shape.specifics, "specific finding")]
    counts += [counted(shape.clusters, "cluster")] if shape.clusters else []
    counts += [f"best {m.name} {m.best} ({m.best_id})" for m in shape.metrics if m.best_id]
    yield " · ".join(counts)
    for band, heading in _HEADINGS.items():
        if total := result.totals[band]:
            yield from ["", heading]
            render: Any = {"compressible": _clusters, "runs": _series}.get(band, _rows)
            yield from render(getattr(result, band))
            if more := total - len(getattr(result, band)):
                yield f"  … and {more} more; --all lists them"
    if not any(result.totals.values()):
        yield 'Nothing is waiting. File an idea: knoten idea "..."'
    if result.drafts:
        yield from ["", f"Runs under way, or never filed: {some(result.drafts, 3)}"]
    if files := len(result.uncommitted):
        yield from ["", f"Not committed: {counted(files, 'file')}. `knoten sync` saves the work."]


def _series(every: list[Series]) -> Iterator[str]:
    for series in every:
        counts = tally(series.kept, series.discarded, series.crashed)
        uncited = f", {counted(series.uncited, 'discard')} that no claim cites"
        yield f"  {series.name}: {counts}{uncited * bool(series.uncited)}"
        for label, shown in (
            ("best", [series.best] if series.best else []),
            ("latest keeps", series.latest_keeps),
            ("nearest misses", series.nearest_misses),
        ):
            yield from [f"    {label}", *run_rows(shown, "      ")] if shown else ()


def _clusters(clusters: list[Cluster]) -> Iterator[str]:
    for cluster in clusters:
        ((kind, key),) = cluster.shared.items()
        members = f"{len(cluster.ids)} × {cluster.type}"
        yield f"  {members} on {cluster.question}, sharing the {kind} {key}"
        yield f"    {some(cluster.ids, _CLUSTER_IDS)}"


def _rows(rows: list[FrontierRow]) -> Iterator[str]:
    rows = sorted(rows, key=lambda row: row.moved or "", reverse=True)
    lines = table([(row.id, one_line(row.title, TITLE_WIDTH)) for row in rows], "  ")
    for row, line in zip(rows, lines, strict=True):
        yield line
        if row.run:
            yield f"    {placed(row.run)}"
        if row.challenged_by:
            yield f"    {CHALLENGED} by {some(row.challenged_by, 3)}"
        if row.held_by:
            yield f"    held by {row.held_by} until {row.held_until}"
        if row.because:
            yield f"    {row.because}"
        if row.reopen_if:
            yield f"    reopen if : {one_line(row.reopen_if, _OFFER_WIDTH)}"
