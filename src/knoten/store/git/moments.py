"""From a revision or a date to the commit that it means."""

from __future__ import annotations

import re
from datetime import datetime, timedelta
from typing import NamedTuple

from knoten.errors import InvalidInput, NotFound
from knoten.store.git.repository import Repository
from knoten.store.git.shallow import UNSHALLOW, hidden_parents

_SPAN = r"(\d{1,3})([dw])"
"""Git abbreviates a commit to four characters at least, so `7d` and `90d` name none."""


class Moment(NamedTuple):
    """A point in a repository's history."""

    commit: str | None
    """None for a time before the first commit."""
    time: int | None = None
    """When to look at another repository's history. None means now."""


def find_moment(repository: Repository, when: str) -> Moment:
    when = day_of_span(when, datetime.now()) or when
    if re.match(r"\d{4}-\d\d?-\d\d?($|[T ]\d)", when):
        time = _last_second(when)
        commit = commit_by(repository, time)
        if commit is None and _is_cut_off(repository):
            raise NotFound(f"this clone is shallow, and does not go back to {when}", hint=UNSHALLOW)
        return Moment(commit, time)
    commit = repository.commit_id(when)
    if commit is None:
        hint = "Give a revision such as HEAD~3, a date as YYYY-MM-DD, or a span such as 7d."
        if hidden_parents(repository):
            hint += f"\nThis clone is shallow, and lacks the older commits. {UNSHALLOW}"
        raise NotFound(f"'{when}' is neither a commit of this repository nor a date", hint=hint)
    return Moment(commit, int(repository.run("rev-list", "-1", "--timestamp", commit).split()[0]))


def day_of_span(when: str, now: datetime) -> str | None:
    """The day that lies a span such as `7d` or `2w` ago, or None for any other text."""
    span = re.fullmatch(_SPAN, when)
    if not span:
        return None
    days = int(span[1]) * (7 if span[2] == "w" else 1)
    return (now.astimezone().date() - timedelta(days=days)).isoformat()


def commit_by(repository: Repository, time: int) -> str | None:
    """The last commit on the first-parent line that was made by then."""
    limit = f"--min-age={max(time, 0)}"
    return repository.ask("rev-list", "-1", "--first-parent", limit, "HEAD", "--") or None


def _is_cut_off(repository: Repository) -> bool:
    """Whether the first-parent line goes further back than this clone has it."""
    first = repository.ask("rev-list", "--first-parent", "--max-parents=0", "HEAD", "--")
    return first in hidden_parents(repository)


def _last_second(when: str) -> int:
    """The timestamp of a time, or of a day's last second in the reader's own zone."""
    try:
        time = datetime.fromisoformat(when)
        if len(when) == len("YYYY-MM-DD"):
            time += timedelta(days=1, seconds=-1)
        return int(time.timestamp())
    except (ValueError, OverflowError):
        raise InvalidInput(f"'{when}' is not a date", hint="Write YYYY-MM-DD.") from None
