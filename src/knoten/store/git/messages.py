"""Commit messages as git shows them to a hook: with its own comments still in them."""

from __future__ import annotations

from knoten.store.git.repository import Repository
from knoten.text.commits import automatic_comment_prefix, without_comments


def as_recorded(message: str, repository: Repository | None) -> str:
    """The message without the lines that this repository's git takes for comments."""
    if repository is None:
        return without_comments(message, "#")
    # Git knows which of `core.commentChar` and `core.commentString` its version obeys.
    prefix = repository.line("stripspace", "--comment-lines", stdin=b"x\n").removesuffix(" x")
    settings = repository.ask("config", "--get-regexp", r"^core\.comment(char|string)$") or ""
    if prefix == "#" and settings.lower().endswith(" auto"):
        return without_comments(message, automatic_comment_prefix(message))
    return without_comments(message, prefix)
