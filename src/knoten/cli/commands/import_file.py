from collections.abc import Iterator
from typing import Any

import click

from knoten.cli.options import PAIR, TEXT, dry_run_option, json_option, partition_option
from knoten.console.invocation import Invocation
from knoten.console.prose import aftermath, counted, some
from knoten.console.run_prose import tally
from knoten.features.imports.import_file import Imported, ImportedSeries, import_file

_ROWS = 10


@click.command("import")
@click.argument("file", type=click.Path(readable=False))
@click.option("--series", type=TEXT, metavar="NAME", help="If not the log's name, or its folder's.")
@click.option("--metric", type=TEXT, metavar="NAME:min|max", help="The column that decides.")
@click.option("--title-column", type=TEXT, metavar="NAME", help="If not description.")
@click.option("--status-column", type=TEXT, metavar="NAME", help="If not status.")
@click.option(
    "--map",
    "statuses",
    type=PAIR,
    multiple=True,
    metavar="WORD=kept|discarded|crashed",
    help="What a status in the log means.",
)
@click.option("--expect", metavar="HASH", help="A bundle's identity, or its signer's fingerprint.")
@dry_run_option
@json_option
@partition_option
@click.pass_obj
def command(invocation: Invocation, /, statuses: list[tuple[str, str]], **options: Any) -> None:
    """File a bundle's nodes, or the new rows of a log as runs: TSV, CSV or JSON Lines."""
    result = import_file.run(invocation.workspace, statuses=dict(statuses), **options)
    invocation.report(result, _prose, ok=True)


def _prose(result: Imported) -> Iterator[str]:
    for series in result.series:
        yield from _series(series)
    if bundle := result.bundle:
        signed = f"signed by {bundle.signer}" if bundle.signer else "not signed"
        known = f", {len(bundle.known)} there already" * bool(bundle.known)
        added = counted(len(result.nodes), "new node")
        yield f"{bundle.name}: {added} in {bundle.partition}{known}"
        yield f"  {bundle.identity}, {signed}"
    elif not result.series:
        yield "The log has no rows, so nothing was imported."
    yield from aftermath(result)


def _series(series: ImportedSeries) -> Iterator[str]:
    counts = series.kept, series.discarded, series.crashed
    told = [f"added {tally(*counts)}" if any(counts) else "no new rows"]
    told += [f"{counted(series.diffs, 'diff')} attached"] * bool(series.diffs)
    told += [f"{series.known} there already"] * bool(series.known)
    yield f"{series.name}: {', '.join(told)}"
    yield from (f"  {inference}" for inference in series.inferred if not series.known)
    for row in series.changed_rows[:_ROWS]:
        yield f"  ! line {row.line} has changed ({'; '.join(row.differences[:3])})"
        yield f"    {row.id} stays as it was, unless you `update --amend` it"
    if (more := len(series.changed_rows) - _ROWS) > 0:
        yield f"  ! {more} more rows have changed; --json lists them"
    if series.gone:
        yield f"  ! no longer in the log, and still on record: {some(series.gone, 3)}"
