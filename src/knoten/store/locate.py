"""Finding the graph that a command is about."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from knoten.errors import NotFound
from knoten.model.config import CONFIG_FILE
from knoten.model.names import GIT_SETTING, POINTER_FILE
from knoten.store.kinds import is_graph

if TYPE_CHECKING:
    from knoten.store.git.repository import Repository


def starting_folder(path: str | os.PathLike[str] | None) -> str:
    """Where the search for a graph starts: `path`, else KNOTEN_GRAPH, else the current folder."""
    named = path or os.environ.get("KNOTEN_GRAPH")
    folder = os.path.realpath(os.path.expanduser(named or "."))
    if not os.path.isdir(folder):
        origin = "" if path else ", which KNOTEN_GRAPH names"
        raise NotFound(f"no folder {folder}{origin}")
    return folder


def find_root(start: str) -> str:
    """The nearest graph at or above `start`, else the one that the project around it names.

    Git's setting comes before the project's pointer. Failing all those it is the repository,
    whose commits may hold claims.
    """
    folder = start
    while not is_graph(folder):
        parent = os.path.dirname(folder)
        if parent == folder:
            return _named_by_project(start)
        folder = parent
    return folder


def no_graph(start: str, also: str = "") -> NotFound:
    """The error for a place without a graph. Its hint leads to one nearby, if there is any."""
    from knoten.store.directions import directions

    usual = "Start a graph with `knoten init NAME`, or name one with `knoten -C DIR`."
    return NotFound(
        f"no {CONFIG_FILE} in {start} or above it{also}", hint=directions(start) or usual
    )


def overlay_has_no_history() -> NotFound:
    hint = "Run this in its parent. `knoten promote --dry-run` shows what differs."
    return NotFound("an overlay is scratch, and has no history of its own", hint=hint)


def _named_by_project(start: str) -> str:
    from knoten.store.git.repository import Repository

    repository = Repository.around(start)
    if not repository:
        return _named_by_download(start)
    if named := repository.ask("config", "--type=path", GIT_SETTING):
        return _named_by_setting(repository, named)
    if not os.path.lexists(os.path.join(repository.top, POINTER_FILE)):
        return repository.top
    from knoten.store.project import Project

    # A pointer that leads nowhere does not hide the commits. `no_graph` says what is wrong with it.
    return Project.of(repository).pointed_graph() or repository.top


def _named_by_download(start: str) -> str:
    from knoten.store.project import Project

    project = Project.downloaded(start)
    root = project.pointed_graph() if project else None
    if not root:
        raise no_graph(start)
    return root


def _named_by_setting(repository: Repository, named: str) -> str:
    root = os.path.realpath(os.path.join(repository.main_top, named))
    if is_graph(root):
        return root
    from knoten.store.directions import directions

    hints = [
        directions(repository.top),
        f"Point it at the graph with `git config {GIT_SETTING} DIR`.",
    ]
    raise NotFound(
        f"no {CONFIG_FILE} in {root}, which the git setting {GIT_SETTING} names",
        hint="\n".join(filter(None, hints)),
    )
