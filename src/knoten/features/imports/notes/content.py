"""The part of a node that comes from its note, and that the next import may replace."""

from __future__ import annotations

import functools
import posixpath
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from knoten.features.imports.notes.declare import CITES, MENTIONS, RELATIONS
from knoten.features.imports.notes.markup import convert, wikilinks_in
from knoten.features.imports.notes.note import Note, checksum
from knoten.features.imports.notes.targets import Target, Targets
from knoten.features.imports.notes.vault import IMAGE_SUFFIXES, Images
from knoten.model import names
from knoten.model.change import without_carriage_returns
from knoten.model.identity import folded
from knoten.model.node import Node
from knoten.model.snapshot import Snapshot
from knoten.text.files import encode
from knoten.text.values import Value, as_text, leaves

# The places in a body at which `rename` mends an id.
_ID_IN_BODY = re.compile(rf"(?<={names.ATTACHMENTS}/)[\w-]+(?=/)|(?<=[(/])[\w-]+(?=\.md[#)])")


@dataclass
class Content:
    tags: list[str]
    aliases: Value
    properties: Value
    links: list[dict[str, Value]]
    images: dict[str, bytes]
    """By the name under which each is attached."""
    body: str

    @classmethod
    def of(cls, node: Node, snapshot: Snapshot) -> Content:
        """What a node has now in the places that an import fills."""
        links = [link for link in node.listed("links") if isinstance(link, dict)]
        return cls(
            node.tags,
            node.fields.get("aliases"),
            node.fields.get("properties"),
            [link for link in links if link["rel"] in RELATIONS],
            {
                name: snapshot.read(snapshot.attachment(node, name)) or b""
                for name in node.attachments
            },
            node.body.strip("\n"),
        )

    def fields(self) -> dict[str, Value]:
        return {
            "tags": [*self.tags],
            "aliases": self.aliases,
            "properties": self.properties,
            "links": [*self.links],
            "attachments": [*self.images],
        }


class Checksums:
    """Checksums of contents. Renaming a node changes none, though it mends links and paths."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._first_id = functools.cache(self._find_first_id)

    def of(self, content: Content) -> str:
        links: Value = [
            link | {"to": self._first_id(as_text(link["to"]))} for link in content.links
        ]
        fields = content.fields() | {"links": links}
        parts = [as_text(value or None) for value in fields.values()]
        parts += [checksum(without_carriage_returns(data)) for data in content.images.values()]
        parts.append(_ID_IN_BODY.sub(lambda found: self._first_id(found[0]), content.body))
        return checksum(encode("\n".join(parts)))

    def _find_first_id(self, name: str) -> str:
        node = self._snapshot.node(self._snapshot.resolve(name) or name)
        return next(iter(node.other_names), node.id) if node else name


class NoteLinker:
    """Makes the content for one note, and lists what the note refers to in vain."""

    def __init__(
        self, path: str, own: Target, targets: Targets, images: Images, held: dict[str, bytes]
    ) -> None:
        """`held` has the images that its node carries already, which outlast their files."""
        self._path, self._own, self._targets, self._finder = path, own, targets, images
        self._held = held
        self._links: dict[tuple[str, str], dict[str, Value]] = {}
        self._tags: dict[str, str] = {}
        self._images: dict[str, bytes] = {}
        self._image_names: dict[Path, str] = {}
        self.broken_links: list[str] = []
        self.unknown_keys: list[str] = []

    def content(self, note: Note, spellings: dict[str, str]) -> Content:
        """`spellings` has the tags that the graph declares, by their folded form."""
        for name in note.tags:
            self.tag(name)
        for (key, *_), value in leaves(note.properties):
            for target in wikilinks_in(as_text(value)):
                self.link(target, is_wikilink=True, label=str(key))
        body = convert(note.body, self)
        tags = [spellings.get(key, name) for key, name in self._tags.items()]
        images = dict(sorted(self._images.items()))
        return Content(
            tags, [*note.aliases], note.properties, [*self._links.values()], images, body
        )

    def tag(self, name: str) -> None:
        self._tags.setdefault(folded(name), name)

    def link(self, target: str, *, is_wikilink: bool, label: str = "") -> str | None:
        if target.lower().endswith(IMAGE_SUFFIXES) and (name := self._attach(target)):
            return self._address(names.attachment_path(self._own.id, name))
        if found := self._targets.note(target, self._path, is_wikilink=is_wikilink):
            return self._add_link(MENTIONS, found, label)
        if is_wikilink and target.startswith("@"):
            return self.cite(target[1:], is_certain=True)
        self.broken_links.append(target)
        return None

    def cite(self, key: str, *, is_certain: bool) -> str | None:
        if found := self._targets.source(key):
            return self._add_link(CITES, found)
        if is_certain:
            self.unknown_keys.append(key)
        return None

    def _add_link(self, rel: str, target: Target, label: str = "") -> str:
        if target.id != self._own.id:
            link = self._links.setdefault((rel, target.id), {"rel": rel, "to": target.id})
            if label:
                link.setdefault("label", label)
        return self._address(target.path)

    def _address(self, path: str) -> str:
        return quote(posixpath.relpath(f"/{path}", posixpath.dirname(f"/{self._own.path}")))

    def _attach(self, target: str) -> str | None:
        """Takes an image along, and gives its name as an attachment."""
        name = _portable(posixpath.basename(target))
        file = self._finder.find(target, self._path)
        if file is None:
            if name not in self._held:
                return None
            self._images.setdefault(name, self._held[name])
            return name
        if file not in self._image_names:
            data = file.read_bytes()
            if folded(name) in map(folded, self._images):
                name = f"{checksum(data)[:6]}-{name}"
            self._image_names[file], self._images[name] = name, data
        return self._image_names[file]


def _portable(name: str) -> str:
    """A file's name as every system can hold it."""
    name = re.sub(r'[<>:"\\|?*\x00-\x1f]|^\.', "_", name)
    return f"_{name}" if names.unportable(name) else name
