"""Bringing hand edits and git's merges under a verdict."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass, field

from knoten.errors import InvalidInput, NotFound
from knoten.governance.charter import read_charter
from knoten.governance.enforcement import cautions
from knoten.governance.joins import Join, amending
from knoten.governance.policy import AUTHORITY, JOIN, UNSEALED
from knoten.model import names
from knoten.model.change import Edit
from knoten.model.config import CHARTER_FILE
from knoten.model.verdict import FileChange, Verdict, seal_of, verdict_id
from knoten.model.violation import Refused, Violation
from knoten.ops.arguments import Words, several
from knoten.ops.govern.gate import Gate, contents_of, remarks
from knoten.ops.govern.record import Record
from knoten.ops.operation import Call, Result, operation
from knoten.store.folder import Folder
from knoten.store.git import Repository
from knoten.store.source import Source
from knoten.store.store import Store
from knoten.store.tree import WHOLE, Tree

_REMOTE = ("@{upstream}", "refs/remotes/origin/HEAD")
_PUBLISHED = (*_REMOTE, "MERGE_HEAD", "HEAD^")
"""Where to look for the head that the others know, most likely first."""
_NAMED = 5


@dataclass
class Sealed(Result):
    verdict_id: str | None
    """None if there was nothing to seal."""
    sealed: list[str] = field(default_factory=list)
    joined: bool = False
    void: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@operation(writes=True, local=True, signs=True)
def seal(call: Call, paths: Words = (), *, void: Words = (), amend: str | None = None) -> Sealed:
    """Judge and sign what was changed by hand: all of it, or these nodes, files and folders.

    After git has merged two records it joins them, and leaves out the local verdicts in `void`.
    `amend` is the reason for a change to the record, such as a rewritten result.
    """
    gate = Gate(call)
    record = gate.record
    if len(record.ledger.heads) > 1:
        if paths:
            raise InvalidInput("two records are to be joined first, and that takes every file")
        return join(gate, _published(call, record), [record.find(k) for k in several(void)])
    if void:
        hint = "Merge the remote's commits first: git pull --no-rebase --no-commit"
        raise InvalidInput(
            "a verdict can be made void only while two records are joined", hint=hint
        )
    found = unsealed(record, record.source)
    change = chosen(call, found, several(paths)) if paths else _made_here(call.store, record, found)
    left = [] if paths else [each.path for each in found if each not in change]
    notes = [f"{path} came unsealed from the remote, and is sealed only by name." for path in left]
    if not change:
        return Sealed(None, notes=notes)
    contents = contents_of(change, record.source.read)
    offences = [] if (amend or "").strip() else record.offences(change, contents)
    told = "; ".join(f"{found.node}: [{found.rule}] {found.message}" for found in offences)
    verdict = gate.decide(change, contents, refusal=told or None)
    try:
        key = gate.settle(verdict, contents)
    except Refused as error:
        error.message *= bool(error.violations)
        error.add(offences)
        steps = [
            "Your edits are still there. Mend them, or undo them with `knoten govern restore`."
        ]
        steps += ["For an honest correction, seal and sync with --amend REASON."] * bool(offences)
        error.hint = "\n".join([*steps, str(error.hint)])
        raise
    notes += remarks(verdict)
    if any(each.path == CHARTER_FILE for each in change):
        notes += cautions(read_charter(record.source.read(CHARTER_FILE)), call.read_whole().config)
    return Sealed(key, [each.path for each in change], notes=notes)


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


def _made_here(store: Store, record: Record, change: list[FileChange]) -> list[FileChange]:
    """What came from the remote is sealed only by someone who names it."""
    repository = Repository.around(store.root) if change else None
    for commit in filter(None, map(repository.commit_id, _REMOTE)) if repository else ():
        change = new_since(store, commit, record, change)
    return change


def join(gate: Gate, published: str | None, void: list[str], *, unseen: bool = False) -> Sealed:
    """The head that the commit `published` has comes first, and its rules judge the join.

    It is `unseen` if git made the merge, and no person has looked at it.
    """
    record, root = gate.record, gate.call.store.root
    theirs = Tree.of_commit(root, published, WHOLE)
    first = _first_heads(record, theirs)
    heads = sorted(record.ledger.heads, key=lambda key: key not in first)
    record.files.move_to(heads[0])
    sides = Join(record, heads, void)
    undone = _undoing(record, sides, void)
    source = Folder(root, {e.path: e.after for e in undone}) if void else record.source
    with contextlib.closing(theirs):
        change = unsealed(record, source)
        if published:
            change = list(_without_pushed_edits(change, theirs, sides, unseen))
    contents = contents_of(change, source.read)
    verdict = gate.decide(change, contents, heads, void=void or None)
    try:
        key = gate.settle(verdict, contents, undone)
    except Refused as error:
        error.hint = _way_on(verdict, [*void, *_at_fault(verdict, sides)])
        raise
    return Sealed(key, [each.path for each in verdict.authored], True, void, remarks(verdict))


def _without_pushed_edits(
    change: list[FileChange], theirs: Source, sides: Join, unseen: bool
) -> Iterator[FileChange]:
    """What someone pushed unsealed stays so, and does not become the doing of whoever joins."""
    for each in change:
        pushed, brought = seal_of(theirs.read(each.path)), sides.brought(each.path)
        if (
            unseen
            and brought
            and each.after not in brought
            and pushed not in {each.before, *brought}
        ):
            message = (
                "Someone pushed an unsealed edit to it, which this join would seal. After the "
                f"merge, look at it, or keep your version alone: git checkout HEAD -- {each.path}"
            )
            fault = Violation(each.path, UNSEALED, message)
            raise Refused.because(each.path, [fault], "knoten govern seal")
        if brought or each.after != pushed:
            yield each


def _way_on(verdict: Verdict, culprits: list[str]) -> str:
    """Its last line is the command to run."""
    advice = "Mend the above, or leave those writes out, though they stay in the record:"
    if any(each.policy == AUTHORITY and each.blocks for each in verdict.evaluations):
        needed, culprits = ", ".join(verdict.partitions), verdict.void or []
        own = [each.path for each in verdict.change if not each.carried]
        advice = (
            f"The join changes {', '.join(own[:_NAMED])}. To go with the remote's version of a "
            "file: git checkout @{upstream} -- FILE\n"
        ) * bool(own)
        advice += f"Ask a holder of {needed} to join them and to sync, or sign with such a key:"
    elif not culprits:
        advice = "Mend the above, and then:"
    flags = "".join(f" --void {key[:12]}" for key in dict.fromkeys(culprits))
    return f"{advice}\nknoten govern seal{flags}"


def published_in(tree: Source) -> set[str | None]:
    return set(map(verdict_id, tree.listing(names.VERDICTS)))


def _first_heads(record: Record, theirs: Source) -> set[str]:
    """Where a merge was pushed unjoined, a revocation or a new policy goes before what met none."""
    heads, known = set(record.ledger.heads), published_in(theirs)
    stricter = amending(record, heads, known)
    return stricter if set() < stricter < heads else heads & known


def _published(call: Call, record: Record) -> str | None:
    """A commit that tells which head comes first."""
    heads, root = set(record.ledger.heads), call.store.root
    repository = Repository.around(root)
    for name in _PUBLISHED:
        if commit := repository and repository.commit_id(name):
            tree = Tree.of_commit(root, commit, [names.VERDICTS])
            tells = name in _REMOTE or not heads <= published_in(tree)
            if tells and set() < _first_heads(record, tree) < heads:
                return commit
    return None


def _undoing(record: Record, sides: Join, void: list[str]) -> list[Edit]:
    paths = {each.path for key in void if key in sides.local for each in sides.local[key].authored}
    shared = {each.path for verdict in sides.remote.values() for each in verdict.authored}
    edits = []
    for path in sorted(paths):
        seal, present = sides.without_void(path), record.source.read(path)
        if (found := seal_of(present)) == seal:
            continue
        if (data := record.content(seal)) is None and seal:
            raise InvalidInput("only git has this attachment: restore it first", path=path)
        if found and path not in shared and not record.ledger.ever_sealed(path, found):
            raise InvalidInput("its unsealed changes would be lost: move it away first", path=path)
        edits.append(Edit(path, present, data))
    return edits


def _at_fault(verdict: Verdict, sides: Join) -> list[str]:
    """With those that build on them."""
    blamed = {e.target for e in verdict.evaluations if e.blocks and "/" not in e.target}
    if any(each.policy != JOIN and each.blocks for each in verdict.evaluations):
        blamed |= {c.path for c in verdict.change if c.carried and names.node_id(c.path) in blamed}
    culprits = []
    for key, local in sides.local.items():
        paths = {each.path for each in local.authored}
        if key in blamed or paths & blamed:
            culprits.append(key)
            blamed |= paths
    return culprits


def _is_node(path: str, node_id: str) -> bool:
    return names.is_node_path(path) and names.node_id(path) == node_id
