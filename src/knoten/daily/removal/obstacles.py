"""What keeps a node from being removed, apart from the record: where it lives, holds and links."""

from __future__ import annotations

import shlex
from collections import defaultdict
from collections.abc import Collection, Iterator

from knoten.console.prose import some
from knoten.daily.removal.protection import retract_command
from knoten.engine.draft import Draft
from knoten.errors import InvalidInput
from knoten.model.holds import Hold
from knoten.model.node import OWN_KEY, Link, Node
from knoten.model.snapshot import Filter
from knoten.model.violation import Refused, Violation
from knoten.store.folder import Folder
from knoten.store.git.repository import Repository

_MOST_NAMED = 10


def check_removable(draft: Draft, node: Node) -> None:
    """Refuses a node that is not this graph's own file, or that someone else is working on."""
    if node.path is None and not draft.config.mount_of(node.id):
        raise draft.no_file_error(node, draft.words.status.retracted)
    draft.edit(node)  # which refuses a mounted node
    if _is_inherited(draft, node):
        raise InvalidInput(
            f"'{node.id}' belongs to the parent of this overlay",
            hint=f"To go on without it here: knoten hide {shlex.quote(node.id)}",
        )
    hold = Hold.of(node.fields.get(OWN_KEY))
    if hold and hold.lasts_at(draft.time) and hold.by != _own_name(draft):
        raise InvalidInput(
            f"'{node.id}' is held by {hold.by} until {hold.until}",
            hint=f"Wait until then, or ask them to: knoten take {shlex.quote(node.id)} --release",
        )


def _is_inherited(draft: Draft, node: Node) -> bool:
    parent = draft.call.store.parent
    if parent is None:
        return False
    folder = (node.path or "").rpartition("/")[0]
    paths = (f"{folder}/{name}.md" for name in (node.id, *node.other_names))
    return any(Folder(parent).size(path) is not None for path in paths)


def _own_name(draft: Draft) -> str | None:
    """The name in which `take` would hold a node."""
    workspace = draft.call.workspace
    return workspace.actor or Repository(workspace.root).user()


def links_from_others(draft: Draft, ids: Collection[str]) -> list[Link]:
    """The links to these nodes, from the files that would stay."""
    links = [link for link in draft.before.links(targets=ids) if link.source not in ids]
    sources = draft.before.nodes(Filter({link.source for link in links}))
    with_files = {node.id for node in sources if node.path}
    return [link for link in links if link.source in with_files]


def still_linked(draft: Draft, links: list[Link]) -> Refused:
    """The refusal to leave links that lead nowhere, with the commands that clear the way."""
    citers: dict[str, dict[str, None]] = defaultdict(dict)
    for link in links:
        citers[link.to][link.source] = None
    reasons = [
        Violation.on(
            draft.before.require(target),
            "dangling-edge",
            f"Links to it would lead nowhere: from {some([*sources], _MOST_NAMED)}.",
        )
        for target, sources in citers.items()
    ]
    hint = "\n".join(["Nothing was removed.", *_ways_on(draft, links)])
    return Refused.because(reasons[0].node, reasons, hint)


def _ways_on(draft: Draft, links: list[Link]) -> Iterator[str]:
    if bases := _runs_built_on(draft, links):
        yield (
            "Later runs were measured against it, so remove them with it, or retract it: "
            + retract_command(draft, bases)
        )
        return
    shown = links[:_MOST_NAMED]
    words = ["knoten", "update", *dict.fromkeys(link.source for link in shown)]
    for pair in dict.fromkeys(f"{link.rel}={link.to}" for link in shown):
        words += ["--unlink", pair]
    yield f"Remove those nodes with it, or drop their links: {shlex.join(words)}"
    if len(links) > len(shown):
        yield f"Then run this again, for the other {len(links) - len(shown)}."


def _runs_built_on(draft: Draft, links: list[Link]) -> list[Node]:
    """The runs that later ones built on. Without that link, their edits would have no base."""
    words = draft.words
    runs = set(draft.before.ids(Filter(types=[words.type.run])))
    bases = {
        link.to
        for link in links
        if link.rel == words.rel.built_on and {link.source, link.to} <= runs
    }
    return list(draft.before.nodes(Filter(bases)))
