"""What the verbs answer with: plain JSON, in khive's shapes."""

from collections.abc import Iterable
from typing import Any, TypedDict

Json = dict[str, Any]


class Rows(list[Json]):
    """A list that knows how long it would be without its limit."""

    def __init__(self, rows: Iterable[Json], total: int) -> None:
        super().__init__(rows)
        self.total = total

    @property
    def truncated(self) -> bool:
        return self.total > len(self)


class Space(TypedDict, total=False):
    """The argument that every verb takes."""

    namespace: str
    """Where records are made, listed and searched. An id is found in any."""


class Viewpoint(Space, total=False):
    """The arguments that every verb which reads records takes."""

    as_of: str | None
