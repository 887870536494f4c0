"""How established is this claim, given all that it rests on?"""

from __future__ import annotations

from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import Unpack

from knoten.analysis.doubt import in_question
from knoten.analysis.effective import Limits, limits_of
from knoten.console.command import Command
from knoten.console.flags import HISTORY
from knoten.console.prose import fact
from knoten.engine.call import Call, Scope
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.text.values import as_text


@dataclass
class Standing:
    """A claim's own status, and the status that is left of it given all that it rests on."""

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
    caveats = [as_text(caveat) for caveat in found.listed("caveats")]
    return Effective(**vars(result), caveats=caveats or None)


def standing(node_id: str, status: str, limits: Limits, doubted: Container[str]) -> Standing:
    limit, weakest = limits.get(node_id, (status, None))
    note = None
    if weakest and status and limit and _ladder(status) != _ladder(limit):
        note = "The limit comes from another profile's ladder."
    return Standing(node_id, status or None, limit or None, node_id in doubted, weakest, note)


def _ladder(status: str) -> str:
    """The prefix of a status, such as `math` for `math.open`."""
    return status.rpartition(".")[0]


def _prose(result: Effective) -> Iterator[str]:
    yield result.id
    yield from fact("asserted", result.status or "unset")
    yield from fact("effective", result.effective_status or "unset")
    yield from fact("weakest", result.weakest_dep)
    yield from fact("in question", "yes; `knoten show` says why" if result.in_question else "no")
    for caveat in result.caveats or []:
        yield from fact("caveat", caveat)
    yield from fact("note", result.note)


COMMAND = Command(effective, _prose, flags=HISTORY)
