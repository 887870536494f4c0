"""From a revision or a date to the commit that it means."""

from __future__ import annotations

import re
from datetime import datetime, timedelta
from typing import NamedTuple

from knoten.errors import InvalidInput, NotFound
from knoten.store.git import Repository


class Moment(NamedTuple):
    commit: str | None
    """None for a time before the first commit."""
    time: int | None = None
    """When to look at another repository's history. None means now."""


def find_moment(repository: Repository, when: str) -> Moment:
    if re.match(r"\d{4}-\d\d?-\d\d?($|[T ]\d)", when):
        time = _last_second(when)
        return Moment(commit_by(repository, time), time)
    commit = repository.commit_id(when)
    if commit is None:
        raise NotFound(
            f"'{when}' is neither a commit of this repository nor a date",
            hint="Give a revision such as HEAD~3, or a date as YYYY-MM-DD.",
        )
    return Moment(commit, int(repository.run("rev-list", "-1", "--timestamp", commit).split()[0]))


def commit_by(repository: Repository, time: int) -> str | None:
    """The last commit on the first-parent line that was made by then."""
    limit = f"--min-age={max(time, 0)}"
    return repository.ask("rev-list", "-1", "--first-parent", limit, "HEAD", "--") or None


def _last_second(when: str) -> int:
    """A day ends at midnight in the reader's own zone."""
    try:
        start = datetime.fromisoformat(when)
        whole_day = timedelta(days=1, seconds=-1) * (len(when) == len("YYYY-MM-DD"))
        return int((start + whole_day).timestamp())
    except (ValueError, OverflowError):
        raise InvalidInput(f"'{when}' is not a date", hint="Write YYYY-MM-DD.") from None
