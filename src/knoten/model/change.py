"""A set of files to create, edit and remove, all together or not at all."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from datetime import datetime
from typing import NamedTuple


class Edit(NamedTuple):
    """One file before and after. None means that it does not exist."""

    path: str
    before: bytes | None
    after: bytes | None
    executable: bool = False


class Change(NamedTuple):
    edits: Collection[Edit]
    operation: str
    arguments: Mapping[str, object]
    actor: str | None
    time: datetime

    def diff(self) -> str:
        return "".join(line for edit in self.edits for line in _diff(edit))


def _diff(edit: Edit) -> Iterator[str]:
    import difflib

    old = f"a/{edit.path}" if edit.before is not None else "/dev/null"
    new = f"b/{edit.path}" if edit.after is not None else "/dev/null"
    try:
        before, after = (
            [line.decode() for line in (data or b"").splitlines(keepends=True)]
            for data in (edit.before, edit.after)
        )
    except UnicodeDecodeError:
        yield f"Binary files {old} and {new} differ\n"
        return
    for line in difflib.unified_diff(before, after, old, new):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
