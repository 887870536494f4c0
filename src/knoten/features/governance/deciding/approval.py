"""Requests for approval, and rulings on them. One approval admits one change by one writer."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from datetime import timedelta
from typing import NamedTuple

from knoten.features.governance.deciding.binding import hashed
from knoten.features.governance.deciding.charter import Charter
from knoten.features.governance.deciding.clocks import time_judged
from knoten.features.governance.deciding.policy import Policy
from knoten.features.governance.verdict import Request, Ruling, Verdict, read_time
from knoten.features.signing.keys import fingerprint
from knoten.model.partitions import META, covers
from knoten.model.times import time_text


class ApprovalState(NamedTuple):
    """Where a write that needs approval stands. With neither field, it cannot be approved."""

    why: str
    approval: str | None = None
    """The approved request that lets it pass."""
    request: Request | None = None
    """The request that it waits for."""


class Approvals:
    """The requests, rulings and spent approvals among the earlier verdicts."""

    def __init__(self, charter: Charter, earlier: Collection[Verdict]) -> None:
        self._charter = charter
        self.asked = {verdict.request.id: verdict for verdict in earlier if verdict.request}
        self._first = {
            verdict.request.id: verdict for verdict in reversed([*earlier]) if verdict.request
        }
        """The verdict that opened each request, whose change an approver is shown."""
        self.spent = {verdict.approval for verdict in earlier if verdict.approval}
        self._rulings = [(verdict.ruling, verdict) for verdict in earlier if verdict.ruling]

    def rulings_on(self, request_id: str, *, approved: bool) -> list[Verdict]:
        """The verdicts that approve a request, or those that reject it."""
        return [
            verdict for ruling, verdict in self._rulings if ruling == Ruling(request_id, approved)
        ]

    def state_of(
        self,
        attempt: Verdict,
        binding: str,
        policies: Sequence[Policy],
        repeats: Callable[[Verdict], bool],
    ) -> ApprovalState:
        """Whether a write that failed these policies is rejected, approved, or must wait.

        `attempt` must have its chain. `repeats` says if it makes an earlier verdict's change.
        """
        now = time_judged(attempt)
        own = [
            verdict.request
            for verdict in self.asked.values()
            if verdict.request and verdict.request.binding == binding
        ]
        rejection = self._rejection(own)
        if rejection:
            return ApprovalState(rejection)
        window = min(policy.window for policy in policies)
        if not window:
            return ApprovalState("Its window is zero, so nobody can approve it.")
        needed = {policy.id for policy in policies}
        for request in own:
            is_open = now < request.until and request.id not in self.spent
            if is_open and needed <= set(request.policies) and repeats(self._first[request.id]):
                return self._state_of_open(attempt, request)
        until = time_text(read_time(now) + timedelta(seconds=max(window, 1)))
        request = Request(hashed([binding, attempt.parents])[:16], binding, sorted(needed), until)
        return ApprovalState(self._awaited(attempt, request), request=request)

    def _rejection(self, requests: Sequence[Request]) -> str | None:
        """Who has rejected one of these requests, and why."""
        for request in requests:
            rejections = self.rulings_on(request.id, approved=False)
            if rejections:
                message = f"{rejections[0].actor} has rejected this change"
                reason = rejections[0].arguments.get("reason")
                return f"{message}: {reason}" if reason else f"{message}."
        return None

    def _state_of_open(self, attempt: Verdict, request: Request) -> ApprovalState:
        """An open request is approved only by someone who still may rule on it."""
        for approval in self.rulings_on(request.id, approved=True):
            if self._may_rule(fingerprint(approval.key), request):
                return ApprovalState(f"{approval.actor} approved it.", approval=request.id)
        return ApprovalState(self._awaited(attempt, request), request=request)

    def _awaited(self, attempt: Verdict, request: Request) -> str:
        """Says who can approve a request."""
        able = [
            principal.name
            for key, principal in self._charter.principals.items()
            if key not in attempt.chain_keys and self._may_rule(key, request)
        ]
        if able:
            return f"It needs approval by {' or '.join(able)}."
        return "It needs approval, which nobody else can give: add to the policy's `approvers`."

    def objection(self, attempt: Verdict, ruling: Ruling) -> str | None:
        """Why this ruling does not count."""
        asked, key = self.asked.get(ruling.request), fingerprint(attempt.key)
        if asked is None or asked.request is None:
            return "There is no such request."
        if not self._may_rule(key, asked.request):
            return f"Only its `approvers` and holders of {META} may rule, by a grant of one's own."
        if key in asked.chain_keys:
            return "Nobody rules on their own request, or on one of their delegate's."
        if ruling.request in self.spent:
            return "Its approval has been used."
        return self._why_too_late(attempt, asked.request) if ruling.approved else None

    def _why_too_late(self, attempt: Verdict, request: Request) -> str | None:
        """Why a request can be rejected, but not approved any more."""
        if self.rulings_on(request.id, approved=False):
            return "It was rejected, and that is final."
        if time_judged(attempt) >= request.until:
            return f"Its window closed at {request.until}. A retry opens a new one."
        return None

    def _may_rule(self, key: str, request: Request) -> bool:
        ruler = self._charter.holder(key)
        if ruler is None:
            return False
        named = {policy.id for policy in self._charter.policies if ruler.name in policy.approvers}
        return covers(ruler.partitions, [META]) or named.issuperset(request.policies)
