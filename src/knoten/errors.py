"""The one family of errors. Each names its cause and, where it can, the place and the mend."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterable, Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from knoten.model.change import Edit

_CONTEXT = 40  # characters on each side of a parse error
_CANDIDATES_SHOWN = 20

_NAMES_OFFERED = 5


class KnotenError(Exception):
    """An expected failure, as opposed to a bug."""

    verdict_id: str | None = None
    """In a governed graph, the verdict that records it."""
    drafted: Collection[Edit] = ()
    """For a write that the rules refused, the edits that it would have made."""

    def __init__(
        self,
        message: str,
        *,
        hint: str | None = None,
        path: str | None = None,
        line: int | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.path = path
        self.line = line

    def __str__(self) -> str:
        if self.path and self.line:
            return f"{self.path}:{self.line}: {self.message}"
        if self.path:
            return f"{self.path}: {self.message}"
        return f"line {self.line}: {self.message}" if self.line else self.message

    def with_hint(self) -> str:
        return f"{self}. {self.hint}" if self.hint else str(self)

    def to_json(self) -> dict[str, object]:
        more = {"hint": self.hint, "verdict_id": self.verdict_id}
        return {"error": str(self), **{key: text for key, text in more.items() if text}}


class InvalidInput(KnotenError):
    """An argument or a file cannot be understood."""


class NotFound(KnotenError):
    """The graph, node or metric that was asked for does not exist."""

    def __init__(self, message: str, *, hint: str | None = None, **choices: list[str]) -> None:
        super().__init__(message, hint=hint)
        self.choices = choices

    def to_json(self) -> dict[str, object]:
        return {**super().to_json(), **self.choices}


class ParseError(InvalidInput):
    """A request or a query is malformed. The hint shows where."""

    def __init__(self, message: str, text: str, position: int) -> None:
        start = text.rfind("\n", 0, position) + 1
        lead = text[max(start, position - _CONTEXT) : position]
        shown = (lead + text[position : position + _CONTEXT].partition("\n")[0]).replace("\t", " ")
        line, column = text.count("\n", 0, position) + 1, position - start + 1
        super().__init__(
            f"{message}, at line {line}, column {column}", hint=f"{shown}\n{' ' * len(lead)}^"
        )
        self.position = position

    def to_json(self) -> dict[str, object]:
        return {**super().to_json(), "position": self.position}


class TimeLimit(KnotenError):
    def __init__(self, seconds: float) -> None:
        hint = "Narrow it, or allow more with --timeout SECONDS."
        super().__init__(f"the query was stopped at its time limit of {seconds:g} s", hint=hint)


class Ambiguous(InvalidInput):
    """A name or a prefix stands for several things."""

    def __init__(self, name: str, candidates: list[str], advice: str = "") -> None:
        hint = f"Give one of those ids. {advice}".strip()
        named = ", ".join(candidates[:_CANDIDATES_SHOWN])
        if len(candidates) > _CANDIDATES_SHOWN:
            named += f" and {len(candidates) - _CANDIDATES_SHOWN} more"
        super().__init__(f"'{name}' could be {named}", hint=hint)


class StorageError(KnotenError):
    """The disk, the lock or git did not do what was asked."""


@contextlib.contextmanager
def storage_errors() -> Iterator[None]:
    """Turns what the operating system raises into a `StorageError`."""
    try:
        yield
    except OSError as error:
        path = None if error.filename is None else str(error.filename)
        raise StorageError(error.strerror or str(error), path=path) from error


@contextlib.contextmanager
def needing(extra: str) -> Iterator[None]:
    """Around the import of what an extra installs."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise KnotenError(
            f'this needs {error.name}; in a clone of knoten, run: pip install ".[{extra}]"'
        ) from None


def nearest(word: str, legal: Iterable[str]) -> str | None:
    """The legal word that `word` is most likely a slip for."""
    import difflib

    by_folded = {candidate.casefold(): candidate for candidate in legal}
    # What was typed may be the start of a word, or of its last part: `proved` for `math.proved-…`.
    typed = word.casefold()
    begun = [key for key in by_folded if len(typed) > 4 and f".{typed}" in f".{key}"]
    close = difflib.get_close_matches(typed, begun, n=1, cutoff=0.4)
    close = close or difflib.get_close_matches(typed, by_folded, n=1)
    return by_folded[close[0]] if close else None


def did_you_mean(name: str, names: Collection[str]) -> str | None:
    """A question that offers the names that begin with what was typed, or else the nearest."""
    typed = name.casefold()
    # A name's last part begins after a colon or a dot, as in `lem:squares` and `Sums.squares`.
    begun = sorted(
        each
        for each in set(names)
        if len(typed) > 2 and any(f"{mark}{typed}" in f"{mark}{each.casefold()}" for mark in ":.")
    )
    if not begun:
        guess = nearest(name, names)
        return f"Did you mean '{guess}'?" if guess else None
    offered = [f"'{each}'" for each in begun[:_NAMES_OFFERED]]
    if len(begun) > len(offered):
        offered.append(f"one of {len(begun) - len(offered)} more")
    return f"Did you mean {' or '.join(offered)}?"


def suggest(word: str, legal: Iterable[str]) -> str:
    """A sentence that offers the nearest legal word, or else lists them."""
    choices = list(legal)
    if guess := nearest(word, choices):
        return f"Did you mean '{guess}'?"
    return f"Choose from: {', '.join(choices)}." if choices else "There are none."
