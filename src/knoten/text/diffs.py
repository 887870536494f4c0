"""Unified diffs, read as far as is needed to say which lines changed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

_HUNK = re.compile(r"@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@")
_GIT_HEADER = re.compile(r'diff --git "?\w/.*"? "?\w/(.*?)"?$')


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
            is_open = False
            continue
        if not is_open:
            blocks.append(Block(path, [], []))
            is_open = True
        (blocks[-1].added if mark == "+" else blocks[-1].removed).append(text)
    return blocks


def _lines(diff: str) -> Iterator[tuple[str, str, str]]:
    """Each line with its file and its mark, which is a space for all that is no change."""
    lines = diff.replace("\r\n", "\n").split("\n")
    path, in_hunk, owed = "", False, 0
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        # A removed `-- comment` looks like a header, so the hunk's own count comes first.
        is_header = owed <= 0 and line.startswith("--- ") and following.startswith("+++ ")
        if line.startswith("diff ") or is_header:
            path, in_hunk, owed = _path(line, following) or path, False, 0
        elif line.startswith("@@"):
            counts = _HUNK.match(line)
            in_hunk, owed = True, sum(int(n or 1) for n in counts.groups()) if counts else 0
        elif line.startswith("\\"):  # no newline at the end of the file
            continue
        elif in_hunk and line.startswith(("+", "-")) and (owed > 0 or line != "-- "):
            owed -= 1
            yield path, line[0], line[1:]
            continue
        else:
            owed -= 2
        yield path, " ", line


def _path(line: str, following: str) -> str:
    if line.startswith("diff "):
        header = _GIT_HEADER.match(line)
        return header[1] if header else ""
    old, new = (text[4:].partition("\t")[0].strip().strip('"') for text in (line, following))
    name = old if new == "/dev/null" else new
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


def changed_words(diff: str) -> str:
    """What search should find a diff by: the words of its changed lines, once for each block."""
    texts: list[str] = []
    for block in blocks_of(diff):
        old, new = "\n".join(block.removed), "\n".join(block.added)
        words = re.findall(r"[\w.]+", f"{old}\n{new}")
        texts += dict.fromkeys(words)
    return " ".join(texts)
