"""Adding an item to JSON text and taking it out again, while every other byte stays.

The text may have comments and trailing commas. `without` undoes `appended` exactly.
"""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

from knoten.text.files import line_ending

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*[\s\S]*?\*/)")
_TRAILING_COMMA = re.compile(rf"{_STRING}|[\[{{]\s*,|(,)(?=\s*[\]}}])")
_SEPARATORS = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class Item(NamedTuple):
    """A value and its place in the text. A member of an object starts at its key."""

    key: str | None
    value: Any
    start: int
    value_start: int
    end: int


class JsonText:
    """A JSON document. It raises `json.JSONDecodeError` for a text that is none."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._uncommented = _blanked(_COMMENT, text)
        self.plain = _blanked(_TRAILING_COMMA, self._uncommented)
        """The text with spaces for its comments and trailing commas."""
        start = len(self.plain) - len(self.plain.lstrip())
        self.root = Item(None, json.loads(self.plain), start, start, len(self.plain.rstrip()))

    def items(self, container: Item) -> list[Item]:
        """The members of an object, or the elements of a list."""
        found = []
        start = self._next_token(container.value_start + 1)
        while start < container.end - 1:
            key, value_start = None, start
            if isinstance(container.value, dict):
                key, key_end = _DECODER.raw_decode(self.plain, start)
                value_start = self._next_token(key_end)
            value, end = _DECODER.raw_decode(self.plain, value_start)
            found.append(Item(key, value, start, value_start, end))
            start = self._next_token(end)
        return found

    def member(self, container: Item, key: str) -> Item | None:
        """The member of an object with this key. Of several, the last one counts."""
        return {item.key: item for item in self.items(container)}.get(key)

    def appended(self, container: Item, key: str | None, value: Any) -> JsonText:
        """The document with one more item at the end of a container.

        In an empty container the item touches the opening bracket, as `was_empty` relies on.
        """
        text, items = self.text, self.items(container)
        if not items:
            inside = container.value_start + 1
            item = self._rendered(key, value, self._line_start(container.start))
            return JsonText(text[:inside] + item + text[inside:])
        last = items[-1]
        has_lines = "\n" in text[container.value_start : container.end]
        gap = self._line_start(last.start) if has_lines else " "
        item = gap + self._rendered(key, value, gap)
        tail = len(text[: container.end - 1].rstrip())  # a comment stays with the last item
        if self._comma_after(last) is not None:
            return JsonText(f"{text[:tail]}{item},{text[tail:]}")
        return JsonText(f"{text[: last.end]},{text[last.end : tail]}{item}{text[tail:]}")

    def without(self, container: Item, item: Item) -> JsonText:
        """The document without one item of a container, its comma and the space before it."""
        text, items = self.text, self.items(container)
        start = len(text[: item.start].rstrip())
        comma = self._comma_after(item)
        if comma is None and len(items) > 1:
            comma = self._comma_after(items[-2])
        before, after = text[:start], text[item.end :]
        if comma is not None and comma < start:
            before = text[:comma] + text[comma + 1 : start]
        elif comma is not None:
            after = text[item.end : comma] + text[comma + 1 :]
        if _ends_in_line_comment(before) and after.partition("\n")[0].strip():
            before += text[start : item.start]  # or the comment would swallow what follows
        return JsonText(before + after)

    def was_empty(self, container: Item, item: Item) -> bool:
        """Whether the item stands as `appended` puts it into a container that was empty."""
        return item.start == container.value_start + 1

    def holds_only(self, container: Item, item: Item) -> bool:
        """Whether a container has no other item, and no comment."""
        before = self.text[container.value_start + 1 : item.start]
        after = self.text[item.end : container.end - 1]
        return (before + after).strip() in ("", ",")

    def _next_token(self, position: int) -> int:
        separators = _SEPARATORS.match(self.plain, position)
        assert separators
        return separators.end()

    def _comma_after(self, item: Item) -> int | None:
        position = self._uncommented.find(",", item.end, self._next_token(item.end))
        return position if position >= 0 else None

    def _line_start(self, position: int) -> str:
        """A line break and the indentation of the line at `position`."""
        line = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return line_ending(self.text) + line[: len(line) - len(line.lstrip())]

    def _rendered(self, key: str | None, value: Any, line_start: str) -> str:
        """An item, indented as the document is. With a space as `line_start` it takes one line."""
        indented = re.search(r'(?m)^([ \t]+)"', self.text)
        step = indented[1] if indented else "  "
        lines = json.dumps(value, indent="" if line_start == " " else step).split("\n")
        label = "" if key is None else f"{json.dumps(key)}: "
        return label + line_start.join(lines)


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    """The text with spaces wherever the pattern's group matches. Lines keep their numbers."""
    return pattern.sub(lambda found: re.sub(".", " ", found[0]) if found[1] else found[0], text)


def _ends_in_line_comment(text: str) -> bool:
    comments = (found for found in _COMMENT.finditer(text) if found[0].startswith("//"))
    return any(comment.end() == len(text) for comment in comments)
