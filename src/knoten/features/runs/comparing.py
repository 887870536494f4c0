"""Which results `rerun` compares, under which names, and with which tolerance."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from knoten.features.runs.repository.secrets import holds_mask
from knoten.model.numbers import Tolerance
from knoten.text.values import Value, as_text


def flattened(results: Mapping[str, Value]) -> dict[str, Value]:
    """The innermost results under dotted names: {"val": {"acc": 0.5}} gives {"val.acc": 0.5}.

    A list that holds objects is opened too, by position. Any other list is one result.
    """
    flat: dict[str, Value] = {}
    for name, value in results.items():
        if isinstance(value, list) and any(isinstance(item, dict) for item in value):
            value = {str(position): item for position, item in enumerate(value)}
        if isinstance(value, dict):
            for inner, leaf in flattened(value).items():
                flat.setdefault(f"{name}.{inner}", leaf)
        else:
            flat[name] = value  # a name that has the dots itself wins, as it does for a metric
    return flat


def masked_names(was: Mapping[str, Value], now: Mapping[str, Value]) -> list[str]:
    """The results that both sides have, and of which either hides a secret.

    What the mask stands for is unknown, so such a result neither agrees nor differs.
    """
    return [
        name
        for name in was
        if name in now and (holds_mask(as_text(was[name])) or holds_mask(as_text(now[name])))
    ]


def enclosing_names(name: str) -> Iterator[str]:
    """A dotted name and those that it lies in, the longest first: `val.acc`, then `val`."""
    while name:
        yield name
        name = name.rpartition(".")[0]


def tolerance_for(
    name: str, given: Mapping[str, Tolerance], declared: Mapping[str, Tolerance]
) -> Tolerance:
    """The tolerance that the user gave for a result or for all, else that in `graph.yaml`."""
    for tolerances in (given, declared):
        for key in (*enclosing_names(name), ""):
            if key in tolerances:
                return tolerances[key]
    return Tolerance()
