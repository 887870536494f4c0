"""Writing a change so that a process killed at any instant leaves the old graph or the new one.

One file is simply renamed into place. Several are first written to a staging folder, and the change
counts as made from the moment that this folder is renamed to the journal. Until its last file has
been moved into place, reads lay the journal over the graph.
"""

from __future__ import annotations

import contextlib
import errno
import json
import os
import stat
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from knoten.errors import InvalidInput, StorageError
from knoten.model.names import ATTACHMENTS
from knoten.store.folder import Folder
from knoten.store.source import digest

if TYPE_CHECKING:
    from knoten.model.change import Edit

JOURNAL = ".knoten.journal"
_STAGING = ".knoten.staging"
_SCRATCH = ".knoten.tmp"
_SCRATCH_FOLDER = ".knoten.scratch"
_MANIFEST = "manifest.json"


class _Entry(NamedTuple):
    """One file in the manifest, with its hashes. None means that it does not exist."""

    path: str
    old: str | None
    new: str | None


class _Step(NamedTuple):
    """One file that a journal has yet to write or remove. `number` names its staged content."""

    number: int
    path: str
    content: bytes | None


def publish(root: str, edits: list[Edit]) -> None:
    """Write all of the edits. The caller holds the lock."""
    folder = Folder(root)
    for edit in edits:
        if folder.read(edit.path) != edit.before:
            message = "changed by something else during this write, so nothing was written"
            raise StorageError(message, path=edit.path, hint="Run the command again.")
    if len(edits) == 1 and edits[0].after is not None:
        _replace(root, edits[0])
    elif edits:
        manifest = [_Entry(edit.path, _digest(edit.before), _digest(edit.after)) for edit in edits]
        _publish(root, manifest, lambda number, staged: _stage(root, edits[number], staged))


@contextlib.contextmanager
def scratch_folder(root: str) -> Iterator[str]:
    """An empty folder in which to prepare files for `publish_files`. The caller holds the lock."""
    folder = os.path.join(root, _SCRATCH_FOLDER)
    os.mkdir(folder)
    try:
        _write(os.path.join(folder, ".gitignore"), b"*\n")
        yield folder
    finally:
        _clear(root, _SCRATCH_FOLDER)


def publish_files(root: str, moves: Mapping[str, str | None]) -> None:
    """Move each prepared file to its path in the graph, all or none. None removes that path."""
    folder = Folder(root)
    manifest = [
        _Entry(path, _digest(folder.read(path)), None if file is None else _flushed_digest(file))
        for path, file in moves.items()
    ]
    manifest = [entry for entry in manifest if entry.old or entry.new]

    def stage(number: int, staged: str) -> None:
        _check_writable(root, manifest[number].path)
        if file := moves[manifest[number].path]:
            os.rename(file, staged)

    _publish(root, manifest, stage)


def recover(root: str) -> str | None:
    """Finish or drop a killed writer's journal, under the lock. Says so if it had to drop it."""
    _clear(root, _STAGING)
    _clear(root, _SCRATCH_FOLDER)
    if not os.path.lexists(os.path.join(root, JOURNAL)):
        return None
    steps = _remaining(root)
    if steps is None:
        _close(root)
        return "The rest of an interrupted write was dropped, because its files have changed since."
    for number, path, content in steps:
        _take_step(root, number, path, removes=content is None)
    _close(root)
    return None


def pending(root: str) -> dict[str, bytes | None]:
    """What a journal has yet to write, for a read to lay over the files."""
    if not os.path.lexists(os.path.join(root, JOURNAL)):
        return {}
    return {step.path: step.content for step in _remaining(root) or []}


def activity(root: str) -> tuple[int, bool]:
    """A value that changes whenever a write to several files begins or ends."""
    return os.stat(root).st_mtime_ns, os.path.lexists(os.path.join(root, JOURNAL))


def _remaining(root: str) -> list[_Step] | None:
    """The steps still to take, or None if the files are no longer the ones that it was about."""
    _refuse_if_tracked(root)
    folder = Folder(root)
    steps = []
    for number, (path, old, new) in enumerate(_manifest(folder)):
        # In this order, a live writer that moves the one onto the other is seen either way.
        staged, now = folder.read(f"{JOURNAL}/{number}"), _digest(folder.read(path))
        if now == new:
            continue
        # Staged content is gone once it has been moved, so a file that was reset stays reset.
        if now != old or _digest(staged) != new:
            return None
        steps.append(_Step(number, path, staged))
    return steps


