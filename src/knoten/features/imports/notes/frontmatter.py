"""A note's own frontmatter, read as generously as the editors that write it."""

from __future__ import annotations

import re
from typing import NamedTuple

from knoten.errors import InvalidInput
from knoten.text.values import KeyPath, Value, as_text
from knoten.text.yaml_read import read_yaml

_FENCED = re.compile(r"\s*---[ \t]*\n((?:.*\n)*?)(?:---+|\.\.\.)[ \t]*(?:\n|\Z)")
_ENTRY = re.compile(r"(?m)^([^\s#:-][^:\n]*):(.*\n(?:[ \t-].*\n|\n)*)")
_TAGS_ENTRY = re.compile(r"(?im)^tags?:.*\n(?:[ \t-].*\n)*")
_NAMING_KEYS = ("title", "tags", "tag", "aliases", "alias")


class Frontmatter(NamedTuple):
    properties: dict[str, Value]
    unread: str = ""
    """The frontmatter as it was written, if `properties` does not hold all that it says."""


def split_frontmatter(text: str) -> tuple[Frontmatter, str]:
    """A note's frontmatter and its body. Prose between two rules is part of the body."""
    fenced = _FENCED.match(text)
    frontmatter = _read(fenced[1]) if fenced else None
    if fenced and frontmatter:
        return frontmatter, text[fenced.end() :]
    return Frontmatter({}), text


def _read(written: str) -> Frontmatter | None:
    if not written.strip():
        return Frontmatter({})
    # To YAML, the `#` in `tags: #a #b` would open a comment.
    text = _TAGS_ENTRY.sub(lambda entry: re.sub(r"(?<=[\s\[,])#(?=\w)", "", entry[0]), written)
    properties = _mapping(text)
    if properties is not None:
        return Frontmatter(properties, written if _has_comment(text, properties) else "")
    if not _ENTRY.match(text.lstrip()):
        return None
    salvaged: dict[str, Value] = {}
    for entry in _ENTRY.finditer(text):
        salvaged |= _mapping(entry[0]) or {entry[1]: entry[2].strip()}
    return Frontmatter(salvaged, written)


def _mapping(text: str) -> dict[str, Value] | None:
    """The YAML mapping that a text is, or None if it is anything else."""
    try:
        value = read_yaml(text, is_text=_is_name).value
    except InvalidInput:
        return None
    if not isinstance(value, dict):
        return None
    return {key: _with_wikilinks(item) for key, item in value.items()}


def _is_name(path: KeyPath) -> bool:
    return bool(path) and str(path[0]).lower() in _NAMING_KEYS


def _with_wikilinks(value: Value) -> Value:
    """A value in which each `[[name]]` without quotes, a list in a list to YAML, is text again."""
    match value:
        case [[str(), *_] as words]:
            return f"[{as_text(words)}]"
        case list():
            return [_with_wikilinks(item) for item in value]
    return value


def _has_comment(text: str, properties: dict[str, Value]) -> bool:
    values = as_text(properties)
    return any(found not in values for found in re.findall(r"(?<!\S)#[ \t]*\w+", text))
