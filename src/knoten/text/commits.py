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
_COMMENT_CHARACTER = "[#;@!$%^&|:]"
_SHORTEST_HASH = 4

AMENDS_RECORD, AMENDS_COMMIT = "Amends-Record", "Amends-Commit"


class Header(NamedTuple):
    """A subject line of the form `type(scope)!: description`."""

    type: str
    scope: str
    description: str
    breaking: bool
    hinted: bool
    """A `~` says that a trusted-base marker follows."""


class Message(NamedTuple):
    """A parsed commit message. `header` is None if its subject has no such form."""

    subject: str
    header: Header | None
    prose: str
    footers: list[tuple[str, str]]


def parse_message(text: str, holds_ids: Callable[[str], bool]) -> Message:
    """Split a message into its subject, prose and footers.

    Every paragraph that opens with a footer is read, and not just the last one. A line in it that
    is no footer continues the one above, unless that holds ids or a status.
    """
    subject, *lines = text.split("\n")
    prose: list[str] = []
    footers: list[tuple[str, str]] = []
    opens_paragraph, among_footers = True, False
    for line in lines:
        if not line or line.isspace():
            opens_paragraph, among_footers = True, False
            if prose and prose[-1]:
                prose.append("")
            continue
        footer = _match_footer(line) if opens_paragraph or among_footers else None
        if footer:
            footers.append((footer[1], footer[2].rstrip()))
            among_footers = True
        elif among_footers:
            key, value = footers[-1]
            if line[0] in " \t" or value.endswith(",") or not holds_ids(key):
                footers[-1] = key, f"{value}\n{line.strip()}".strip()
        else:
            prose.append(line)
        opens_paragraph = False
    subject = subject.strip()
    return Message(subject, parse_header(subject), "\n".join(prose).strip(), footers)


def parse_header(line: str) -> Header | None:
    found = _match_header(line)
    if not found:
        return None
    kind, before, scope, after, description = found.groups("")
    return Header(kind.lower(), scope.strip(), description, "!" in after, "~" in before + after)


def squashed_parts(text: str) -> list[str]:
    """The messages that a squash merge lists as bullets. Any other message is its one part."""
    if "\n* " not in text:
        return [text]
    parts = re.split(r"\n[ \t]*\n\* (?=[A-Za-z][\w-]*~?(?:\([^)\n]*\))?[~!]*: \S)", text)
    # One bullet under a header of the commit's own is a list in its prose.
    return [text] if len(parts) == 2 and parse_header(text.partition("\n")[0]) else parts


def footer_lines(text: str) -> Iterator[tuple[str, bool]]:
    """Each line's key that looks like a footer's, and whether a strict reader would see it.

    Git and claimgraph read only the last paragraph, and only if it is footers throughout.
    """
    *earlier, last = _body_paragraphs(text)
    for lines in earlier:
        for key in _footer_keys(lines):
            yield key, False
    is_all_footers = not any(map(_is_stray, last))
    for key in _footer_keys(last):
        yield key, is_all_footers


def stray_line(text: str) -> str | None:
    """The first line that is no footer, in a last paragraph that has footers."""
    lines = _body_paragraphs(text)[-1]
    if not _footer_keys(lines):
        return None
    return next(filter(_is_stray, lines), None)


def _body_paragraphs(text: str) -> list[list[str]]:
    """The lines of each paragraph below the subject."""
    body = text.partition("\n")[2].strip("\n")
    return [paragraph.split("\n") for paragraph in re.split(r"\n\s*\n", body)]


def _footer_keys(lines: list[str]) -> list[str]:
    return [footer[1] for footer in map(_match_footer, lines) if footer]


def _is_stray(line: str) -> bool:
    """Whether a line is neither a footer nor the indented continuation of one."""
    return not _match_footer(line) and not line[:1].isspace()


def trailers(text: str, key: str) -> list[str]:
    """The values of a trailer, on any line and at any indent: a squash moves them about."""
    values = re.findall(rf"(?im)^[ \t]*{key}:(.*)", text)
    return [value.strip() for value in values if not is_missing(value)]


def reason_in(message: str) -> str | None:
    """Why this commit amends the record, if it says so."""
    return "; ".join(trailers(message, AMENDS_RECORD)) or None


class Reasons:
    """Why each commit amends the record, by its own word or that of a commit that names it."""

    def __init__(self, messages: Mapping[str, str]) -> None:
        self._own = {commit: reason_in(message) for commit, message in messages.items()}
        self._by_short_hash: dict[str, str] = {}
        for commit, reason in self._own.items():
            if reason:
                for name in trailers(messages[commit], AMENDS_COMMIT):
                    self._by_short_hash[name.lower()] = reason

    def of(self, commit: str | None) -> str | None:
        if commit is None:
            return None
        if reason := self._own.get(commit):
            return reason
        for length in range(_SHORTEST_HASH, len(commit) + 1):
            if reason := self._by_short_hash.get(commit[:length]):
                return reason
        return None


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
    if scissors := re.search(f"(?m)^({_COMMENT_CHARACTER}){_SCISSORS}", text):
        return scissors[1]
    alone: list[str] = re.findall(f"(?m)^({_COMMENT_CHARACTER})$", text)
    return alone[-1] if alone else None


def listed_ids(value: str) -> list[str]:
    """The items of a footer that lists ids, without their bracketed remarks."""
    if "(" in value or "[" in value:
        value = re.sub(r"\([^)]*\)|\[[^\]]*\]", "", value)
    items = map(str.strip, value.replace("\n", ",").split(","))
    return [item for item in items if item]
