"""The verb `whoami`: the actor, the namespace and the graph."""

from __future__ import annotations

from typing import Unpack

from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.features.entities.rows import Json, Space
from knoten.model.entity_text import LOCAL


@operation("whoami")
def whoami(call: Call, **space: Unpack[Space]) -> Json:
    """The actor that events will name, which KNOTEN_ACTOR sets, or in a governed graph the key."""
    config = call.read().config
    return {
        "actor": call.actor,
        "namespace": space.get("namespace", LOCAL),
        "graph": config.name,
        "packs": list(config.packs),
    }
