"""Finding a run's edit: the difference from the code of the run that it built on.

A run that `knoten: {edit: ...}` marks holds its edit, in its section "Edit" or in an attachment.
Any other run may have a `code.diff`, which restores its code, and its edit is derived from that.
"""

from __future__ import annotations

import re
import zlib
from typing import TYPE_CHECKING

from knoten.errors import InvalidInput
from knoten.model.node import OWN_KEY, Node
from knoten.model.snapshot import Filter, Snapshot
from knoten.text.values import as_text

if TYPE_CHECKING:  # search imports this module for every graph, and most have no diffs to read
    from knoten.text.diffs import Block

EDIT = (OWN_KEY, "edit")
IN_SECTION, IN_FILE, EMPTY, UNKNOWN = "section", "edit.diff", "none", "unknown"
"""The values of `EDIT`."""

_FENCED = r"(?ms)\A(`{3,})diff\r?\n(.*?)^\1"


def edit_text(run: Node, snapshot: Snapshot) -> str | None:
    """A run's edit as a diff. It is empty if the run changed nothing, and None if it is unknown."""
    place = _place(run)
    if place == IN_SECTION:
        return section_edit(run, snapshot.config.words.heading.edit)
    if place == IN_FILE:
        return _attached(run, IN_FILE, snapshot)
    if place:
        return "" if place == EMPTY else None
    from knoten.text.diffs import as_diff, blocks_of

    if snapshot.as_filed is not snapshot:  # a run's edit is the same whether or not its base held
        snapshot = snapshot.as_filed
        run = snapshot.node(run.id) or run
    blocks = _derived_edit(run, snapshot)
    if blocks is None:
        return logged_edit(run)
    whole = _code_diff(run, snapshot) or ""
    return whole if blocks == blocks_of(whole) else as_diff(blocks)


def section_edit(run: Node, heading: str) -> str | None:
    """The edit that a node holds in its body, if it holds one."""
    fenced = re.match(_FENCED, run.section(heading) or "") if _place(run) == IN_SECTION else None
    return fenced[2] if fenced else None


def logged_edit(run: Node) -> str | None:
    """The edit among a node's fields, where the first release imported it."""
    logged = as_text(run.mapping("logged").get("diff"))
    if not logged:
        return None
    from knoten.text.diffs import is_diff

    return logged if is_diff(logged) else None


def edit_stamps(snapshot: Snapshot) -> dict[str, str]:
    """For each run whose edit does not follow from its node alone, a stamp of what it does.

    The stamp differs whenever the edit may, so that what is derived from it can be cached.
    """
    filed = snapshot.as_filed
    return filed.keep("stamps of edits", lambda: _stamps(filed))


def _stamps(snapshot: Snapshot) -> dict[str, str]:
    """Each stamp covers a run's own files, and for a derived edit those of the runs before it."""
    runs = Filter(types=[snapshot.config.words.type.run])
    if not snapshot.count(runs):
        return {}
    sources = snapshot.per_node("sources of edits", runs, lambda run: _sources(run, snapshot))
    found: dict[str, str] = {}
    for run_id in sources:
        waiting: dict[str, str] = {}
        key = run_id
        while key and key not in found and key not in waiting:
            waiting[key], key = _own_stamp(key, sources.get(key), snapshot)
        stamp = found.get(key, "")
        if key in waiting:  # in a circle, each run comes before all the others
            stamp = " ".join(waiting.values())
        for key, own in reversed(waiting.items()):
            stamp = found[key] = f"{zlib.crc32(ascii([own, stamp]).encode()):x}"
    return {run_id: found[run_id] for run_id in sources}


def _sources(run: Node, snapshot: Snapshot) -> list[str] | None:
    """The path of a run's `code.diff`, its base and its commits, if its edit needs other files.

    The list is empty for a run that has more to it, which must be looked at each time.
    """
    place, repro = _place(run), run.mapping("repro")
    name = as_text(repro.get("diff"))
    if place == IN_FILE:
        return []
    if place or not (name or ("exit_code" in repro and "commit" in repro)):
        return None
    if run.other_names:  # its attachments may lie under any of them
        return []
    commits = ascii([repro.get("commit"), repro.get("diff_base", 0)])
    return [snapshot.attachment(run, name) if name else "", _base_id(run, snapshot), commits]


