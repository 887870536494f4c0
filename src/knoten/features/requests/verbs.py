"""The verb `verbs`: all that a request may call."""

from __future__ import annotations

from collections import Counter

from knoten.engine.call import Call
from knoten.engine.json_schema import parameters
from knoten.engine.operation import operation
from knoten.features.entities.rows import Json
from knoten.features.requests.verb_help import verb_heading
from knoten.features.requests.verb_registry import all_verbs, require_verb


@operation("verbs")
def verbs(call: Call, *, pack: str | None = None, category: str | None = None) -> Json:
    """Every verb, with its arguments. VERB(help=true) says more about one."""
    rows = [verb_heading(name) | {"signature": _signature(name)} for name in all_verbs()]
    pack_counts = Counter(row["pack"] for row in rows)
    if pack is not None:
        rows = [row for row in rows if row["pack"] == pack]
    if category:
        rows = [row for row in rows if row["category"].lower() == category.lower()]
    return {"verbs": rows, "total": len(rows), "pack_counts": dict(pack_counts)}


def _signature(name: str) -> str:
    """A verb with its arguments, such as `restore(id, kind?, namespace?)`."""
    known = parameters(require_verb(name))
    arguments = (key if parameter.required else f"{key}?" for key, parameter in known.items())
    return f"{name}({', '.join(arguments)})"
