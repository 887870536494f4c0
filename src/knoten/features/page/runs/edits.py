"""Runs' edits on the page. They are source code, so a page holds them only if it is asked to."""

from __future__ import annotations

import re
from typing import Any

from knoten.analysis.loops.runs import runs
from knoten.model.node import Node
from knoten.model.run_edits import edit_text, logged_edit, section_edit
from knoten.model.snapshot import Filter, Snapshot
from knoten.text.markdown import find_section

EDIT_BUDGET = 3_000_000
LONGEST_EDIT = 20_000
"""Both are in bytes."""
_FENCE = r"(?ms)^(`{3,})diff\r?\n.*?^\1`*"


def edits_data(snapshot: Snapshot, is_wanted: bool) -> dict[str, Any]:
    """The edits that fit, each with the number of lines cut from it, and the runs left out.

    Keeps get room first, and then the other runs, from the last step back.
    """
    every, kept = runs(snapshot), snapshot.config.words.outcome.kept
    nodes = snapshot.nodes(Filter(ids=list(every))) if every else []
    in_turn = sorted(nodes, key=lambda node: (node.status != kept, -every[node.id].step, node.id))
    shown, left_out, room = [], [], EDIT_BUDGET
    for node in in_turn:
        if not (edit := edit_text(node, snapshot)):
            continue
        text, lines_cut = _shortened(edit)
        size = len(_encoded(text))
        if is_wanted and size <= room:
            room -= size
            shown.append([node.id, text, lines_cut])
        else:
            left_out.append(node.id)
    return {"wanted": is_wanted, "budget": EDIT_BUDGET, "shown": shown, "leftOut": left_out}


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")


def _shortened(edit: str) -> tuple[str, int]:
    """The whole lines of an edit that fit its limit, and how many follow them."""
    whole = _encoded(edit.removesuffix("\n"))
    if len(whole) <= LONGEST_EDIT:
        return whole.decode(), 0
    start = whole[:LONGEST_EDIT].rpartition(b"\n")[0]
    return start.decode(), whole.count(b"\n") - start.count(b"\n")


def without_edit(node: Node, heading: str) -> Node:
    """A node less the edit that it holds: in a section, or where the first release imported it."""
    if logged_edit(node):
        logged = node.mapping("logged")
        node = node.with_fields(logged={key: logged[key] for key in logged if key != "diff"})
    if section_edit(node, heading) is None:
        return node
    section = find_section(node.document.sections, node.body, heading)
    assert section is not None
    after = re.sub(_FENCE, "", node.body[section.content :], count=1)
    return node.with_body(node.body[: section.start] + after)
