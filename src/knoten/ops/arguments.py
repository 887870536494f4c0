"""Checks and conveniences for the arguments that several operations share."""

from collections.abc import Sequence

from knoten.errors import InvalidInput

Words = str | Sequence[str]
"""One word or several."""


def several(words: Words) -> list[str]:
    return [words] if isinstance(words, str) else list(dict.fromkeys(words))


def check_limit(limit: int | None) -> None:
    if limit is not None and limit < 1:
        raise InvalidInput(f"a limit must be at least 1, not {limit}")
