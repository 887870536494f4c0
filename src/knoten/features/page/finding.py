"""What the page filters and counts by, as `index` and `gates` have it."""

from __future__ import annotations

from knoten.analysis.doubt import challengers, in_question, retractors
from knoten.model.node import Node
from knoten.model.snapshot import Snapshot
from knoten.text.values import as_text


def filter_fields(node: Node, snapshot: Snapshot) -> dict[str, list[str]]:
    """What a node is filtered by, beside its type, status and tags.

    `marks` are what `index` prints in its badge. `causes` is there only if `cause` is a list.
    """
    is_withdrawn = node.id in snapshot.keep("retractors", lambda: retractors(snapshot))
    is_filed_so = node.status == snapshot.config.words.status.retracted
    marks = {
        "in question": node.id in in_question(snapshot),
        "challenged": node.id in challengers(snapshot),
        "retracted by another": is_withdrawn and not is_filed_so,
    }
    cause = node.fields.get("cause")
    causes = map(as_text, cause) if isinstance(cause, list) else ()
    return {
        "marks": [mark for mark, applies in marks.items() if applies],
        "causes": list(dict.fromkeys(filter(None, causes))),
    }


def gate_tally(node: Node, snapshot: Snapshot) -> list[int] | None:
    """How many claims survived a gate, and how many it killed. They need not be on the page."""
    if node.type != snapshot.config.gate_type:
        return None
    rel = snapshot.config.words.rel
    return [len(snapshot.citers(node.id, each)) for each in (rel.survived, rel.killed)]
