"""Sharing a record with the first release, which admitted some writes that it should not have."""

from __future__ import annotations

import re

from knoten.features.governance.deciding.charter import Charter
from knoten.features.governance.deciding.policy import CHARTER, JOIN
from knoten.features.governance.verdict import Verdict


def looks_like_from(query: str) -> bool:
    """Whether the first release took a query to have a FROM clause."""
    return bool(re.search(r"(?i)\bFROM\s+(NAMED\s+)?(<[^<>\s]*>|\w*:)", query))


def reason_for_first_release(verdict: Verdict, charter: Charter) -> str | None:
    """A reason for this refusal that the first release may not find when it audits the verdict.

    It takes a verdict's `refusal` on trust, so a reason that stands there fails nobody's audit.
    """
    misread = {
        policy.id
        for policy in charter.policies
        if any(looks_like_from(query) for query in (policy.claim, policy.probe) if query)
    }
    for evaluation in verdict.evaluations:
        if evaluation.response == "blocked" and evaluation.policy in (CHARTER, JOIN, *misread):
            return evaluation.summary
    return None
