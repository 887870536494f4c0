"""Finding the blueprint that a command under `knoten lean` is about."""

from __future__ import annotations

import os

from knoten.console.invocation import Invocation
from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.engine.workspace import Workspace
from knoten.errors import NotFound
from knoten.features.lean.blueprint.files import no_blueprint
from knoten.features.lean.blueprint.source import blueprint_root
from knoten.store.git.repository import Repository
from knoten.store.locate import starting_folder


def lean_workspace(
    invocation: Invocation, project: str | os.PathLike[str] | None = None
) -> Workspace:
    """The workspace of a command that needs a blueprint, and can do without a graph."""
    folder = starting_folder(project or invocation.folder)
    try:
        return Workspace(folder, progress=invocation.progress, blueprint=invocation.blueprint)
    except NotFound:
        if Repository.around(folder):
            raise
        raise no_blueprint(folder) from None


def located_root(
    invocation: Invocation, tex: str | None, project: str | os.PathLike[str] | None
) -> str:
    """The file that was named, or else the one that `knoten lean status` reads in the project."""
    return tex or os.path.relpath(_root.run(lean_workspace(invocation, project)))


@operation("lean.root", local=True)
def _root(call: Call) -> str:
    store = call.store
    return blueprint_root(store, store.work_tree().config if store.place.has_files else None)
