"""A node file under edit. An edit changes only the bytes that it is about."""

from __future__ import annotations

import re

from knoten.errors import InvalidInput
from knoten.text.document import Document, parse, parse_frontmatter, split
from knoten.text.files import byte_order_mark, decode, encode, line_ending, unix_lines
from knoten.text.markdown import (
    Section,
    find_section,
    fold_heading,
    heading_line,
    one_line,
    outline,
    trim,
)
from knoten.text.values import Value, is_missing
from knoten.text.yaml_edit import YamlEditor

BLANK_NODE = b"---\n---\n"


class NodeEditor:
    """Edits a node's title and sections. `frontmatter` is the editor for its fields."""

    def __init__(self, data: bytes = BLANK_NODE) -> None:
        text = decode(data)
        self._parsed = data, parse(text)
        self._bom = byte_order_mark(data)
        self._newline = line_ending(text)
        self._opening, frontmatter, self._closing, self._body = split(text)
        self.frontmatter = YamlEditor(frontmatter, self._newline)

    def to_bytes(self) -> bytes:
        return encode(self._bom + self._text())

    def document(self) -> Document:
        data = self.to_bytes()
        if data != self._parsed[0]:
            self._parsed = data, parse(decode(data))
        return self._parsed[1]

    def fields(self) -> dict[str, Value]:
        return parse_frontmatter(unix_lines(self.frontmatter.text), first_line=2)[0]

    def set_title(self, title: str) -> None:
        title = _heading_text(title, "a title")
        line = heading_line(1, title)
        if old := outline(self._body).title:
            self._splice(old.start, old.content, line + "\n")
        else:
            gap = "\n" if self._body[:1].strip() else ""
            self._splice(0, 0, f"\n{line}\n{gap}")
        written = outline(self._body).title
        if not written or written.heading != title:
            raise InvalidInput(f"the title {title!r} cannot be written as a markdown heading")

    def append(self, text: str) -> None:
        """Add text to the end of the body, after a blank line."""
        text = trim(unix_lines(text))
        if text:
            end = len(self._body)
            self._splice(end, end, "\n" * self._breaks_lacking(end) + text + "\n")

    def add_to_section(self, heading: str, text: str, *, tight: bool = False) -> None:
        """Fill a section that is missing, empty or a placeholder, or else add to it.

        `tight` puts the text on the next line, as befits a list, and not in a new paragraph.
        """
        heading, text = _heading_text(heading, "a heading"), trim(unix_lines(text))
        found = self._section_to_write(heading)
        if found is None:
            start = len(self._body)
            self.append(f"{heading_line(2, heading)}\n{text}")
        else:
            start = found.start
            self._write_under(found, text, tight)
        self._check_holds(start, heading, text)

    def replace_section(self, heading: str, text: str) -> str | None:
        """Replace the text of a section. Returns the old text, if it said anything else."""
        found, text = self._section_to_write(heading), trim(unix_lines(text))
        held = unix_lines(found.text(self._body)) if found else ""
        if found is None or is_missing(held):
            self.add_to_section(heading, text)
            return None
        end = self._text_end(found)
        self._splice(end - len(found.text(self._body)), end, text)
        self._check_holds(found.start, heading, text)
        return None if held == text else held

    def set_body(self, text: str) -> None:
        if not self._closing.endswith(("\n", "\r")):
            self._closing += self._newline
        self._splice(0, len(self._body), text)

    def set_frontmatter(self, text: str) -> None:
        self.frontmatter.text = unix_lines(text).replace("\n", self._newline)

    def substitute(self, pattern: re.Pattern[str], text: str) -> None:
        self._body = pattern.sub(text, self._body)

    def remove_line(self, line: str, heading: str) -> None:
        """Take a line out of a section, and the section too if that leaves it empty."""
        section = find_section(outline(self._body).sections, self._body, heading)
        pattern = re.compile(rf"^{re.escape(line)}[ \t]*(?:\r?\n|\Z)", re.MULTILINE)
        found = section and pattern.search(self._body, section.content, section.end)
        if not section or not found:
            return
        if section.text(self._body) != line:
            self._splice(*found.span(), "")
        elif section.end < len(self._body):
            self._splice(section.start, section.end, "")
        else:
            self._splice(len(self._body[: section.start].rstrip("\r\n")), section.end, "\n")

    def _section_to_write(self, heading: str) -> Section | None:
        """The section that a write to `heading` goes to.

        A read finds the same one, except that "Test" must not add to "What this does not test".
        """
        found = find_section(outline(self._body).sections, self._body, heading)
        if found is None or is_missing(found.text(self._body)):
            return found
        return found if fold_heading(found.heading).startswith(fold_heading(heading)) else None

    def _write_under(self, section: Section, text: str, tight: bool) -> None:
        if not text:
            return
        held, end = section.text(self._body), self._text_end(section)
        if not held:
            opening = "" if self._body[section.content - 1] in "\r\n" else "\n"
            gap = "\n" if section.content == section.end < len(self._body) else ""
            self._splice(section.content, section.content, f"{opening}{text}\n{gap}")
        elif is_missing(held):
            self._splice(end - len(held), end, text)
        else:
            trailing_spaces = re.split(r"[\r\n]", self._body[end : section.end], maxsplit=1)[0]
            end += len(trailing_spaces)
            self._splice(end, end, ("\n" if tight else "\n\n") + text)

    def _text_end(self, section: Section) -> int:
        """Where a section's text stops, before the white space that follows it."""
        return section.content + len(self._body[section.content : section.end].rstrip())

    def _check_holds(self, start: int, heading: str, text: str) -> None:
        """Raise unless the text reads back from its section, and swallows nothing after it."""
        probe = self._body + "\n\n# probe"
        title, sections, _ = outline(probe)
        section = next((found for found in sections if found.start >= start), None)
        ends = [found.start for found in (title, *sections) if found]
        if not (
            section
            and fold_heading(heading) in fold_heading(section.heading)
            and unix_lines(section.text(probe)).endswith(text)
            and section.end in ends
        ):
            raise InvalidInput(
                f"the text for '{one_line(heading, 60)}' would not stay in its section",
                hint="Close any open code fence, and write sub-headings with ###.",
            )

    def _breaks_lacking(self, end: int) -> int:
        """How many line breaks it takes to leave a blank line before `end`."""
        tail = unix_lines(self._closing + self._body[:end])[-2:]
        return 2 - (len(tail) - len(tail.rstrip("\n")))

    def _splice(self, start: int, end: int, text: str) -> None:
        self._body = self._body[:start] + text.replace("\n", self._newline) + self._body[end:]

    def _text(self) -> str:
        return self._opening + self.frontmatter.text + self._closing + self._body


def _heading_text(text: str, what: str) -> str:
    text = text.strip()
    if not text or "\n" in text or "\r" in text:
        raise InvalidInput(f"{what} must be one line of text")
    return text
