"""Unified diffs, read as far as is needed to say which lines changed."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

_HUNK = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@")
_GIT_HEADER = re.compile(r'diff --git "?\w/.*"? "?\w/(.*?)"?$')
_REMARK = "\\"  # starts the line "No newline at end of file"


class Block(NamedTuple):
    """Neighbouring lines of one file that were removed, and those that took their place."""

    path: str
    removed: list[str]
    added: list[str]


def blocks_of(diff: str) -> list[Block]:
    """The changes in a diff, in their order. Text around it, as in a mail, is passed over."""
    blocks: list[Block] = []
    is_open = False
    for path, mark, text in _lines(diff):
        if mark not in "+-":
            is_open = is_open and mark == _REMARK
            continue
        if not is_open:
            blocks.append(Block(path, [], []))
            is_open = True
        (blocks[-1].added if mark == "+" else blocks[-1].removed).append(text)
    return blocks


def is_diff(text: str) -> bool:
    """Whether a text is a unified diff. One of git's may have no lines, as for a binary file."""
    return bool(re.search(r"(?m)^diff --git ", text) or blocks_of(text))


def parts_by_file(diff: str) -> list[tuple[str, str]]:
    """Each file's path and its part of a diff. Text before the first file has no path."""
    return [
        (path, "".join(f"{mark if mark in '+-' else ''}{text}\n" for _, mark, text in lines))
        for path, lines in itertools.groupby(_lines(diff.removesuffix("\n")), lambda line: line[0])
    ]


def first_lines(diff: str) -> list[int | None]:
    """For each of `blocks_of`, the line of the old file where it starts, if the diff says."""
    starts: list[int | None] = []
    number, is_open = None, False
    for _, mark, text in _lines(diff):
        if mark == _REMARK:
            continue
        if mark != " " and not is_open:
            starts.append(number)
        is_open = mark != " "
        if mark == " " and text.startswith("@@"):
            hunk = _HUNK.match(text)
            number = int(hunk[1]) if hunk else None
        elif mark != "+" and number is not None:
            number += 1
    return starts


def _lines(diff: str) -> Iterator[tuple[str, str, str]]:
    """Each line with its file and its mark, which is a space for a header or an unchanged line."""
    lines = diff.replace("\r\n", "\n").split("\n")
    path, in_hunk, owed = "", False, 0
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        # A removed `-- comment` looks like a header, so the hunk's own count comes first.
        is_header = owed <= 0 and line.startswith("--- ") and following.startswith("+++ ")
        if line.startswith("diff ") or is_header:
            path, in_hunk, owed = _path(line, following) or path, False, 0
        elif line.startswith("@@"):
            counts = _HUNK.match(line)
            in_hunk, owed = True, sum(int(n or 1) for n in counts.groups()[1:]) if counts else 0
        elif line.startswith(_REMARK):
            yield path, _REMARK, line
            continue
        elif in_hunk and line.startswith(("+", "-")) and (owed > 0 or line != "-- "):
            owed -= 1
            yield path, line[0], line[1:]
            continue
        else:
            # Counts that were typed are often too low, so only other text ends a hunk.
            in_hunk = in_hunk and (owed > 0 or line[:1] in ("", " "))
            owed -= 2
        yield path, " ", line


def _path(line: str, following: str) -> str:
    if line.startswith("diff "):
        header = _GIT_HEADER.match(line)
        return header[1] if header else ""
    old, new = (text[4:].partition("\t")[0].strip().strip('"') for text in (line, following))
    name = old if new == "/dev/null" else new
    if name.startswith(f"{old}."):  # as in diff -u train.py train.py.new
        name = old
    return re.sub(r"^(?:[abciow]|\.)/", "", name)


def without(blocks: list[Block], earlier: list[Block]) -> list[Block]:
    """What is left of a change once an `earlier` one to the same starting code is taken as made."""
    left = [Block(block.path, [*block.removed], [*block.added]) for block in blocks]
    for made in earlier:
        home = next((block for block in left if overlap(block, made)), None)
        same_file = [block for block in left if block.path == made.path]
        gone_again = _not_cancelled(made.added, [block.added for block in same_file])
        back_again = _not_cancelled(made.removed, [block.removed for block in same_file])
        if home is None:
            left.append(Block(made.path, gone_again, back_again))
        else:
            home.removed.extend(gone_again)
            home.added.extend(back_again)
    return [block for block in left if block.removed or block.added]


def overlap(one: Block, other: Block) -> bool:
    """Whether two blocks remove or add the same line, other than a blank one."""
    if one.path != other.path:
        return False
    shared = {*one.removed} & {*other.removed} | {*one.added} & {*other.added}
    return any(map(str.strip, shared))


def _not_cancelled(lines: list[str], sides: list[list[str]]) -> list[str]:
    """Takes each line out of the first side that has it, and gives those that none had."""
    rest = []
    for line in lines:
        side = next((side for side in sides if line in side), None)
        if side is None:
            rest.append(line)
        else:
            side.remove(line)
    return rest


def as_diff(blocks: list[Block]) -> str:
    """The blocks as a diff to read. It has no line numbers, so git cannot apply it."""
    lines, path = [], None
    for block in blocks:
        if block.path != path:
            path = block.path
            lines += [f"--- a/{path}", f"+++ b/{path}"]
        lines += ["@@", *(f"-{old}" for old in block.removed), *(f"+{new}" for new in block.added)]
    return "".join(f"{line}\n" for line in lines)
