"""Commits that are made away from the work tree, and move no branch."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Sequence
from typing import NamedTuple

from knoten.errors import StorageError
from knoten.model.change import Edit
from knoten.store.git.repository import Repository


class Combined(NamedTuple):
    """The commit that holds two sides, or else the paths in which they conflict."""

    commit: str | None
    conflicts: list[str]


def combine(repository: Repository, theirs: str, ours: str, message: str) -> Combined:
    """A commit that holds both, with `theirs` on its first-parent line."""
    only_ours = repository.line("rev-list", "--first-parent", "--parents", ours, f"^{theirs}")
    if not only_ours:
        return Combined(theirs, [])
    _oldest, *its_parents = only_ours.rpartition("\n")[2].split()
    if its_parents and its_parents[0] == theirs:
        return Combined(ours, [])
    # A file that a colleague attached under a former id is found there, and need not move.
    settings = ("-c", "merge.renames=true", "-c", "merge.directoryRenames=false")
    process = repository.start(
        *settings, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", theirs, ours
    )
    output, complaint = process.communicate()
    tree, *conflicts = os.fsdecode(output).split("\0")
    if not tree:
        raise StorageError(
            f"git cannot combine the two: {complaint.decode(errors='replace').strip()}"
        )
    if process.returncode:
        return Combined(None, [path for path in conflicts if path])
    return Combined(_commit(repository, tree, [theirs, ours], message), [])


def commit_on(
    root: str, base: str, edits: Sequence[Edit], message: str, parents: Sequence[str] = ()
) -> str:
    """A commit of `base` with these edits. It is a child of `base`, unless given `parents`."""
    here = Repository(root)
    with tempfile.TemporaryDirectory() as folder:
        index = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
        here.run("read-tree", base, stdin=b"", **index)
        for edit in edits:
            blob = here.line("hash-object", "-w", "--stdin", stdin=edit.after or b"")
            entry = f"100644,{blob},{here.prefix}{edit.path}"
            here.run("update-index", "--add", "--cacheinfo", entry, stdin=b"", **index)
        tree = here.line("write-tree", stdin=b"", **index)
    return _commit(here, tree, parents or [base], message)


def _commit(repository: Repository, tree: str, parents: Sequence[str], message: str) -> str:
    signed = ["-S"] if repository.is_on("commit.gpgSign") else []
    parent_flags = [word for parent in parents for word in ("-p", parent)]
    return repository.line("commit-tree", *signed, *parent_flags, tree, stdin=message.encode())
