"""Governance where a graph meets git: the hook, `sync` and `log`."""

from __future__ import annotations

import contextlib
import os
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.engine.result import Result
from knoten.errors import InvalidInput
from knoten.features.governance.deciding.policy import UNSEALED
from knoten.features.governance.gate import Gate
from knoten.features.governance.joining import join
from knoten.features.governance.ledger import Ledger
from knoten.features.governance.record import Record
from knoten.features.governance.sealed import work_ledger
from knoten.features.governance.unsealed import new_since, unsealed, verdict_ids_in
from knoten.features.governance.verdict import Verdict, claimed_id
from knoten.model import names
from knoten.model.change import Edit
from knoten.model.violation import Refused, Violation
from knoten.store.git.repository import Repository
from knoten.store.git.tree import WHOLE, Tree
from knoten.store.store import Store

_NAMED = 5


def index_faults(store: Store) -> Iterator[Violation]:
    """What keeps git's index from being committed as a sealed state."""
    with contextlib.closing(Tree.of_index(store.root, store.repository(), WHOLE)) as staged:
        yield from _removed_verdicts(store, staged)
        record = Record(store, staged, "staged")
        if record.ledger.is_empty:
            return
        try:
            record.ledger.check()
        except InvalidInput as error:
            yield _fault(error.path or names.VERDICTS, f"{error.message.capitalize()}.")
            return
        if len(record.ledger.heads) == 1:
            yield from _unsealed_in_index(store, record)
        # A merge may be committed before it is joined, and so may the refusal of a join.
        elif not store.repository().merge_heads() and _changes_files(store):
            yield _fault(names.VERDICTS, "Two records are merged. Run `knoten govern seal`.")


def _removed_verdicts(store: Store, staged: Tree) -> Iterator[Violation]:
    committed = set(_committed_verdicts(store).listing(names.VERDICTS))
    for path in sorted(committed - set(staged.listing(names.VERDICTS))):
        if claimed_id(path):
            yield _fault(path, "A verdict is never removed. Restore this file.")


def _unsealed_in_index(store: Store, record: Record) -> Iterator[Violation]:
    """The unsealed files that this commit would add. Older ones are the audit's business."""
    record.files.move_to(record.ledger.heads[0])
    change = unsealed(record, record.source)
    if not change:
        return
    repository = store.repository()
    for parent in [repository.commit_id("HEAD"), *repository.merge_heads()]:
        change = new_since(store, parent, record, change)
    for file in change:
        message = "No staged verdict seals this. Run `knoten govern seal`, or `govern restore`."
        yield _fault(file.path, message)


def _committed_verdicts(store: Store) -> Tree:
    return Tree.of_commit(store.root, store.repository().commit_id("HEAD"), [names.VERDICTS])


@operation("remarks_after_sync")
def remarks_after_sync(call: Call) -> list[str]:
    """What others may have left by pushing with git alone."""
    record = Record.required(call.store)
    if len(record.ledger.heads) > 1:
        return ["Git has merged records. No write passes until `knoten govern seal` joins them."]
    paths = [file.path for file in unsealed(record, record.source)]
    advice = "Its holder can `govern seal` it by name, or `govern restore` it and `sync --amend`."
    return [f"{path} was committed unsealed. {advice}" for path in paths[:_NAMED]]


def _changes_files(store: Store) -> bool:
    """Whether the index changes anything but verdicts."""
    index, here = store.repository().index_environment(), Repository(store.root)
    changed = here.line(
        "diff-index", "--cached", "--name-only", "--relative", "-z", "HEAD", stdin=b"", **index
    )
    return any(path and not claimed_id(path) for path in changed.split("\0"))


def describe_staged_verdicts(store: Store) -> list[str]:
    """What the verdicts of the next commit did, for its message."""
    ledger = work_ledger(store)
    return [_describe(ledger[verdict_id]) for verdict_id in _uncommitted_ids(store, ledger)]


def _describe(verdict: Verdict) -> str:
    """Such as `ada ran grant bob`."""
    words = [
        verdict.actor,
        "ran" if verdict.allowed else "was refused",
        verdict.operation.removesuffix("_file"),
        verdict.arguments.get("name"),
    ]
    return " ".join(word for word in words if word)


def _uncommitted_ids(store: Store, ledger: Ledger) -> list[str]:
    committed = verdict_ids_in(_committed_verdicts(store))
    return [verdict_id for verdict_id in ledger.ids() if verdict_id not in committed]


def _fault(path: str, message: str) -> Violation:
    return Violation(path, UNSEALED, message, path=path, line=1)


def sealed_paths(store: Store) -> set[str]:
    """All that a commit must hold, even if git ignores it."""
    record = Record.required(store)
    return {*record.files.seals(), *filter(claimed_id, record.source.listing(names.VERDICTS))}


@dataclass
class Joined(Result):
    """The edits that make a merge commit a join."""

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
    edits = list(call.change.edits) if call.change else []
    call.change = None
    return Joined(edits)


def sealed_on(call: Call, commit: str, edits: list[Edit]) -> list[Edit]:
    """The edits with their verdict, to be committed on top of `commit`."""
    with contextlib.closing(Tree.of_commit(call.store.root, commit, WHOLE)) as tree:
        record = Record(call.store, tree, "joined")
        record.ledger.check()
        try:
            Gate(call, record).submit(edits)
        except Refused:
            if any(head not in Record(call.store).ledger for head in record.ledger.heads):
                call.left_by_failure = []  # its parent has yet to arrive in this clone
            raise
    return [*call.change.edits] if call.change else []


def sealers(store: Store, commits: Collection[str | None]) -> dict[tuple[str | None, str], str]:
    """Who sealed what each commit did to each node, by commit and node id.

    A commit of None stands for what is not committed. A file that is no node goes by its path.
    """
    ledger = work_ledger(store)
    commit_of = _commits_of_verdicts(store, commits)
    if None in commits:
        commit_of |= dict.fromkeys(_uncommitted_ids(store, ledger))
    actors: dict[tuple[str | None, str], list[str]] = defaultdict(list)
    for verdict_id in ledger.ids():
        if verdict_id not in commit_of:
            continue
        verdict = ledger[verdict_id]
        for file in verdict.authored:
            subject = names.node_id(file.path) if names.is_node_path(file.path) else file.path
            actors[commit_of[verdict_id], subject].append(verdict.actor)
    return {place: ", ".join(dict.fromkeys(found)) for place, found in actors.items()}


def _commits_of_verdicts(
    store: Store, commits: Collection[str | None]
) -> dict[str | None, str | None]:
    """For each verdict that one of these commits added, that commit."""
    repository = store.repository()
    listing = repository.run(
        *("diff-tree", "--stdin", "-r", "--root", "--name-only", "--diff-filter=A", "-z", "--"),
        repository.relative(os.path.join(store.root, names.VERDICTS)),
        stdin="".join(f"{commit}\n" for commit in commits if commit).encode(),
    )
    commit_of: dict[str | None, str | None] = {}
    commit = None
    for word in os.fsdecode(listing).split("\0"):  # each commit's id, and then its paths
        if word in commits:
            commit = word
        else:
            commit_of[claimed_id(word[word.rfind(f"{names.VERDICTS}/") :])] = commit
    return commit_of
