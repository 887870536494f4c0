"""Finding the graph that a command is about."""

import os

from knoten.errors import NotFound
from knoten.model.config import CONFIG_FILE
from knoten.store.kinds import is_graph

GIT_SETTING = "knoten.graph"


def starting_folder(path: str | os.PathLike[str] | None) -> str:
    """Where the search for a graph starts: `path`, else KNOTEN_GRAPH, else the current folder."""
    named = path or os.environ.get("KNOTEN_GRAPH")
    folder = os.path.realpath(os.path.expanduser(named or "."))
    if not os.path.isdir(folder):
        origin = "" if path else ", which KNOTEN_GRAPH names"
        raise NotFound(f"no folder {folder}{origin}")
    return folder


def find_root(start: str) -> str:
    """The nearest graph at or above `start`, else the one that the repository around it names.

    Failing both it is that repository, whose commits may hold claims.
    """
    folder = start
    while not is_graph(folder):
        parent = os.path.dirname(folder)
        if parent == folder:
            return _named_by_git(start)
        folder = parent
    return folder


def no_graph(start: str, also: str = "") -> NotFound:
    return NotFound(
        f"no {CONFIG_FILE} in {start} or above it{also}",
        hint="Start a graph with `knoten init NAME`, or name one with `knoten -C DIR`.",
    )


def overlay_has_no_history() -> NotFound:
    hint = "Run this in its parent. `knoten promote --dry-run` shows what differs."
    return NotFound("an overlay is scratch, and has no history of its own", hint=hint)


def _named_by_git(start: str) -> str:
    from knoten.store.git.repository import Repository

    repository = Repository.around(start)
    if not repository:
        raise no_graph(start)
    named = repository.ask("config", "--type=path", GIT_SETTING)
    if not named:
        return repository.top
    root = os.path.realpath(os.path.join(repository.main_top, named))
    if not is_graph(root):
        raise NotFound(
            f"no {CONFIG_FILE} in {root}, which the git setting {GIT_SETTING} names",
            hint=f"Point it at the graph with `git config {GIT_SETTING} DIR`.",
        )
    return root
