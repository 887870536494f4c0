from collections.abc import Iterator
from typing import Any

import click

from knoten.analysis.metrics import Point
from knoten.cli.options import TEXT, json_option, scope_options
from knoten.console.invocation import Invocation
from knoten.console.prose import CHALLENGED, counted, some, table
from knoten.console.run_prose import signed
from knoten.daily.metric import Metrics, MetricSeries, metric
from knoten.text.markdown import one_line

_POINTS_SHOWN = 200


@click.command("metric")
@click.argument("name", type=TEXT, required=False)
@click.option(
    "--all", "everything", is_flag=True, help=f"Every point, not the last {_POINTS_SHOWN}."
)
@click.option("--series", type=TEXT, metavar="NAME", help="Only the runs of this series.")
@scope_options
@json_option
@click.pass_obj
def command(invocation: Invocation, /, name: str | None, everything: bool, **scope: Any) -> None:
    """Each declared metric's record, or all the points of one. A star marks the best so far."""
    invocation.report(
        metric.run(invocation.workspace, name, **scope),
        lambda shown: _records(shown) if isinstance(shown, Metrics) else _series(shown, everything),
    )


def _records(result: Metrics) -> Iterator[str]:
    yield from table(
        [
            (
                f"{each.name} ({each.goal})",
                counted(each.count, "point"),
                f"best {each.best} by {each.best_id}" if each.best_id else "",
            )
            for each in result.metrics
        ]
    )
    yield result.note


def _series(series: MetricSeries, everything: bool) -> Iterator[str]:
    record = f"best {series.best.value} by {series.best.id}" if series.best else "no record yet"
    yield f"{series.name} ({series.goal}): {record}"
    if len(series.records) > 1:
        yield from table(
            [
                (
                    f"series {name}",
                    f"best {top.value} by {top.id}",
                    "stands apart" * bool(top.apart),
                )
                for name, top in series.records.items()
            ],
            "  ",
        )
    shown = series.points if everything else series.points[-_POINTS_SHOWN:]
    if earlier := len(series.points) - len(shown):
        yield f"  … {earlier} earlier; --all lists them"
    yield from table([_row(point) for point in shown], "  ")


def _row(point: Point) -> tuple[str, ...]:
    delta, told = point.delta, f"builds on {some(point.builds_on, 3)}" * bool(point.builds_on)
    if run := point.run:
        delta = run.difference if run.metric and run.value == point.value else delta
        told = f"{run.status}, {counted(run.keeps_since, 'keep')} since: {one_line(run.title, 60)}"
    if not point.counts and not (run and run.status != "kept"):
        reason = "a replication" if point.type == "replication" else "retracted or in question"
        told = f"{reason}: holds no record"
    return (
        point.created or "undated",
        f"{point.value}{' ★' * point.best}",
        "baseline" if delta is None else signed(delta),
        point.id,
        f"{CHALLENGED}  " * point.challenged + told,
    )
