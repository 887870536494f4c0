"""The commits that changed a graph's files, each with what it changed."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from knoten.store.git.moves import Folders, object_ids
from knoten.store.git.shallow import hidden_parents

_FIELDS = ("%H %P", "%aI", "%aN", "%B")
# The user's settings for `git log` must not change what is read.
_PLAIN = ("--no-show-signature", "--no-follow", "--no-renames", "--no-relative", "--no-notes",
          "--no-abbrev", "--root", "--encoding=UTF-8")  # fmt: skip
FIRST_PARENT = ("--first-parent", "--diff-merges=first-parent")

Span = tuple[str | None, str]
"""Two commits to compare. None stands for an empty graph."""


class FileChange(NamedTuple):
    """How one commit changed one file. `after` is its blob, or None if it was removed."""

    path: str
    before: list[str | None]
    """Its blob in each parent, or None where it is absent."""
    after: str | None


class Revision(NamedTuple):
    """A commit, with the changes to the files that were asked for."""

    commit: str
    date: str
    author: str
    message: str
    files: list[FileChange]
    """A merge has only the files that differ from all of its parents."""
    parents: list[str]
    is_cut_off: bool = False
    """A shallow clone lacks its parents, so `files` is all that it has, whoever wrote that."""


class Revisions:
    """A graph's commits. Paths are relative to its folder, wherever a commit has that."""

    def __init__(self, root: str) -> None:
        self._folders = Folders(root)
        self._git = self._folders.repository

    def read(self, revisions: Sequence[str], paths: Sequence[str], *options: str) -> list[Revision]:
        """The commits that `git log` selects, oldest first. With no paths, no files are listed."""
        command = ["log", "-z", "--date-order", "--reverse", f"--format={'%x00'.join(_FIELDS)}"]
        command += _PLAIN
        if paths:
            command += ["--raw", "-c"]
        command += [*options, "--end-of-options", *revisions, "--", *self._pathspecs(paths)]
        parsed = self._parsed(self._git.run(*command))
        found = [self._with_real_parents(revision) for revision in parsed]
        if not paths:
            return found
        unsure = [revision for revision in found if self._lists_wrong_files(revision)]
        listed = self._files_of(unsure, paths, FIRST_PARENT[0] in options)
        return [
            revision._replace(files=listed.get(revision.commit, revision.files))
            for revision in found
        ]

    def count(self, tip: str, paths: Sequence[str], *options: str) -> int:
        """How many commits up to `tip` changed these paths."""
        wanted = self._pathspecs(paths)
        return int(self._git.run("rev-list", "--count", *options, tip, "--", *wanted))

    def differences(
        self, spans: Sequence[Span], paths: Sequence[str]
    ) -> dict[Span, list[FileChange]]:
        """The files that differ between the two commits of each span."""
        if not spans:
            return {}
        trees = self._folders.trees(list({commit for span in spans for commit in span if commit}))
        asked = "".join(
            f"{trees.get(old or '') or self._empty_tree} {trees[new] or self._empty_tree}\n"
            for old, new in spans
        )
        command = "diff-tree", "--stdin", "-r", "-z", "--raw", "--no-renames", "--no-abbrev"
        parts = iter(self._git.run(*command, "--", *paths, stdin=asked.encode()).split(b"\0"))
        found: list[list[FileChange]] = []
        for part in parts:
            *echoed_spans, line = part.decode().split("\n")
            found += [[] for _ in echoed_spans]
            if line:
                found[-1].append(_file_change(line, os.fsdecode(next(parts))))
        return dict(zip(spans, found, strict=True))

    def merge_bases(self, commit: str, others: Sequence[str]) -> list[str]:
        """The latest commits that `commit` shares with the others."""
        return (self._git.ask("merge-base", "--all", commit, *others) or "").split()

    def paths_ever_named(self, tip: str, file_name: str, folder: str) -> list[str]:
        """Where files of this name have been. It reads every tree, so it is a last resort."""
        everything = self.read([tip], [folder], "--full-history", "--diff-filter=AD")
        paths = (file.path for revision in everything for file in revision.files)
        return sorted({path for path in paths if path.endswith(f"/{file_name}")})

    @functools.cached_property
    def _hidden(self) -> dict[str, list[str]]:
        return hidden_parents(self._git)

    @functools.cached_property
    def _empty_tree(self) -> str:
        return self._git.line("hash-object", "-t", "tree", "--stdin")

    def _lists_wrong_files(self, revision: Revision) -> bool:
        """Whether git may have erred: across a move, or by hiding a parent that is here."""
        has_moved = len(self._folders.all) > 1
        return has_moved or (revision.commit in self._hidden and bool(revision.parents))

    def _pathspecs(self, paths: Sequence[str]) -> list[str]:
        return [folder + path for path in paths for folder in self._folders.all]

    def _parsed(self, output: bytes) -> list[Revision]:
        found: list[Revision] = []
        parts = iter(output.split(b"\0"))
        for part in parts:
            line = part.strip().decode()
            if line.startswith(":"):
                path = os.fsdecode(next(parts)).removeprefix(self._folders.present)
                found[-1].files.append(_file_change(line, path))
            elif line:
                commit, *parents = line.split()
                date, author, message = (next(parts).decode(errors="replace") for _ in _FIELDS[1:])
                found.append(Revision(commit, date, author, message, [], parents))
        return found

    def _with_real_parents(self, revision: Revision) -> Revision:
        """Restore the parents that a shallow clone hides, or mark the commit if it lacks them."""
        if revision.parents or revision.commit not in self._hidden:
            return revision
        parents = self._hidden[revision.commit]
        if all(object_ids(self._git, [f"{parent}^{{commit}}" for parent in parents])):
            return revision._replace(parents=parents)
        return revision._replace(is_cut_off=True)

    def _files_of(
        self, revisions: Sequence[Revision], paths: Sequence[str], first_parent: bool
    ) -> dict[str, list[FileChange]]:
        """The files that each commit changed, found by comparing its tree with its parents'."""
        spans_by_commit: dict[str, list[Span]] = {}
        for revision in revisions:
            commit = revision.commit
            parents = revision.parents[:1] if first_parent else revision.parents
            spans_by_commit[commit] = [(parent, commit) for parent in parents] or [(None, commit)]
        all_spans = [span for spans in spans_by_commit.values() for span in spans]
        found = self.differences(all_spans, paths)
        return {
            commit: _combined([found[span] for span in spans])
            for commit, spans in spans_by_commit.items()
        }


def _combined(sides: list[list[FileChange]]) -> list[FileChange]:
    """From a commit's differences with each parent, the files that differ from them all."""
    befores = [{file.path: file.before[0] for file in side} for side in sides]
    return [
        FileChange(path, [side[path] for side in befores], after)
        for path, _, after in sides[0]
        if all(path in side for side in befores)
    ]


def _file_change(line: str, path: str) -> FileChange:
    """Parse git's `::MODE MODE MODE BLOB BLOB BLOB STATUS`, with a colon for each parent."""
    words = line.split()
    blobs = [None if re.fullmatch("0+", blob) else blob for blob in words[len(words) // 2 : -1]]
    return FileChange(path, blobs[:-1], blobs[-1])
