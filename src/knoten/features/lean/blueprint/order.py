"""The order in which statements rest on each other, and the cycles that spoil it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple


class Order(NamedTuple):
    ids: list[str]
    """Each comes after all that it uses, but for the use that closes a cycle."""
    cycles: list[list[str]]
    """In each, a statement uses the next one, and the last uses the first."""


_MOST_CYCLES = 100


def dependency_order(uses: Mapping[str, Iterable[str]]) -> Order:
    """Sorts the keys by a depth-first search. What is used but is no key is passed over."""
    order, seen = Order([], []), set()
    for start in uses:
        if start in seen:
            continue
        seen.add(start)
        path, on_path = [(start, iter(uses[start]))], {start: 0}
        while path:
            used = next(path[-1][1], None)
            if used is None:
                order.ids.append(path.pop()[0])
                del on_path[order.ids[-1]]
            elif used in on_path and len(order.cycles) < _MOST_CYCLES:
                order.cycles.append([id for id, _ in path[on_path[used] :]])
            elif used in uses and used not in seen:
                seen.add(used)
                on_path[used] = len(path)
                path.append((used, iter(uses[used])))
    return order
