"""Filing a node."""

from __future__ import annotations

import re
import shlex
from dataclasses import dataclass

from knoten.daily.writing.content import (
    Content,
    Fields,
    Links,
    Sections,
    fill,
)
from knoten.daily.writing.look_alikes import LookAlike, look_alikes, repetition_warning
from knoten.daily.writing.supersede import Compression, retire_targets
from knoten.engine.arguments import Words
from knoten.engine.call import Call
from knoten.engine.draft import Draft, Written, refusing
from knoten.engine.operation import operation
from knoten.errors import InvalidInput
from knoten.model.node import Node
from knoten.text.document import parse_frontmatter
from knoten.text.editor import NodeEditor
from knoten.text.files import BOM, encode, refuse_conflict_markers, unix_lines
from knoten.text.markdown import trim


@dataclass
class Committed(Written):
    status: str
    """COMMITTED, or DRY_RUN."""
    node: str
    path: str | None
    graph_size: int
    next: str
    compressed: Compression | None = None
    similar: list[LookAlike] | None = None
    warning: str | None = None


@operation("commit", writes=True)
def commit(
    call: Call,
    id: str,
    *,
    type: str | None = None,
    status: str | None = None,
    title: str | None = None,
    sections: Sections | None = None,
    links: Links = (),
    valid_from: str | None = None,
    valid_to: str | None = None,
    results: Fields | None = None,
    fields: Fields | None = None,
    tags: Words = (),
    frontmatter: str | None = None,
    body: str | None = None,
    text: str | None = None,
    partition: str | None = None,
    dry_run: bool = False,
) -> Committed:
    """File a new node, if it keeps the graph's rules. It does not call git.

    `text` is a whole node file; `frontmatter` and `body` are its two halves. The other arguments
    add to these, or do without them. `valid_from` and `valid_to` say when the `links` hold.
    `partition` is the folder of `nodes/` to put it in.
    """
    draft = Draft(call, dry_run)
    draft.partition = partition or draft.partition
    content = Content(
        type=type, status=status, title=title, sections=sections, results=results, fields=fields,
        links=links, valid_from=valid_from, valid_to=valid_to, tags=tags,
        frontmatter=frontmatter, body=body, text=text,
    )  # fmt: skip
    with refusing(id):
        fill(start_node(draft, id, content), draft, content)
        return file_node(draft, id)


def start_node(draft: Draft, node_id: str, content: Content) -> NodeEditor:
    data = _node_file(content.get("frontmatter"), content.get("body"), content.get("text"))
    return draft.create(node_id, data)


def file_node(draft: Draft, node_id: str) -> Committed:
    """Submit a draft whose main business is one new node."""
    node = draft.require(node_id)
    compressed = None if node.status in draft.words.fallen else retire_targets(draft, node)
    outcome = Committed(
        "DRY_RUN" if draft.dry_run else "COMMITTED",
        node.id,
        node.path,
        draft.after().count(),
        next_step(node, draft),
        compressed,
    )
    draft.submit(outcome, [node.id])
    outcome.similar = look_alikes(node, draft.before) or None
    outcome.warning = repetition_warning(outcome.similar)
    return outcome


def next_step(node: Node, draft: Draft) -> str:
    if node.status == draft.words.status.open:
        return f"When you know how it went: knoten update {shlex.quote(node.id)} --status ..."
    return "Save it with `knoten sync`; `knoten frontier` shows what is left."


def _node_file(frontmatter: str | None, body: str | None, text: str | None) -> bytes:
    if text is not None:
        if frontmatter is not None or body is not None:
            raise InvalidInput("give either a whole node, or its frontmatter and body")
        return encode(text.removeprefix(BOM))
    fields, prose = (unix_lines((half or "").removeprefix(BOM)) for half in (frontmatter, body))
    fields = re.sub(r"\A\s*---[ \t]*\n|^---\s*\Z", "", fields, flags=re.MULTILINE)
    try:
        refuse_conflict_markers(fields)
        parse_frontmatter(fields)
    except InvalidInput as error:
        error.path = "frontmatter"
        raise
    fields += "\n" * (fields[-1:] not in ("", "\n"))
    return encode(f"---\n{fields}---\n" + (f"\n{trim(prose)}\n" if prose.strip() else ""))