def _own_stamp(node_id: str, sources: list[str] | None, snapshot: Snapshot) -> tuple[str, str]:
    """A stamp of what one node adds to an edit, and the id of the next that adds to it."""
    if sources:
        path, base, commits = sources
        return f"{snapshot.stamp(path) if path else ''} {base} {commits}", base
    node = snapshot.node(node_id)
    if node is None:
        return "", ""
    repro, place = node.mapping("repro"), _place(node)
    names = filter(None, [as_text(repro.get("diff")), IN_FILE if place == IN_FILE else ""])
    files = [snapshot.stamp(snapshot.attachment(node, name)) for name in names]
    base = "" if place else _base_id(node, snapshot)
    return ascii([place, repro, files, base, node.body]), base


def _place(run: Node) -> str:
    return as_text(run.mapping(OWN_KEY).get(EDIT[1]))


def _base_id(run: Node, snapshot: Snapshot) -> str:
    """The id that an executed run built on. An imported row's diff is its edit already."""
    if "exit_code" not in run.mapping("repro"):
        return ""
    return next(iter(run.targets(snapshot.config.words.rel.built_on)), "")


def _attached(run: Node, name: str, snapshot: Snapshot) -> str | None:
    try:
        data = snapshot.read(snapshot.attachment(run, name))
    except InvalidInput:
        return None
    return None if data is None else data.decode(errors="replace")


def _code_diff(run: Node, snapshot: Snapshot) -> str | None:
    """The diff that restores a run's code. A run that was executed on a clean commit has none."""
    repro = run.mapping("repro")
    if name := as_text(repro.get("diff")):
        return _attached(run, name, snapshot)
    return "" if "exit_code" in repro and "commit" in repro else None


def _derived_edit(run: Node, snapshot: Snapshot) -> list[Block] | None:
    """The edit of a run that holds none. That of each keep before it is needed too."""
    known: dict[str, list[Block] | None] = snapshot.keep("derived edits", dict)
    waiting = {run.id: run}
    base = _base_of(run, snapshot)
    while base and base.id not in known and not _place(base):
        if base.id in waiting:  # in a circle no run came first, so none has an edit
            return None
        waiting[base.id] = base
        base = _base_of(base, snapshot)
    for node in reversed(waiting.values()):
        known[node.id] = _beyond_its_base(node, snapshot, known)
    return known[run.id]


def _base_of(run: Node, snapshot: Snapshot) -> Node | None:
    base = _base_id(run, snapshot)
    return snapshot.node(base) if base else None


def _beyond_its_base(
    run: Node, snapshot: Snapshot, known: dict[str, list[Block] | None]
) -> list[Block] | None:
    """A run's `code.diff`, less what the run that it built on had not yet committed."""
    from knoten.text.diffs import blocks_of, overlap, without

    text, base = _code_diff(run, snapshot), _base_of(run, snapshot)
    if text is None:
        return None
    blocks = blocks_of(text)
    if base is None:
        return blocks
    ours, theirs = run.mapping("repro"), base.mapping("repro")
    if (ours.get("diff_base") or ours.get("commit")) != theirs.get("commit"):
        return blocks or None  # it is a diff from HEAD, which says nothing if it is empty
    if "diff_base" not in theirs:
        return without(blocks, blocks_of(_code_diff(base, snapshot) or ""))
    earlier = known.get(base.id) or []
    if _place(base):
        earlier = blocks_of(edit_text(base, snapshot) or "")
    # A loop may commit each edit before it runs, or only once it is kept. Only then is it in here.
    holds_it = any(overlap(block, other) for block in blocks for other in earlier)
    return without(blocks, earlier) if holds_it else blocks
