"""An idea filed in one line, before it is lost."""

from __future__ import annotations

import re
import zlib

from knoten.console.command import Command, Flag
from knoten.console.flags import PARTITION, SEMANTIC
from knoten.daily.commit import Committed, committed_lines, file_node
from knoten.daily.new import scaffold
from knoten.daily.writing.content import Fields, Links, Sections, add_links, fill, set_fields
from knoten.daily.writing.content_flags import ADDITION_FLAGS
from knoten.engine.arguments import Words, several
from knoten.engine.call import Call
from knoten.engine.draft import Draft, refusing
from knoten.engine.operation import operation
from knoten.model.snapshot import Filter
from knoten.text.markdown import one_line
from knoten.text.terms import FUNCTION_WORDS

_INTUITION = "source-own-intuition"
_SLUG_LENGTH = 48


@operation("idea", writes=True)
def idea(
    call: Call,
    text: str,
    *,
    source: Words = (),
    sections: Sections | None = None,
    links: Links = (),
    fields: Fields | None = None,
    tags: Words = (),
    dry_run: bool = False,
) -> Committed:
    """File an open idea, derived from the graph's question and from `source` or own intuition.

    `sections`, `links`, `fields` and `tags` are as in `commit`.
    """
    draft = Draft(call, dry_run)
    words = draft.words
    title = one_line(text)
    node_id = _id_for(title, draft)
    with refusing(node_id):
        origins = _origins(draft, source)
        editor = draft.create(node_id)
        set_fields(
            editor, {"type": words.type.idea, "status": words.status.open, "created": draft.today}
        )
        editor.set_title(title)
        add_links(editor, {words.rel.derived: origins}, {}, draft.before)
        fill(editor, draft, {"sections": sections, "links": links, "fields": fields, "tags": tags})
        scaffold(draft, node_id, editor)
        return file_node(draft, node_id)


def _id_for(title: str, draft: Draft) -> str:
    """An id made of the title's words.

    Where the words do not tell two ideas apart, a hash does, so that clones never collide.
    """
    first, *rest = re.findall(r"[a-z0-9]+", title.lower()) or ["untitled"]
    unused = [word for word in rest if word not in FUNCTION_WORDS]
    slug = first
    while unused and len(slug) <= _SLUG_LENGTH:
        slug += f"-{unused.pop(0)}"
    node_id = f"idea-{slug[: 2 * _SLUG_LENGTH]}"
    namesake = draft.before.head(node_id)
    loses_letters = any(character.isalpha() and not character.isascii() for character in title)
    if unused or loses_letters or (namesake and namesake.title != title):
        return f"{node_id}-{zlib.crc32(title.encode(errors='replace')):08x}"
    return node_id


def _origins(draft: Draft, source: Words) -> list[str]:
    """What the idea derives from: the graph's question, if it has just one, and its sources."""
    questions = draft.before.ids(Filter(types=[draft.words.type.question]))
    sources = [draft.before.require(name).id for name in several(source)]
    if not sources:
        sources = [_own_intuition(draft)]
    return [*questions, *sources] if len(questions) == 1 else sources


def _own_intuition(draft: Draft) -> str:
    """The id of the source that stands for own intuition, which is created if need be.

    It is undated, so that two clones that each make it write the same bytes and merge.
    """
    if not draft.before.resolve(_INTUITION):
        note = f"Its source is {_INTUITION}, which is new too. --from names another."
        draft.call.notes.append(note)
        editor = draft.create(_INTUITION)
        fields = {"type": draft.words.type.source, "status": draft.words.status.alive}
        set_fields(editor, fields | {"origin": "own intuition"})
        editor.set_title("Own intuition")
    return _INTUITION


COMMAND = Command(
    idea,
    committed_lines,
    help="File an open idea in one line, linked to the question and to where it came from.",
    flags={
        "source": Flag("What prompted it.", "NODE", "--from"),
        **{key: ADDITION_FLAGS[key] for key in ("sections", "links", "fields", "tags")},
        "partition": PARTITION,
        "semantic": SEMANTIC,
    },
)
