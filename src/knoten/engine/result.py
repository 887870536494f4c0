"""What operations return."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from knoten.model.plain import plain
from knoten.model.snapshot import Unreadable

if TYPE_CHECKING:
    from knoten.model.read_label import ReadLabel


class Result:
    """The base of every result that is not a plain list or dictionary."""

    is_write: ClassVar[bool] = False

    def to_json(self) -> dict[str, Any]:
        """What the command prints under `--json`."""
        shape: dict[str, Any] = plain(self)
        return shape


@dataclass(kw_only=True)
class Report(Result):
    """An answer about a graph. It is incomplete if any file was unreadable."""

    unreadable: list[Unreadable] = field(default_factory=list)
    as_of: str | None = None
    """The commit that it answers from, if it is not the work tree."""
    label: ReadLabel | None = None
    missing_mounts: dict[str, str] | None = None
    """Each with the reason. What rests on their nodes may be in question unnoticed."""
