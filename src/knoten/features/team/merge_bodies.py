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
_TITLE: _Key = ("#", 0)


def join_bodies(base: str, ours: str, theirs: str, by_lines: LineMerge) -> tuple[str, str]:
    """The joined body, settled our way and theirs. The two are equal unless edits conflict."""
    if theirs in (base, ours) or ours == base:
        return (ours, ours) if ours != base else (theirs, theirs)
    old, mine, other = map(_parts, (base, ours, theirs))
    joined = [
        _join(old.get(key, ""), mine.get(key, ""), other.get(key, ""), by_lines, key == _TITLE)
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
    for tag, i, j, k, m in difflib.SequenceMatcher(None, mine, other, False).get_opcodes():
        if tag == "equal":
            lines += mine[i:j]
        else:
            lines += [f"<<<<<<< ours{newline}", *mine[i:j], f"======={newline}"]
            lines += [*other[k:m], f">>>>>>> theirs{newline}"]
    return "".join(lines)


def _order(mine: Collection[_Key], other: Collection[_Key]) -> list[_Key]:
    """Our order. Each part that only they have follows its neighbour, and what we added there."""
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


def _join(
    base: str, ours: str, theirs: str, by_lines: LineMerge, is_title: bool
) -> tuple[str, str]:
    old, mine, other = base.rstrip(), ours.rstrip(), theirs.rstrip()
    if other in (old, mine) or mine == old:
        return (ours, ours) if other in (old, mine) else (theirs, theirs)
    if is_title or not (mine and other):
        return ours, theirs
    heading, _, text = (old or mine).partition("\n")
    if heading.startswith("#") and (not old or is_missing(text)):  # both filled it in
        old, other = heading, heading + "\n" + other.partition("\n")[2]
    if not old or all(f"{side}\n".startswith(f"{old}\n") for side in (mine, other)):
        added = other[len(old) :].strip("\n")
        gap = "\n" if added.startswith("- ") and "\n- " in mine else "\n\n"
        both = (mine if added in mine[len(old) :] else mine + gap + added) + ours[len(mine) :]
        return both, both
    tail = ours[len(mine) :]
    one, two = by_lines(f"{base.rstrip()}\n", f"{mine}\n", f"{theirs.rstrip()}\n")
    return one.rstrip() + tail, two.rstrip() + tail


def _assembled(parts: list[str]) -> str:
    pieces: list[str] = []
    has_text = False
    for part in filter(None, parts):
        if has_text and part.startswith("#") and not "".join(pieces[-2:]).endswith("\n\n"):
            pieces[-1] = pieces[-1].rstrip("\n") + "\n\n"
        pieces.append(part)
        has_text = has_text or not part.isspace()
    return "".join(pieces)
