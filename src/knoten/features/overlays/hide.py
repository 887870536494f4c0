"""Hiding a parent's node in an overlay."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from knoten.console.command import Command
from knoten.console.prose import write_report_lines
from knoten.engine.arguments import Words, several
from knoten.engine.call import Call
from knoten.engine.draft import Draft, Written, refusing
from knoten.engine.operation import operation
from knoten.errors import InvalidInput


@dataclass
class Hidden(Written):
    nodes: list[str]


@operation("hide", writes=True)
def hide(call: Call, nodes: Words, *, dry_run: bool = False) -> Hidden:
    """In an overlay, go on as if these nodes, and the links to them, were not there."""
    draft, wanted = Draft(call, dry_run), several(nodes)
    with refusing(wanted[0] if wanted else ""):
        if not call.store.parent:
            hint = "Here, retract it. `knoten init NAME --overlay .` makes a scratch graph."
            raise InvalidInput("only an overlay can hide a node", hint=hint)
        if not wanted:
            raise InvalidInput("no node was named")
        hidden = {node.id: node for node in map(draft.before.require, wanted)}
        _remove_links_to(hidden.keys(), draft)
        for node in hidden.values():
            draft.remove(node)
            for name in node.attachments:
                draft.put(draft.before.attachment(node, name), None)
        return draft.submit(Hidden([*hidden]), [*hidden])


def _remove_links_to(hidden: Collection[str], draft: Draft) -> None:
    sources = {link.source for link in draft.before.links(targets=hidden)}
    for source in sources.difference(hidden):
        citer = draft.before.require(source)
        editor = draft.edit(citer)
        positions = [position for position, link in enumerate(citer.links) if link.to in hidden]
        for position in reversed(positions):
            editor.frontmatter.delete(("links", position))


def _prose(result: Hidden) -> Iterator[str]:
    if result.diff is None:
        yield from (f"- {node_id}" for node_id in result.nodes)
    yield from write_report_lines(result)


COMMAND = Command(hide, _prose)
