"""Signing the verdict that joins the records of two clones."""

from __future__ import annotations

import contextlib
import shlex
from collections.abc import Iterable, Iterator

from knoten.engine.call import Call
from knoten.errors import InvalidInput
from knoten.features.governance.deciding.joins import Join, heads_with_charter_changes
from knoten.features.governance.deciding.policy import AUTHORITY, JOIN, UNSEALED
from knoten.features.governance.gate import Gate, contents_of
from knoten.features.governance.record import Record
from knoten.features.governance.unsealed import REMOTE, unsealed, verdict_ids_in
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
    """Lands the verdict that joins the record's heads, without the local verdicts in `void`.

    The head that the commit `published` has comes first, and its rules judge the join. The join is
    `unseen` if git made the merge, and no person has looked at it.
    """
    record, root = gate.record, gate.call.store.root
    theirs = Tree.of_commit(root, published, WHOLE)
    first = _first_heads(record, theirs)
    heads = sorted(record.ledger.heads, key=lambda head: head not in first)
    record.files.move_to(heads[0])
    sides = Join(record, heads, void)
    undone = _undoing(record, sides, void)
    source = Folder(root, {edit.path: edit.after for edit in undone}) if void else record.source
    with contextlib.closing(theirs):
        change = unsealed(record, source)
        if published:
            change = list(_without_pushed_edits(change, theirs, sides, unseen))
    contents = contents_of(change, source.read)
    verdict = gate.decide(change, contents, heads, void=void or None)
    try:
        verdict_id = gate.land(verdict, contents, undone)
    except Refused as error:
        error.hint = _advice(verdict, [*void, *_at_fault(verdict, sides)])
        raise
    return verdict_id, verdict


def _without_pushed_edits(
    change: list[FileChange], theirs: Source, sides: Join, unseen: bool
) -> Iterator[FileChange]:
    """Leaves out what someone pushed unsealed, or it would become the doing of whoever joins."""
    for file in change:
        pushed, brought = seal_of(theirs.read(file.path)), sides.brought(file.path)
        mixes_sides = bool(brought) and file.after not in brought
        was_pushed_unsealed = pushed not in {file.before, *brought}
        if unseen and mixes_sides and was_pushed_unsealed:
            message = (
                "Someone pushed an unsealed edit to it, which this join would seal. After the "
                "merge, look at it, or keep your version alone: "
                f"git checkout HEAD -- {shlex.quote(file.path)}"
            )
            fault = Violation(file.path, UNSEALED, message)
            raise Refused.because(file.path, [fault], "knoten govern seal")
        if brought or file.after != pushed:
            yield file


def _advice(verdict: Verdict, culprits: list[str]) -> str:
    """What to do about a refused join. The last line is the command to run."""
    if any(evaluation.policy == AUTHORITY for evaluation in verdict.blocking):
        advice, culprits = _advice_on_authority(verdict), verdict.void or []
    elif culprits:
        advice = "Mend the above, or leave those writes out, though they stay in the record:"
    else:
        advice = "Mend the above, and then:"
    flags = "".join(f" --void {verdict_id[:12]}" for verdict_id in dict.fromkeys(culprits))
    return f"{advice}\nknoten govern seal{flags}"


def _advice_on_authority(verdict: Verdict) -> str:
    needed = ", ".join(verdict.partitions)
    ask = f"Ask a holder of {needed} to join them and to sync, or sign with such a key:"
    own = [file.path for file in verdict.change if not file.carried]
    if not own:
        return ask
    return (
        f"The join changes {', '.join(own[:_NAMED])}. To go with the remote's version of a "
        f"file: git checkout @{{upstream}} -- FILE\n{ask}"
    )


def _first_heads(record: Record, theirs: Source) -> set[str]:
    """The heads that may come first in a join: as a rule, those that the remote has.

    Where a merge was pushed unjoined, a revocation or a new policy goes before what met none.
    """
    heads, known = set(record.ledger.heads), verdict_ids_in(theirs)
    stricter = heads_with_charter_changes(record, heads, known)
    return stricter if _some_but_not_all(stricter, heads) else heads & known


def published_commit(call: Call, record: Record) -> str | None:
    """A commit that tells which head comes first."""
    heads, root = set(record.ledger.heads), call.store.root
    repository = Repository.around(root)
    if not repository:
        return None
    for name in _PUBLISHED:
        commit = repository.commit_id(name)
        if not commit:
            continue
        tree = Tree.of_commit(root, commit, [names.VERDICTS])
        may_tell = name in REMOTE or not heads <= verdict_ids_in(tree)
        if may_tell and _some_but_not_all(_first_heads(record, tree), heads):
            return commit
    return None


def _some_but_not_all(some: set[str], heads: set[str]) -> bool:
    return bool(some) and some < heads


def _undoing(record: Record, sides: Join, void: list[str]) -> list[Edit]:
    """The edits that take the void verdicts' writes out of the work tree."""
    voided = [sides.local[verdict_id] for verdict_id in void if verdict_id in sides.local]
    remote_paths = _authored_paths(sides.remote.values())
    edits = []
    for path in sorted(_authored_paths(voided)):
        wanted, present = sides.without_void(path), record.source.read(path)
        found = seal_of(present)
        if found == wanted:
            continue
        data = record.content(wanted)
        if wanted and data is None:
            raise InvalidInput("only git has this attachment: restore it first", path=path)
        if found and path not in remote_paths and not record.ledger.ever_sealed(path, found):
            raise InvalidInput("its unsealed changes would be lost: move it away first", path=path)
        edits.append(Edit(path, present, data))
    return edits


def _authored_paths(verdicts: Iterable[Verdict]) -> set[str]:
    return {file.path for verdict in verdicts for file in verdict.authored}


def _at_fault(verdict: Verdict, sides: Join) -> list[str]:
    """The local verdicts that a refused join blames, with those that build on them."""
    # These are the ids of verdicts and of nodes, and later on paths too.
    blamed = {found.target for found in verdict.blocking if "/" not in found.target}
    if any(found.policy != JOIN for found in verdict.blocking):
        carried = [file.path for file in verdict.change if file.carried]
        blamed |= {path for path in carried if names.node_id(path) in blamed}
    culprits = []
    for verdict_id, local in sides.local.items():
        paths = _authored_paths([local])
        if verdict_id in blamed or paths & blamed:
            culprits.append(verdict_id)
            blamed |= paths
    return culprits
