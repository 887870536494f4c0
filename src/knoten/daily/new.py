"""A node scaffolded with whatever the graph's rules demand of it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from knoten.console.command import Command, Flag
from knoten.console.flags import PARTITION
from knoten.console.prose import violations_under, write_report_lines
from knoten.daily.writing.content import set_fields, set_value
from knoten.engine.call import Call
from knoten.engine.draft import Draft, Written, refusing
from knoten.engine.operation import operation
from knoten.model.node import Node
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
    """The sections and fields that were given a TODO."""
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
        draft.submit(
            outcome, [id], excused=lambda found: found.node == id and found.rule in declared
        )
        outcome.unmet = draft.unmet
        return outcome


def scaffold(draft: Draft, node_id: str, editor: NodeEditor) -> list[str]:
    """Puts a TODO in each section and field that the rules demand, and gives their names."""
    node = draft.require(node_id)
    blanks = _blanks(draft, node)
    for heading, path in blanks:
        if heading:
            if node.section(heading) is None:
                editor.add_to_section(heading, PLACEHOLDER)
        elif lookup(editor.fields(), path) is None:
            set_value(editor, path, PLACEHOLDER)
    return [f"## {heading}" if heading else ".".join(path) for heading, path in blanks]


def _blanks(draft: Draft, node: Node) -> list[Blank]:
    demands = (demand for rule in draft.rules if rule.selects(node) for demand in rule.demands)
    blanks = [blank for demand in demands for blank in demand.blanks()]
    if node.type == draft.before.config.gate_type:
        blanks += [Blank(draft.words.heading.rule), Blank(draft.words.heading.reason)]
    return list(dict.fromkeys(blanks))


def _prose(result: Scaffolded) -> Iterator[str]:
    if result.diff is None:
        yield f"+ {result.path}  ({result.type}, {result.node_status})"
    if result.prefilled:
        yield f"  pre-filled for this graph's rules: {', '.join(result.prefilled)}"
    yield from violations_under("`knoten validate` fails until these are met:", result.unmet)
    yield from write_report_lines(result)


COMMAND = Command(
    new,
    _prose,
    help="Write a template for a node, with a TODO for each thing that this graph's rules demand.",
    flags={
        "status": Flag("The default is open."),
        "title": Flag("The claim, in one line."),
        "partition": PARTITION,
    },
)
