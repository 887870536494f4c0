"""A node file: YAML frontmatter between two fences, then a markdown body."""

from __future__ import annotations

import re
from typing import NamedTuple

from knoten.errors import InvalidInput
from knoten.text.files import refuse_conflict_markers, unix_lines
from knoten.text.markdown import Section, outline
from knoten.text.values import KeyPath, Value, scalar

NO_FRONTMATTER = "the file does not open with frontmatter"

_FENCES = (
    r"(?P<opening>---[ \t]*(?:\r\n?|\n))"
    r"(?P<frontmatter>(?:.*?[\r\n])??)"
    r"(?P<closing>---+[ \t]*(?:\r\n?|\n)?)"
)

_NAME_KEYS = ("id", "type", "status", "created", "updated")


class Document(NamedTuple):
    """A parsed node file. It depends on the file's content alone, so it is cached by content."""

    fields: dict[str, Value]
    lines: dict[str, int]
    body: str
    title: str
    sections: list[Section]


class Parts(NamedTuple):
    """The text of a node file, cut at its two fences. Joined, the parts give it back."""

    opening: str
    frontmatter: str
    closing: str
    body: str


def split(text: str) -> Parts:
    fences = re.match(_FENCES, text, re.DOTALL)
    if fences:
        return Parts._make([*fences.groups(), text[fences.end() :]])
    refuse_conflict_markers(text)
    if text.startswith("---"):
        raise InvalidInput(
            "the frontmatter is never closed", line=1, hint="End it with a line of three dashes."
        )
    raise InvalidInput(
        NO_FRONTMATTER,
        line=1,
        hint="Make its first line three dashes, then give `type: ...` and three dashes again. "
        "If it is a plain note, move it out of nodes/ and `knoten import` it.",
    )


def parse(text: str) -> Document:
    parts = split(unix_lines(text))
    refuse_conflict_markers(parts.frontmatter, first_line=2)
    title, sections, fences = outline(parts.body)
    refuse_conflict_markers(parts.body, parts.frontmatter.count("\n") + 3, code=fences)
    fields, lines = parse_frontmatter(parts.frontmatter, first_line=2)
    return Document(fields, lines, parts.body, title.heading if title else "", sections)


def parse_frontmatter(text: str, first_line: int = 1) -> tuple[dict[str, Value], dict[str, int]]:
    """The fields, and the line on which each one stands."""
    from knoten.text.yaml_read import read_yaml  # a warm read parses no YAML

    fields, lines = read_yaml(text, is_text=is_name, first_line=first_line)
    if fields is None:
        return {}, {}
    if not isinstance(fields, dict):
        raise InvalidInput("the frontmatter must be `key: value` lines", line=first_line)
    for key in _NAME_KEYS:  # read as text, though `null` and `~` still mean no value
        word = fields.get(key)
        if isinstance(word, str) and word and scalar(word) is None:
            fields[key] = None
    _check_links(fields.get("links"), lines)
    return fields, lines


def is_name(path: KeyPath) -> bool:
    """Whether the value at `path` names something, and so is text whatever it looks like."""
    match path:
        case (key,) if key in _NAME_KEYS:
            return True
        case ("properties", *_) | ("links", _, "metadata", *_):  # JSON, which has its own types
            return False
        case ("tags" | "attachments", _) | ("links", _, "rel" | "to"):
            return True
        case (*_, "commit") | (*_, "commit", int()):
            return True
    return False


def _check_links(links: Value, lines: dict[str, int]) -> None:
    hint = "Write each as `- {rel: prov:wasDerivedFrom, to: some-id}`."
    if not links:
        return
    if not isinstance(links, list):
        raise InvalidInput("`links` must be a list", line=lines.get("links"), hint=hint)
    for position, link in enumerate(links):
        if not (isinstance(link, dict) and _is_word(link.get("rel")) and _is_word(link.get("to"))):
            line = lines.get(f"links.{position}")
            raise InvalidInput("a link needs one `rel` and one `to`", line=line, hint=hint)


def _is_word(value: Value) -> bool:
    return value is not None and value != "" and not isinstance(value, list | dict)
