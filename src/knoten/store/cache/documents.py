"""Parsed files in the cache, keyed by their content."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Callable, Iterable
from typing import Any

from knoten import registry
from knoten.errors import InvalidInput
from knoten.model.config import CONFIG_FILE, Config
from knoten.model.vocabulary import Pack
from knoten.resources import resource
from knoten.store.source import digest
from knoten.text.document import Document, parse
from knoten.text.files import decode, refuse_conflict_markers, unix_lines
from knoten.text.markdown import Section
from knoten.text.values import KeyPath, Spelled, Value, leaves, lookup


class Documents:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._packs: dict[str, Pack] = {}

    def get(self, digest: str | None) -> Document | None:
        found = self._db.execute("SELECT fields, rest FROM documents WHERE digest = ?", [digest])
        row = found.fetchone()
        return unpack(*row) if row else None

    def add(self, digest: str, data: bytes) -> Document:
        document = parse(decode(data))
        row = digest, _pack_value(document.fields), json.dumps(document[1:])
        self._db.execute("INSERT INTO documents VALUES (?, ?, ?)", row)
        return document

    def keep(self, documents: Iterable[Document]) -> list[str]:
        """Store documents that come from no file, and give their digests."""
        dump = json.JSONEncoder(check_circular=False, separators=(",", ":")).encode
        packed = ((dump([document.fields]), dump(document[1:])) for document in documents)
        rows = [(digest(f"{fields}{rest}".encode()), fields, rest) for fields, rest in packed]
        self._db.executemany("INSERT OR IGNORE INTO documents VALUES (?, ?, ?)", rows)
        return [row[0] for row in rows]

    def drop_unused(self) -> None:
        """Once they outnumber those in use, which keeps the cost of an edit constant on average."""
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
        if name not in self._packs:
            self._packs[name] = self.settings(resource(registry.pack_file(name)).encode())[0]
        return self._packs[name]

    def config(self, data: bytes, read: Callable[[str], bytes | None]) -> Config:
        """`read` gives the graph's other files."""

        def pack(name: str) -> Pack | None:
            if "/" not in name:
                return self.pack(name)
            try:
                return None if (own := read(name)) is None else self.settings(own)[0] or {}
            except InvalidInput as error:
                raise InvalidInput(
                    f"{name}:{error.line or 1}: {error.message}", hint=error.hint
                ) from None

        settings, lines = self.settings(data)
        return Config(settings, lines, pack)

    def settings(self, data: bytes) -> Any:
        row = self._db.execute("SELECT parsed FROM settings WHERE source = ?", [data]).fetchone()
        if row:
            return unpack_value(row[0])
        settings, lines = parse_settings(data)
        parsed: Value = [settings, dict(lines)]
        self._db.execute("INSERT INTO settings VALUES (?, ?)", [data, _pack_value(parsed)])
        return parsed


def parse_settings(data: bytes) -> tuple[Value, dict[str, int]]:
    from knoten.text.yaml_read import read_yaml

    try:
        text = unix_lines(decode(data))
        refuse_conflict_markers(text)
        return read_yaml(text, is_text=_is_word)
    except InvalidInput as error:
        error.path = CONFIG_FILE
        raise


def _is_word(path: KeyPath) -> bool:
    return len(path) == 2 and isinstance(path[1], int)


def unpack(fields: str, rest: str) -> Document:
    lines, body, title, sections = load(rest)
    return Document(unpack_value(fields), lines, body, title, [Section(*at) for at in sections])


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
