"""What a name in `--where` or `--sort` stands for: a frontmatter key, a result or a parameter."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from knoten.analysis.loops.runs import Run, runs
from knoten.errors import nearest
from knoten.model.numbers import nested_results
from knoten.model.snapshot import Filter, Snapshot
from knoten.text.values import Value, is_number, key_path, leaves, lookup

RESULTS, PARAMS = "results.", "params."


class Column(NamedTuple):
    """The values of one name, by the id of each node that has one."""

    values: dict[str, Value]
    written: Collection[str] = ()
    """The nodes that have it in their frontmatter, outside `results`."""
    note: str | None = None


def column(snapshot: Snapshot, name: str) -> Column:
    """A name's values. If any node has it as a key, a bare name means only that key."""
    in_fields = _in_frontmatter(snapshot, name)
    if name.startswith(RESULTS):
        found = Column(in_fields)
    elif name.startswith(PARAMS):
        bare = name.removeprefix(PARAMS)
        written = _in_own_params(snapshot, bare) | in_fields
        found = Column(_in_params(snapshot, bare) | written, written)
    elif in_fields:
        found = Column(in_fields, in_fields, _hidden_parameter_note(snapshot, name))
    else:
        found = Column(_in_params(snapshot, name) | _in_results(snapshot, name))
    return found if found.values else Column({}, note=_unknown_name_note(snapshot, name))


def as_number(value: Value) -> float | None:
    """A value as a number to order by, also if it is written as 524K, 5% or 1/8."""
    if is_number(value):
        return value
    if not isinstance(value, str):
        return None
    from knoten.text.settings import magnitude  # most values are plain numbers

    return magnitude(value)


def all_runs(snapshot: Snapshot) -> Collection[Run]:
    """The graph's runs. One that has none is spared the code that reads them."""
    has_runs = snapshot.heads(Filter(types=[snapshot.config.words.type.run]), limit=1)
    return runs(snapshot).values() if has_runs else ()


def _in_frontmatter(snapshot: Snapshot, dotted: str) -> dict[str, Value]:
    found: dict[str, Value] = {}
    for key in dict.fromkeys([dotted.partition(".")[0], dotted]):  # a key may have a dot in it
        for node_id, field in snapshot.field_values(key):
            if (value := lookup({key: field}, key_path({key: field}, dotted))) is not None:
                found[node_id] = value
    return found


def _in_results(snapshot: Snapshot, name: str) -> dict[str, Value]:
    found: dict[str, Value] = {}
    for node_id, results in snapshot.field_values("results"):
        if isinstance(results, dict):
            value = (results if name in results else nested_results(results, [name])).get(name)
            if value is not None:
                found[node_id] = value
    return found


def _in_params(snapshot: Snapshot, name: str) -> dict[str, Value]:
    """A parameter's values, however each run spells it: MATRIX_LR is also "matrix LR"."""
    params = {run.id: run.params for run in all_runs(snapshot) if run.params}
    if not params:
        return {}
    from knoten.text.settings import name_key  # a graph without runs is spared it

    names = {each for own in params.values() for each in own}
    spellings = [name, *sorted(each for each in names if name_key(each) == name_key(name))]
    found: dict[str, Value] = {}
    for run_id, own in params.items():
        value = next((own[each] for each in spellings if each in own), None)
        if value is not None:
            found[run_id] = value
    return found


def _in_own_params(snapshot: Snapshot, name: str) -> dict[str, Value]:
    """The values under `params:` in nodes that are no runs, however each spells the name."""
    run_ids = {run.id for run in all_runs(snapshot)}
    holders = [each for each in snapshot.field_values("params") if each[0] not in run_ids]
    if not holders:
        return {}
    from knoten.text.settings import name_key

    return {
        node_id: value
        for node_id, params in holders
        if isinstance(params, dict)
        for key, value in params.items()
        if value is not None and name_key(key) == name_key(name)
    }


def _hidden_parameter_note(snapshot: Snapshot, name: str) -> str | None:
    if name in ("type", "status", "series", "step", "metric") or not _in_params(snapshot, name):
        return None
    return f"'{name}' is read as a key of the frontmatter; '{PARAMS}{name}' is the runs' parameter."


def _unknown_name_note(snapshot: Snapshot, name: str) -> str:
    names = {PARAMS + each for run in all_runs(snapshot) for each in run.params or ()}
    for node in snapshot.nodes():
        for path, value in leaves(node.fields):
            if value is not None:
                names.add(".".join(key for key in path if isinstance(key, str)))
    if not name.startswith((RESULTS, PARAMS)):
        names = {each.removeprefix(RESULTS).removeprefix(PARAMS) for each in names}
    guess = nearest(name, sorted(names - {name}))
    return f"No node has '{name}'." + (f" Did you mean '{guess}'?" if guess else "")
