"""Removing an attachment from a node."""

from __future__ import annotations

from pathlib import Path

from knoten.console.command import Command
from knoten.daily.writing.attachments import Attachments, attachments_lines, image_markdown
from knoten.engine.call import Call
from knoten.engine.draft import Draft, refusing
from knoten.engine.operation import operation
from knoten.errors import InvalidInput, suggest
from knoten.model import names
from knoten.model.node import Node


@operation("detach", writes=True)
def detach(call: Call, node: str, file: str, *, dry_run: bool = False) -> Attachments:
    """Remove an attachment: the file, its entry, and its image in the body."""
    draft = Draft(call, dry_run)
    with refusing(node):
        owner = draft.before.require(node)
        name = _listed_name(owner, file)
        editor, listed = draft.edit(owner), owner.attachments
        while name in listed:
            editor.frontmatter.delete(("attachments", listed.index(name)))
            listed.remove(name)
        unescaped_image = f"![{name}](../{names.attachment_path(owner.id, name)})"
        for image in {image_markdown(owner, name), unescaped_image}:
            editor.remove_line(image, draft.words.heading.attachments)
        path = draft.before.attachment(owner, name)
        if draft.before.size(path) is not None:
            draft.put(path, None)
        return draft.submit(Attachments(owner.id, listed), [owner.id])


def _listed_name(owner: Node, file: str) -> str:
    """The name under which the node lists a file, which may be given by its path."""
    name = file if file in owner.attachments else Path(file).name
    if name not in owner.attachments:
        hint = suggest(name, owner.attachments)
        raise InvalidInput(f"'{owner.id}' has no attachment '{name}'", hint=hint)
    return name


COMMAND = Command(detach, attachments_lines)
