"""Moving the branch and its files to a later commit, as safely as any other write.

Git writes each file in place, so a kill or a full disk can leave one cut off, and the next commit
would record that as an edit. So git checks the new files out into a scratch folder, and the journal
moves them in. The journal's last file is a marker, which says that the index and the branch have
yet to follow.
"""

from __future__ import annotations

import contextlib
import json
import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from knoten.errors import StorageError
from knoten.extensions import WriteWrapper
from knoten.model.names import CHECKOUT_MARKER, stays_inside
from knoten.store import journal
from knoten.store.git.repository import Repository

_ABSENT = "000000"
_FILE = ("100644", "100755")
_FILE_OR_ABSENT = (*_FILE, _ABSENT)


class UnfinishedPull(WriteWrapper):
    """Finishes an interrupted pull before the next write."""

    def prepare(self, root: str) -> None:
        # The files are whole even if git cannot follow yet, and then the next `sync` says why.
        with contextlib.suppress(StorageError):
            finish(root)


class FilesInTheWay(StorageError):
    """The commits would overwrite changes that are not committed."""

    def __init__(self, message: str) -> None:
        super().__init__(message, hint="Commit or move those files, and sync again.")


class _Difference(NamedTuple):
    """One path, from the top of the repository, that differs between two commits."""

    path: str
    old_mode: str
    new_mode: str
    new_blob: str


def advance(root: str, repository: Repository, old: str, new: str) -> None:
    """Fast-forward from `old` to `new`, unless that would overwrite a change. Hold the lock."""
    differences = _differences(repository, old, new)
    _refuse_to_overwrite(repository, old, new, differences)
    with journal.scratch_folder(root) as scratch:
        tree = _check_out(repository, old, new, scratch)
        moves = _moves(root, differences, tree)
        marker = os.path.join(scratch, "marker")
        Path(marker).write_text(json.dumps({"from": old, "to": new, "moved": list(moves)}))
        journal.publish_files(root, moves | {CHECKOUT_MARKER: marker})
    finish(root)


def finish(root: str) -> None:
    """Let the index and the branch follow files that have been moved in. Hold the lock."""
    marker = Path(root, CHECKOUT_MARKER)
    if not marker.is_file():
        return
    repository, plan = Repository.required(root), json.loads(marker.read_bytes())
    old, new = repository.commit_id(plan["from"]), repository.commit_id(plan["to"])
    if old and new and old == repository.commit_id("HEAD"):
        prefix = Repository(root).prefix
        try:
            _follow(repository, old, new, {prefix + path for path in plan["moved"]})
        except StorageError as error:
            error.hint = "The graph has the new files. Sync again once that is mended."
            raise
    marker.unlink()


def _follow(repository: Repository, old: str, new: str, moved_paths: set[str]) -> None:
    """Move the index and the branch to `new`. Git writes the files that the journal did not."""
    differences = _differences(repository, old, new)
    moved = [file for file in differences if file.path in moved_paths]
    listing = ("diff", "--name-only", "--no-renames", "--no-relative", "--no-ext-diff", "-z")
    changed = set(repository.line(*listing, old, "--").split("\0"))
    if any(_was_put_back(repository, file, changed) for file in moved):
        return  # on top of `new`, the old file would pass for an edit that undoes a colleague's
    entries = "".join(f"{file.new_mode} {file.new_blob}\t{file.path}\0" for file in moved)
    repository.run("update-index", "-z", "--index-info", stdin=os.fsencode(entries))
    # Git writes its index after the files, so those that the index has in their new form are whole.
    behind = set(repository.line(*listing, "--cached", new, "--").split("\0"))
    for file in differences:
        if file.path in behind and (file.path in changed or file.old_mode == _ABSENT):
            _remove_if_begun(repository, new, file)
    careful = ("--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore")
    # The remote's signature was checked when it was fetched, and the rest is the user's own work.
    repository.run("merge", "--quiet", "--no-verify-signatures", *careful, new)


