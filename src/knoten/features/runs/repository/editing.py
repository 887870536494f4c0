"""Taking a run's edit, and putting it into its node."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Iterator
from typing import NamedTuple

from knoten.engine.draft import Draft
from knoten.errors import InvalidInput, StorageError
from knoten.features.runs.repository.code import Code
from knoten.features.runs.repository.diffing import patch_between
from knoten.features.runs.repository.patches import Patch, split_by_file
from knoten.features.runs.repository.secrets import Secrets
from knoten.model.names import attachment_path
from knoten.model.node import Node
from knoten.model.run_edits import EDIT, EMPTY, IN_FILE, IN_SECTION, UNKNOWN
from knoten.model.snapshot import Snapshot
from knoten.store.git.repository import Repository
from knoten.text.editor import NodeEditor
from knoten.text.files import unix_lines
from knoten.text.markdown import fenced
from knoten.text.values import as_text

_LONGEST_IN_NODE = 20_000  # characters


class StoredCode(NamedTuple):
    """What restores a run's code: a commit, and a diff to apply to it."""

    commit: str
    diff: bytes
    left_out: list[str]

    @classmethod
    def of(cls, run: Node, snapshot: Snapshot) -> StoredCode | None:
        """None if the run has no commit, or has lost its diff."""
        repro = run.mapping("repro")
        commit, name = as_text(repro.get("diff_base") or repro.get("commit")), repro.get("diff")
        try:
            diff = snapshot.read(snapshot.attachment(run, as_text(name))) if name else b""
        except InvalidInput:
            return None
        if not commit or diff is None:
            return None
        left_out = repro.get("left_out")
        return cls(commit, diff, list(map(as_text, left_out)) if isinstance(left_out, list) else [])


def edit_since(code: Code, base: StoredCode | None, patch: Patch, secrets: Secrets) -> str | None:
    """The diff from a stored run's code to the code that `patch` restores. None if it is unknown.

    With no `base`, as for a series' first run, the edit is all that is not committed.
    """
    if base is None:
        return _text(patch.data)
    start = code.existing([base.commit]).get(base.commit)
    if start is None:
        return _text(patch.data) or None  # a diff from HEAD says nothing if it is empty
    if start == patch.base and not base.diff:
        return _text(patch.data)
    try:
        parts = dict(_changed_files(code, base._replace(commit=start), patch, secrets))
    except StorageError:  # the stored diff does not apply, as when a submodule is gone
        return None
    unknown = {*base.left_out, *(change.name for change in patch.left_out)}
    return _text(b"".join(part for name, part in parts.items() if name not in unknown))


def _changed_files(
    code: Code, base: StoredCode, patch: Patch, secrets: Secrets
) -> Iterator[tuple[str, bytes]]:
    """Has git restore both versions as trees and compare them, away from the user's objects."""
    with tempfile.TemporaryDirectory() as folder:
        scratch = _ScratchRepository(code, folder)
        old, new = scratch.tree(base.commit, base.diff), scratch.tree(patch.base, patch.data)
        between = patch_between(Code(scratch, code.graph), old, new, secrets)
    assert between
    yield from split_by_file(between.data).items()


class _ScratchRepository(Repository):
    """A repository that writes its index and its new objects into a temporary folder."""

    def __init__(self, real: Code, folder: str) -> None:
        super().__init__(real.top)
        self._real = real
        objects = os.path.join(folder, "objects")
        os.makedirs(os.path.join(objects, "info"))
        self._alternates = os.path.join(objects, "info", "alternates")
        self._borrow_objects(real.git)
        self._elsewhere = {
            "GIT_INDEX_FILE": os.path.join(folder, "index"),
            "GIT_OBJECT_DIRECTORY": objects,
        }

    def start(self, *arguments: str, **environment: str) -> subprocess.Popen[bytes]:
        return super().start(*arguments, **self._elsewhere | environment)

    def tree(self, commit: str, diff: bytes) -> str:
        """A commit with a diff applied. The files of submodules are its own, as in the diff."""
        pins = list(self._real.nested_pins(commit))
        if not (diff or pins):
            return commit
        self.run("read-tree", commit)
        for path, pinned in pins:
            self._borrow_objects(Repository.required(os.path.join(self.top, path)))
            self.run("update-index", "--force-remove", "--", path)
            self.run("read-tree", f"--prefix={path}/", pinned)
        if diff:
            self.run("apply", "--cached", "--whitespace=nowarn", stdin=diff)
        return self.line("write-tree")

    def _borrow_objects(self, lender: Repository) -> None:
        with open(self._alternates, "ab") as file:
            file.write(os.fsencode(lender.git_path("objects")) + b"\n")


def _text(diff: bytes) -> str:
    return diff.decode(errors="replace")


def store_edit(draft: Draft, node_id: str, editor: NodeEditor, edit: str | None) -> None:
    """Puts an edit into a run's body, where people and search find it. A long one is attached."""
    heading = draft.words.heading.edit
    if not edit:
        editor.frontmatter.set(EDIT, UNKNOWN if edit is None else EMPTY)
        return
    shown = _for_readers(edit)
    is_plain = all(line.replace("\t", " ").isprintable() for line in shown.split("\n"))
    if (
        is_plain
        and len(shown) <= _LONGEST_IN_NODE
        and draft.require(node_id).section(heading) is None
    ):
        editor.frontmatter.set(EDIT, IN_SECTION)
        editor.add_to_section(heading, fenced(shown, "diff"))
    else:
        editor.frontmatter.set(EDIT, IN_FILE)
        draft.put(attachment_path(node_id, IN_FILE), edit.encode(errors="replace"))
        editor.frontmatter.extend(("attachments",), [IN_FILE])


def _for_readers(edit: str) -> str:
    """A diff without the lines that only git needs."""
    lines = unix_lines(edit).removesuffix("\n").split("\n")
    return "\n".join(line for line in lines if not line.startswith(("diff --git ", "index ")))
