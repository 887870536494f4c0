"""Requests for approval, and rulings on them. One approval admits one change by one writer."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta
from typing import NamedTuple

from knoten.governance.charter import Charter
from knoten.governance.policy import Policy
from knoten.keys import fingerprint
from knoten.model import names
from knoten.model.partitions import META, covers
from knoten.model.verdict import FileChange, Request, Ruling, Verdict, read_time, time_text

_STAMPS = rb"(?m)^(created|updated): \d{4}-\d\d-\d\d$|\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z"
_UUID = rb"(?m)^uuid: ([0-9a-f-]{36})$"


class Standing(NamedTuple):
    """Of a write that needs approval."""

    why: str
    approval: str | None = None
    request: Request | None = None


class Approvals:
    def __init__(self, charter: Charter, earlier: Collection[Verdict]) -> None:
        self._charter = charter
        self.asked = {v.request.id: v for v in earlier if v.request}
        self.spent = {v.approval for v in earlier if v.approval}
        self._rulings = [(v.ruling, v) for v in earlier if v.ruling]

    def rulers(self, request_id: str, *, approved: bool) -> list[Verdict]:
        return [v for ruling, v in self._rulings if ruling == Ruling(request_id, approved)]

    def standing(self, attempt: Verdict, binding: str, policies: Sequence[Policy]) -> Standing:
        """`attempt` has its chain by now."""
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
            is_open = attempt.time < request.until and request.id not in self.spent
            if is_open and set(needed) <= set(request.policies):
                for approver in self.rulers(request.id, approved=True):
                    if self._may_rule(fingerprint(approver.key), request):
                        return Standing(f"{approver.actor} approved it.", approval=request.id)
                return Standing(self._awaited(attempt, request), request=request)
        until = time_text(read_time(attempt.time) + timedelta(seconds=max(window, 1)))
        request = Request(_hashed([binding, attempt.parents])[:16], binding, needed, until)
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
        if ruling.approved and attempt.time >= asked.request.until:
            return f"Its window closed at {asked.request.until}. A retry opens a new one."
        return None

    def _may_rule(self, key: str, request: Request) -> bool:
        if (ruler := self._charter.holder(key)) is None:
            return False
        named = {each.id for each in self._charter.policies if ruler.name in each.approvers}
        return covers(ruler.partitions, [META]) or named.issuperset(request.policies)


def binding(attempt: Verdict, files: Mapping[str, bytes | None]) -> str:
    """The writer and the change, less what differs in a retry: time stamps, and new UUIDs."""
    changes = [each for each in attempt.change if not each.path.startswith(f"{names.EVENTS}/")]
    drawn: dict[bytes, bytes] = {}
    for each in (each for each in changes if each.before is None):
        if found := re.search(_UUID, files[each.path] or b""):
            node_id = names.node_id(each.path).encode(errors="replace")
            drawn |= {found[1]: b"", node_id: node_id.removesuffix(found[1][:4])}

    def steady(data: bytes) -> str:
        for old, new in drawn.items():
            data = data.replace(old, new)
        return re.sub(_STAMPS, b"", data).decode(errors="surrogateescape")

    def told(each: FileChange) -> list[str]:
        data = files[each.path] if names.is_node_path(each.path) else None
        after = steady(data) if data else each.after
        return [steady(each.path.encode(errors="replace")), each.before or "", after or ""]

    return _hashed([attempt.key, sorted(map(told, changes))])


def _hashed(shape: object) -> str:
    return hashlib.sha256(json.dumps(shape).encode()).hexdigest()
