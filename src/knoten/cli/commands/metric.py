from collections.abc import Iterator
from typing import Any

import click

from knoten.cli.invocation import Invocation
from knoten.cli.options import TEXT, json_option, scope_options
from knoten.cli.prose import counted, some, table
from knoten.ops.metric import Metrics, MetricSeries, metric

_POINTS_SHOWN = 200


@click.command("metric")
@click.argument("name", type=TEXT, required=False)
@click.option(
    "--all", "everything", is_flag=True, help=f"Every point, not the last {_POINTS_SHOWN}."
)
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
    shown = series.points if everything else series.points[-_POINTS_SHOWN:]
    if earlier := len(series.points) - len(shown):
        yield f"  … {earlier} earlier; --all lists them"
    rows = [
        (
            point.created or "undated",
            f"{point.value}{' ★' * point.best}",
            "baseline" if point.delta is None else f"{point.delta:+}",
            point.id,
            f"builds on {some(point.builds_on, 3)}" * bool(point.builds_on)
            if point.counts
            else "retracted or in question: holds no record",
        )
        for point in shown
    ]
    yield from table(rows, "  ")
