"""Moving nodes through their life."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from knoten.analysis.doubt import retractors
from knoten.analysis.runs import inherited_code
from knoten.daily.commit import next_step
from knoten.daily.writing.amend import record_amendment
from knoten.daily.writing.content import (
    Fields,
    Links,
    Sections,
    add_content,
    add_links,
    add_tags,
    link_pairs,
    set_fields,
)
from knoten.daily.writing.despite import stand_despite
from knoten.daily.writing.supersede import Compression, retire_targets
from knoten.engine.arguments import Words, several
from knoten.engine.call import Call
from knoten.engine.draft import Draft, Written, refusing
from knoten.engine.operation import operation
from knoten.errors import InvalidInput, suggest
from knoten.model.node import OWN_KEY, Node
from knoten.model.records import HELD, Hold
from knoten.model.validity import FROM, TO
from knoten.rules.record import check_edit
from knoten.text.editor import NodeEditor
from knoten.text.files import BOM
from knoten.text.values import is_missing


@dataclass
class Updated(Written):
    status: str
    """UPDATED, or DRY_RUN."""
    node: str
    """The first of `nodes`."""
    node_status: str
    nodes: list[str]
    next: str
    compressed: Compression | None = None


@operation("update", writes=True)
def update(
    call: Call,
    nodes: Words,
    *,
    status: str | None = None,
    title: str | None = None,
    append: str | None = None,
    sections: Sections | None = None,
    links: Links = (),
    valid_from: str | None = None,
    valid_to: str | None = None,
    unlink: Links = (),
    results: Fields | None = None,
    fields: Fields | None = None,
    tags: Words = (),
    despite: Mapping[str, str] | None = None,
    amend: str | None = None,
    dry_run: bool = False,
) -> Updated:
    """Change the status of one node or several, and add to them, as one change.

    A section that is missing, empty or TODO is filled, and any other is added to. `title` fills a
    missing or TODO title. A result that is on record cannot be changed. `despite` maps fallen nodes
    to the reason why these nodes stand without them. `valid_from` and `valid_to` say when the
    `links` hold. With the reason `amend`, results, title and sections replace what is there.
    """
    draft = Draft(call, dry_run)
    names = several(nodes)
    with refusing(names[0] if names else ""):
        if not names:
            raise InvalidInput("no node was named")
        if not any(
            [status, title, append, sections, links, unlink, results, fields, tags, despite]
        ) and not (valid_from or valid_to):
            hint = (
                "Give --status, --section, --append, --link, --unlink, --result, --field or --tag."
            )
            raise InvalidInput("there is nothing to change", hint=hint)
        olds = list({old.id: old for old in map(draft.before.require, names)}.values())
        for claim in (old for old in olds if old.path is None):
            drops_link = bool(unlink or despite)
            raise draft.has_no_file(claim, status, link_pairs(links), drops_link=drops_link)
        unlink = [(rel, draft.before.identify(to) or to) for rel, to in link_pairs(unlink)]
        _check_linked(olds, unlink)
        for fallen, reason in (despite or {}).items():
            stand_despite(draft, olds, fallen, reason)
        for old in olds:
            editor = draft.edit(old)
            _unlink(editor, old, unlink)
            set_fields(editor, {"status": status} if status else {})
            fill_title(editor, old, title if amend is None else None)
            editor.append((append or "").removeprefix(BOM))
            add_tags(editor, tags)
            add_links(editor, links, {FROM: valid_from, TO: valid_to}, draft.before)
            add_content(editor, results or {}, sections or {} if amend is None else {})
            set_fields(editor, fields or {})
            if amend is not None:
                record_amendment(draft, old, amend, title, sections or {})
            release_hold(editor, old, status)
            if "updated" not in (fields or {}):
                draft.stamp(old.id)
        compressed, edited = None, draft.after()
        for old in olds:
            new = draft.require(old.id)
            draft.objections += check_edit(old, new, draft.before, edited)
            if new.status == draft.words.status.alive:
                compressed = retire_targets(draft, new) or compressed
        ids = [old.id for old in olds]
        if status == draft.words.status.alive:
            call.notes += [
                f"{key} stays retracted for as long as {other} is alive and retracts it."
                for key, other in retractors(draft.after()).items()
                if key in ids
            ]
        if status == draft.words.status.retracted:
            call.notes += filter(None, [inherited_code(draft.before, olds[0].id, olds[0].status)])
        first = draft.require(ids[0])
        done = "DRY_RUN" if dry_run else "UPDATED"
        outcome = Updated(done, first.id, first.status, ids, next_step(first, draft), compressed)
        return draft.submit(outcome, ids)


def _check_linked(nodes: list[Node], unlink: Links) -> None:
    present = {f"{link.rel}={link.to}" for node in nodes for link in node.links}
    for rel, to in link_pairs(unlink):
        if (link := f"{rel}={to}") not in present:
            raise InvalidInput(
                f"there is no link {link} to remove", hint=suggest(link, sorted(present))
            )


def _unlink(editor: NodeEditor, node: Node, unlink: Links) -> None:
    unwanted = link_pairs(unlink)
    for position, link in reversed(list(enumerate(node.links))):
        if (link.rel, link.to) in unwanted:
            editor.frontmatter.delete(("links", position))


def release_hold(editor: NodeEditor, old: Node, status: str | None) -> None:
    if status not in (None, old.status) and Hold.of(editor.fields().get(OWN_KEY)):
        editor.frontmatter.delete(HELD)


def fill_title(editor: NodeEditor, node: Node, title: str | None) -> None:
    if title is None or title.strip() == node.title:
        return
    if not is_missing(node.title):
        raise InvalidInput(
            f"'{node.id}' has a title already, and what was claimed stays",
            hint="Mend a slip with --amend REASON. File a new claim as its own node, which may "
            "supersede or retract this one.",
        )
    editor.set_title(title)
