"""Joining two edits of one node. Different verdicts or values are left for a person to settle."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from knoten.analysis.successors import share_an_origin
from knoten.errors import InvalidInput
from knoten.features.team.merge_bodies import LineMerge, join_bodies, with_markers
from knoten.model.amendments import AMENDED
from knoten.model.holds import HELD
from knoten.model.node import ALIASES
from knoten.text.document import Document
from knoten.text.editor import BLANK_NODE, NodeEditor
from knoten.text.files import decode, encode, line_ending
from knoten.text.values import KeyPath, Value, as_text, is_missing, lookup, same
from knoten.text.yaml_edit import YamlEditor, edited

_SETS = (("links",), ("tags",), ("attachments",), ALIASES, AMENDED)
_RANKS = ("ranks",)
_ABSENT: Any = object()


class Merged(NamedTuple):
    """A joined file. Unless it is `clean`, it has conflict markers."""

    data: bytes
    clean: bool


def merge_nodes(base: bytes, ours: bytes, theirs: bytes, by_lines: LineMerge) -> Merged:
    """Join two versions of a node's file. Raises if a side is no node.

    An empty `base` means that both sides made the file.
    """
    mine, other = NodeEditor(ours).document(), NodeEditor(theirs).document()
    if not base and not _are_one_node(mine, other):
        raise InvalidInput("two different nodes have one id")
    old = NodeEditor(base or BLANK_NODE)
    bodies = join_bodies(old.document().body, mine.body, other.body, by_lines)
    versions = []
    for body, concede in zip(bodies, (False, True), strict=True):
        editor = NodeEditor(ours)
        _join_frontmatter(old, editor, NodeEditor(theirs), concede)
        if body != mine.body:
            editor.set_body(body)
        editor.document()
        versions.append(editor.to_bytes())
    if versions[0] == versions[1]:
        return Merged(versions[0], True)
    return _conflict(*map(decode, versions))


def _conflict(our_way: str, their_way: str) -> Merged:
    return Merged(encode(with_markers(our_way, their_way, line_ending(our_way))), False)


def _are_one_node(mine: Document, other: Document) -> bool:
    """Whether two files that were made apart under one id are the same node, and not namesakes."""
    if mine.title != other.title:
        return False
    if share_an_origin(mine.fields, other.fields):
        return True
    ours, theirs = ({**side.fields, "created": None, "updated": None} for side in (mine, other))
    return same(ours, theirs) and mine.body.split() == other.body.split()


def merge_settings(base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """Our changes to `graph.yaml`, made in their text. None if the two conflict."""
    merged = impose_settings(base, ours, theirs, ours_win=False)
    return merged if merged == impose_settings(base, ours, theirs) else None


def impose_settings(base: bytes, ours: bytes, theirs: bytes, *, ours_win: bool = True) -> bytes:
    """Our changes to `graph.yaml`, made in their text, with each conflict settled one way."""
    old, mine, other = (YamlEditor(decode(side)).values() for side in (base, ours, theirs))
    return edited(theirs, lambda text: _Join(text, ours_win, None).mapping((), old, other, mine))


def merge_config(base: bytes, ours: bytes, theirs: bytes, by_lines: LineMerge) -> Merged:
    """Join two versions of `graph.yaml`: by lines if that gives sound YAML, else key by key.

    Raises if a side is unsound.
    """
    old, mine, other = map(decode, (base, ours, theirs))
    our_way, their_way = by_lines(old, mine, other)
    if our_way == their_way and not _has_duplicates(our_way, mine, other):
        return Merged(encode(our_way), True)
    for changed, kept in ((ours, theirs), (theirs, ours)):
        loses_nothing = _comments(decode(changed)) <= _comments(old) | _comments(decode(kept))
        if loses_nothing and (merged := merge_settings(base, changed, kept)):
            return Merged(merged, True)
    if our_way == their_way:
        return _conflict(mine, other)
    return _conflict(our_way, their_way)


def _has_duplicates(merged: str, *sides: str) -> bool:
    """Whether both sides added one key or one rule, at places far enough apart for git."""

    def rules(text: str) -> Counter[str]:
        listed = lookup(YamlEditor(text).values(), ("rules",))
        listed = listed if isinstance(listed, list) else []
        return Counter(as_text(lookup(rule, ("id",))) for rule in listed)

    ours, theirs = map(rules, sides)
    try:
        return bool(rules(merged) - (ours | theirs))
    except InvalidInput:
        return True


def _join_frontmatter(old: NodeEditor, ours: NodeEditor, theirs: NodeEditor, concede: bool) -> None:
    """Join the fields into `ours`, starting from the text of the side that wrote comments."""
    base, mine, other = old.fields(), ours.fields(), theirs.fields()
    known = _comments(old.frontmatter.text)
    if _comments(theirs.frontmatter.text) <= known | _comments(ours.frontmatter.text):
        _Join(ours.frontmatter, concede).mapping((), base, mine, other)
    elif _comments(ours.frontmatter.text) <= known:
        _Join(theirs.frontmatter, not concede).mapping((), base, other, mine)
        ours.set_frontmatter(theirs.frontmatter.text)
    else:
        raise InvalidInput("both sides wrote comments")


def _comments(text: str) -> set[str]:
    return set(re.findall(r"(?m)(?:^|[ \t])(#[^\r\n]*)", text))


class _Join:
    """Makes in one side's text the changes of the other. `concede` settles conflicts their way."""

    def __init__(
        self, editor: YamlEditor, concede: bool, sets: tuple[KeyPath, ...] | None = _SETS
    ) -> None:
        """`sets` are the lists whose items are joined one by one. None means all but `ranks`."""
        self._sets = sets
        self._editor = editor
        self._concede = concede

    def mapping(self, path: KeyPath, base: Any, ours: Any, theirs: Any) -> None:
        old, mine, other = (side if isinstance(side, dict) else {} for side in (base, ours, theirs))
        # Additions first, so that no removal empties a mapping that is about to be filled.
        for key in other | old:
            self._value((*path, key), *(side.get(key, _ABSENT) for side in (old, mine, other)))

    def _value(self, path: KeyPath, base: Any, ours: Any, theirs: Any) -> None:
        if same(theirs, base) or same(theirs, ours):
            return
        if self._is_set(path) and _all_are(list, ours, theirs):
            lists = (side if isinstance(side, list) else [] for side in (base, ours, theirs))
            self._items(path, *lists)
        elif path != HELD and _all_are(dict, ours, theirs) and isinstance(ours, dict):
            self.mapping(path, base, ours, theirs)
        elif same(ours, base) or self._theirs_wins(path, ours, theirs):
            if theirs is _ABSENT:
                self._editor.delete(path)
            else:
                self._editor.set(path, theirs)

    def _is_set(self, path: KeyPath) -> bool:
        if self._sets is None:
            return path != _RANKS
        return path in self._sets

    def _theirs_wins(self, path: KeyPath, ours: Any, theirs: Any) -> bool:
        """Whether our value gives way, when both sides changed it."""
        mine, other = (None if side is _ABSENT else side for side in (ours, theirs))
        stamp = path[-1] if len(path) == 1 or path[0] == "links" else None
        if stamp == "updated":
            return as_text(other) > as_text(mine)
        if stamp == "created" and mine and other:
            return as_text(other) < as_text(mine)
        if path == HELD:
            return as_text(lookup(other, ("until",))) > as_text(lookup(mine, ("until",)))
        if _ABSENT not in (ours, theirs) and is_missing(mine) != is_missing(other):
            return is_missing(mine)
        return self._concede

    def _items(
        self, path: KeyPath, base: list[Value], ours: list[Value], theirs: list[Value]
    ) -> None:
        old, mine, other = (dict(_keyed(path, side)) for side in (base, ours, theirs))
        for position, (key, item) in enumerate(mine.items()):
            if key in other and isinstance(item, dict):
                self.mapping((*path, position), old.get(key), item, other[key])
        added = []
        for key, item in other.items():
            if key in mine:
                continue
            # An item that we removed and they edited is a conflict.
            if key not in old or (self._concede and not same(item, old[key])):
                added.append(item)
        if added:
            self._editor.extend(path, added)
        for position, (key, item) in reversed(list(enumerate(mine.items()))):
            if key in old and key not in other and (self._concede or same(item, old[key])):
                self._editor.delete((*path, position))


def _all_are(kind: type, *values: object) -> bool:
    return all(isinstance(value, kind) or value in (_ABSENT, None) for value in values)


def _keyed(path: KeyPath, items: list[Value]) -> Iterator[tuple[tuple[str, int], Value]]:
    """Each item with its key: a link's relation and target, a rule's id, or else the whole item."""
    seen: Counter[str] = Counter()
    for item in items:
        ends: Value = [lookup(item, ("rel",)), lookup(item, ("to",))]
        known_by: dict[KeyPath, Value] = {("links",): ends, ("rules",): lookup(item, ("id",))}
        name = as_text(known_by.get(path) or item)
        yield (name, seen[name]), item
        seen[name] += 1
