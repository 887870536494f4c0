"""What differs from the sealed state, and whether it was changed here or pushed so."""

from __future__ import annotations

import contextlib
import os

from knoten.engine.call import Call
from knoten.errors import InvalidInput, NotFound
from knoten.features.governance.deciding.charter import read_charter
from knoten.features.governance.record import Record
from knoten.features.governance.verdict import FileChange, seal_of, verdict_id
from knoten.model import names
from knoten.model.config import CHARTER_FILE
from knoten.store.git.repository import Repository
from knoten.store.git.tree import WHOLE, Tree
from knoten.store.source import Source
from knoten.store.store import Store

REMOTE = ("@{upstream}", "refs/remotes/origin/HEAD")


def unsealed(record: Record, source: Source) -> list[FileChange]:
    shapes = None
    with contextlib.suppress(InvalidInput):  # the decision says what is wrong with it
        shapes = read_charter(source.read(CHARTER_FILE)).shapes
    return list(record.files.differences(source, filter(None, [shapes])))


def chosen(call: Call, change: list[FileChange], wanted: list[str]) -> list[FileChange]:
    """A name is a node's id, or a path from the graph's folder or from where the user stands."""
    kept: dict[str, FileChange] = {}
    for name in wanted:
        typed = os.path.relpath(os.path.realpath(name), call.store.root).replace(os.sep, "/")
        starts = tuple(f"{p.rstrip('/')}/" for p in (name, typed, f"{names.ATTACHMENTS}/{name}"))
        own = [c for c in change if f"{c.path}/".startswith(starts) or _is_node(c.path, name)]
        if not own:
            raise NotFound(f"'{name}' has no unsealed change", hint="See `knoten govern status`.")
        kept |= {each.path: each for each in own}
    return sorted(kept.values(), key=lambda each: each.path) if wanted else change


def new_since(
    store: Store, commit: str | None, record: Record, change: list[FileChange]
) -> list[FileChange]:
    """Without what that commit has unsealed in just the same way."""
    with contextlib.closing(Tree.of_commit(store.root, commit, WHOLE)) as tree:
        if not (known := published_in(tree)):
            return change
        fresh = (record.verdict(key) for key in record.ledger.ids() if key not in known)
        written = {each.path for verdict in fresh for each in verdict.authored}
        return [c for c in change if c.path in written or c.after != seal_of(tree.read(c.path))]


def made_here(store: Store, record: Record, change: list[FileChange]) -> list[FileChange]:
    """What came from the remote is sealed only by someone who names it."""
    repository = Repository.around(store.root) if change else None
    for commit in filter(None, map(repository.commit_id, REMOTE)) if repository else ():
        change = new_since(store, commit, record, change)
    return change


def published_in(tree: Source) -> set[str | None]:
    return set(map(verdict_id, tree.listing(names.VERDICTS)))


def _is_node(path: str, node_id: str) -> bool:
    return names.is_node_path(path) and names.node_id(path) == node_id
