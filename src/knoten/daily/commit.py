"""Filing a node."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Unpack

from knoten.console.command import Command, Flag
from knoten.console.flags import PARTITION, SEMANTIC
from knoten.console.prose import write_report_lines
from knoten.daily.writing.content import Content, fill
from knoten.daily.writing.content_flags import ADDITION_FLAGS, FILE_FLAGS
from knoten.daily.writing.look_alikes import LookAlike, look_alikes, repetition_warning
from knoten.daily.writing.prose import compression_lines, look_alike_lines
from knoten.daily.writing.supersede import Compression, retire_targets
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
    partition: str | None = None,
    dry_run: bool = False,
    **content: Unpack[Content],
) -> Committed:
    """File a new node, if it keeps the graph's rules. It does not call git.

    `text` is a whole node file; `frontmatter` and `body` are its two halves. The other arguments
    add to these, or do without them. `valid_from` and `valid_to` say when the `links` hold.
    `partition` is the folder of `nodes/` to put it in.
    """
    draft = Draft(call, dry_run)
    draft.partition = partition or draft.partition
    with refusing(id):
        fill(start_node(draft, id, content), draft, content)
        return file_node(draft, id)


def start_node(draft: Draft, node_id: str, content: Content) -> NodeEditor:
    """Creates a node from the file or the halves that `content` gives, or else a blank one."""
    data = _node_file(content.get("frontmatter"), content.get("body"), content.get("text"))
    return draft.create(node_id, data)


def file_node(draft: Draft, node_id: str) -> Committed:
    """Submits a draft whose main business is one new node."""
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
    """What to type after a write to this node."""
    if node.status == draft.words.status.open:
        return f"When you know how it went: knoten update {shlex.quote(node.id)} --status ..."
    return "Save it with `knoten sync`; `knoten frontier` shows what is left."


def _node_file(frontmatter: str | None, body: str | None, text: str | None) -> bytes:
    if text is not None:
        if frontmatter is not None or body is not None:
            raise InvalidInput("give either a whole node, or its frontmatter and body")
        return encode(text.removeprefix(BOM))
    file = f"---\n{_checked_frontmatter(frontmatter or '')}---\n"
    prose = unix_lines((body or "").removeprefix(BOM))
    if prose.strip():
        file += f"\n{trim(prose)}\n"
    return encode(file)


def _checked_frontmatter(text: str) -> str:
    """The YAML as whole lines, without any `---` around it. It is an error if it is malformed."""
    fields = unix_lines(text.removeprefix(BOM))
    fields = re.sub(r"\A\s*---[ \t]*\n|^---\s*\Z", "", fields, flags=re.MULTILINE)
    try:
        refuse_conflict_markers(fields)
        parse_frontmatter(fields)
    except InvalidInput as error:
        error.path = "frontmatter"
        raise
    if fields and not fields.endswith("\n"):
        fields += "\n"
    return fields


def committed_lines(result: Committed) -> Iterator[str]:
    if result.diff is None:
        yield f"+ {result.path}"
    yield from compression_lines(result.compressed)
    yield from look_alike_lines(result.warning, result.similar)
    yield from write_report_lines(result)


COMMAND = Command(
    commit,
    committed_lines,
    help="""File a new node, if it keeps the graph's rules. This does not call git.

    --section, --link, --result, --field and --tag may be repeated.
    """,
    examples=['hyp-annealing --type hypothesis --status open --title "Annealing helps"'],
    flags={
        "type": Flag("Such as hypothesis, experiment or finding."),
        **ADDITION_FLAGS,
        **FILE_FLAGS,
        "partition": PARTITION,
        "semantic": SEMANTIC,
    },
)
