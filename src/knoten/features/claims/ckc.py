"""What a Conventional Knowledge Commit says, in the words of the ckc pack."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from knoten.model.vocabulary import Pack
from knoten.text.commits import Header, Message, listed_ids, parse_message, squashed_parts

STATUS = "Status"
BREAKING = ("BREAKING CHANGE", "BREAKING-CHANGE")


class Edge(NamedTuple):
    footer: str
    target: str


class Statement:
    """One message, understood. Ids are as written, less their prefix."""

    __slots__ = (
        "breaking",
        "edges",
        "header",
        "kept",
        "message",
        "names",
        "skipped",
        "slugs",
        "status",
        "statuses",
    )

    def __init__(self, message: Message, header: Header) -> None:
        self.message = message
        self.header = header
        self.breaking = header.breaking
        self.status: str | None = None
        self.statuses: list[str] = []
        """Every `Status` footer's value, known or not."""
        self.names: list[str] = []
        self.slugs: list[str] = []
        self.edges: list[Edge] = []
        self.kept: list[tuple[str, str]] = []
        """Provenance, markers and any other footer."""
        self.skipped: list[Edge] = []
        """Items that cannot be ids."""

    def values(self, key: str) -> list[str]:
        return [value for footer, value in self.kept if footer == key]


class Dialect:
    def __init__(self, pack: Pack) -> None:
        self.pack = pack
        self.relations: dict[str, dict[str, str]] = pack["relation_footers"]
        self.does = {footer: traits["does"] for footer, traits in self.relations.items()}
        self.markers: dict[str, str | None] = pack["markers"]
        self.meanings: dict[str, str] = pack["meanings"]
        self.profiles: dict[str, Pack] = pack["profiles"]
        self.profile_of_type = {
            kind: name for name, p in self.profiles.items() for kind in p["types"]
        }
        self.knowledge_types = {*pack["shared_types"], *self.profile_of_type}
        self._prefixes = set(pack["id_prefixes"])
        self._id_footers = {*self.relations, *pack["name_footers"], pack["slug_footer"]}
        self.footers = [STATUS, *sorted(self._id_footers), *pack["text_footers"], *self.markers]
        self.effective_footers = {STATUS, *self._id_footers, *self.markers, *BREAKING}
        # A marker is one only in capitals: `ASSUMES` is prose, and `Assumes` is a relation.
        self._spelling = {key.lower(): key for key in self.footers if key not in self.markers}
        self._spelling |= {key: key for key in self.footers}

    def spelling(self, key: str) -> str:
        return self._spelling.get(key) or self._spelling.get(key.lower(), key)

    def bare_id(self, name: str) -> str:
        prefix, colon, rest = name.partition(":")
        return rest.strip() if colon and rest and prefix.lower() in self._prefixes else name

    def profile_of(self, status: str | None) -> str | None:
        named = (
            name for name, p in self.profiles.items() if (status or "").startswith(p["prefix"])
        )
        return next(named, None)

    def parse(self, text: str) -> Message:
        return parse_message(text, self._holds_ids)

    def statements(self, text: str) -> Iterator[Statement]:
        """What a commit says: nothing, one thing, or several if it is a squash."""
        parts = squashed_parts(text)
        for part in parts:
            message = self.parse(part)
            is_cover = part is parts[0] and len(parts) > 1 and not message.footers
            if message.header and not is_cover:
                yield self.understand(message, message.header)
            elif message.subject.startswith("Merge "):
                merge = self.understand(message, Header("merge", "", message.subject, False, False))
                if merge.names or merge.slugs:
                    yield merge

    def understand(self, message: Message, header: Header) -> Statement:
        statement = Statement(message, header)
        for written, value in message.footers:
            key = self.spelling(written)
            if key == STATUS:
                statement.statuses.append(value.lower())
            elif key in self._id_footers:
                self._take_ids(statement, key, value)
            else:
                statement.kept.append((key, value))
                statement.breaking |= key in BREAKING
        if statement.statuses:
            statement.status = first if (first := statement.statuses[0]) in self.meanings else None
        elif statement.kept:
            marked = (status for key, status in self.markers.items() if statement.values(key))
            statement.status = next(marked, None)
        return statement

    def _take_ids(self, statement: Statement, key: str, value: str) -> None:
        for item in listed_ids(value):
            name = self.bare_id(item) if ":" in item else item
            if " " in name or "#" in name or "://" in name or not name.isprintable():
                statement.skipped.append(Edge(key, item))
            elif key in self.relations:
                statement.edges.append(Edge(key, name))
            else:
                (statement.slugs if key == self.pack["slug_footer"] else statement.names).append(
                    name
                )

    def _holds_ids(self, key: str) -> bool:
        return (key := self.spelling(key)) == STATUS or key in self._id_footers
