"""Going through the record again, with no cache that anyone could have touched."""

from __future__ import annotations

import contextlib
import json
from collections import defaultdict
from collections.abc import Callable, Iterator

from knoten.engine.call import Call
from knoten.errors import KnotenError
from knoten.features.governance.deciding.decision import Policies, decide
from knoten.features.governance.deciding.facts import Facts
from knoten.features.governance.record import Record
from knoten.features.governance.verdict import Deed, Verdict
from knoten.model.config import Config
from knoten.store.cache.database import Cache
from knoten.store.cache.documents import parse_settings
from knoten.store.store import Store
from knoten.text.values import Value

_DEEDS: tuple[Deed, ...] = ("delegation", "approval", "void")


class Retrace(Record):
    """Wherever it stands, it knows only the verdicts that came before."""

    def __init__(self, call: Call, cleanup: contextlib.ExitStack) -> None:
        cleanup.callback((cache := Cache(None, exclusive=True)).close, keep=False)
        self._progress = call.workspace.progress
        super().__init__(Store(call.store.place, cache, lambda steps, _: steps, cleanup))
        self._facts = Facts()
        cleanup.callback(self._facts.close)
        self._former_facts = Facts(former=True)
        cleanup.callback(self._former_facts.close)
        self.rules: Value = None
        """Takes the place of `rules` in graph.yaml."""
        self._bits = {
            k: 1 << n for n, k in enumerate(k for d in _DEEDS for k in self.ledger.doing(d))
        }
        self._behind: dict[str, int] = {}
        """For each verdict whose history is whole, the bits of the deeds in it."""
        self._known = -1
        for key in self.ledger.ids():
            verdict = self.ledger[key]
            if all(parent in self._behind for parent in verdict.parents):
                self._behind[key] = self._deeds_up_to(verdict.parents) | self._bits.get(key, 0)

    @property
    def whole(self) -> list[str]:
        """The verdicts whose history has no hole, oldest first."""
        return list(self._behind)

    def walk(self) -> Iterator[tuple[str, Verdict]]:
        """Each of those, while the record stands where that was judged."""
        judged_at = defaultdict(list)
        for key in self._behind:
            heads = self.ledger[key].heads
            judged_at[heads[0] if heads and self._has(heads) else None].append(key)
        for key in self._progress(list(self._depth_first(judged_at)), "Replaying verdicts"):
            verdict = self.ledger[key]
            heads = verdict.heads if self._has(verdict.heads) else verdict.parents
            self.files.move_to(heads[0] if heads else None)
            self._known = self._deeds_up_to(heads)
            yield key, verdict
        self._known = -1

    def derive(self, verdict: Verdict, instead: Policies | None = None) -> Verdict | str:
        """The verdict as it would be decided now, or why it cannot be."""
        if not self._has(verdict.heads):
            return "it refused a join with verdicts that this clone does not have"
        try:
            return decide(verdict, {}, self, self._facts, instead)
        except KnotenError as error:
            return str(error)

    def mended_fault(self, verdict: Verdict, derived: Verdict | str) -> str | None:
        """What is wrong with a verdict that does not derive, if a mended fault explains it.

        It must be, to the last evaluation, what the first release decides.
        """
        if isinstance(derived, str) and verdict.refusal is not None:
            return None  # it was refused whatever the policies say
        wrong = f"{derived}." if isinstance(derived, str) else discrepancy(verdict, derived)
        if wrong is None or not self._has(verdict.heads):
            return None
        try:
            former = decide(verdict, {}, self, self._former_facts)
        except KnotenError:
            return None
        if discrepancy(verdict, former):
            return None
        return f"It was decided under a fault of an earlier knoten, and is uncovered. {wrong}"

    def config(self, data: bytes, read: Callable[[str], bytes | None]) -> Config:
        if self.rules is not None and isinstance(settings := parse_settings(data)[0] or {}, dict):
            data = json.dumps(settings | {"rules": self.rules}, ensure_ascii=False).encode()
        return super().config(data, read)

    def _earlier(self, deed: Deed) -> list[str]:
        return [key for key in super()._earlier(deed) if self._bits[key] & self._known]

    def _has(self, keys: list[str]) -> bool:
        return all(key in self._behind for key in keys)

    def _deeds_up_to(self, keys: list[str]) -> int:
        bits = 0
        for key in keys:
            bits |= self._behind[key]
        return bits

    @staticmethod
    def _depth_first(judged_at: dict[str | None, list[str]]) -> Iterator[str]:
        """One branch after the other, so that the state is carried over each step only twice."""
        waiting = judged_at[None][::-1]
        while waiting:
            yield (key := waiting.pop())
            waiting += judged_at[key][::-1]


def discrepancy(recorded: Verdict, derived: Verdict) -> str | None:
    """Wording does not count, since a later knoten may put things better."""
    if recorded.outcome != derived.outcome:
        reasons = [f"[{e.policy}] {e.target}: {e.message}" for e in derived.evaluations if e.blocks]
        if recorded.allowed:
            return f"It was allowed, and the rules of its time refuse it. {' '.join(reasons)}"
        return "It was refused, and the rules of its time allow it."
    for name in (
        "actor",
        "chain",
        "chain_keys",
        "partitions",
        "rules",
        "change",
        "request",
        "approval",
    ):
        if getattr(recorded, name) != getattr(derived, name):
            return f"Its `{name}` is not what the record of its time gives."
    said, found = (
        {(e.policy, e.target, e.outcome, e.response) for e in verdict.evaluations}
        for verdict in (recorded, derived)
    )
    if said != found and recorded.refusal is None:
        return "Its evaluations are not those that the rules of its time give."
    return None
