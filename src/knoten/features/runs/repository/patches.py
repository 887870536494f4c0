"""Choosing which files' changes go into the diff that a run keeps."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Mapping
from enum import IntEnum
from pathlib import PurePosixPath
from typing import NamedTuple

from knoten.console.prose import some
from knoten.text.values import Value

DIFF = "code.diff"
LARGEST_DIFF = 1024 * 1024

# Why a file is left out, as the user reads it after "The diff leaves out".
SECRET = "what may hold a secret"
BULK = "what is binary or beyond 1 MiB"
UNREADABLE = "what could not be read or compared"

# How many of the files that are left out get named.
_NAMED, _NAMED_IF_URGENT, _NAMED_IN_A_NOTE = 20, 200, 5
_MANY_OF_A_TYPE = 100
_SOURCE = re.compile(
    r"(\.(pyx?|ipynb|r|jl|m|lua|c|cc|cpp|cuh?|h|hpp|f90|rs|go|java|scala|js|ts|lean|sql|sh|sbatch"
    r"|ya?ml|toml|ini|cfg|gin|jsonnet)|Makefile|Dockerfile)$",
    re.IGNORECASE,
)


class Tracking(IntEnum):
    """What git knows of a changed file. The lower, the better its claim to room in the diff."""

    EDITED = 0
    ADDED = 1
    UNTRACKED = 2


class FileChange(NamedTuple):
    """One file's part of a diff. If it must be left out, `omitted` says why."""

    name: str
    tracking: Tracking
    data: bytes = b""
    omitted: str | None = None


class Patch(NamedTuple):
    """A diff from the commit `base`, and the changed files that it does not hold."""

    base: str
    data: bytes
    left_out: list[FileChange]

    def fields(self, name: str) -> dict[str, Value]:
        """The patch's keys in `repro`, given the name that it is attached under."""
        urgent = sum(map(_is_urgent, self.left_out))
        named = self.left_out[: max(_NAMED, min(urgent, _NAMED_IF_URGENT))]
        fields: dict[str, Value] = {
            "diff": name if self.data else None,
            "diff_base": self.base,
            "left_out": [change.name for change in named],
            "left_out_total": len(self.left_out) if len(named) < len(self.left_out) else None,
        }
        return {key: value for key, value in fields.items() if value}

    def remarks(self) -> list[str]:
        """A line for each reason why files are left out."""
        lines = []
        for reason in (SECRET, BULK, UNREADABLE):
            names = [change.name for change in self.left_out if change.omitted == reason]
            if names:
                shown = _NAMED if reason == SECRET else _NAMED_IN_A_NOTE
                lines.append(f"The diff leaves out {reason}: {some(names, shown)}")
        return lines


def fit_patch(base: str, changes: list[FileChange]) -> Patch:
    """A patch of the changes that fit. Only whole files are left out, so that the rest applies."""
    # A file that git no longer tracks comes twice: as deleted, and as new.
    changes = list({change.name: change for change in changes}.values())
    candidates = [change for change in changes if not change.omitted]
    fitting = files_that_fit(
        {change.name: len(change.data) for change in candidates},
        {change.name: change.tracking for change in candidates},
    )
    left_out = [
        change._replace(data=b"", omitted=change.omitted or BULK)
        for change in changes
        if change.name not in fitting
    ]
    data = b"".join(change.data for change in candidates if change.name in fitting)
    return Patch(base, data, sorted(left_out, key=_naming_order))


def files_that_fit(sizes: Mapping[str, int], tracking: Mapping[str, Tracking]) -> set[str]:
    """The files that get room: tracked ones first, then source code, then the smallest.

    Files of a type of which there are very many come late, since they are likely to be outputs.
    """
    suffixes = {name: PurePosixPath(name).suffix for name in sizes}
    counts = Counter(suffixes.values())

    def rank(name: str) -> tuple[int, bool, bool, int, str]:
        is_one_of_many = counts[suffixes[name]] > _MANY_OF_A_TYPE
        return tracking[name], not _SOURCE.search(name), is_one_of_many, sizes[name], name

    fitting, room = set(), LARGEST_DIFF
    for name in sorted(sizes, key=rank):
        if sizes[name] <= room:
            fitting.add(name)
            room -= sizes[name]
    return fitting


def split_by_file(diff: bytes) -> dict[str, bytes]:
    """The parts of a diff that git made without renames, by the path of each file."""
    parts: dict[str, bytes] = {}
    for part in re.split(rb"(?m)^(?=diff --git )", diff)[1:]:
        both_paths = part.partition(b"\n")[0].removeprefix(b"diff --git ")
        path = both_paths[: len(both_paths) // 2]
        if path.startswith(b'"'):  # git quotes an odd name as C does
            path = path[1:-1].decode("unicode_escape").encode("latin-1")
        name = os.fsdecode(path).removeprefix("a/")
        parts[name] = parts.get(name, b"") + part
    return parts


def _naming_order(change: FileChange) -> tuple[bool, bool, str]:
    """Of the files that are left out, the urgent ones are named first, and then source code."""
    return not _is_urgent(change), not _SOURCE.search(change.name), change.name


def _is_urgent(change: FileChange) -> bool:
    """Whether the user must hear that a file is left out. New bulk is likely to be an output."""
    return change.omitted != BULK or change.tracking == Tracking.EDITED
