"""What lasts from one operation to the next: the graph's place, the writer and the clock."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable
from datetime import UTC, datetime, timedelta

from knoten import extensions
from knoten.errors import InvalidInput, NotFound
from knoten.model.memo import HasMemos
from knoten.store.cache.view import Embeddings, Progress
from knoten.store.locate import find_root, starting_folder
from knoten.store.store import Place

USUAL_QUERY_SECONDS = 10

Clock = Callable[[], datetime]


def local_time() -> datetime:
    return datetime.now().astimezone()


def _is_on(variable: str) -> bool:
    return os.environ.get(variable, "").strip().lower() not in ("", "0", "false", "no", "off")


def _absolute(file: str | os.PathLike[str] | None) -> str | None:
    return os.path.abspath(file) if file else None


def _located(here: Place) -> Place:
    """The place of the graph that is found from here. A blueprint needs no repository around it."""
    try:
        return here._replace(root=find_root(here.root))
    except NotFound:
        from knoten.store.git.repository import Repository

        if Repository.around(here.root) or not here.last_resort():
            raise
        return here._replace(is_bare_folder=True)


def unreported(steps: Collection[str], label: str) -> Iterable[str]:
    """A `Progress` that shows nothing."""
    return steps


class Workspace(HasMemos):
    """A graph's folder, and who works on it by which clock."""

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        actor: str | None = None,
        clock: Clock = local_time,
        progress: Progress = unreported,
        fixture: str | os.PathLike[str] | None = None,
        claims: str | os.PathLike[str] | None = None,
        key: str | os.PathLike[str] | None = None,
        partition: str | None = None,
        semantic: bool | None = None,
        blueprint: str | os.PathLike[str] | None = None,
    ) -> None:
        self.start = starting_folder(path)
        here = Place(
            self.start, _absolute(fixture), _absolute(claims), _absolute(blueprint), self.start
        )
        self.place = here if fixture else _located(here)
        self.root = self.place.root
        self.actor = actor or os.environ.get("KNOTEN_ACTOR")
        self.key = key or os.environ.get("KNOTEN_KEY")
        self.partition = partition or os.environ.get("KNOTEN_PARTITION") or None
        if semantic is None:
            semantic = _is_on("KNOTEN_SEMANTIC")
        self.embeddings: Embeddings | None = None
        if semantic:
            self.embeddings = extensions.service("semantic search")(self.root)
        self.clock = clock
        self.progress = progress
        self._latest: datetime | None = None
        self.longest_query: float | None = None
        """In seconds. A server sets it, so that no client can ask for more."""

    def of(self, root: str) -> Workspace:
        """The same writer, in another graph."""
        return Workspace(
            root, actor=self.actor, clock=self.clock, progress=self.progress, key=self.key
        )

    def query_seconds(self, asked: float | None) -> float:
        """The time limit for a query: what was asked for, but no more than a server allows."""
        if asked is not None and not 0 < asked <= 1e6:
            raise InvalidInput(f"a time limit is a number of seconds above 0, and not {asked}")
        return min(filter(None, (asked, self.longest_query)), default=USUAL_QUERY_SECONDS)

    def tick(self) -> datetime:
        """The time, and later than at the last tick, so that what is made at once has an order."""
        now = self.clock().astimezone(UTC)
        self._latest = max(now, self._latest + timedelta(microseconds=1)) if self._latest else now
        return self._latest
