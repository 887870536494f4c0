"""Saying why the kernel does not find a proof clean."""

from __future__ import annotations

from collections.abc import Container, Sequence

from knoten.console.prose import some
from knoten.features.lean.kernel.judging import Kernel
from knoten.features.lean.kernel.names import SORRY, readable

_AXIOMS_SHOWN = 5
_LONGEST_ROUTE = 6


def route_to_cause(
    kernel: Kernel, names: Sequence[str], admitted: Container[str] = ()
) -> list[str]:
    """The chain of declarations to the worst axiom. One that avoids the `admitted` comes first."""
    routes = (
        kernel.route(names, axiom, avoiding)
        for avoiding in (admitted, ())
        for axiom in kernel.forbidden(names)
    )
    return next(filter(None, routes), [])


def cause_in_words(axioms: Sequence[str], route: Sequence[str]) -> str:
    """Such as `rests on sorry, through Demo.main → Demo.helper`."""
    named = ["sorry" if axiom == SORRY else readable(axiom) for axiom in axioms]
    cause = f"rests on {some(named, _AXIOMS_SHOWN)}"
    steps = [readable(name) for name in route]
    if len(steps) > _LONGEST_ROUTE:
        steps[2:-3] = [f"{len(steps) - 5} more"]
    if len(steps) == 1:
        return f"{cause}, in {steps[0]} itself"
    return f"{cause}, through {' → '.join(steps)}" if steps else cause
