"""The label that a report carries: how fresh, trusted and durable its sources are."""

from dataclasses import dataclass
from typing import Any, Literal

Coverage = Literal["empty", "none", "partial", "full"]
"""How many of the members declare an axis."""


@dataclass
class Folded:
    """The weakest value that the members declare on one axis."""

    value: Any
    """A word, `{chain, rank}` with any `name`, or a list of obligations. None if undeclared."""
    coverage: Coverage


@dataclass
class ReadLabel:
    """The label of what a read was about, whichever rows it gave."""

    members: list[str]
    freshness: Folded | None = None
    trust: Folded | None = None
    durability: Folded | None = None
    obligations: Folded | None = None
    error: str | None = None
    """Why there are no axes: trust comes from several chains."""

    def in_words(self) -> str:
        if self.error:
            return self.error
        phrases = []
        for axis, folded in vars(self).items():
            if isinstance(folded, Folded) and folded.value:
                phrase = f"{axis} {as_typed(folded.value)}"
                if folded.coverage == "partial":
                    phrase += " where declared, and some declare none"
                phrases.append(phrase)
        return "; ".join(phrases)


def as_typed(value: Any) -> str:
    """The value of an axis, as `--floor` takes it."""
    if isinstance(value, dict):
        return f"{value['chain']}:{value.get('name', value['rank'])}"
    return ", ".join(value) if isinstance(value, list) else str(value)
