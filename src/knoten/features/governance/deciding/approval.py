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


class Standing(NamedTuple):
    """Of a write that needs approval."""

    why: str
    approval: str | None = None
    request: Request | None = None


class Approvals:
    def __init__(self, charter: Charter, earlier: Collection[Verdict]) -> None:
        self._charter = charter
        self.asked = {v.request.id: v for v in earlier if v.request}
        self._first = {v.request.id: v for v in reversed([*earlier]) if v.request}
        """The verdict that opened each request, whose change an approver is shown."""
        self.spent = {v.approval for v in earlier if v.approval}
        self._rulings = [(v.ruling, v) for v in earlier if v.ruling]

    def rulers(self, request_id: str, *, approved: bool) -> list[Verdict]:
        return [v for ruling, v in self._rulings if ruling == Ruling(request_id, approved)]

    def standing(
        self,
        attempt: Verdict,
        binding: str,
        policies: Sequence[Policy],
        repeats: Callable[[Verdict], bool],
    ) -> Standing:
        """`attempt` has its chain by now. `repeats` says if it makes an earlier one's change."""
        now = time_judged(attempt)
        own = [v.request for v in self.asked.values() if v.request and v.request.binding == binding]
        for request in own:
            for rejecter in self.rulers(request.id, approved=False):
                reason = rejecter.arguments.get("reason")
                return Standing(
                    f"{rejecter.actor} has rejected this change"
                    + (f": {reason}" if reason else ".")
                )
        if not (window := min(policy.window for policy in policies)):
            return Standing("Its window is zero, so nobody can approve it.")
        needed = sorted({policy.id for policy in policies})
        for request in own:
            is_open = now < request.until and request.id not in self.spent
            if (
                is_open
                and set(needed) <= set(request.policies)
                and repeats(self._first[request.id])
            ):
                for approver in self.rulers(request.id, approved=True):
                    if self._may_rule(fingerprint(approver.key), request):
                        return Standing(f"{approver.actor} approved it.", approval=request.id)
                return Standing(self._awaited(attempt, request), request=request)
        until = time_text(read_time(now) + timedelta(seconds=max(window, 1)))
        request = Request(hashed([binding, attempt.parents])[:16], binding, needed, until)
        return Standing(self._awaited(attempt, request), request=request)

    def _awaited(self, attempt: Verdict, request: Request) -> str:
        others = (
            each for each in self._charter.principals.items() if each[0] not in attempt.chain_keys
        )
        if able := [principal.name for key, principal in others if self._may_rule(key, request)]:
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
        if ruling.approved and self.rulers(ruling.request, approved=False):
            return "It was rejected, and that is final."
        if ruling.approved and time_judged(attempt) >= asked.request.until:
            return f"Its window closed at {asked.request.until}. A retry opens a new one."
        return None

    def _may_rule(self, key: str, request: Request) -> bool:
        if (ruler := self._charter.holder(key)) is None:
            return False
        named = {each.id for each in self._charter.policies if ruler.name in each.approvers}
        return covers(ruler.partitions, [META]) or named.issuperset(request.policies)
