"""What a graph does against its own rules, and the refusal of a write."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from knoten.errors import KnotenError
from knoten.model.node import Node
from knoten.model.plain import plain


@dataclass
class Violation:
    """One way in which a node breaks a rule."""

    node: str
    rule: str
    message: str
    demand: str = ""
    """Which of the rule's demands is unmet."""
    subject: str = ""
    """What that demand is about: a heading, a field, a link's target."""
    path: str | None = None
    line: int | None = None
    mend: str | None = None
    """Flags of `commit` and `update` that would settle it."""
    warning: bool = False
    advice: str | None = None
    """What to do where no flag may settle it, as for a missing measurement. One way to a line."""

    @classmethod
    def on(
        cls,
        node: Node,
        rule: str,
        message: str,
        *,
        key: str = "",
        demand: str = "",
        subject: str = "",
        mend: str | None = None,
        warning: bool = False,
        advice: str | None = None,
    ) -> Violation:
        """A violation that points at the line of the frontmatter's `key`."""
        line = node.line(key)
        return cls(node.id, rule, message, demand, subject, node.path, line, mend, warning, advice)

    @property
    def identity(self) -> tuple[str, str, str, str]:
        """What makes two violations the same one. The wording does not."""
        return self.rule, self.node, self.demand, self.subject


class Refused(KnotenError):
    """A write was turned down, and nothing of it was written."""

    approval_request: str | None = None
    """What someone else can approve, so that the same write passes."""

    def __init__(
        self,
        node: str,
        reason: str,
        *,
        hint: str | None = None,
        violations: Sequence[Violation] = (),
        flags: Sequence[str] = (),
    ) -> None:
        super().__init__(reason, hint=hint)
        self.node = node
        self.violations = list(violations)
        self.flags = list(flags)
        """What the same command lacks, as it would be typed."""

    @classmethod
    def because(
        cls, node: str, reasons: Sequence[Violation], hint: str, flags: Sequence[str] = ()
    ) -> Refused:
        """A refusal whose message lists these violations."""
        return cls(node, _summary(reasons), hint=hint, violations=reasons, flags=flags)

    def add(self, reasons: Sequence[Violation]) -> None:
        self.violations += reasons
        self.message = "; ".join(part for part in (self.message, _summary(reasons)) if part)

    def to_json(self) -> dict[str, object]:
        governed = {"verdict_id": self.verdict_id, "approval_request": self.approval_request}
        return {
            "status": "REJECTED",
            "node": self.node,
            "reason": self.message,
            "violations": plain(self.violations),
            "hint": self.hint or "Nothing was written.",
            **{key: text for key, text in governed.items() if text},
        }


def _summary(reasons: Sequence[Violation]) -> str:
    return "; ".join(f"{found.node}: [{found.rule}] {found.message}" for found in reasons)
