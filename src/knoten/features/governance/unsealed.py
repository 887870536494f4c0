"""What differs from the sealed state, and whether it was changed here or pushed so."""

from __future__ import annotations

import contextlib
import os

from knoten.engine.call import Call
from knoten.errors import InvalidInput, NotFound
from knoten.features.governance.deciding.charter import read_charter
from knoten.features.governance.record import Record
from knoten.features.governance.verdict import FileChange, claimed_id, seal_of
from knoten.model import names
from knoten.model.config import CHARTER_FILE
from knoten.store.git.repository import Repository
from knoten.store.git.tree import WHOLE, Tree
from knoten.store.source import Source
from knoten.store.store import Store

REMOTE = ("@{upstream}", "refs/remotes/origin/HEAD")


def unsealed(record: Record, source: Source) -> list[FileChange]:
    """The files in `source` that differ from what the record has sealed."""
    shapes = None
    with contextlib.suppress(InvalidInput):  # the decision says what is wrong with it
        shapes = read_charter(source.read(CHARTER_FILE)).shapes
    return list(record.files.differences(source, [shapes] if shapes else []))


def named_changes(call: Call, change: list[FileChange], wanted: list[str]) -> list[FileChange]:
    """The part of a change that the user has named, or with no names all of it.

    A name is a node's id, or a path from the graph's folder or from where the user stands.
    """
    if not wanted:
        return change
    kept: dict[str, FileChange] = {}
    for name in wanted:
        from_root = os.path.relpath(os.path.realpath(name), call.store.root).replace(os.sep, "/")
        paths = (name, from_root, f"{names.ATTACHMENTS}/{name}")
        prefixes = tuple(f"{path.rstrip('/')}/" for path in paths)
        matching = {
            file.path: file
            for file in change
            if f"{file.path}/".startswith(prefixes) or _is_node(file.path, name)
        }
        if not matching:
            raise NotFound(f"'{name}' has no unsealed change", hint="See `knoten govern status`.")
        kept |= matching
    return [kept[path] for path in sorted(kept)]


def new_since(
    store: Store, commit: str | None, record: Record, change: list[FileChange]
) -> list[FileChange]:
    """An unsealed change, without the files that this commit has unsealed in just the same way."""
    with contextlib.closing(Tree.of_commit(store.root, commit, WHOLE)) as tree:
        known = verdict_ids_in(tree)
        if not known:
            return change
        fresh = (
            record.verdict(verdict_id)
            for verdict_id in record.ledger.ids()
            if verdict_id not in known
        )
        written = {file.path for verdict in fresh for file in verdict.authored}
        return [
            file
            for file in change
            if file.path in written or file.after != seal_of(tree.read(file.path))
        ]


def made_here(store: Store, record: Record, change: list[FileChange]) -> list[FileChange]:
    """An unsealed change, without what came from the remote. That is sealed only by name."""
    repository = Repository.around(store.root) if change else None
    if not repository:
        return change
    for name in REMOTE:
        commit = repository.commit_id(name)
        if commit:
            change = new_since(store, commit, record, change)
    return change


def verdict_ids_in(tree: Source) -> set[str | None]:
    return set(map(claimed_id, tree.listing(names.VERDICTS)))


def _is_node(path: str, node_id: str) -> bool:
    return names.is_node_path(path) and names.node_id(path) == node_id
