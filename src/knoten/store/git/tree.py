"""A graph's files as git holds them, in a commit or in the index."""

from __future__ import annotations

import os
from collections.abc import Sequence

from knoten.errors import InvalidInput
from knoten.model.config import CHARTER_FILE, CONFIG_FILE
from knoten.model.names import ATTACHMENTS, EVENTS, NODES, PACKS, is_node_path
from knoten.store.git.blobs import Blobs
from knoten.store.git.moves import Folders, listed_files
from knoten.store.git.repository import Repository
from knoten.store.source import UNSETTLED, Stamp, digest, symbolic_link

_SYMLINK, _CONFLICT = "symlink", "conflict"
_SYMLINK_MODE = "120000"
_EMPTY_BLOBS = ("e69de29bb2d1d643", "473a0f4c3be8a936")  # under SHA-1 and SHA-256
PARTS = (CONFIG_FILE, CHARTER_FILE, NODES, ATTACHMENTS, PACKS, EVENTS)
WHOLE = (".",)


class Tree:
    """A source of a graph's files that reads them from git, given each path's blob."""

    def __init__(self, repository: Repository, blobs: dict[str, str]) -> None:
        self._blobs = blobs
        self._contents = Blobs(repository)

    @classmethod
    def of_commit(cls, root: str, commit: str | None, parts: Sequence[str] = PARTS) -> Tree:
        """The graph at `root` as a commit has it, also from before its folder was moved.

        No commit is an empty graph.
        """
        tree = cls.in_folder(root, commit, parts)
        if not commit or CONFIG_FILE in tree._blobs:
            return tree
        if tree._blobs and CONFIG_FILE not in parts and parts != WHOLE:
            return tree
        folders = Folders(root)
        (folder,) = folders.in_commits([commit])
        if folder == folders.present:
            return tree
        return cls.in_folder(folders.repository.top, f"{commit}:{folder}", parts)

    @classmethod
    def in_folder(cls, root: str, commit: str | None, parts: Sequence[str]) -> Tree:
        """What a commit has in this very folder."""
        here = Repository(root)  # git gives paths relative to the folder that it runs in
        listing = here.run("ls-tree", "-r", "-z", commit, "--", *parts) if commit else b""
        blobs = {
            path: _SYMLINK if mode == _SYMLINK_MODE else blob
            for (mode, _, blob), path in listed_files(listing)
        }
        return cls(here, blobs)

    @classmethod
    def of_index(cls, root: str, repository: Repository, parts: Sequence[str] = PARTS) -> Tree:
        """What `git commit` would record."""
        here, index = Repository(root), repository.index_environment()
        listing = here.run("ls-files", "--stage", "-z", "--", *parts, stdin=b"", **index)
        blobs = {}
        for (mode, blob, stage), path in listed_files(listing):
            if mode == _SYMLINK_MODE:
                blobs[path] = _SYMLINK
            else:
                blobs[path] = blob if stage == "0" else _CONFLICT
        empty = [path for path, blob in blobs.items() if blob.startswith(_EMPTY_BLOBS)]
        if empty:
            # `git add -N` leaves an empty entry that no commit records.
            command = "diff-files", "-z", "--name-only", "--diff-filter=A", "--relative"
            intended = here.run(*command, "--", *empty, stdin=b"", **index)
            for path in os.fsdecode(intended).split("\0")[:-1]:
                del blobs[path]
        return cls(here, blobs)

    def stamps(self) -> dict[str, Stamp]:
        return {
            path: UNSETTLED if blob in (_SYMLINK, _CONFLICT) else blob
            for path, blob in self._blobs.items()
            if is_node_path(path)
        }

    def read(self, path: str, limit: int | None = None) -> bytes | None:
        blob = self._blobs.get(path)
        if blob is None:
            return None
        if blob == _SYMLINK:
            raise symbolic_link(path)
        if blob == _CONFLICT:
            raise InvalidInput("unresolved merge conflict", path=path)
        return self._contents.read(blob, limit)

    def size(self, path: str) -> int | None:
        blob = self._blobs.get(path)
        if blob is None or blob in (_SYMLINK, _CONFLICT):
            return None
        return self._contents.size(blob)

    def listing(self, folder: str) -> list[str]:
        return sorted(self.known_digests(folder))

    def known_digests(self, folder: str) -> dict[str, str]:
        start = f"{folder}/" if folder else ""
        return {path: blob for path, blob in self._blobs.items() if path.startswith(start)}

    def folders(self, folder: str) -> dict[str, int | None]:
        """Each folder below this one, with a number that changes whenever its files do."""
        inside: dict[str, list[str]] = {}
        for path, blob in self.known_digests(folder).items():
            if path.count("/") > folder.count("/") + 1:
                inside.setdefault(path.rpartition("/")[0], []).append(path + blob)
        return {
            name: int(digest(os.fsencode("".join(files)))[:15], 16)
            for name, files in inside.items()
        }

    def close(self) -> None:
        self._contents.close()
