"""Nodes and the links between them."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from knoten.text.document import Document
from knoten.text.markdown import find_section, first_paragraph, one_line, outline, unwrapped
from knoten.text.values import Value, as_text, comma_list, is_missing

OWN_KEY = "knoten"
"""The one frontmatter key under which knoten keeps what it records for its own use."""
ALIASES = (OWN_KEY, "aliases")
DELETED = (OWN_KEY, "deleted")
ORIGIN = (OWN_KEY, "origin")
CHECK, KILL_IF = "check", "kill_if"
"""The keys that hold an expression over results: a gate's, and a hypothesis's."""

_CAPTION_LENGTH = 100


class Link(NamedTuple):
    """A typed link. Any other keys that it was written with stay in its node's `fields`."""

    source: str
    rel: str
    to: str

    def other_end(self, node_id: str) -> str:
        return self.to if node_id == self.source else self.source


class Head(NamedTuple):
    """What a list shows of a node, which a snapshot can give without loading the node."""

    id: str
    type: str
    status: str
    title: str
    """The node's caption."""
    tags: list[str]
    created: str
    moved: str
    """The later of `created` and `updated`."""


class Node:
    """A parsed node. One with no `path` has no file, like a claim made in a commit."""

    def __init__(
        self,
        node_id: str,
        path: str | None,
        document: Document,
        aliases: Mapping[str, str] = MappingProxyType({}),
    ) -> None:
        """`aliases` has the id for each other name that a link's target may be written as."""
        self._aliases = aliases
        self.id = node_id
        self.path = path
        self.document = document
        self.fields = fields = document.fields
        self.title = document.title
        self.body = document.body
        self.type = as_text(fields.get("type"))
        self.status = as_text(fields.get("status"))
        self.links = [
            Link(node_id, as_text(link["rel"]), aliases.get(to := as_text(link["to"]), to))
            for link in self.listed("links")
            if isinstance(link, dict)
        ]

    @property
    def tags(self) -> list[str]:
        return [as_text(tag) for tag in self.listed("tags")]

    @property
    def attachments(self) -> list[str]:
        return [as_text(name) for name in self.listed("attachments")]

    @property
    def results(self) -> dict[str, Value]:
        return self.mapping("results")

    @property
    def other_names(self) -> list[str]:
        """The node's aliases: the ids that it had before."""
        return comma_list(self.mapping(OWN_KEY).get("aliases"))

    @property
    def origin(self) -> str:
        """For a node that is written in another kind of file, such as TeX, that file and line."""
        return as_text(self.mapping(OWN_KEY).get(ORIGIN[1]))

    @property
    def is_deleted(self) -> bool:
        """Whether it is softly deleted: its file stays and takes its id, but no snapshot has it."""
        return OWN_KEY in self.fields and bool(self.mapping(OWN_KEY).get(DELETED[1]))

    @property
    def caption(self) -> str:
        """What lists call the node: its title, or else the opening of its text, as for a note."""
        if self.title:
            return self.title
        sections = self.document.sections
        opening = first_paragraph(self.body[: sections[0].start] if sections else self.body)
        if not opening and sections and not self.status:  # a claim's headings say nothing of it
            opening = sections[0].heading
        return one_line(opening, _CAPTION_LENGTH)

    @property
    def head(self) -> Head:
        created, updated = (as_text(self.fields.get(key)) for key in ("created", "updated"))
        moved = max(created, updated)
        return Head(self.id, self.type, self.status, self.caption, self.tags, created, moved)

    def listed(self, key: str) -> list[Value]:
        """A key's value if that is a list, or else an empty one."""
        value = self.fields.get(key)
        return value if isinstance(value, list) else []

    def mapping(self, key: str) -> dict[str, Value]:
        """A key's value if that is a mapping, or else an empty one."""
        value = self.fields.get(key)
        return value if isinstance(value, dict) else {}

    def own_entries(self, key: str) -> list[dict[str, Value]]:
        """The mappings that knoten has listed under `knoten: {KEY: [...]}`."""
        entries = self.mapping(OWN_KEY).get(key)
        if not isinstance(entries, list):
            return []
        return [entry for entry in entries if isinstance(entry, dict)]

    def targets(self, rel: str) -> list[str]:
        return list(dict.fromkeys(link.to for link in self.links if link.rel == rel))

    def section(self, heading: str) -> str | None:
        found = find_section(self.document.sections, self.body, heading)
        return found.text(self.body) if found else None

    def says(self, heading: str, limit: int | None = None) -> str | None:
        """A section on one line, or None if it has nothing to say yet."""
        text = self.section(heading)
        return None if text is None or is_missing(text) else one_line(text, limit)

    def passage(self, heading: str) -> str | None:
        """A section as `says` gives it, except that code, tables and lists keep their lines."""
        text = self.section(heading)
        return None if text is None or is_missing(text) else unwrapped(text)

    def line(self, key: str) -> int:
        """The line of the file on which a top-level key stands, or else 1."""
        return self.document.lines.get(key, 1)

    def with_fields(self, **fields: Value) -> Node:
        document = self.document._replace(fields=self.fields | fields)
        return Node(self.id, self.path, document, self._aliases)

    def with_body(self, body: str) -> Node:
        document = self.document._replace(body=body, sections=outline(body).sections)
        return Node(self.id, self.path, document, self._aliases)
