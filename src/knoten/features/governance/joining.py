"""Signing the verdict that joins the records of two clones."""

from __future__ import annotations

import contextlib
import shlex
from collections.abc import Iterator

from knoten.engine.call import Call
from knoten.errors import InvalidInput
from knoten.features.governance.deciding.joins import Join, amending
from knoten.features.governance.deciding.policy import AUTHORITY, JOIN, UNSEALED
from knoten.features.governance.gate import Gate, contents_of
from knoten.features.governance.record import Record
from knoten.features.governance.unsealed import REMOTE, published_in, unsealed
from knoten.features.governance.verdict import FileChange, Verdict, seal_of
from knoten.model import names
from knoten.model.change import Edit
from knoten.model.violation import Refused, Violation
from knoten.store.folder import Folder
from knoten.store.git.repository import Repository
from knoten.store.git.tree import WHOLE, Tree
from knoten.store.source import Source

_PUBLISHED = (*REMOTE, "MERGE_HEAD", "HEAD^")
"""Where to look for the head that the others know, most likely first."""
_NAMED = 5


def join(
    gate: Gate, published: str | None, void: list[str], *, unseen: bool = False
) -> tuple[str, Verdict]:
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
    return key, verdict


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
                "merge, look at it, or keep your version alone: "
                f"git checkout HEAD -- {shlex.quote(each.path)}"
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


def _first_heads(record: Record, theirs: Source) -> set[str]:
    """Where a merge was pushed unjoined, a revocation or a new policy goes before what met none."""
    heads, known = set(record.ledger.heads), published_in(theirs)
    stricter = amending(record, heads, known)
    return stricter if set() < stricter < heads else heads & known


def published_commit(call: Call, record: Record) -> str | None:
    """A commit that tells which head comes first."""
    heads, root = set(record.ledger.heads), call.store.root
    repository = Repository.around(root)
    for name in _PUBLISHED:
        if commit := repository and repository.commit_id(name):
            tree = Tree.of_commit(root, commit, [names.VERDICTS])
            tells = name in REMOTE or not heads <= published_in(tree)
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
