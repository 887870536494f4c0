"""Edits spliced into YAML text at the parser's marks, so that every other byte stays."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable
from typing import Any

import yaml
from yaml.nodes import CollectionNode, MappingNode, Node, ScalarNode, SequenceNode

from knoten.errors import InvalidInput
from knoten.text.files import byte_order_mark, decode, encode, line_ending, unix_lines
from knoten.text.values import KeyPath, Value, lookup, same
from knoten.text.yaml_read import read_yaml
from knoten.text.yaml_write import block, double_quoted, inline, pair


class YamlEditor:
    """A YAML mapping under edit. Each edit is read back, and refused if it meant anything else."""

    def __init__(self, text: str, newline: str = "\n") -> None:
        self.text = text
        self._newline = newline

    def set(self, path: KeyPath, value: Value) -> None:
        """Give `path` this value, making the mappings on the way to it."""
        expected = self.values()
        holder: Any = expected
        for key, next_key in itertools.pairwise(path):
            if isinstance(key, str) and holder.get(key) is None:
                holder[key] = {}
            elif isinstance(next_key, str) and not isinstance(holder[key], dict):
                raise InvalidInput(f"'{key}' is not a mapping, so it cannot hold '{path[-1]}'")
            holder = holder[key]
        holder[path[-1]] = value
        self._accept(self._set(self._root(), path, value), expected, path)

    def extend(self, path: KeyPath, items: list[Value]) -> None:
        """Add to a list, in the style that it already has."""
        expected = self.values()
        present = lookup(expected, path)
        if present is not None and not isinstance(present, list):
            raise InvalidInput(f"'{path[-1]}' is not a list, so nothing can be added to it")
        written = self._find(path)
        if present and isinstance(written, SequenceNode):
            present += items
            self._accept(self._extend(written, items), expected, path)
        else:
            self.set(path, [*(present or []), *items])

    def insert(self, key: str, position: int, item: Value) -> None:
        """Put an item into a top-level list, before the one now at `position`."""
        expected = self.values()
        entry = _entry(self._root(), key)
        if not entry or not _written_here(*entry) or position >= len(expected[key] or []):
            self.extend((key,), [item])
            return
        expected[key].insert(position, item)
        follower = entry[1].value[position]
        if _is_flow(entry[1]):
            at = _start(follower)
            text = self._splice(at, at, f"{inline(item, in_flow=True)}, ")
        else:
            dash = self._dash(follower)
            at = self._line_start(dash)
            text = self._insert_lines(at, [f"- {inline(item)}"], dash - at)
        self._accept(text, expected, (key,))

    def delete(self, path: KeyPath) -> None:
        """Take out a key or an item. A list or mapping goes with the last thing in it."""
        expected, outer = self.values(), path[:-1]
        holder: Any = lookup(expected, outer)
        position = path[-1] if isinstance(path[-1], int) else list(holder).index(path[-1])
        del holder[path[-1]]
        written = self._find(outer)
        if outer and not holder:
            self.delete(outer)
        elif isinstance(written, CollectionNode):
            self._accept(self._without(written, position), expected, path)
        else:
            self.set(outer, holder)

    def _find(self, path: KeyPath) -> Node | None:
        """The node at `path`, unless the way to it leads through an alias."""
        node: Node | None = self._root()
        for step in path:
            if isinstance(node, SequenceNode) and isinstance(step, int):
                node = node.value[step]
            elif isinstance(node, MappingNode):
                entry = _entry(node, str(step))
                node = entry[1] if entry and _written_here(*entry) else None
            else:
                return None
        return node

    def _set(self, mapping: Node | None, path: KeyPath, value: Value) -> str:
        """The text with `value` at `path`, which starts at this mapping or list."""
        key, *inner = path
        if isinstance(key, int):
            assert mapping
            item = mapping.value[key]
            if inner:
                return self._set(item, tuple(inner), value)
            text = inline(value, in_flow=_is_flow(mapping))
            return self._splice(_start(item), self._content_end(item), text)
        assert isinstance(mapping, MappingNode | None)
        entry = _entry(mapping, key)
        if entry and inner and isinstance(entry[1], CollectionNode):
            if not _written_here(*entry):
                raise _cannot_edit(path)
            return self._set(entry[1], tuple(inner), value)
        for name in reversed(inner):
            value = {str(name): value}
        if mapping and entry:
            return self._replace(mapping, *entry, value)
        return self._add(mapping, key, value)

    def _add(self, mapping: MappingNode | None, key: str, value: Value) -> str:
        """The text with a new entry at the end of a mapping."""
        if mapping and mapping.flow_style:
            return self._add_in_flow(mapping, pair(key, value, in_flow=True))
        if mapping is None or _column(mapping.value[0][0]) == 0:
            return self._insert_lines(len(self.text), block(key, value), 0)
        indent = _column(mapping.value[0][0])
        return self._insert_lines(self._line_after(mapping), block(key, value), indent)

    def _replace(self, mapping: MappingNode, key: Node, old: Node, value: Value) -> str:
        """The text with `value` in place of an entry's old one, in the same quotes if possible."""
        if not _written_here(key, old):
            raise _cannot_edit((key.value,))
        in_flow = bool(mapping.flow_style)
        colon = self.text.find(":", _end(key)) + 1
        end = max(self._content_end(old), colon)
        nested = block(key.value, value)[1:]
        if nested and not in_flow:
            below = YamlEditor(self._splice(colon, end, ""), self._newline)
            return below._insert_lines(below._next_line(colon), nested, _column(key))
        new = inline(value, in_flow=in_flow)
        if isinstance(old, ScalarNode) and isinstance(value, str):
            new = _requoted(value, old.style) or new
        if end == colon or "\n" in self.text[colon : _start(old)]:
            return self._splice(colon, end, f" {new}")
        return self._splice(_start(old), end, new)

    def _extend(self, items: SequenceNode, added: list[Value]) -> str:
        """The text with more items at the end of a list."""
        if items.flow_style:
            return self._add_in_flow(items, inline(added)[1:-1])
        last = items.value[-1]
        dash = self._dash(last)
        indent = dash - self._line_start(dash)
        lines: list[str] = []
        for item in added:
            if isinstance(item, dict) and isinstance(last, MappingNode) and not last.flow_style:
                first, *rest = (pair(key, value) for key, value in item.items())
                lines += [f"- {first}", *(f"  {line}" for line in rest)]
            else:
                lines.append(f"- {inline(item)}")
        return self._insert_lines(self._line_after(items), lines, indent)

    def _without(self, collection: CollectionNode, position: int) -> str:
        """The text without one entry of a mapping or one item of a list."""
        # The first and last node of each: a key and its value, or an item twice.
        spans = [part if isinstance(part, tuple) else (part, part) for part in collection.value]
        first, last = spans[position]
        is_item = first is last
        start = self._dash(first) if is_item else _start(first)
        opens_its_line = not self.text[self._line_start(start) : start].strip()
        if opens_its_line and not collection.flow_style:
            ending = last if is_item or _written_here(first, last) else first
            return self._splice(self._line_start(start), self._line_after(ending), "")
        if position + 1 < len(spans):
            return self._splice(_start(first), _start(spans[position + 1][0]), "")
        start = _end(spans[position - 1][1]) if position else _start(first)
        return self._splice(start, _end(last), "")

    def _add_in_flow(self, collection: CollectionNode, text: str) -> str:
        if not collection.value:
            return self._splice(_end(collection) - 1, _end(collection) - 1, text)
        end = self._content_end(_last_child(collection))
        return self._splice(end, end, f", {text}")

    def _insert_lines(self, at: int, lines: list[str], indent: int) -> str:
        opening = "" if at == 0 or self.text[at - 1] in "\r\n" else self._newline
        added = "".join(" " * indent + line + self._newline for line in lines)
        return self._splice(at, at, opening + added)

    def _content_end(self, node: Node) -> int:
        """Where the node's own text stops. A block's end mark runs on over blanks and comments."""
        while isinstance(node, CollectionNode) and not node.flow_style:
            last = _last_child(node)
            if _start(last) < _start(node):  # an alias, whose marks are those of its anchor
                break
            node = last
        return len(self.text[: _end(node)].rstrip())

    def _dash(self, item: Node) -> int:
        """Where the dash that opens a list item stands."""
        return self.text.rfind("-", 0, _start(item))

    def _line_start(self, index: int) -> int:
        return max(self.text.rfind("\n", 0, index), self.text.rfind("\r", 0, index)) + 1

    def _next_line(self, index: int) -> int:
        ending = re.compile(r"\r\n?|\n").search(self.text, index)
        return ending.end() if ending else len(self.text)

    def _line_after(self, node: Node) -> int:
        return self._next_line(self._content_end(node))

    def _splice(self, start: int, end: int, new: str) -> str:
        return self.text[:start] + new + self.text[end:]

    def _root(self) -> MappingNode | None:
        root = yaml.compose(self.text, yaml.CSafeLoader)
        return root if isinstance(root, MappingNode) else None

    def values(self) -> dict[str, Any]:
        """What the text holds, as a copy that the caller may change."""
        return _unshared(read_yaml(unix_lines(self.text)).value or {})  # type: ignore[return-value]

    def _accept(self, text: str, expected: Value, path: KeyPath) -> None:
        """Make `text` the editor's text, if it reads back as `expected`."""
        try:
            actual = read_yaml(unix_lines(text)).value or {}
        except InvalidInput as error:
            raise _cannot_edit(path, error.message) from None
        if not same(actual, expected):
            reads_back = same(lookup(actual, path), lookup(expected, path))
            raise _cannot_edit(path, "other values would change" if reads_back else None)
        self.text = text


