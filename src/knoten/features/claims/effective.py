"""How established is this claim, given all that it rests on?"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Unpack

from knoten.analysis.doubt import in_question
from knoten.analysis.effective import limits_of
from knoten.console.command import Command
from knoten.console.flags import HISTORY
from knoten.console.prose import fact
from knoten.engine.call import Call, Scope
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.features.claims.standing import Standing, standing
from knoten.text.values import as_text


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
