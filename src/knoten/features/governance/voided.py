"""The files whose changes a merge of two governed records leaves out on purpose."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator

from knoten.errors import InvalidInput
from knoten.features.governance.verdict import Signed, Verdict, claimed_id
from knoten.model.names import VERDICTS
from knoten.store.git.tree import Tree
from knoten.store.store import Store


def voided_paths(store: Store, merge: str | None, parents: Iterable[str]) -> set[str]:
    """The files of the verdicts that this merge's own verdict makes void.

    A `merge` of None is git's index.
    """
    inherited = {
        path
        for parent in parents
        for path in Tree.of_commit(store.root, parent, [VERDICTS]).listing(VERDICTS)
    }
    if not inherited:
        return set()
    if merge:
        tree = Tree.of_commit(store.root, merge, [VERDICTS])
    else:
        tree = Tree.of_index(store.root, store.repository(), [VERDICTS])
    with contextlib.closing(tree):
        joins = _verdicts(tree, set(tree.listing(VERDICTS)) - inherited)
        void = {verdict_id for join in joins for verdict_id in join.void or ()}
        left_out = _verdicts(tree, (path for path in inherited if claimed_id(path) in void))
        return {change.path for verdict in left_out for change in verdict.change}


def _verdicts(tree: Tree, paths: Iterable[str]) -> Iterator[Verdict]:
    for path in paths:
        with contextlib.suppress(InvalidInput):  # a damaged verdict voids nothing
            yield Signed.read(tree.read(path) or b"").verdict
