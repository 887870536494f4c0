"""Parsed files in the cache, keyed by their content."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Callable, Iterable
from typing import Any

from knoten import registry
from knoten.errors import InvalidInput
from knoten.model.config import CONFIG_FILE, Config
from knoten.model.memo import HasMemos
from knoten.model.vocabulary import Pack
from knoten.resources import resource
from knoten.store.source import digest
from knoten.text.document import Document, parse
from knoten.text.files import decode, refuse_conflict_markers, unix_lines
from knoten.text.markdown import Section
from knoten.text.values import KeyPath, Spelled, Value, leaves, lookup


class Documents(HasMemos):
    """The parsed node files and settings in the cache, which all views share."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def get(self, digest: str | None) -> Document | None:
        found = self._db.execute("SELECT fields, rest FROM documents WHERE digest = ?", [digest])
        row = found.fetchone()
        return unpack(*row) if row else None

    def add(self, digest: str, data: bytes) -> Document:
        """Parse a node's file and store it."""
        document = parse(decode(data))
        row = digest, _pack_value(document.fields), json.dumps(document[1:])
        self._db.execute("INSERT INTO documents VALUES (?, ?, ?)", row)
        return document

    def add_parsed(self, documents: Iterable[Document]) -> list[str]:
        """Store documents that come from no file, and give their digests."""
        dump = json.JSONEncoder(check_circular=False, separators=(",", ":")).encode
        packed = ((dump([document.fields]), dump(document[1:])) for document in documents)
        rows = [(digest(f"{fields}{rest}".encode()), fields, rest) for fields, rest in packed]
        self._db.executemany("INSERT OR IGNORE INTO documents VALUES (?, ?, ?)", rows)
        return [row[0] for row in rows]

    def drop_unused(self) -> None:
        """Delete the documents that no view uses, once they outnumber those in use.

        Waiting for that keeps the cost of an edit constant on average.
        """
        held, used = self._db.execute(
            "SELECT (SELECT count(*) FROM documents), (SELECT count(*) FROM nodes)"
        ).fetchone()
        if held > 2 * used + 100:
            self._db.execute(
                "DELETE FROM documents WHERE digest NOT IN"
                " (SELECT digest FROM files WHERE digest NOT NULL"
                "  UNION SELECT digest FROM claims"
                "  UNION SELECT digest FROM backlog WHERE digest NOT NULL)"
            )

    def pack(self, name: str) -> Pack:
        """A pack that comes with knoten."""

        def parse_pack() -> Pack:
            pack: Pack = self.settings(resource(registry.pack_file(name)).encode())[0]
            return pack

        return self.keep(name, parse_pack)

    def config(
        self,
        data: bytes,
        read: Callable[[str], bytes | None],
        overrides: dict[str, Value] | None = None,
    ) -> Config:
        """The config that this content of `graph.yaml` makes. `read` gives the graph's packs."""

        def load_pack(name: str) -> Pack | None:
            return self._own_pack(name, read) if "/" in name else self.pack(name)

        settings, lines = self.settings(data)
        if overrides and isinstance(settings, dict | None):
            settings = (settings or {}) | overrides
        return Config(settings, lines, load_pack)

    def _own_pack(self, path: str, read: Callable[[str], bytes | None]) -> Pack | None:
        try:
            data = read(path)
            if data is None:
                return None
            return self.settings(data)[0] or {}
        except InvalidInput as error:
            message = f"{path}:{error.line or 1}: {error.message}"
            raise InvalidInput(message, hint=error.hint) from None

    def settings(self, data: bytes) -> Any:
        """What `parse_settings` gives for this content, from the cache if it is there."""
        row = self._db.execute("SELECT parsed FROM settings WHERE source = ?", [data]).fetchone()
        if row:
            return unpack_value(row[0])
        settings, lines = parse_settings(data)
        parsed: Value = [settings, dict(lines)]
        self._db.execute("INSERT INTO settings VALUES (?, ?)", [data, _pack_value(parsed)])
        return parsed


def parse_settings(data: bytes) -> tuple[Value, dict[str, int]]:
    """The YAML of a config or a pack, and the line of each top-level key."""
    from knoten.text.yaml_read import read_yaml

    try:
        text = unix_lines(decode(data))
        refuse_conflict_markers(text)
        return read_yaml(text, is_text=_is_word)
    except InvalidInput as error:
        error.path = CONFIG_FILE
        raise


def _is_word(path: KeyPath) -> bool:
    """Whether a value is an item of a top-level list, such as a tag, and so always text."""
    return len(path) == 2 and isinstance(path[1], int)


def unpack(fields: str, rest: str) -> Document:
    """A document from the two columns in which it is stored."""
    lines, body, title, sections = load(rest)
    return Document(unpack_value(fields), lines, body, title, [Section(*row) for row in sections])


def _pack_value(value: Value) -> str:
    """JSON, followed by the spellings of the numbers that JSON would respell."""
    spelled = [(path, leaf.text) for path, leaf in leaves(value) if isinstance(leaf, Spelled)]
    return json.dumps([value, *spelled])


def unpack_value(packed: str) -> Any:
    value, *spelled = load(packed)
    for path, text in spelled:
        holder: Any = lookup(value, path[:-1])
        holder[path[-1]] = Spelled(text)
    return value


def load(text: str) -> Any:
    """JSON from the cache. If it does not parse, there is damage that SQLite missed."""
    try:
        return json.loads(text)
    except (ValueError, TypeError) as error:
        raise sqlite3.DatabaseError("damaged row") from error
