"""A set of files to create, edit and remove, all together or not at all."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from datetime import datetime
from typing import NamedTuple

from knoten.model.names import ATTACHMENTS

_ATTACHED_BYTES_SHOWN = 100_000


class Edit(NamedTuple):
    """One file before and after. None means that it does not exist."""

    path: str
    before: bytes | None
    after: bytes | None
    executable: bool = False


class Change(NamedTuple):
    """The edits of one write, with the operation, actor and time that made them."""

    edits: Collection[Edit]
    operation: str
    arguments: Mapping[str, object]
    actor: str | None
    time: datetime

    def diff(self) -> str:
        """A unified diff. Attachments beyond the first 100 kB get one line each."""
        parts: list[str] = []
        room = _ATTACHED_BYTES_SHOWN
        for edit in self.edits:
            size = max(len(edit.before or b""), len(edit.after or b""))
            if not edit.path.startswith(f"{ATTACHMENTS}/"):
                parts += _diff(edit)
            elif size <= room:
                room -= size
                parts += _diff(edit)
            elif edit.before != edit.after:
                old, new = _diff_names(edit)
                parts.append(f"Files {old} and {new} differ ({size:,} bytes, not shown)\n")
        return "".join(parts)


def _diff_names(edit: Edit) -> tuple[str, str]:
    old = f"a/{edit.path}" if edit.before is not None else "/dev/null"
    new = f"b/{edit.path}" if edit.after is not None else "/dev/null"
    return old, new


def _diff(edit: Edit) -> Iterator[str]:
    import difflib

    old, new = _diff_names(edit)
    try:
        before, after = _lines(edit.before), _lines(edit.after)
    except UnicodeDecodeError:
        yield f"Binary files {old} and {new} differ\n"
        return
    for line in difflib.unified_diff(before, after, old, new):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _lines(data: bytes | None) -> list[str]:
    return [line.decode() for line in (data or b"").splitlines(keepends=True)]


def without_carriage_returns(data: bytes) -> bytes:
    """Text with CRLF line ends as LF, so that `autocrlf` and editors make no difference to it."""
    if b"\r" not in data or b"\0" in data or data.count(b"\r") != data.count(b"\r\n"):
        return data
    return data.replace(b"\r\n", b"\n")
