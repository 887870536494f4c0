"""What a decision may look at: the record, as it stood when the write was attempted."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

from knoten.features.governance.deciding.facts import State
from knoten.features.governance.verdict import Verdict, VerdictKind
from knoten.model.config import Config


class Basis(Protocol):
    """The part of a `Record` that `decide` uses."""

    def state(self) -> State:
        """The graph as it is sealed."""

    def seal(self, path: str) -> str | None:
        """The hash under which a file is sealed."""

    def content(self, seal: str | None) -> bytes | None:
        """The bytes with this hash, if a verdict keeps them."""

    def verdict(self, verdict_id: str) -> Verdict: ...

    def verdicts_of_kind(self, kind: VerdictKind) -> dict[str, Verdict]:
        """The earlier verdicts of this kind that are not void, by id and oldest first."""

    def config(self, data: bytes, read: Callable[[str], bytes | None]) -> Config:
        """The settings that this `graph.yaml` gives. `read` supplies its packs."""
