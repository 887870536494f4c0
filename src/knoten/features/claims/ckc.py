"""Reading a Conventional Knowledge Commit (CKC): its status, its claims and their relations."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from knoten.model.vocabulary import Pack
from knoten.text.commits import Header, Message, listed_ids, parse_message, squashed_parts

STATUS = "Status"
BREAKING = ("BREAKING CHANGE", "BREAKING-CHANGE")

# What a relation footer does to the claim that it names.
DEPEND, CLOSE, BREAK, REPLACE = "depend", "close", "break", "replace"


class Edge(NamedTuple):
    """One id in a footer, such as `lemma-2` in `Depends-On: lemma-1, lemma-2`."""

    footer: str
    target: str


class Statement:
    """What one commit message says about claims. Ids are as written, less their prefix."""

    __slots__ = (
        "breaking",
        "edges",
        "header",
        "invalid_ids",
        "message",
        "names",
        "other_footers",
        "slugs",
        "status",
        "statuses",
    )

    def __init__(self, message: Message, header: Header) -> None:
        self.message = message
        self.header = header
        self.breaking = header.breaking
        """Whether it has a `!` or a `BREAKING CHANGE` footer."""
        self.status: str | None = None
        """The status that counts, if the vocabulary has it."""
        self.statuses: list[str] = []
        """Every `Status` footer's value, known or not."""
        self.names: list[str] = []
        """What a prover calls its claims, as in `Lean:`."""
        self.slugs: list[str] = []
        """The ids of its claims under `Claim-ID:`."""
        self.edges: list[Edge] = []
        self.other_footers: list[tuple[str, str]] = []
        """Provenance, markers and any other footer that holds no ids."""
        self.invalid_ids: list[Edge] = []
        """The items that cannot be ids, such as URLs."""

    def values(self, key: str) -> list[str]:
        """The texts under one of the other footers."""
        return [value for footer, value in self.other_footers if footer == key]


class Dialect:
    """The vocabulary of the ckc pack, and a parser of messages that use it."""

    def __init__(self, pack: Pack) -> None:
        self.pack = pack
        self.relations: dict[str, dict[str, str]] = pack["relation_footers"]
        self.effects = {footer: traits["does"] for footer, traits in self.relations.items()}
        self.markers: dict[str, str | None] = pack["markers"]
        """Footers such as `AXIOM` that admit a gap, each with the status that it implies."""
        self.meanings: dict[str, str] = pack["meanings"]
        self.profiles: dict[str, Pack] = pack["profiles"]
        self.profile_of_type = {
            kind: name for name, profile in self.profiles.items() for kind in profile["types"]
        }
        self.knowledge_types = {*pack["shared_types"], *self.profile_of_type}
        self._prefixes = set(pack["id_prefixes"])
        self._id_footers = {*self.relations, *pack["name_footers"], pack["slug_footer"]}
        self.footers = [STATUS, *sorted(self._id_footers), *pack["text_footers"], *self.markers]
        self.footers_with_effect = {STATUS, *self._id_footers, *self.markers, *BREAKING}
        # A marker is one only in capitals: `ASSUMES` is prose, and `Assumes` is a relation.
        self._spelling = {key.lower(): key for key in self.footers if key not in self.markers}
        self._spelling |= {key: key for key in self.footers}

    def spelling(self, key: str) -> str:
        """A footer's key as the vocabulary spells it. An unknown key stays as it is."""
        return self._spelling.get(key) or self._spelling.get(key.lower(), key)

    def bare_id(self, name: str) -> str:
        """An id without a prefix such as `lean:`."""
        prefix, colon, rest = name.partition(":")
        if colon and rest and prefix.lower() in self._prefixes:
            return rest.strip()
        return name

    def profile_of(self, status: str | None) -> str | None:
        for name, profile in self.profiles.items():
            if (status or "").startswith(profile["prefix"]):
                return name
        return None

    def breaking_footers(self, statement: Statement) -> list[str]:
        """The footers with which a statement breaks a claim, such as `Refutes`."""
        return [footer for footer, _ in statement.edges if self.effects[footer] == BREAK]

    def parse(self, text: str) -> Message:
        return parse_message(text, self._holds_ids)

    def statements(self, text: str) -> Iterator[Statement]:
        """What a commit says: nothing, one thing, or several if it is a squash."""
        parts = squashed_parts(text)
        for part in parts:
            message = self.parse(part)
            is_squash_title = part is parts[0] and len(parts) > 1 and not message.footers
            if message.header and not is_squash_title:
                yield self.interpret(message, message.header)
            elif message.subject.startswith("Merge "):
                merge = self.interpret(message, Header("merge", "", message.subject, False, False))
                if merge.names or merge.slugs:
                    yield merge

    def interpret(self, message: Message, header: Header) -> Statement:
        """Sorts a message's footers by what they mean."""
        statement = Statement(message, header)
        for written, value in message.footers:
            key = self.spelling(written)
            if key == STATUS:
                statement.statuses.append(value.lower())
            elif key in self._id_footers:
                self._add_ids(statement, key, value)
            else:
                statement.other_footers.append((key, value))
                if key in BREAKING:
                    statement.breaking = True
        if statement.statuses:
            if statement.statuses[0] in self.meanings:
                statement.status = statement.statuses[0]
        elif statement.other_footers:
            implied = (status for key, status in self.markers.items() if statement.values(key))
            statement.status = next(implied, None)
        return statement

    def _add_ids(self, statement: Statement, key: str, value: str) -> None:
        for item in listed_ids(value):
            name = self.bare_id(item) if ":" in item else item
            if " " in name or "#" in name or "://" in name or not name.isprintable():
                statement.invalid_ids.append(Edge(key, item))
            elif key in self.relations:
                statement.edges.append(Edge(key, name))
            elif key == self.pack["slug_footer"]:
                statement.slugs.append(name)
            else:
                statement.names.append(name)

    def _holds_ids(self, written: str) -> bool:
        key = self.spelling(written)
        return key == STATUS or key in self._id_footers
