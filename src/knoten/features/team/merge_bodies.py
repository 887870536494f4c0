"""Joining two edits of a markdown body, section by section."""

from __future__ import annotations

import difflib
from collections import Counter
from collections.abc import Callable, Collection

from knoten.text.markdown import fold_heading, outline
from knoten.text.values import is_missing

LineMerge = Callable[[str, str, str], tuple[str, str]]
"""From base, ours and theirs: the merge with conflicts settled our way, and theirs."""

_Key = tuple[str, int]
"""A part of a body: its heading, and how many parts before it have the same."""
_TITLE: _Key = ("#", 0)


def join_bodies(base: str, ours: str, theirs: str, by_lines: LineMerge) -> tuple[str, str]:
    """The joined body, settled our way and theirs. The two are equal unless edits conflict."""
    if ours == base:
        return theirs, theirs
    if theirs in (base, ours):
        return ours, ours
    old, mine, other = map(_parts, (base, ours, theirs))
    joined = [
        _join_part(old.get(key, ""), mine.get(key, ""), other.get(key, ""), by_lines, key == _TITLE)
        for key in _order(mine, other)
    ]
    return _assembled([part[0] for part in joined]), _assembled([part[1] for part in joined])


def with_markers(ours: str, theirs: str, newline: str) -> str:
    """One text that shows where the two differ, as git would."""
    mine, other = (
        (side if side.endswith(newline) else side + newline).splitlines(keepends=True)
        for side in (ours, theirs)
    )
    lines: list[str] = []
    matcher = difflib.SequenceMatcher(None, mine, other, autojunk=False)
    for tag, our_start, our_end, their_start, their_end in matcher.get_opcodes():
        our_lines, their_lines = mine[our_start:our_end], other[their_start:their_end]
        if tag == "equal":
            lines += our_lines
        else:
            lines += [f"<<<<<<< ours{newline}", *our_lines, f"======={newline}"]
            lines += [*their_lines, f">>>>>>> theirs{newline}"]
    return "".join(lines)


def _order(mine: Collection[_Key], other: Collection[_Key]) -> list[_Key]:
    """All parts, in our order. One that only they have follows its neighbour and our additions."""
    following: dict[_Key | None, list[_Key]] = {None: []}
    shared: _Key | None = None
    for key in mine:
        if key in other:
            shared = key
        following.setdefault(shared, []).append(key)
    shared = None
    for key in other:
        if key in mine:
            shared = key
        else:
            following[shared].append(key)
    return [key for keys in following.values() for key in keys]


def _parts(body: str) -> dict[_Key, str]:
    """The title's line and each top section apart. Together they are the whole body."""
    title, sections, _ = outline(body)
    cuts = {0: "", **{s.start: fold_heading(s.heading) for s in sections if s.level <= 2}}
    if title:
        cuts = {title.content: "# "} | cuts | {title.start: "#"}
    seen: Counter[str] = Counter()
    parts, starts = {}, sorted(cuts)
    for start, end in zip(starts, [*starts[1:], len(body)], strict=True):
        parts[cuts[start], seen[cuts[start]]] = body[start:end]
        seen[cuts[start]] += 1
    return parts


def _join_part(
    base: str, ours: str, theirs: str, by_lines: LineMerge, is_title: bool
) -> tuple[str, str]:
    """One part of the joined body, settled our way and theirs."""
    old, mine, other = base.rstrip(), ours.rstrip(), theirs.rstrip()
    if other in (old, mine):
        return ours, ours
    if mine == old:
        return theirs, theirs
    if is_title or not (mine and other):
        return ours, theirs
    trailing_space = ours[len(mine) :]
    both = _with_both_additions(old, mine, other)
    if both is not None:
        return both + trailing_space, both + trailing_space
    our_way, their_way = by_lines(f"{old}\n", f"{mine}\n", f"{other}\n")
    return our_way.rstrip() + trailing_space, their_way.rstrip() + trailing_space


def _with_both_additions(old: str, mine: str, other: str) -> str | None:
    """Our text and then what they added. None unless both sides only added at the end."""
    heading, _, text = (old or mine).partition("\n")
    if heading.startswith("#") and (not old or is_missing(text)):  # both filled it in
        old, other = heading, heading + "\n" + other.partition("\n")[2]
    if old and not all(f"{side}\n".startswith(f"{old}\n") for side in (mine, other)):
        return None
    added = other[len(old) :].strip("\n")
    if added in mine[len(old) :]:
        return mine
    continues_a_list = added.startswith("- ") and "\n- " in mine
    return mine + ("\n" if continues_a_list else "\n\n") + added


def _assembled(parts: list[str]) -> str:
    """The parts as one body, with a blank line before each heading."""
    pieces: list[str] = []
    has_text = False
    for part in filter(None, parts):
        if has_text and part.startswith("#") and not "".join(pieces[-2:]).endswith("\n\n"):
            pieces[-1] = pieces[-1].rstrip("\n") + "\n\n"
        pieces.append(part)
        has_text = has_text or not part.isspace()
    return "".join(pieces)
