"""Telling whoever syncs a graph that git lacks the blueprint which it names."""

from __future__ import annotations

import os
import posixpath
import shlex
from dataclasses import dataclass

from knoten.console.prose import some
from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.engine.result import Result
from knoten.engine.workspace import Workspace
from knoten.errors import KnotenError
from knoten.extensions import SyncPart
from knoten.store.directions import git_at
from knoten.store.git.repository import Repository

_FILES_SHOWN = 3


class UncommittedBlueprint(SyncPart):
    """`sync` commits only the graph, and a clone cannot read that without the blueprint."""

    def remarks(self, workspace: Workspace, pulled: bool) -> list[str]:
        try:
            return _remarks.run(workspace).notes
        except KnotenError as error:  # the sync is done, so this cannot fail it
            return [f"Whether the blueprint is committed was not checked: {error}"]


@dataclass
class _Remarks(Result):
    notes: list[str]


@operation("lean.uncommitted", local=True)
def _remarks(call: Call) -> _Remarks:
    config = call.store.work_tree().config
    if "blueprint" not in config.settings:
        return _Remarks([])
    from knoten.features.lean.blueprint.source import blueprint_version

    files = blueprint_version(call.store, config, None).files()
    repository = Repository.around(os.path.dirname(files[0]))
    if not repository:
        return _Remarks(["The blueprint is in no git repository, so a clone will lack it."])
    paths = _uncommitted(repository, files)
    if not paths:
        return _Remarks([])
    shared = posixpath.commonpath(paths)
    typed = shlex.join([shared] if shared and len(paths) > _FILES_SHOWN else paths)
    git = git_at(repository.top)
    note = (
        "sync commits only the graph, and a clone needs the blueprint too. Not committed: "
        f"{some(paths, _FILES_SHOWN)}. To commit: {git} add -- {typed} && {git} commit"
    )
    return _Remarks([note])


def _uncommitted(repository: Repository, files: list[str]) -> list[str]:
    """Those that are new, changed or ignored, from the top of the repository."""
    listing = repository.line(
        *("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"),
        *("--ignored=traditional", "--", *map(repository.relative, files)),
    )
    return sorted(entry[len("XY ") :] for entry in listing.split("\0") if entry)
