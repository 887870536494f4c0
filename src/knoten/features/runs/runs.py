"""Runs as flat rows, for a notebook or a script."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, Unpack

from knoten.analysis.doubt import in_question, retracted
from knoten.analysis.loops import runs as analysis
from knoten.engine.call import Call, Scope
from knoten.engine.operation import operation
from knoten.errors import KnotenError, NotFound, suggest
from knoten.model.node import Node
from knoten.model.snapshot import Filter, Snapshot, Unreadable
from knoten.text.values import Value

_COLUMNS = (
    *("id", "series", "step", "status", "title", "created", "commit", "built_on"),
    *("metric", "goal", "value", "difference", "error", "within_noise", "keeps_since"),
    *("seeds", "rerun_count", "rerun_mean", "in_question", "retracted", "params_from_title"),
)


class RunRows(list[dict[str, Any]]):
    """A list with one plain dict for each run. All have the same keys."""

    def __init__(
        self, rows: Iterable[dict[str, Any]] = (), unreadable: Iterable[Unreadable] = ()
    ) -> None:
        super().__init__(rows)
        self.unreadable = list(unreadable)
        """The files that were left out."""

    def to_pandas(self) -> Any:
        """The rows as a `pandas.DataFrame`."""
        try:
            import pandas  # type: ignore[import-untyped,import-not-found,unused-ignore]
        except ModuleNotFoundError as error:
            raise KnotenError("to_pandas() needs pandas; run: pip install pandas") from error
        return pandas.DataFrame(list(self), columns=None if self else _COLUMNS)


@operation("runs")
def runs(call: Call, series: str | None = None, **scope: Unpack[Scope]) -> RunRows:
    """One flat row for each run, by series and step, with `params.NAME` and `results.NAME`."""
    snapshot = call.read(**scope)
    chosen = {run.id: run for run in _of_series(snapshot, series)}
    nodes = {node.id: node for node in snapshot.nodes(Filter(ids=chosen))}
    fallen = retracted(snapshot)
    rows = [
        _row(run, nodes[key], snapshot.config.words.outcome.crashed)
        | {"in_question": key in in_question(snapshot), "retracted": key in fallen}
        for key, run in chosen.items()
    ]
    others = dict.fromkeys(name for row in rows for name in row if name not in _COLUMNS)
    columns = [*_COLUMNS, *sorted(others, key=lambda name: name.partition(".")[0])]
    return RunRows(({name: row.get(name) for name in columns} for row in rows), call.unreadable)


def _of_series(snapshot: Snapshot, series: str | None) -> Iterable[analysis.Run]:
    every = analysis.runs(snapshot).values()
    if series is None:
        return every
    grouped = analysis.by_series(every)
    if series not in grouped:
        raise NotFound(f"no series '{series}'", hint=suggest(series, grouped))
    return grouped[series]


def _row(run: analysis.Run, node: Node, crashed: str) -> dict[str, Any]:
    reruns = run.reruns or []
    return {
        **{name: value for name, value in vars(run).items() if name in _COLUMNS},
        "value": None if run.status == crashed else run.value,  # so that no crash is the best
        "created": node.head.created or None,
        "rerun_count": len(reruns),
        "rerun_mean": sum(reruns) / len(reruns) if reruns else None,
        "params_from_title": bool(run.params_from_title),
        **_flat("params", run.params or {}),
        **_flat("results", node.results),
    }


def _flat(prefix: str, values: Mapping[str, Value]) -> dict[str, Value]:
    """The values under dotted names. A key that has a dot itself wins over a nested one."""
    flat: dict[str, Value] = {}
    for name, value in values.items():
        column = f"{prefix}.{name}"
        if isinstance(value, dict):
            for inner, each in _flat(column, value).items():
                flat.setdefault(inner, each)
        else:  # a float that remembers its spelling becomes a plain one
            flat[column] = float(value) if isinstance(value, float) else value
    return flat
