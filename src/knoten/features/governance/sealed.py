"""A graph's files as its verdicts have sealed them: a source like the work tree or a commit."""

from __future__ import annotations

import contextlib
import functools
import json
from collections.abc import Iterable, Iterator

from knoten.features.governance.ledger import Ledger
from knoten.features.governance.verdict import FileChange, seal_of
from knoten.model import names
from knoten.model.config import CHARTER_FILE, CONFIG_FILE
from knoten.store.cache.documents import load
from knoten.store.git import lfs
from knoten.store.git.moments import Moment
from knoten.store.git.tree import Tree
from knoten.store.kinds import is_governed
from knoten.store.source import Source, Stamp
from knoten.store.store import Store


class SealedFiles:
    """The files after one verdict: those after its first parent, with its own change if allowed."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self._db, self._view = ledger.db, ledger.view
        self.moved: set[str] = set()
        """The paths that `move_to` has changed."""

    def move_to(self, verdict_id: str | None) -> None:
        """Becomes the state after this verdict, or for None the state before the first.

        It undoes verdicts back to the fork and applies those from there, so a short way is cheap.
        """
        ahead: list[str] = []
        fork = verdict_id
        while fork and not self._is_applied(fork):
            ahead.append(fork)
            fork = next(iter(self.ledger[fork].parents), None)
        self._undo_above(self.ledger[fork].height if fork else -1)
        for step in reversed(ahead):
            verdict = self.ledger[step]
            files = {file.path: file.after for file in verdict.change if verdict.allowed}
            self._apply(step, files, json.dumps({path: self.seal(path) for path in files}))

    def _undo_above(self, height: int) -> None:
        applied = self._db.execute(
            "SELECT id, undo FROM verdicts INDEXED BY verdicts_applied"
            " WHERE view = ? AND height > ? AND undo NOT NULL ORDER BY height DESC",
            [self._view, height],
        )
        for verdict_id, undo in applied.fetchall():
            self._apply(verdict_id, load(undo), None)

    def seal(self, path: str) -> str | None:
        query = "SELECT seal FROM sealed WHERE view = ? AND path = ?"
        row = self._db.execute(query, [self._view, path]).fetchone()
        return row[0] if row else None

    def seals(self, folder: str = "") -> dict[str, str]:
        span = (f"{folder}/", f"{folder}0") if folder else ("", "\U0010ffff")
        query = "SELECT path, seal FROM sealed WHERE view = ? AND path BETWEEN ? AND ?"
        return dict(self._db.execute(query, [self._view, *span]))

    def sealed_by(self, path: str, data: bytes | None) -> str | None:
        """Who gave the file this content, or None if that is not what is sealed."""
        seal = seal_of(data)
        if seal != self.seal(path):
            return None
        row = self._db.execute(
            "SELECT actor FROM changes c CROSS JOIN verdicts USING (view, id)"
            " WHERE view = ? AND c.path = ? AND seal = ? ORDER BY height DESC LIMIT 1",
            [self._view, path, seal],
        ).fetchone()
        return row[0] if row else None

    def differences(self, source: Source, also: Iterable[str]) -> Iterator[FileChange]:
        """What `source` has that is not sealed. `also` are further files that belong to it."""
        sealed, digests = self.seals(), source.known_digests("")
        for path in sorted({*sealed, *sealable(source), *also}):
            expected, found = sealed.get(path), self._seal_in(source, path, digests.get(path))
            if found != expected and not (expected and _points_to(source, path, expected)):
                yield FileChange(path, expected, found)

    @functools.cached_property
    def node_seals(self) -> dict[str, str]:
        return self.seals(names.NODES)

    def stamps(self) -> dict[str, Stamp]:
        return dict(self.node_seals)

    def read(self, path: str, limit: int | None = None) -> bytes | None:
        return self.ledger.content(self.seal(path))

    def size(self, path: str) -> int | None:
        """A file's size. An attachment is sealed by its hash alone, and counts as empty."""
        return None if self.seal(path) is None else len(self.read(path) or b"")

    def listing(self, folder: str) -> list[str]:
        return list(self.seals(folder))

    def known_digests(self, folder: str) -> dict[str, str]:
        return {}

    def folders(self, folder: str) -> dict[str, int | None]:
        return {}

    def _is_applied(self, verdict_id: str) -> bool:
        query = "SELECT 1 FROM verdicts WHERE view = ? AND id = ? AND undo NOT NULL"
        return bool(self._db.execute(query, [self._view, verdict_id]).fetchone())

    def _apply(self, verdict_id: str, files: dict[str, str | None], undo: str | None) -> None:
        """Gives these files these seals. A verdict counts as applied while it has an `undo`."""
        view, loaded = self._view, vars(self).get("node_seals")
        for path, seal in files.items():
            if seal:
                self._db.execute("REPLACE INTO sealed VALUES (?, ?, ?)", [view, path, seal])
            else:
                self._db.execute("DELETE FROM sealed WHERE view = ? AND path = ?", [view, path])
            if loaded is not None and names.is_node_path(path):
                loaded.pop(path, None)
                if seal:
                    loaded[path] = seal
        self.moved.update(files)
        self._db.execute(
            "UPDATE verdicts SET undo = ? WHERE view = ? AND id = ?", [undo, view, verdict_id]
        )

    def _seal_in(self, source: Source, path: str, digest: str | None) -> str | None:
        """The seal of a file in `source`. It is cached under the file's digest."""
        row = self._db.execute("SELECT seal FROM seals WHERE digest = ?", [digest]).fetchone()
        if row:
            return str(row[0])
        data = source.read(path)
        seal = seal_of(data)
        if digest and not lfs.pointed_hash(data or b""):  # its content may yet be downloaded
            self._db.execute("INSERT INTO seals VALUES (?, ?)", [digest, seal])
        return seal


def _points_to(source: Source, path: str, seal: str) -> bool:
    """Whether the file is Git LFS's pointer to the sealed content, which is not downloaded."""
    return lfs.pointed_hash(source.read(path, lfs.LARGEST_POINTER) or b"") == seal


def sealable(source: Source) -> list[str]:
    """The paths of the graph's own files, but for its shapes. Some may not exist."""
    suffixes = {names.ATTACHMENTS: "", names.PACKS: ".yaml", names.EVENTS: ".jsonl"}
    others = [
        path
        for folder, suffix in suffixes.items()
        for path in source.listing(folder)
        if path.endswith(suffix) and "/." not in path
    ]
    return [CONFIG_FILE, CHARTER_FILE, *source.stamps(), *others]


def sealed_files(store: Store, at: Moment | None = None) -> SealedFiles | None:
    """What the verdicts have sealed, unless there are none or they give no one answer."""
    if not is_governed(store.root):
        return None
    source, role = verdict_files(store, at)
    ledger = Ledger(store.cache.db, role, source)
    if len(ledger.heads) != 1 or ledger.missing or ledger.damaged:
        return None
    files = SealedFiles(ledger)
    files.move_to(ledger.heads[0])
    return files


def verdict_files(store: Store, at: Moment | None) -> tuple[Source, str]:
    """The verdicts' files in a commit or in the work tree, and the role of their ledger."""
    if at is None:
        return store.folder(), "work"
    tree = Tree.of_commit(store.root, at.commit, [names.VERDICTS])
    return store.cleanup.enter_context(contextlib.closing(tree)), "past"


def work_ledger(store: Store) -> Ledger:
    return Ledger(store.cache.db, "work", store.folder())
