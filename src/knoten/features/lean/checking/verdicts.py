"""Whether the blueprint, the commits and the kernel agree on each statement."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Mapping

from knoten.features.lean.checking.claims import Claim, ancestors
from knoten.features.lean.kernel.judging import CHECKED, Kernel
from knoten.features.lean.kernel.names import canonical

REFUTED, INCOMPLETE, UNGROUNDED = "kernel-refutes-claim", "blueprint-incomplete", "ungrounded"
_STALE, _CONSISTENT = "stale-blueprint", "consistent"


def judge(
    claims: Mapping[str, Claim], kernel: Kernel, *, has_proofs: bool, has_history: bool
) -> None:
    """Gives each claim the kernel's status and a verdict."""
    gaps, open_lemmas = _uses_gaps(claims), _OpenLemmas(claims, kernel)
    for claim in claims.values():
        claim.kernel = kernel.status(claim.lean)
        if claim.names_lean:
            claim.uses_gap = gaps.get(claim.id)
        if has_proofs:
            claim.open_lemma = open_lemmas.explaining(claim)
            claim.is_undecided = bool(claim.open_lemma) and open_lemmas.may_hide_more(claim)
        if claim.kernel is None:
            claim.agreement = _verdict_without_kernel(claim)
        elif claim.kernel == CHECKED:
            claim.agreement = _verdict_on_clean(claim, has_history)
        else:
            is_refuted = claim.is_said_checked and not claim.open_lemma
            claim.agreement = REFUTED if is_refuted else _CONSISTENT


def open_declarations(claims: Mapping[str, Claim]) -> dict[str, str]:
    """The declarations that the blueprint names and leaves unticked, each with its statement."""
    ticked = {canonical(name) for claim in claims.values() if claim.claimed for name in claim.lean}
    return {
        name: claim.id
        for claim in claims.values()
        for name in map(canonical, claim.lean)
        if claim.statement and name not in ticked
    }


def _verdict_without_kernel(claim: Claim) -> str:
    if claim.claimed and claim.asserted not in (None, CHECKED):
        return _STALE
    return UNGROUNDED if claim.is_said_checked or claim.names_lean else "paper-only"


def _verdict_on_clean(claim: Claim, has_history: bool) -> str:
    if not claim.claimed:
        return _STALE if claim.asserted == CHECKED else _CONSISTENT
    if claim.uses_gap:
        return INCOMPLETE
    return "undocumented" if has_history and not claim.asserted else _CONSISTENT


def _uses_gaps(claims: Mapping[str, Claim]) -> dict[str, str]:
    """For each statement that uses one without a declaration, directly or not, the nearest."""
    users: dict[str, list[str]] = defaultdict(list)
    for claim in claims.values():
        for used in claim.uses:
            users[used].append(claim.id)
    waiting = deque(
        (id, id)
        for id, claim in sorted(claims.items())
        if claim.statement and not claim.statement.lean and not claim.statement.mathlibok
    )
    gaps: dict[str, str] = {}
    while waiting:
        id, gap = waiting.popleft()
        for user in users[id]:
            if user not in gaps:
                gaps[user] = gap
                waiting.append((user, gap))
    return gaps


class _OpenLemmas:
    """The statements that a blueprint leaves unticked, which a ticked proof may use."""

    def __init__(self, claims: Mapping[str, Claim], kernel: Kernel) -> None:
        self._claims = claims
        self._kernel = kernel
        self._owners = open_declarations(claims)

    def explaining(self, claim: Claim) -> str | None:
        """An open lemma under a ticked proof, if such lemmas bring in all of its forbidden axioms.

        None excuses a statement that is drawn as fully proved, or that commits call checked.
        """
        statement = claim.statement
        if not (statement and claim.claimed) or statement.fully_proved or claim.asserted == CHECKED:
            return None
        lemmas = [self._bringing_in(axiom, claim) for axiom in self._kernel.forbidden(claim.lean)]
        return lemmas[0] if lemmas and all(lemmas) else None

    def may_hide_more(self, claim: Claim) -> bool:
        """Whether a proof could bring in an open lemma's axiom itself too, and not be seen to."""
        return not all(
            axiom in self._owners or self._kernel.sees_routes(claim.lean, axiom)
            for axiom in self._kernel.forbidden(claim.lean)
        )

    def _bringing_in(self, axiom: str, claim: Claim) -> str | None:
        kernel = self._kernel
        if axiom in self._owners:
            return self._owners[axiom]
        if kernel.route(claim.lean, axiom, avoiding=self._owners):
            return None
        if route := kernel.route(claim.lean, axiom):
            return next(self._owners[name] for name in route if name in self._owners)
        # Lean's dependencies are unknown, so the blueprint's must do.
        unticked = (each for each in ancestors(claim, self._claims) if not each.claimed)
        return next((each.id for each in unticked if axiom in kernel.forbidden(each.lean)), None)
