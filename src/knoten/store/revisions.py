"""The commits that changed a graph's files, each with what it changed."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from knoten.store.git import Repository

_FIELDS = ("%H", "%aI", "%aN", "%B")
# The user's settings for `git log` must not change what is read.
_PLAIN = ("--no-show-signature", "--no-follow", "--no-renames", "--no-relative", "--no-notes",
          "--no-abbrev", "--root", "--encoding=UTF-8")  # fmt: skip


class FileChange(NamedTuple):
    path: str
    before: list[str | None]
    """Its blob in each parent, or None where it is absent."""
    after: str | None


class Revision(NamedTuple):
    commit: str
    date: str
    author: str
    message: str
    files: list[FileChange]
    """A merge has only the files that differ from all of its parents."""


def read_revisions(
    root: str, revisions: Sequence[str], paths: Sequence[str], *options: str
) -> list[Revision]:
    """Oldest first. Paths are relative to `root`, and with none given no files are listed."""
    here = Repository(root)
    output = here.run(
        *("log", "-z", "--date-order", "--reverse", f"--format={'%x00'.join(_FIELDS)}", *_PLAIN),
        *(("--raw", "-c") if paths else ()),
        *(*options, "--end-of-options", *revisions, "--", *paths),
    )
    prefix = len(here.prefix) if paths else 0
    found: list[Revision] = []
    parts = iter(output.split(b"\0"))
    for part in parts:
        if (line := part.strip().decode()).startswith(":"):
            found[-1].files.append(_file_change(line, os.fsdecode(next(parts))[prefix:]))
        elif line:
            date, author, message = (next(parts).decode(errors="replace") for _ in _FIELDS[1:])
            found.append(Revision(line, date, author, message, []))
    return found


def paths_ever_named(root: str, tip: str, file_name: str, folder: str) -> list[str]:
    """Where files of this name have been. It reads every tree, so it is a last resort."""
    everything = read_revisions(root, [tip], [folder], "--diff-filter=D")
    paths = (file.path for revision in everything for file in revision.files)
    return sorted({path for path in paths if path.endswith(f"/{file_name}")})


def _file_change(line: str, path: str) -> FileChange:
    """From `::MODE MODE MODE BLOB BLOB BLOB STATUS`, with a colon for each parent."""
    words = line.split()
    blobs = [None if re.fullmatch("0+", blob) else blob for blob in words[len(words) // 2 : -1]]
    return FileChange(path, blobs[:-1], blobs[-1])
