"""Leaving a pointer to the graph in the code repository around it."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from knoten.console.command import Command
from knoten.engine.operation import procedure
from knoten.engine.result import Result
from knoten.engine.workspace import Workspace
from knoten.errors import InvalidInput
from knoten.features.team.remote import usual_remote
from knoten.model.names import POINTER_FILE
from knoten.store.directions import git_at, typed
from knoten.store.git.addresses import anchored, local_path, without_credentials
from knoten.store.git.repository import Repository
from knoten.store.kinds import is_graph, is_overlay
from knoten.store.pointer import Pointer
from knoten.store.project import Project


@dataclass
class Pointed(Result):
    path: str
    folder: str
    remote: str | None
    branch: str | None
    changed: bool
    uncommitted: list[str] = field(default_factory=list)
    """What the code repository has yet to commit, for its clones to find the graph."""
    notes: list[str] = field(default_factory=list)


@procedure("pointer")
def pointer(workspace: Workspace) -> Pointed:
    """Write `knoten.toml` at the top of the code repository, to lead its clones to this graph.

    It names the graph's folder, remote and branch, and no credentials. Committing it is up to you.
    """
    root = workspace.root
    outer = _outer_repository(root)
    code = _work_tree_in_use(workspace.start, outer)
    is_own_repository = os.path.lexists(os.path.join(root, ".git"))
    address, branch = _shared_at(Repository(root)) if is_own_repository else (None, None)
    new = Pointer(outer.relative(root), address and without_credentials(address), branch)
    new.check(code.top)
    if new.remote:
        Project.of(code).address_of(new.remote)  # raises if `clone` would refuse it
    file = Path(code.top, POINTER_FILE)
    outcome = Pointed(str(file), *new, changed=_write(file, new.text().encode()))
    if code.run("status", "--porcelain", "--ignored", "-unormal", "--", POINTER_FILE):
        outcome.uncommitted.append(POINTER_FILE)
    if is_own_repository:
        outcome.notes += _remarks(Repository(root), new, address)
        if other := Project.of(outer).nest(root):
            outcome.notes.append(f"In this clone, the setting knoten.graph still leads to {other}.")
    elif not outer.tracks(root):
        outcome.uncommitted.append(new.folder)
    return outcome


def _outer_repository(root: str) -> Repository:
    if is_overlay(root):
        raise InvalidInput("an overlay is scratch", hint="Run this in its parent.")
    outer = Repository.around(os.path.dirname(root))
    if not outer:
        raise InvalidInput(
            f"{root} is not inside a code repository, so there is no place for a pointer",
            hint="Others get this graph with `git clone`, and then run `knoten hook`.",
        )
    return outer


def _work_tree_in_use(start: str, outer: Repository) -> Repository:
    """The worktree of the code in which the command was run, else the one around the graph."""
    here = Repository.around(start)
    is_linked = here and here.common_dir == outer.common_dir and not is_graph(here.top)
    return here if here and is_linked else outer


def _shared_at(graph: Repository) -> tuple[str | None, str | None]:
    """The address and the branch that `git pull` would use, going by the settings alone."""
    branch = graph.ask("symbolic-ref", "-q", "--short", "HEAD")
    name = graph.ask("config", f"branch.{branch}.remote") if branch else None
    if name and name != ".":
        branch = graph.ask("config", f"branch.{branch}.merge") or branch
    else:
        name = usual_remote(graph)
    if not name:
        return None, None
    address = graph.ask("remote", "get-url", "--", name) or name
    return anchored(address, graph.top), branch and branch.removeprefix("refs/heads/")


def _write(file: Path, data: bytes) -> bool:
    """False if the file says that already."""
    if not file.is_symlink() and file.is_file() and file.read_bytes() == data:
        return False
    file.unlink(missing_ok=True)  # it may be a link to a file elsewhere
    file.write_bytes(data)
    return True


def _remarks(graph: Repository, new: Pointer, address: str | None) -> Iterator[str]:
    """What may keep others from fetching the graph."""
    if not new.remote:
        add = f"git -C {typed(graph.top)} remote add origin URL"
        yield f"The graph has no remote yet. Run `{add}`, `knoten sync`, and this again."
        return
    if address != new.remote:
        yield "The remote's credentials were left out."
    if local_path(new.remote):
        yield "The remote is a path, so only those who share this file system can fetch it."
    if not graph.ask("for-each-ref", "--count=1", "refs/remotes"):
        yield f"The graph has yet to be pushed: knoten -C {typed(graph.top)} sync"


def _prose(result: Pointed) -> Iterator[str]:
    place = result.folder
    if result.remote:
        place += f", from {result.remote}"
    if result.branch:
        place += f", on {result.branch}"
    yield f"{'+' if result.changed else '✓'} {POINTER_FILE} points to {place}"
    yield from (f"! {note}" for note in result.notes)
    if result.uncommitted:
        git = git_at(os.path.dirname(result.path))
        paths = shlex.join(result.uncommitted)
        yield f"Next: {git} add -- {paths} && {git} commit -m 'Point to the graph' -- {paths}"


COMMAND = Command(pointer, _prose)
