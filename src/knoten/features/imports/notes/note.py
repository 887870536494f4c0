"""One markdown file, read into its title, tags, aliases, properties and body."""

from __future__ import annotations

import hashlib
import re
import unicodedata
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from knoten.errors import InvalidInput
from knoten.features.imports.notes.frontmatter import split_frontmatter
from knoten.text.files import SIZE_LIMIT, decode_any_size, encode, unix_lines
from knoten.text.markdown import fenced, heading_line, one_line, outline, trim
from knoten.text.values import Value, as_text, comma_list, leaves

KEEP_OUT = "knoten: false"
"""The line of frontmatter that keeps a note out of every import."""

_DAY = r"\d{4}-\d\d-\d\d"
_DATED = r"\d+[-./]\d+[-./]\d+|\b(?:19|20)\d\d\b"
_DATE_KEYS = ("created", "date", "date created", "created_at")


@dataclass
class Note:
    """A note as its file has it. Its links are still as they were written."""

    file: Path
    checksum: str
    title: str
    body: str
    """It always has the title as its first `#` heading."""
    tags: list[str]
    """Those of the frontmatter."""
    aliases: list[str]
    properties: dict[str, Value]
    """The rest of the frontmatter."""
    day: str | None
    """The day on which it was written, if its frontmatter or its name says so."""


def checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]


def read_note(file: Path) -> Note:
    text = _text_of(file)
    frontmatter, body = split_frontmatter(text)
    properties = dict(frontmatter.properties)
    if as_text(properties.get("knoten")).lower() in ("false", "no"):
        raise InvalidInput(f"a note marked `{KEEP_OUT}`", hint="Delete that line to import it.")
    tags = [tag for value in _take(properties, "tags", "tag") for tag in _tags(value)]
    aliases = [name for value in _take(properties, "aliases", "alias") for name in _names(value)]
    name = one_line(unicodedata.normalize("NFC", file.stem)) or "Untitled"
    title, body = _with_title(trim(body), _stated_title(properties), name)
    if frontmatter.unread:
        body += f"\n\n{fenced(frontmatter.unread.rstrip(), 'yaml')}"
    day = _day(properties, name)
    return Note(file, checksum(encode(text)), title, body, tags, aliases, properties, day)


def _text_of(file: Path) -> str:
    if re.search("[\ud800-\udfff]", str(file)):
        raise InvalidInput("its name is not UTF-8", hint="Rename it.")
    with file.open("rb") as stream:
        data = stream.read(SIZE_LIMIT + 1)
    if len(data) > SIZE_LIMIT:
        raise InvalidInput("the note is larger than the limit of 4 MiB", hint="Split it.")
    text = decode_any_size(data)
    if "\0" in text:
        raise InvalidInput("the text is not UTF-8", hint="Save it as UTF-8.")
    return unix_lines(text)


def _take(properties: dict[str, Value], *keys: str) -> list[Value]:
    """Removes these keys, in any case, and gives their values."""
    return [properties.pop(key) for key in list(properties) if key.lower() in keys]


def _tags(value: Value) -> list[str]:
    """The tags in a list, or in one text that has commas or spaces between them."""
    if isinstance(value, str):
        words = re.split("," if "," in value else r"\s", value)
    else:
        words = [as_text(leaf) for _, leaf in leaves(value)]
    return [tag for word in words if (tag := one_line(word).strip("#[]\"' ")) not in ("", "null")]


def _names(value: Value) -> list[str]:
    return [one_line(name) for name in comma_list(value) if name != "null"]


def _stated_title(properties: dict[str, Value]) -> str:
    """Takes the title out of the properties, if they have one."""
    for key, value in properties.items():
        if key.lower() == "title" and isinstance(value, str):
            del properties[key]
            return one_line(value)
    return ""


def _with_title(body: str, stated: str, file_name: str) -> tuple[str, str]:
    """The note's title, and its body with that as the first `#` heading."""
    first, others, _ = outline(body)
    if first and stated in ("", first.heading):
        is_first = not others or first.start < others[0].start
        has_peers = any(other.level == 1 for other in others)
        # In a diary with a `#` heading for each day, the first day is not the title.
        is_a_section = has_peers and (first.start > 0 or re.search(_DATED, first.heading))
        if stated or (is_first and not is_a_section):
            return first.heading, body
    title = stated or file_name
    return title, f"{heading_line(1, title)}\n\n{body}".rstrip()


def _day(properties: dict[str, Value], file_name: str) -> str | None:
    by_key = {key.lower(): value for key, value in properties.items()}
    for text in [*(as_text(by_key.get(key)) for key in _DATE_KEYS), file_name]:
        if found := re.match(_DAY, text):
            try:
                return date.fromisoformat(found[0]).isoformat()
            except ValueError:
                continue
    return None
