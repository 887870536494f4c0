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

_SETS = ("links", "tags", "attachments")


def canonical(value: object) -> str:
    return json.dumps(plain(value), sort_keys=True, separators=(",", ":"))


def node_content(fields: Mapping[str, Value], body: str, *, but: Collection[str] = ()) -> str:
    said: dict[str, Any] = {
        k: v for k, v in fields.items() if k not in ("id", *but) and v not in (None, [], {})
    }
    for key in _SETS:
        if isinstance(said.get(key), list):
            said[key] = sorted(set(map(canonical, said[key])))
    return canonical([said, trim(unix_lines(body))])


def content_hash(contents: Mapping[str, str]) -> str:
    """Of each file's canonical text, by its path."""
    digest = hashlib.sha256(b"knoten-bundle 1\n")
    for path in sorted(contents):
        digest.update(canonical([path, contents[path]]).encode() + b"\n")
    return f"sha256:{digest.hexdigest()}"
