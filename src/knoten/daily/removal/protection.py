"""Refusing a removal that `sync` would not accept, with the two ways that remain."""

from __future__ import annotations

import os
import shlex
from collections.abc import Collection, Iterator, Mapping

from knoten import extensions
from knoten.daily.record.review import blame, hidden_offences, review
from knoten.engine.draft import Draft
from knoten.extensions import SyncPart
from knoten.model.node import Node
from knoten.model.patched import PatchedSnapshot
from knoten.model.violation import Refused, Violation
from knoten.rules.judge import judge
from knoten.rules.record import DELETED
from knoten.store.git.moments import Moment
from knoten.store.git.repository import Repository
from knoten.store.store import Store

_MOST_NAMED = 10


def offences_of_removing(store: Store, paths: Collection[str]) -> list[Violation]:
    """What `sync` would hold against the graph only once these files are gone.

    It voids the snapshots of the work tree that were taken before.
    """
    if store.parent or not Repository.around(store.root):
        return []
    mark = store.savepoint()
    store.add_pending(dict.fromkeys(paths))
    try:
        found = {offence.identity: offence for offence in _pending_offences(store)}
    finally:
        store.roll_back_to(mark)
    known = {offence.identity for offence in _pending_offences(store)} if found else set()
    return [offence for identity, offence in found.items() if identity not in known]


def _pending_offences(store: Store) -> Iterator[Violation]:
    """What the work tree takes from the record of the last commit, and of the last pushed one."""
    after = store.work_tree()
    found = review(store.next_parents(), after)
    yield from found.offences
    yield from hidden_offences(store, after, found)
    repository = store.repository()
    pushed = repository.ask("merge-base", "HEAD", "@{upstream}")
    if pushed and pushed != repository.commit_id("HEAD"):
        offences = review([store.at(Moment(pushed), "remote")], after).offences
        yield from blame(store, offences, pushed, None, after).unexplained


def protected(
    draft: Draft, files: Mapping[Node, list[str]], offences: list[Violation], *, is_linked: bool
) -> Refused:
    """The refusal to remove nodes that are on record. `files` has those of each named node."""
    for offence in offences:
        if offence.rule == DELETED:
            offence.message = "It is committed with a verdict or results, and stays on record."
    offenders = {offence.node for offence in offences}
    nodes = [node for node in files if offenders & {node.id, *node.other_names}] or [*files]
    lines = ["Nothing was removed.", *_how_to_retract(draft, nodes)]
    if not is_linked:
        paths = [path for node in nodes for path in files[node]]
        lines.append(_how_to_delete(draft.call.store.root, paths))
    return Refused.because(nodes[0].id, offences, "\n".join(lines))


def retract_command(draft: Draft, nodes: list[Node]) -> str:
    """The command that retracts these nodes, with all that the rules ask of a retraction."""
    status = draft.words.status.retracted
    retracted = {node.id: node.with_fields(status=status) for node in nodes}
    unmet = judge(draft.before, PatchedSnapshot(draft.before, retracted), retracted).added
    mends = dict.fromkeys(found.mend for found in unmet if found.mend and found.node in retracted)
    ids = shlex.join(retracted) if len(nodes) <= _MOST_NAMED else "-"
    return " ".join(["knoten update", ids, "--status", shlex.quote(status), *mends])


def _how_to_retract(draft: Draft, nodes: list[Node]) -> Iterator[str]:
    standing = [node for node in nodes if node.status != draft.words.status.retracted]
    if standing:
        given = ", with the ids on standard input" if len(standing) > _MOST_NAMED else ""
        yield f"If it is wrong, retract it{given}: {retract_command(draft, standing)}"


def _how_to_delete(root: str, paths: list[str]) -> str:
    parts = (part for part in extensions.active(SyncPart, root) if part.takes_part(root))
    commands = [*filter(None, (part.seal_command for part in parts)), "knoten sync"]
    steps = [f"{command} --amend REASON" for command in commands]
    if len(paths) > _MOST_NAMED:
        return f"If it never belonged here, delete the files and say why: {' && '.join(steps)}"
    delete = shlex.join(["rm", *(os.path.join(root, path) for path in paths)])
    return f"If it never belonged here, say why: {' && '.join([delete, *steps])}"
