"""The lines in which `audit`, `replay` and `verdicts` list what they found."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from knoten.features.governance.auditing.findings import AuditFinding
from knoten.text.markdown import one_line

ROWS_SHOWN = 50
MESSAGE_WIDTH = 400


def finding_lines(heading: str, mark: str, findings: Sequence[AuditFinding]) -> Iterator[str]:
    if findings:
        yield heading
    for finding in findings[:ROWS_SHOWN]:
        message = one_line(finding.message, MESSAGE_WIDTH)
        yield f"  {mark} [{finding.check}] {shortened(finding.subject)}: {message}"
    if len(findings) > ROWS_SHOWN:
        yield f"  … and {len(findings) - ROWS_SHOWN} more; --json lists them"


def shortened(subject: str) -> str:
    """The start of a verdict's id, or any other subject as it is."""
    return subject[:12] if re.fullmatch("[0-9a-f]{64}", subject) else subject