def _cannot_edit(path: KeyPath, why: str | None = None) -> InvalidInput:
    name = ".".join(map(str, path))
    return InvalidInput(
        f"cannot edit '{name}' in place: {why or 'it would not read back as given'}",
        hint="If it uses a YAML anchor or alias, write the value out and try again.",
    )


def _unshared(value: Value) -> Value:
    """A copy in which aliases no longer share their lists and mappings."""
    if isinstance(value, dict):
        return {key: _unshared(item) for key, item in value.items()}
    return [_unshared(item) for item in value] if isinstance(value, list) else value


def _requoted(text: str, style: str | None) -> str | None:
    """The text in quotes of this style. None if the style has none, or cannot hold the text."""
    if style == "'" and text.isprintable():
        return "'" + text.replace("'", "''") + "'"
    return double_quoted(text) if style == '"' else None


def _entry(mapping: MappingNode | None, key: str) -> tuple[Node, Node] | None:
    """The nodes of a key and of its value, if the mapping has that key."""
    if mapping is None:
        return None
    return next((entry for entry in mapping.value if entry[0].value == key), None)


def _is_flow(node: Node) -> bool:
    """Whether a list or mapping is written between brackets or braces."""
    return isinstance(node, CollectionNode) and bool(node.flow_style)


def _written_here(key: Node, value: Node) -> bool:
    """Whether a value stands after its key. An alias does not: it has its anchor's marks."""
    return _start(value) >= _end(key)


def _last_child(collection: CollectionNode) -> Node:
    last: Node | tuple[Node, Node] = collection.value[-1]
    if isinstance(last, tuple):
        key, value = last
        return value if _written_here(key, value) else key
    return last


def _start(node: Node) -> int:
    return int(node.start_mark.index)


def _end(node: Node) -> int:
    return int(node.end_mark.index)


def _column(node: Node) -> int:
    return int(node.start_mark.column)


def edited(data: bytes, change: Callable[[YamlEditor], None]) -> bytes:
    """A whole YAML file after an edit, with its line ends and its byte-order mark."""
    text = decode(data)
    newline = line_ending(text)
    if text and not text.endswith(("\r", "\n")):
        text += newline
    editor = YamlEditor(text, newline)
    change(editor)
    return encode(byte_order_mark(data) + editor.text)