def _manifest(folder: Folder) -> list[_Entry]:
    try:
        entries = json.loads(folder.read(f"{JOURNAL}/{_MANIFEST}") or "[]")
        return [_Entry(str(path), old, new) for path, old, new in entries]
    except (ValueError, TypeError):
        hint = "Look through that folder, then remove it."
        raise InvalidInput("the journal is damaged", path=JOURNAL, hint=hint) from None


def _refuse_if_tracked(root: str) -> None:
    from knoten.store.git.repository import Repository

    repository = Repository.around(root)
    if repository and repository.tracks(os.path.join(root, JOURNAL)):
        raise InvalidInput(
            "git tracks this journal, so it came with a clone and is not trusted",
            path=JOURNAL,
            hint=f"Remove it with `git rm -r {JOURNAL}`.",
        )


def _publish(root: str, manifest: list[_Entry], stage: Callable[[int, str], None]) -> None:
    """Stage the files, rename them into a journal, and move each into place.

    `stage` puts the new content of the entry with that number into the file that it is given.
    """
    staging = os.path.join(root, _STAGING)
    os.mkdir(staging)
    try:
        _write(os.path.join(staging, ".gitignore"), b"*\n")
        _write(os.path.join(staging, _MANIFEST), json.dumps(manifest).encode())
        for number in range(len(manifest)):
            stage(number, os.path.join(staging, str(number)))
        os.rename(staging, os.path.join(root, JOURNAL))
    finally:
        _clear(root, _STAGING)
    for number, entry in enumerate(manifest):
        _take_step(root, number, entry.path, removes=entry.new is None)
    _close(root)


def _take_step(root: str, number: int, path: str, *, removes: bool) -> None:
    target = os.path.join(root, path)
    if removes:
        os.unlink(target)
        _remove_empty_folders(root, path)
    else:
        os.makedirs(os.path.dirname(target), exist_ok=True)
        os.replace(os.path.join(root, JOURNAL, str(number)), target)


def _close(root: str) -> None:
    """Remove the journal, by way of a rename so that no reader sees a part of it."""
    os.rename(os.path.join(root, JOURNAL), os.path.join(root, _STAGING))
    _clear(root, _STAGING)


def _clear(root: str, name: str) -> None:
    folder = os.path.join(root, name)
    if os.path.lexists(folder):
        import shutil

        shutil.rmtree(folder)


def _remove_empty_folders(root: str, path: str) -> None:
    """Remove the folders of attachments that this file's removal has left empty."""
    folder = path.rpartition("/")[0]
    with contextlib.suppress(OSError):
        while folder.startswith(ATTACHMENTS):
            os.rmdir(os.path.join(root, folder))
            folder = folder.rpartition("/")[0]


def _replace(root: str, edit: Edit) -> None:
    target = os.path.join(root, edit.path)
    scratch = os.path.join(os.path.dirname(target), _SCRATCH)
    _remove(scratch)
    try:
        _stage(root, edit, scratch)
        os.replace(scratch, target)
    finally:
        _remove(scratch)


def _check_writable(root: str, path: str) -> None:
    """Make a file's folder and check that it is writable, while the change can be given up."""
    folder = os.path.dirname(os.path.join(root, path))
    os.makedirs(folder, exist_ok=True)
    if not os.access(folder, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), folder)


def _stage(root: str, edit: Edit, staged: str) -> None:
    _check_writable(root, edit.path)
    if edit.after is None:
        return
    _write(staged, edit.after, 0o777 if edit.executable else 0o666)
    if edit.before is not None and not edit.executable:
        os.chmod(staged, stat.S_IMODE(os.stat(os.path.join(root, edit.path)).st_mode))


def _write(path: str, data: bytes, mode: int = 0o666) -> None:
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def _flushed_digest(path: str) -> str:
    with open(path, "rb+") as file:
        os.fsync(file.fileno())
        return digest(file.read())


def _remove(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(path)


def _digest(data: bytes | None) -> str | None:
    return None if data is None else digest(data)
