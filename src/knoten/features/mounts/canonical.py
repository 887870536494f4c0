"""A graph's content with its style taken away: spelling, the order of keys and links, line ends."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Collection, Mapping
from typing import Any

from knoten.model.plain import plain
from knoten.text.files import unix_lines
from knoten.text.markdown import trim
from knoten.text.values import Value

_UNORDERED_FIELDS = ("links", "tags", "attachments")


def canonical(value: object) -> str:
    return json.dumps(plain(value), sort_keys=True, separators=(",", ":"))


def node_content(fields: Mapping[str, Value], body: str, *, without: Collection[str] = ()) -> str:
    """A node's canonical text. It leaves out the id, empty fields and those named in `without`."""
    kept: dict[str, Any] = {
        key: value
        for key, value in fields.items()
        if key not in ("id", *without) and value not in (None, [], {})
    }
    for key in _UNORDERED_FIELDS:
        if isinstance(kept.get(key), list):
            kept[key] = sorted(set(map(canonical, kept[key])))
    return canonical([kept, trim(unix_lines(body))])


def content_hash(contents: Mapping[str, str]) -> str:
    """One hash of many files, given the canonical text of each by its path."""
    digest = hashlib.sha256(b"knoten-bundle 1\n")
    for path in sorted(contents):
        digest.update(canonical([path, contents[path]]).encode() + b"\n")
    return f"sha256:{digest.hexdigest()}"
