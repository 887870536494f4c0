"""How established is this claim, given all that it rests on?"""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass
from typing import Unpack

from knoten.analysis.doubt import in_question
from knoten.analysis.effective import Limits, limits_of
from knoten.engine.call import Call, Scope
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.text.values import as_text


@dataclass
class Standing:
    id: str
    status: str | None
    effective_status: str | None
    """None if the claim, or something that it rests on, has no status."""
    in_question: bool
    weakest_dep: str | None
    note: str | None = None


@dataclass
class Effective(Report, Standing):
    caveats: list[str] | None = None


@operation("effective")
def effective(call: Call, node: str, **scope: Unpack[Scope]) -> Effective:
    """The weakest status among a claim and all that it depends on or assumes."""
    snapshot = call.read(about=[node], **scope)
    found = snapshot.require(node)
    result = standing(found.id, found.status, limits_of(snapshot), in_question(snapshot))
    return Effective(**vars(result), caveats=list(map(as_text, found.listed("caveats"))) or None)


def standing(node_id: str, status: str, limits: Limits, doubted: Container[str]) -> Standing:
    limit, weakest = limits.get(node_id, (status, None))
    ladders = {word.rpartition(".")[0] for word in (status, limit) if word} if weakest else ()
    note = "The limit comes from another profile's ladder." if len(ladders) > 1 else None
    return Standing(node_id, status or None, limit or None, node_id in doubted, weakest, note)
