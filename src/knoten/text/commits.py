"""The grammar of a commit message: a header, prose, and paragraphs of footers."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from knoten.text.files import unix_lines
from knoten.text.values import is_missing

_match_header = re.compile(r"([A-Za-z][\w-]*)(~?)(?:\(([^)]*)\))?(~!|!~|[~!]?): +(\S.*)").fullmatch
_match_footer = re.compile(
    r"([A-Za-z][A-Za-z0-9-]*|(?i:BREAKING CHANGE))(?::(?:[ \t]+|$)| (?=#))(.*)"
).fullmatch
_SCISSORS = " -+ >8 -+$"
_AUTOMATIC = "[#;@!$%^&|:]"
_SHORTEST_HASH = 4

AMENDS_RECORD, AMENDS_COMMIT = "Amends-Record", "Amends-Commit"


class Header(NamedTuple):
    type: str
    scope: str
    description: str
    breaking: bool
    hinted: bool
    """A `~` says that a trusted-base marker follows."""


class Message(NamedTuple):
    subject: str
    header: Header | None
    prose: str
    footers: list[tuple[str, str]]


def parse_message(text: str, holds_ids: Callable[[str], bool]) -> Message:
    """Every paragraph that opens with a footer is read, and not just the last one.

    A line in it that is no footer continues the one above, unless that holds ids or a status.
    """
    subject, *lines = text.split("\n")
    prose: list[str] = []
    footers: list[tuple[str, str]] = []
    opening, among_footers = True, False
    for line in lines:
        if not line or line.isspace():
            opening, among_footers = True, False
            prose += [""] * bool(prose and prose[-1])
            continue
        if (opening or among_footers) and (footer := _match_footer(line)):
            footers.append((footer[1], footer[2].rstrip()))
            among_footers = True
        elif not among_footers:
            prose.append(line)
        elif line[0] in " \t" or footers[-1][1].endswith(",") or not holds_ids(footers[-1][0]):
            key, value = footers[-1]
            footers[-1] = key, f"{value}\n{line.strip()}".strip()
        opening = False
    subject = subject.strip()
    return Message(subject, parse_header(subject), "\n".join(prose).strip(), footers)


def parse_header(line: str) -> Header | None:
    if not (found := _match_header(line)):
        return None
    kind, before, scope, after, description = found.groups("")
    return Header(kind.lower(), scope.strip(), description, "!" in after, "~" in before + after)


def squashed_parts(text: str) -> list[str]:
    """A squash merge lists its commits as bullets. Each is a message of its own."""
    if "\n* " not in text:
        return [text]
    parts = re.split(r"\n[ \t]*\n\* (?=[A-Za-z][\w-]*~?(?:\([^)\n]*\))?[~!]*: \S)", text)
    # One bullet under a header of the commit's own is a list in its prose.
    return [text] if len(parts) == 2 and parse_header(text.partition("\n")[0]) else parts


def footer_lines(text: str) -> Iterator[tuple[str, bool]]:
    """Each line's key that looks like a footer's, and whether a strict reader would see it.

    Git and claimgraph read only the last paragraph, and only if it is footers throughout.
    """
    *earlier, last = re.split(r"\n\s*\n", text.partition("\n")[2].strip("\n"))
    whole = all(_match_footer(line) or line[:1].isspace() for line in last.split("\n"))
    for paragraph, seen in [*((paragraph, False) for paragraph in earlier), (last, whole)]:
        for footer in filter(None, map(_match_footer, paragraph.split("\n"))):
            yield footer[1], seen


def stray_line(text: str) -> str | None:
    """The first line that is no footer, in a last paragraph that has footers."""
    lines = re.split(r"\n\s*\n", text.partition("\n")[2].strip("\n"))[-1].split("\n")
    strays = (line for line in lines if not _match_footer(line) and not line[:1].isspace())
    return next(strays, None) if any(map(_match_footer, lines)) else None


def trailers(text: str, key: str) -> list[str]:
    """On any line and at any indent, since a squash moves them into the body."""
    values = re.findall(rf"(?im)^[ \t]*{key}:(.*)", text)
    return [value.strip() for value in values if not is_missing(value)]


def reason_in(message: str) -> str | None:
    """Why this commit amends the record, if it says so."""
    return "; ".join(trailers(message, AMENDS_RECORD)) or None


class Reasons:
    """Why each commit amends the record, by its own word or that of a commit that names it."""

    def __init__(self, messages: Mapping[str, str]) -> None:
        self._own = {commit: reason_in(message) for commit, message in messages.items()}
        self._named = {
            name.lower(): reason
            for commit, message in messages.items()
            if (reason := self._own[commit])
            for name in trailers(message, AMENDS_COMMIT)
        }

    def of(self, commit: str | None) -> str | None:
        if commit is None:
            return None
        names = (commit[:length] for length in range(_SHORTEST_HASH, len(commit) + 1))
        return self._own.get(commit) or next(filter(None, map(self._named.get, names)), None)


def without_comments(text: str, prefix: str | None) -> str:
    """A message file as git will record it, where comments open with `prefix`."""
    text = unix_lines(text)
    if prefix:
        opening = re.escape(prefix)
        text = re.sub(f"(?ms)^{opening}{_SCISSORS}.*", "", text)
        text = re.sub(f"(?m)^{opening}.*\n?", "", text)
    return text.strip()


def automatic_comment_prefix(text: str) -> str | None:
    """The character that git chose under `core.commentChar=auto`. None if it wrote no comment.

    Its comments end with the scissors, or else have a line of that character alone.
    """
    text = unix_lines(text)
    if scissors := re.search(f"(?m)^({_AUTOMATIC}){_SCISSORS}", text):
        return scissors[1]
    alone: list[str] = re.findall(f"(?m)^({_AUTOMATIC})$", text)
    return alone[-1] if alone else None


def listed_ids(value: str) -> list[str]:
    """The items of a footer that lists ids, without their bracketed remarks."""
    if "(" in value or "[" in value:
        value = re.sub(r"\([^)]*\)|\[[^\]]*\]", "", value)
    return [item for part in value.replace("\n", ",").split(",") if (item := part.strip())]
