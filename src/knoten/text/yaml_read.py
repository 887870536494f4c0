"""YAML text to values, built from the C parser's events so that limits hold before any harm."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import yaml

from knoten.errors import InvalidInput
from knoten.text.files import SIZE_LIMIT
from knoten.text.values import KeyPath, Value, as_text, scalar

DEPTH_LIMIT = 64

_TOO_DEEP = f"YAML nesting passes the limit of {DEPTH_LIMIT} levels"
_CORE_TAG = "tag:yaml.org,2002:"
_RESOLVED_TAGS = {f"{_CORE_TAG}{name}" for name in ("int", "float", "bool", "null")}
_QUOTING_HINT = "If a value holds ': ' or ' #', or starts with one of *&@[{%!`, put it in quotes."


class Parsed(NamedTuple):
    """A YAML document's value, and the lines on which its parts stand."""

    value: Value
    lines: dict[str, int]
    """The line of each top-level key, and of each item of a top-level list (`links.0`)."""


class _Anchored(NamedTuple):
    """The value of a YAML anchor, with the size and depth that each alias of it adds."""

    value: Value
    size: int
    depth: int


def read_yaml(
    text: str, *, is_text: Callable[[KeyPath], bool] = lambda _: False, first_line: int = 1
) -> Parsed:
    """Parse one document. Keys stay text, and so do the scalars that `is_text` picks."""
    try:
        return _Reader(text, is_text, first_line).document()
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, first_line) from None
    except yaml.reader.ReaderError as error:
        raise InvalidInput(
            f"invalid YAML: {error.reason}",
            line=first_line + text.encode()[: error.position].count(b"\n"),
            hint="Remove the character, or write it as an escape between double quotes.",
        ) from None


def _syntax_error(error: yaml.MarkedYAMLError, first_line: int) -> InvalidInput:
    mark = error.problem_mark
    if error.context and "block" not in error.context:
        # An unclosed quote or bracket is noticed far below the place where it opened.
        mark = error.context_mark or mark
    line = first_line + (mark.line if mark else 0)
    if "nesting depth" in str(error.problem):  # the parser looks ahead, and may notice first
        return InvalidInput(_TOO_DEEP, line=line)
    return InvalidInput(f"invalid YAML: {error.problem}", line=line, hint=_QUOTING_HINT)


class _Reader:
    """Builds values from the parser's events, and counts their size and depth as it goes."""

    def __init__(self, text: str, is_text: Callable[[KeyPath], bool], first_line: int) -> None:
        self._next: Callable[[], Any] = yaml.CSafeLoader(text).get_event
        self._is_text = is_text
        self._first_line = first_line
        self._lines: dict[str, int] = {}
        self._anchors: dict[str, _Anchored] = {}
        self._size = 0  # with aliases expanded
        self._deepest = 0

    def document(self) -> Parsed:
        self._next()  # the start of the stream
        if isinstance(self._next(), yaml.StreamEndEvent):
            return Parsed(None, {})
        value = self._value(self._next(), ())
        self._next()  # the end of the document
        following = self._next()
        if isinstance(following, yaml.DocumentStartEvent):
            raise self._error(following, "a second YAML document begins here")
        return Parsed(value, self._lines)

    def _value(self, event: yaml.Event, path: KeyPath) -> Value:
        assert isinstance(event, yaml.NodeEvent)
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, path)
        if event.anchor is None:
            return self._literal(event, path)
        size, deepest = self._size, self._deepest
        self._deepest = len(path)
        value = self._literal(event, path)
        self._anchors[event.anchor] = _Anchored(value, self._size - size, self._deepest - len(path))
        self._deepest = max(deepest, self._deepest)
        return value

    def _literal(self, event: yaml.Event, path: KeyPath) -> Value:
        """A value that is written out, as opposed to an alias."""
        if isinstance(event, yaml.ScalarEvent):
            return self._scalar(event, path)
        self._size += 1
        self._check_depth(event, len(path) + 1)
        if isinstance(event, yaml.MappingStartEvent):
            return self._mapping(path)
        return self._sequence(path)

    def _scalar(self, event: yaml.ScalarEvent, path: KeyPath) -> Value:
        text: str = event.value
        self._size += len(text) + 1
        if event.tag is None:
            stays_text = event.style or (text and self._is_text(path))
            return text if stays_text else scalar(text)
        if not event.tag.startswith(_CORE_TAG) or "python/" in event.tag:
            raise self._error(event, f"unknown YAML tag '{event.tag}'", _QUOTING_HINT)
        return scalar(text) if event.tag in _RESOLVED_TAGS else text

    def _alias(self, event: yaml.AliasEvent, path: KeyPath) -> Value:
        anchored = self._anchors.get(event.anchor or "")
        if anchored is None:
            raise self._error(event, f"'*{event.anchor}' names no anchor above it", _QUOTING_HINT)
        self._size += anchored.size
        if self._size > SIZE_LIMIT:
            raise self._error(event, "YAML aliases expand past the limit of 4 MiB")
        self._check_depth(event, len(path) + anchored.depth)
        return anchored.value

    def _sequence(self, path: KeyPath) -> Value:
        items: list[Value] = []
        while not isinstance(event := self._next(), yaml.SequenceEndEvent):
            if len(path) == 1:
                self._lines[f"{path[0]}.{len(items)}"] = self._line(event)
            items.append(self._value(event, (*path, len(items))))
        return items

    def _mapping(self, path: KeyPath) -> Value:
        own: dict[str, Value] = {}
        merged: dict[str, Value] = {}
        while not isinstance(event := self._next(), yaml.MappingEndEvent):
            key = self._key(event, path)
            if key == "<<" and not getattr(event, "style", None):
                merged = self._merged(event, self._value(self._next(), (*path, key))) | merged
                continue
            if key in own:
                raise self._error(event, f"repeated key '{key}'", "Keep one of the two.")
            if not path:
                self._lines[key] = self._line(event)
            own[key] = self._value(self._next(), (*path, key))
        return merged | own if merged else own

    def _key(self, event: yaml.Event, path: KeyPath) -> str:
        if isinstance(event, yaml.ScalarEvent) and event.anchor is None:
            self._size += len(event.value)
            return str(event.value)
        key = self._value(event, (*path, ""))
        if isinstance(key, list | dict):
            raise self._error(event, "a key must be plain text", _QUOTING_HINT)
        return as_text(key)

    def _merged(self, event: yaml.Event, sources: Value) -> dict[str, Value]:
        """The entries that a `<<` key brings in. The first mapping to have a key wins."""
        merged: dict[str, Value] = {}
        for source in sources if isinstance(sources, list) else [sources]:
            if not isinstance(source, dict):
                raise self._error(event, "'<<' merges mappings only")
            merged = source | merged
        return merged

    def _check_depth(self, event: yaml.Event, depth: int) -> None:
        if depth > DEPTH_LIMIT:
            raise self._error(event, _TOO_DEEP)
        self._deepest = max(self._deepest, depth)

    def _line(self, event: yaml.Event) -> int:
        return self._first_line + (event.start_mark.line if event.start_mark else 0)

    def _error(self, event: yaml.Event, message: str, hint: str | None = None) -> InvalidInput:
        return InvalidInput(message, line=self._line(event), hint=hint)
