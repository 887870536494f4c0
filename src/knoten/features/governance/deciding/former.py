"""Sharing a record with the first release, which admitted some writes that it should not have."""

from __future__ import annotations

import re

from knoten.features.governance.deciding.charter import Charter
from knoten.features.governance.deciding.policy import CHARTER, JOIN
from knoten.features.governance.verdict import Verdict


def looks_like_from(query: str) -> bool:
    """What that release took for a FROM clause."""
    return bool(re.search(r"(?i)\bFROM\s+(NAMED\s+)?(<[^<>\s]*>|\w*:)", query))


def reason_it_may_miss(verdict: Verdict, charter: Charter) -> str | None:
    """A reason for this refusal that the first release may not find when it audits the verdict.

    It takes a verdict's `refusal` on trust, so a reason that stands there fails nobody's audit.
    """
    misread = {
        policy.id
        for policy in charter.policies
        if any(looks_like_from(query) for query in (policy.claim, policy.probe) if query)
    }
    for each in verdict.evaluations:
        if each.response == "blocked" and each.policy in (CHARTER, JOIN, *misread):
            return f"{each.target}: [{each.policy}] {each.message}"
    return None
