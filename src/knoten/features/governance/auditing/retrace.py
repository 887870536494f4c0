"""Going through the record again, with no cache that anyone could have touched."""

from __future__ import annotations

import contextlib
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from knoten.engine.call import Call
from knoten.errors import KnotenError
from knoten.features.governance.deciding.decision import Policies, decide
from knoten.features.governance.deciding.facts import Facts
from knoten.features.governance.record import Record
from knoten.features.governance.verdict import Evaluation, Verdict, VerdictKind
from knoten.model.config import Config
from knoten.store.cache.database import Cache
from knoten.store.cache.documents import parse_settings
from knoten.store.store import Store
from knoten.text.values import Value

_KINDS: tuple[VerdictKind, ...] = ("delegation", "approval", "void")
_ALL_BITS = -1
_DERIVED_FIELDS = (
    "actor",
    "chain",
    "chain_keys",
    "partitions",
    "rules",
    "change",
    "request",
    "approval",
)


class Retrace(Record):
    """A record that can stand where any of its verdicts was judged, and decide on that again.

    Wherever it stands, it knows only the verdicts that came before.
    """

    def __init__(self, call: Call, cleanup: contextlib.ExitStack) -> None:
        cache = Cache(None, exclusive=True)
        cleanup.callback(cache.close, keep=False)
        self._progress = call.workspace.progress
        super().__init__(Store(call.store.place, cache, lambda steps, _: steps, cleanup))
        self._facts = Facts()
        cleanup.callback(self._facts.close)
        self._former_facts = Facts(former=True)
        cleanup.callback(self._former_facts.close)
        self.rules: Value = None
        """Takes the place of `rules` in graph.yaml."""
        having_kind = [
            verdict_id for kind in _KINDS for verdict_id in self.ledger.ids_of_kind(kind)
        ]
        self._bits = {verdict_id: 1 << number for number, verdict_id in enumerate(having_kind)}
        """A bit for each verdict that has a kind, so that a set of those is one integer."""
        self._history: dict[str, int] = {}
        """For each verdict whose history has no hole, the bits of that history and its own."""
        self._known = _ALL_BITS
        for verdict_id in self.ledger.ids():
            parents = self.ledger[verdict_id].parents
            if self._has(parents):
                self._history[verdict_id] = self._bits_up_to(parents) | self._bits.get(
                    verdict_id, 0
                )

    @property
    def complete_ids(self) -> list[str]:
        """The verdicts whose history has no hole, oldest first."""
        return list(self._history)

    def walk(self) -> Iterator[tuple[str, Verdict]]:
        """Yields each of `complete_ids`, while the record stands where that verdict was judged."""
        judged_at = defaultdict(list)
        for verdict_id in self._history:
            heads = self.ledger[verdict_id].heads
            judged_at[heads[0] if heads and self._has(heads) else None].append(verdict_id)
        for verdict_id in self._progress(list(self._depth_first(judged_at)), "Replaying verdicts"):
            verdict = self.ledger[verdict_id]
            heads = verdict.heads if self._has(verdict.heads) else verdict.parents
            self.files.move_to(heads[0] if heads else None)
            self._known = self._bits_up_to(heads)
            yield verdict_id, verdict
        self._known = _ALL_BITS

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
        return f"A bug in an earlier knoten decided it wrongly. {wrong}"

    def config(self, data: bytes, read: Callable[[str], bytes | None]) -> Config:
        if self.rules is not None:
            settings = parse_settings(data)[0] or {}
            if isinstance(settings, dict):
                data = json.dumps(settings | {"rules": self.rules}, ensure_ascii=False).encode()
        return super().config(data, read)

    def _earlier(self, kind: VerdictKind) -> list[str]:
        return [
            verdict_id
            for verdict_id in super()._earlier(kind)
            if self._bits[verdict_id] & self._known
        ]

    def _has(self, ids: list[str]) -> bool:
        return all(verdict_id in self._history for verdict_id in ids)

    def _bits_up_to(self, ids: list[str]) -> int:
        bits = 0
        for verdict_id in ids:
            bits |= self._history[verdict_id]
        return bits

    @staticmethod
    def _depth_first(judged_at: dict[str | None, list[str]]) -> Iterator[str]:
        """One branch after the other, so that the state is carried over each step only twice."""
        waiting = judged_at[None][::-1]
        while waiting:
            verdict_id = waiting.pop()
            yield verdict_id
            waiting += judged_at[verdict_id][::-1]


def discrepancy(recorded: Verdict, derived: Verdict) -> str | None:
    """How a verdict differs from the one that is derived again. None if they agree.

    Wording does not count, since a later knoten may put things better.
    """
    if recorded.outcome != derived.outcome:
        if recorded.allowed:
            reasons = reasons_text(derived.blocking)
            return f"It was allowed, but the rules of that time refuse it. {reasons}"
        return "It was refused, but the rules of that time allow it."
    for name in _DERIVED_FIELDS:
        if getattr(recorded, name) != getattr(derived, name):
            return f"The verdict's field `{name}` does not match what the earlier verdicts imply."
    if recorded.refusal is None and _unworded(recorded) != _unworded(derived):
        return (
            "The checks that the verdict lists differ from those that the rules of that time give."
        )
    return None


def reasons_text(evaluations: Iterable[Evaluation]) -> str:
    return " ".join(f"[{found.policy}] {found.target}: {found.message}" for found in evaluations)


def _unworded(verdict: Verdict) -> set[tuple[str, str, str, str]]:
    """A verdict's evaluations without their messages."""
    return {
        (found.policy, found.target, found.outcome, found.response) for found in verdict.evaluations
    }
