"""Finding a run's edit: the difference from the code of the run that it built on.

A run that `knoten: {edit: ...}` marks holds its edit, in its section "Edit" or in an attachment.
Any other run may have a `code.diff`, which restores its code, and its edit is derived from that.
"""

from __future__ import annotations

import re
import zlib

from knoten.errors import InvalidInput
from knoten.model.node import OWN_KEY, Node
from knoten.model.snapshot import Filter, Snapshot
from knoten.text.diffs import Block, as_diff, blocks_of, overlap, without
from knoten.text.values import as_text

EDIT = (OWN_KEY, "edit")
IN_SECTION, IN_FILE, EMPTY, UNKNOWN = "section", "edit.diff", "none", "unknown"
"""The values of `EDIT`."""

_FENCED = re.compile(r"(?ms)\A(`{3,})diff\r?\n(.*?)^\1")


def edit_text(run: Node, snapshot: Snapshot) -> str | None:
    """A run's edit as a diff. It is empty if the run changed nothing, and None if it is unknown."""
    place = _place(run)
    if place == IN_SECTION:
        return section_edit(run, snapshot.config.words.heading.edit)
    if place == IN_FILE:
        return _attached(run, IN_FILE, snapshot)
    if place:
        return "" if place == EMPTY else None
    blocks = _derived_edit(run, snapshot)
    if blocks is None:
        return None
    whole = _code_diff(run, snapshot) or ""
    return whole if blocks == blocks_of(whole) else as_diff(blocks)


def section_edit(run: Node, heading: str) -> str | None:
    """The edit that a node holds in its body, if it holds one."""
    fenced = _FENCED.match(run.section(heading) or "") if _place(run) == IN_SECTION else None
    return fenced[2] if fenced else None


def edit_stamps(snapshot: Snapshot) -> dict[str, str]:
    """For each run whose edit does not follow from its node alone, a stamp of what it does.

    The stamp differs whenever the edit may, so that what is derived from it can be cached.
    """

    def sources(run: Node) -> list[str] | None:
        place, repro = _place(run), run.mapping("repro")
        name = IN_FILE if place == IN_FILE else as_text(repro.get("diff"))
        was_executed = "exit_code" in repro and "commit" in repro
        if place not in ("", IN_FILE) or not (name or was_executed):
            return None
        path = snapshot.attachment(run, name) if name else ""
        base = _built_on(run, snapshot) if not place and was_executed else ""
        return [path, base, f"{repro.get('commit')} {repro.get('diff_base')}"]

    def stamps() -> dict[str, str]:
        runs = Filter(types=[snapshot.config.words.type.run])
        rows = snapshot.per_node("sources of edits", runs, sources)
        own = {
            key: f"{snapshot.stamp(row[0]) if row[0] else ''} {row}" for key, row in rows.items()
        }
        found: dict[str, str] = {}
        for key in sorted(rows):  # by id, a run comes after the one that it built on
            base = rows[key][1]
            stamp = f"{own[key]} {found.get(base) or own.get(base)}"
            found[key] = f"{zlib.crc32(stamp.encode(errors='replace')):x}"
        return found

    return snapshot.keep("stamps of edits", stamps)


def _place(run: Node) -> str:
    return as_text(run.mapping(OWN_KEY).get(EDIT[1]))


def _built_on(run: Node, snapshot: Snapshot) -> str:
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
    while (base := _base_of(waiting[next(reversed(waiting))], snapshot)) is not None:
        if base.id in known or base.id in waiting or _place(base):
            break
        waiting[base.id] = base
    for node in reversed(waiting.values()):
        known[node.id] = _beyond_its_base(node, snapshot, known)
    return known[run.id]


def _base_of(run: Node, snapshot: Snapshot) -> Node | None:
    """The run that an executed run built on. An imported row's diff is its edit already."""
    base = _built_on(run, snapshot) if "exit_code" in run.mapping("repro") else ""
    return snapshot.node(base) if base else None


def _beyond_its_base(
    run: Node, snapshot: Snapshot, known: dict[str, list[Block] | None]
) -> list[Block] | None:
    """A run's `code.diff`, less what the run that it built on had not yet committed."""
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
