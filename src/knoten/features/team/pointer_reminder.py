"""Telling the owner of a shared graph, once, that the code around it does not lead to it."""

import os

from knoten.errors import KnotenError
from knoten.store.directions import typed
from knoten.store.git.repository import Repository
from knoten.store.kinds import is_graph
from knoten.store.project import Project

_REMINDED = "knoten.pointerMentioned"


def reminder(root: str, repository: Repository) -> list[str]:
    """A note for a graph that has a remote, if no pointer names one. It cannot fail a sync."""
    try:
        if repository.top != root or not _lacks_pointer(root) or repository.is_on(_REMINDED):
            return []
        repository.run("config", _REMINDED, "true")
    except KnotenError:
        return []
    command = f"knoten -C {typed(root)} pointer"
    return [f"Those who clone the code are not told of this remote. To tell them: {command}"]


def _lacks_pointer(root: str) -> bool:
    code = Repository.around(os.path.dirname(root))
    if not code or is_graph(code.top):
        return False
    pointer = Project.of(code).pointer
    return not pointer or (not pointer.remote and pointer.root_in(code.top) == root)
