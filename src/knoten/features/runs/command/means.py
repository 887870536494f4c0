"""The means of the results that several seeds gave."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from decimal import Decimal

from knoten.model.numbers import is_measure
from knoten.text.values import Value, same

_FEWEST_DIGITS, _MOST_DIGITS = 6, 15  # a float's last two are where binary residue shows


def mean(values: Sequence[float]) -> float:
    """The mean as on paper, to two more digits than the values have, and to at least six."""
    written = [Decimal(repr(value)) for value in values]
    exact = sum(written, Decimal()) / len(written)
    if all(isinstance(value, int) for value in values) and exact == int(exact):
        return int(exact)
    digits = 2 + max(len(number.as_tuple().digits) for number in written)
    return float(f"{exact:.{min(max(digits, _FEWEST_DIGITS), _MOST_DIGITS)}g}")


def mean_results(each: Sequence[Mapping[str, Value]]) -> tuple[dict[str, Value], list[str]]:
    """The mean of each result, however nested, and the dotted names of those that have none.

    A result that all seeds agree on is kept as it is, be it a number or not.
    """
    means: dict[str, Value] = {}
    left_out = []
    for name in dict.fromkeys(name for results in each for name in results):
        values = [results[name] for results in each if name in results]
        mappings = [value for value in values if isinstance(value, dict)]
        if len(mappings) == len(each):
            inner_means, inner_names = mean_results(mappings)
            left_out += [f"{name}.{inner}" for inner in inner_names]
            if inner_means or not inner_names:
                means[name] = inner_means
        elif len(values) == len(each) and (found := _mean_of(values)):
            means[name] = found[0]
        else:
            left_out.append(name)
    return means, left_out


def _mean_of(values: Sequence[Value]) -> tuple[Value] | None:
    """The mean of numbers, or of equally long lists by position. It is boxed, as it may be null."""
    if all(same(values[0], value) for value in values):
        return (values[0],)
    numbers = [value for value in values if is_measure(value)]
    if len(numbers) == len(values):
        return (mean(numbers),)
    lists = [value for value in values if isinstance(value, list)]
    if len(lists) < len(values):
        return None
    by_position = [{str(place): item for place, item in enumerate(items)} for items in lists]
    means, _ = mean_results(by_position)
    return (list(means.values()),) if all(len(items) == len(means) for items in lists) else None
