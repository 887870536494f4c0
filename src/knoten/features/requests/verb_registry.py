"""The operations that a request or a server may call, by the names that a request gives them.

khive's verbs go by their bare names, and the rest as `knoten.NAME` and `govern.NAME`.
"""

from __future__ import annotations

import functools
from typing import Any

from knoten import registry
from knoten.engine.operation import Operation, Runnable
from knoten.errors import NotFound, nearest

KG, KNOTEN, GOVERN = "kg", "knoten", "govern"


@functools.cache
def all_verbs() -> dict[str, Operation[..., Any]]:
    """Every operation that is not local, by name."""
    return {
        name: runnable
        for name, runnable in _runnables().items()
        if isinstance(runnable, Operation) and runnable.local is not True
    }


def require_verb(name: str) -> Operation[..., Any]:
    refuse_if_local(name)
    verbs = all_verbs()
    if name not in verbs:
        close = nearest(name, verbs)
        guess = f"Did you mean '{close}'? " if close else ""
        raise NotFound(f"no verb '{name}'", hint=f"{guess}There are: {', '.join(verbs)}.")
    return verbs[name]


def refuse_if_local(name: str) -> None:
    if name in _runnables() and name not in all_verbs():
        hint = "Only Python and the command line offer it."
        raise NotFound(
            f"{name} runs a command, uses a remote, takes a path or gives authority", hint=hint
        )


def pack_of(name: str) -> str:
    """`KG` for one of khive's verbs, and for any other the prefix of its name."""
    return name.rpartition(".")[0] or KG


@functools.cache
def _runnables() -> dict[str, Runnable[..., Any]]:
    found = {}
    for group, prefix in ((KG, ""), ("", f"{KNOTEN}."), (GOVERN, f"{GOVERN}.")):
        for name, listed in registry.methods(group).items():
            runnable = listed.operation()
            if isinstance(runnable, Runnable):
                found[prefix + name] = runnable
    return found
