"""Governance where a graph meets git: the hook, `sync` and `log`."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.engine.result import Result
from knoten.errors import InvalidInput
from knoten.features.governance.deciding.policy import UNSEALED
from knoten.features.governance.gate import Gate
from knoten.features.governance.joining import join
from knoten.features.governance.record import Record
from knoten.features.governance.sealed import work_ledger
from knoten.features.governance.unsealed import new_since, published_in, unsealed
from knoten.features.governance.verdict import verdict_id
from knoten.model import names
from knoten.model.change import Edit
from knoten.model.violation import Refused, Violation
from knoten.store.git.repository import Repository
from knoten.store.git.tree import WHOLE, Tree
from knoten.store.store import Store

_NAMED = 5


def index_faults(store: Store) -> Iterator[Violation]:
    repository = store.repository()
    with contextlib.closing(Tree.of_index(store.root, repository, WHOLE)) as staged:
        committed = Tree.of_commit(store.root, repository.commit_id("HEAD"), [names.VERDICTS])
        for path in sorted(
            {*committed.listing(names.VERDICTS)} - {*staged.listing(names.VERDICTS)}
        ):
            if verdict_id(path):
                yield _fault(path, "A verdict is never removed. Restore this file.")
        record = Record(store, staged, "staged")
        heads = record.ledger.heads
        if not heads and not record.ledger.damaged:
            return
        try:
            record.ledger.check()
        except InvalidInput as error:
            yield _fault(error.path or names.VERDICTS, f"{error.message.capitalize()}.")
            return
        if len(heads) > 1:
            # A merge may be committed before it is joined, and so may the refusal of a join.
            if not repository.merge_heads() and _changes_files(store):
                yield _fault(names.VERDICTS, "Two records are merged. Run `knoten govern seal`.")
            return
        record.files.move_to(heads[0])
        faults = unsealed(record, staged)
        for parent in [repository.commit_id("HEAD"), *repository.merge_heads()] if faults else ():
            faults = new_since(store, parent, record, faults)  # the others are the audit's business
        for each in faults:
            message = "No staged verdict seals this. Run `knoten govern seal`, or `govern restore`."
            yield _fault(each.path, message)


@operation("remarks_after_sync")
def remarks_after_sync(call: Call) -> list[str]:
    """What others may have left by pushing with git alone."""
    record = Record.required(call.store)
    if len(record.ledger.heads) > 1:
        return ["Git has merged records. No write passes until `knoten govern seal` joins them."]
    record.head()
    paths = [each.path for each in unsealed(record, record.source)]
    advice = "Its holder can `govern seal` it by name, or `govern restore` it and `sync --amend`."
    return [f"{path} was committed unsealed. {advice}" for path in paths[:_NAMED]]


def _changes_files(store: Store) -> bool:
    index, here = store.repository().index_environment(), Repository(store.root)
    changed = here.line(
        "diff-index", "--cached", "--name-only", "--relative", "-z", "HEAD", stdin=b"", **index
    )
    return not all(map(verdict_id, filter(None, changed.split("\0"))))


def deeds_staged(store: Store) -> list[str]:
    """What the verdicts of the next commit did, for its message."""
    ledger, head = work_ledger(store), store.repository().commit_id("HEAD")
    known = published_in(Tree.of_commit(store.root, head, [names.VERDICTS]))
    return [
        " ".join(
            filter(
                None,
                [
                    v.actor,
                    "ran" if v.allowed else "was refused",
                    v.operation.removesuffix("_file"),
                    v.arguments.get("name"),
                ],
            )
        )
        for v in (ledger[key] for key in ledger.ids() if key not in known)
    ]


def _fault(path: str, message: str) -> Violation:
    return Violation(path, UNSEALED, message, path=path, line=1)


def sealed_paths(store: Store) -> set[str]:
    """All that a commit must hold, even if git ignores it."""
    record = Record.required(store)
    return {*record.files.seals(), *filter(verdict_id, record.source.listing(names.VERDICTS))}


@dataclass
class Joined(Result):
    edits: list[Edit]


@operation("sync", writes=True, unwrapped=True)
def join_commit(call: Call, theirs: str, merged: str) -> Joined:
    """The verdict that the merge of two commits lacks, if any. Only a refusal is written here."""
    root = call.store.root
    with contextlib.closing(Tree.of_commit(root, merged, WHOLE)) as tree:
        record = Record(call.store, tree, "joined")
        if len(record.ledger.heads) < 2:
            return Joined([])
        record.ledger.check()
        join(Gate(call, record), theirs, [], unseen=True)
    edits, call.change = [*call.change.edits] if call.change else [], None
    return Joined(edits)


def sealed_on(call: Call, commit: str, edits: list[Edit]) -> list[Edit]:
    """The edits with their verdict, to be committed on top of `commit`."""
    with contextlib.closing(Tree.of_commit(call.store.root, commit, WHOLE)) as tree:
        record = Record(call.store, tree, "joined")
        record.ledger.check()
        try:
            Gate(call, record).submit(edits)
        except Refused:
            if any(key not in Record(call.store).ledger for key in record.ledger.heads):
                call.left_by_failure = []  # its parent has yet to arrive in this clone
            raise
    return [*call.change.edits] if call.change else []


def sealers(store: Store, commits: Collection[str | None]) -> dict[tuple[str | None, str], str]:
    """Who sealed what each commit did to each node. None stands for what is not committed."""
    repository, ledger = store.repository(), work_ledger(store)
    listing = repository.run(
        *("diff-tree", "--stdin", "-r", "--root", "--name-only", "--diff-filter=A", "-z", "--"),
        repository.relative(os.path.join(store.root, names.VERDICTS)),
        stdin="".join(f"{commit}\n" for commit in commits if commit).encode(),
    )
    added: dict[str | None, str | None] = {}
    commit = None
    for word in os.fsdecode(listing).split("\0"):
        if word in commits:
            commit = word
        else:
            added[verdict_id(word[word.rfind(f"{names.VERDICTS}/") :])] = commit
    if None in commits:
        known = published_in(
            Tree.of_commit(store.root, repository.commit_id("HEAD"), [names.VERDICTS])
        )
        added |= dict.fromkeys(set(ledger.ids()) - known)
    actors: dict[tuple[str | None, str], dict[str, None]] = {}
    for key in filter(added.__contains__, ledger.ids()):
        for each in ledger[key].authored:
            subject = names.node_id(each.path) if names.is_node_path(each.path) else each.path
            actors.setdefault((added[key], subject), {})[ledger[key].actor] = None
    return {place: ", ".join(found) for place, found in actors.items()}