def _differences(repository: Repository, old: str, new: str) -> list[_Difference]:
    words = repository.line("diff-tree", "-r", "-z", "--no-renames", old, new).split("\0")[:-1]
    differences = []
    for modes_and_blobs, path in zip(words[::2], words[1::2], strict=True):
        old_mode, new_mode, _, new_blob, _ = modes_and_blobs.removeprefix(":").split()
        differences.append(_Difference(path, old_mode, new_mode, new_blob))
    return differences


def _refuse_to_overwrite(
    repository: Repository, old: str, new: str, differences: list[_Difference]
) -> None:
    repository.ask("update-index", "-q", "--refresh")
    try:
        repository.run("read-tree", "--dry-run", "-m", "-u", old, new, LC_ALL="C")
    except StorageError as error:
        if re.search("not uptodate|would be (overwritten|removed)|would lose", error.message):
            raise FilesInTheWay(error.message) from None
        raise
    # `git read-tree` spares every untracked file but the ignored ones.
    added = [file.path for file in differences if file.old_mode == _ABSENT]
    present = [path for path in added if os.path.isfile(os.path.join(repository.top, path))]
    ignored = [path for path in present if not repository.tracks(path)]
    if ignored:
        raise FilesInTheWay(f"the commits would overwrite the ignored file {ignored[0]}")


def _check_out(repository: Repository, old: str, new: str, scratch: str) -> str:
    """A folder with the files that `new` changes, after git's filters and line endings."""
    tree, index = os.path.join(scratch, "tree"), os.path.join(scratch, "index")
    os.mkdir(tree)
    shutil.copyfile(os.path.join(repository.git_dir, "index"), index)
    elsewhere = {"GIT_DIR": repository.git_dir, "GIT_WORK_TREE": tree, "GIT_INDEX_FILE": index}
    command = ("read-tree", "--no-recurse-submodules", "-m", "-u", old, new)
    Repository(tree).run(*command, stdin=b"", **elsewhere)
    return tree


def _moves(root: str, differences: list[_Difference], tree: str) -> dict[str, str | None]:
    """What the journal moves: each ordinary file in the graph's folder, with its new version."""
    prefix = Repository(root).prefix
    moves: dict[str, str | None] = {}
    for file in differences:
        path, new_file = file.path.removeprefix(prefix), os.path.join(tree, file.path)
        is_ordinary = file.old_mode in _FILE_OR_ABSENT and file.new_mode in _FILE_OR_ABSENT
        if not (file.path.startswith(prefix) and is_ordinary and _has_room(root, path)):
            continue
        if file.new_mode == _ABSENT:
            moves[path] = None
        elif os.path.isfile(new_file):  # a sparse checkout leaves some out
            moves[path] = new_file
    return moves


def _has_room(root: str, path: str) -> bool:
    """Whether a file can go there as it is. Only git turns a folder into a file, or the reverse."""
    place = Path(root, path)
    folders = place.parents[: path.count("/")]
    if any(folder.is_symlink() or folder.is_file() for folder in folders):
        return False
    return stays_inside(path) and not place.is_dir()


def _was_put_back(repository: Repository, moved: _Difference, changed: set[str]) -> bool:
    """Whether a file that was moved in is the old one again, as after `git reset --hard`."""
    exists = os.path.lexists(os.path.join(repository.top, moved.path))
    if moved.old_mode == _ABSENT:
        return not exists
    return exists and moved.path not in changed


def _remove_if_begun(repository: Repository, new: str, left_to_git: _Difference) -> None:
    """Remove a file that holds just the start of its new version, so that git writes it again."""
    file = Path(repository.top, left_to_git.path)
    if left_to_git.new_mode in _FILE and file.is_file() and not file.is_symlink():
        whole = repository.run("cat-file", "--filters", f"{new}:{left_to_git.path}")
        if whole.startswith(file.read_bytes()):
            file.unlink()
