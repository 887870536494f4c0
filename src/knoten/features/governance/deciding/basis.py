"""What a decision may look at: the record, as it stood when the write was attempted."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

from knoten.features.governance.deciding.facts import State
from knoten.features.governance.verdict import Deed, Verdict
from knoten.model.config import Config


class Basis(Protocol):
    def state(self) -> State: ...

    def seal(self, path: str) -> str | None: ...

    def content(self, seal: str | None) -> bytes | None: ...

    def verdict(self, key: str) -> Verdict: ...

    def deeds(self, deed: Deed) -> dict[str, Verdict]:
        """The earlier verdicts that did this and are not void, oldest first."""

    def config(self, data: bytes, read: Callable[[str], bytes | None]) -> Config: ...
