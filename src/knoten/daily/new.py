"""A node scaffolded with whatever the graph's rules demand of it."""

from __future__ import annotations

from dataclasses import dataclass, field

from knoten.daily.writing.content import set_fields, set_value
from knoten.engine.call import Call
from knoten.engine.draft import Draft, Written, refusing
from knoten.engine.operation import operation
from knoten.model.violation import Violation
from knoten.rules.demands.base import Blank
from knoten.text.editor import NodeEditor
from knoten.text.values import PLACEHOLDER, lookup


@dataclass
class Scaffolded(Written):
    node: str
    path: str | None
    type: str
    node_status: str
    prefilled: list[str]
    unmet: list[Violation] = field(default_factory=list)
    """Demands that `validate` will fail on until they are met."""


@operation("new", writes=True)
def new(
    call: Call,
    type: str,
    id: str,
    *,
    status: str | None = None,
    title: str | None = None,
    dry_run: bool = False,
) -> Scaffolded:
    """Write a node, open by default, with a TODO for each thing that the rules demand."""
    draft = Draft(call, dry_run)
    with refusing(id):
        editor = draft.create(id)
        status = status or draft.words.status.open
        set_fields(editor, {"id": id, "type": type, "status": status, "created": draft.today})
        editor.set_title(title or PLACEHOLDER)
        prefilled = scaffold(draft, id, editor)
        declared = {rule.id for rule in draft.rules}
        outcome = Scaffolded(id, draft.after().path(id), type, status, prefilled)
        draft.submit(outcome, [id], lambda found: found.node == id and found.rule in declared)
        outcome.unmet = draft.unmet
        return outcome


def scaffold(draft: Draft, node_id: str, editor: NodeEditor) -> list[str]:
    """Leave a placeholder for each blank, and name them."""
    node = draft.require(node_id)
    demands = (demand for rule in draft.rules if rule.selects(node) for demand in rule.demands)
    blanks: dict[Blank, None] = {blank: None for demand in demands for blank in demand.blanks()}
    if node.type == draft.before.config.gate_type:
        blanks |= dict.fromkeys(
            [Blank(draft.words.heading.rule), Blank(draft.words.heading.reason)]
        )
    for heading, path in blanks:
        if heading:
            editor.add_to_section(heading, PLACEHOLDER)
        elif lookup(editor.fields(), path) is None:
            set_value(editor, path, PLACEHOLDER)
    return [f"## {heading}" if heading else ".".join(path) for heading, path in blanks]
