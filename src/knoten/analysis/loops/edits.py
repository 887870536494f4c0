"""What an edit to code amounts to: whether it equals another, and which values it changed."""

from __future__ import annotations

import difflib
import hashlib
import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from knoten.text.code import Line, code_lines, statements, suffix_of
from knoten.text.diffs import Block
from knoten.text.settings import Setting, is_seed, settings_in
from knoten.text.values import Value

_CONFIG_FILES = ("yaml", "yml", "toml", "json", "cfg", "ini", "conf", "gin")
_LINES_KEPT = 12
_FEWEST_TOKENS = 3  # a line such as `else:` is everywhere, and says nothing of where an edit is
_LONGEST_PAIRED = 200  # lines

Changes = dict[str, list[Value]]
"""Each parameter's old and new value. The old one is None if there was none, or it is unknown."""


class _Move(NamedTuple):
    """One place at which a name got another value."""

    name: str
    old: Value
    new: Value


class EditFacts(NamedTuple):
    """What comparisons need to know of an edit. It is plain JSON, so that it can be cached."""

    fingerprint: str
    """The same for the same changed lines, whatever their file, place, comments and spacing.

    It is empty if nothing that matters was changed.
    """
    changes: Changes
    changes_more: bool
    """Whether it does anything besides giving parameters other values."""
    replaced: list[int]
    """Checksums of some lines that it removed. Edits that share one touch the same code."""
    written: list[int]
    """The same for the lines that it added."""
    paths: list[str]

    @property
    def changes_only_seeds(self) -> bool:
        return not self.changes_more and all(map(is_seed, self.changes))


def facts_of(blocks: Iterable[Block]) -> EditFacts:
    removed: list[Line] = []
    added: list[Line] = []
    moves: list[_Move] = []
    changes_more, paths = False, []
    for block in blocks:
        old, new = _real_change(block)
        if not old and not new:
            continue
        removed += old
        added += new
        paths.append(block.path)
        if not _explain_by_values(old, new, suffix_of(block.path) in _CONFIG_FILES, moves):
            changes_more = True
    changes, is_ambiguous = _by_name(moves)
    return EditFacts(
        fingerprint=_fingerprint(removed, added),
        changes=changes,
        changes_more=changes_more or is_ambiguous,
        replaced=_checksums(removed),
        written=_checksums(added),
        paths=list(dict.fromkeys(paths)),
    )


def _real_change(block: Block) -> tuple[list[Line], list[Line]]:
    """A block's removed and added lines, less those that differ only in comments or spacing."""
    old, new = code_lines(block.path, block.removed), code_lines(block.path, block.added)
    if not old or not new:
        return old, new
    if old == new or _is_rewrapped(old, new):
        return [], []
    if {*old}.isdisjoint(new):
        return old, new
    opcodes = difflib.SequenceMatcher(None, old, new).get_opcodes()
    differing = [span for span in opcodes if span[0] != "equal"]
    return (
        [line for _, start, end, _, _ in differing for line in old[start:end]],
        [line for _, _, _, start, end in differing for line in new[start:end]],
    )


def _is_rewrapped(old: list[Line], new: list[Line]) -> bool:
    """Whether the same statements were only laid out anew, as a formatter does."""
    return max(len(old), len(new)) <= _LONGEST_PAIRED and statements(old) == statements(new)


def _fingerprint(removed: list[Line], added: list[Line]) -> str:
    if not removed and not added:
        return ""
    sides: list[object] = [sorted(line.tokens for line in side) for side in (removed, added)]
    if sides[0] == sides[1]:  # so that to indent a line is not the same as to take that back
        before, after = (sum(line.indentation for line in side) for side in (removed, added))
        sides += [after > before, after < before]
    return hashlib.blake2b(ascii(sides).encode(), digest_size=8).hexdigest()


def _checksums(lines: list[Line]) -> list[int]:
    telling = [line.tokens for line in lines if len(line.tokens) >= _FEWEST_TOKENS]
    return [zlib.crc32(ascii(tokens).encode()) for tokens in telling[:_LINES_KEPT]]


def _by_name(moves: list[_Move]) -> tuple[Changes, bool]:
    """The changes, and whether any was left out because its name changed in two ways.

    Such a name stands for two things, as `lr` does under two keys of a YAML file.
    """
    changes: Changes = {}
    ambiguous = set()
    for name, old, new in moves:
        if changes.setdefault(name, [old, new]) != [old, new]:
            ambiguous.add(name)
    return {name: pair for name, pair in changes.items() if name not in ambiguous}, bool(ambiguous)


def _explain_by_values(
    old: list[Line], new: list[Line], is_config: bool, found: list[_Move]
) -> bool:
    """Adds the values that a block changes to `found`, and says whether it does nothing else."""
    if len(old) > _LONGEST_PAIRED or len(new) > _LONGEST_PAIRED:
        return False
    unpaired = [(line, settings_in(line.tokens, is_config=is_config)) for line in old]
    is_explained = True
    for line in new:
        settings = settings_in(line.tokens, is_config=is_config)
        counterpart = _take_counterpart(line, settings, unpaired)
        moves = []
        if counterpart:
            moves = _differences(counterpart[1], settings)
        elif is_config and len(settings) == 1 and not old:
            moves = [_Move(settings[0].name, None, settings[0].value)]  # a new key
        is_shifted = counterpart and counterpart[0].indentation != line.indentation
        if is_shifted or not moves:
            is_explained = False
        found += moves
    return is_explained and not unpaired


def _take_counterpart(
    line: Line, settings: list[Setting], unpaired: list[tuple[Line, list[Setting]]]
) -> tuple[Line, list[Setting]] | None:
    """Takes out the removed line that differs from this one only in values."""
    if not settings:
        return None
    for place, (earlier, had) in enumerate(unpaired):
        names = {setting.name for setting in had}
        # A call may gain a keyword argument, but a line that is nothing else is new code.
        gained = [each for each in settings if each.name not in names and each.start > 1]
        if line.tokens[0] == "def":
            gained = []
        if _frame(earlier.tokens, had, ()) == _frame(line.tokens, settings, gained):
            return unpaired.pop(place)
    return None


def _differences(had: list[Setting], has: list[Setting]) -> list[_Move]:
    moves = []
    earlier = list(had)
    for setting in has:
        old = next((each for each in earlier if each.name == setting.name), None)
        if old:
            earlier.remove(old)
        was = old.value if old else None
        if was != setting.value:
            moves.append(_Move(setting.name, was, setting.value))
    return moves


def _frame(tokens: Sequence[str], settings: list[Setting], gained: Sequence[Setting]) -> list[str]:
    """A line without its values and commas, and without the whole of each `gained` setting."""
    dropped = {
        place
        for setting in settings
        for place in range(setting.start if setting in gained else setting.value_start, setting.end)
    }
    return [token for place, token in enumerate(tokens) if place not in dropped and token != ","]
