"""How an entity or a note lies in its file: its name is the title, and its text is the rest."""

from __future__ import annotations

from typing import NamedTuple

from knoten.errors import InvalidInput
from knoten.model.node import Node
from knoten.text.files import unix_lines
from knoten.text.markdown import heading_line, outline
from knoten.text.values import as_text

LOCAL = "local"
"""The namespace, and the actor, of whoever names none."""
UNTITLED = "untitled"
"""Marks a note without a name, whose text has a heading that would pass for one."""


class NameAndText(NamedTuple):
    """The name and the text of an entity or a note, which together make its file's body."""

    name: str | None
    text: str

    @classmethod
    def of(cls, node: Node) -> NameAndText:
        body = node.body.removeprefix("\n")
        if not node.title or node.fields.get(UNTITLED):
            return cls(None, body.removesuffix("\n"))
        first, _, rest = body.lstrip("\n").partition("\n")
        if first.startswith("# ") and node.title in first:
            body = rest.removeprefix("\n")
        return cls(node.title, body.removesuffix("\n"))

    @property
    def body(self) -> str:
        text = f"\n{unix_lines(self.text)}\n" if self.text else ""
        if self.name is None:
            return text
        heading = f"\n{heading_line(1, self.name)}\n"
        title = outline(heading).title
        if not title or title.heading != self.name:
            raise InvalidInput(f"the name {self.name!r} must be one line of text")
        return heading + text

    @property
    def needs_marking(self) -> bool:
        """Whether the node must be marked `UNTITLED`."""
        return self.name is None and outline(self.body).title is not None


def namespace_of(node: Node) -> str:
    return as_text(node.fields.get("namespace")) or LOCAL
