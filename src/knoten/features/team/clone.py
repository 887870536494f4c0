"""Fetching the graph that a project points to, and setting it up as `init` would."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from knoten.console.command import Argument, Command
from knoten.console.prose import some
from knoten.daily.hook import install_hooks
from knoten.daily.init import configure_pulls
from knoten.engine.result import Result
from knoten.errors import InvalidInput, NotFound, StorageError, storage_errors
from knoten.model.config import CONFIG_FILE
from knoten.model.names import POINTER_FILE
from knoten.store.directions import directions, knoten_in
from knoten.store.git.addresses import anchored, check_address, without_credentials
from knoten.store.git.moves import object_ids
from knoten.store.git.repository import Repository
from knoten.store.kinds import is_graph
from knoten.store.locate import starting_folder
from knoten.store.pointer import Pointer
from knoten.store.project import Project

if TYPE_CHECKING:
    from knoten.console.invocation import Invocation

_BRANCHES_SHOWN = 8
# A relative core.hooksPath in the user's settings would find its hooks among the fetched files.
_NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")
_CLONE = ("clone", "--quiet", "--no-local", "--no-recurse-submodules", "--origin=origin")


@dataclass
class Cloned(Result):
    path: str
    remote: str | None
    """Where it came from, without credentials. None if it was there already."""
    hooks: bool = False
    """Whether the hooks and the merge driver are set up."""
    notes: list[str] = field(default_factory=list)


def clone(remote: str | None = None, *, project: str | os.PathLike[str] = ".") -> Cloned:
    """Fetch the graph that the project's `knoten.toml` points to, and set up its hooks.

    `remote` takes the place of the pointer's. A graph that is there already is only set up.
    """
    start = starting_folder(project)
    code, pointer = _pointing_project(start)
    with storage_errors():
        if root := code.pointed_graph():
            outcome = Cloned(root, None)
        else:
            root = _vacant_folder(code, pointer)
            address = _given(remote, start) if remote else _pointed_to(code, pointer)
            _fetch(address, pointer.branch, root, code.home)
            outcome = Cloned(root, without_credentials(address))
        _set_up(code, pointer.folder, outcome)
    return outcome


def _pointing_project(start: str) -> tuple[Project, Pointer]:
    """The project at `start`, or the one around it if `start` is in the graph's own repository."""
    project = Project.around(start)
    if project and not project.pointer and is_graph(project.top):
        project = Project.around(os.path.dirname(project.top))
    if not project or not project.pointer:
        raise NotFound(
            f"no {POINTER_FILE} at the top of this project says where its graph is",
            hint="Its owner writes one with `knoten pointer`. Until then: git clone URL DIR",
        )
    return project, project.pointer


def _vacant_folder(code: Project, pointer: Pointer) -> str:
    """The folder for the graph, which must be new or empty."""
    if code.tracks_files_in(pointer.folder):
        raise NotFound("there is nothing to fetch", hint=directions(code.top))
    root = Path(pointer.root_in(code.home))
    nearest = next(path for path in (root, *root.parents) if path.exists())
    if not nearest.is_dir() or (nearest == root and any(root.iterdir())):
        raise InvalidInput(
            f"{nearest} is in the way, and holds no graph", hint="Move it, and run this again."
        )
    return str(root)


def _given(remote: str, start: str) -> str:
    if remote.startswith("-") or not remote.isprintable():
        raise InvalidInput(f"{remote!r} cannot be the address of a remote")
    address = anchored(remote, start)
    check_address(without_credentials(address))
    return address


def _pointed_to(code: Project, pointer: Pointer) -> str:
    if not pointer.remote:
        raise NotFound("there is no remote to fetch from", hint=directions(code.top))
    return code.address_of(pointer.remote)


def _fetch(address: str, branch: str | None, root: str, top: str) -> None:
    """Clone into a scratch folder, and move that to `root` only once it holds a graph."""
    with tempfile.TemporaryDirectory(prefix=".knoten.clone-", dir=top) as scratch:
        fetched = os.path.join(scratch, "graph")
        on_branch = [f"--branch={branch}"] if branch else []
        try:
            Repository(top).run(*_NO_HOOKS, *_CLONE, *on_branch, "--", address, fetched)
        except StorageError as error:
            other = f"{knoten_in(top)} clone URL"
            error.hint = f"Nothing was changed. If you reach it by another address: {other}"
            raise
        if not is_graph(fetched):
            raise _no_graph_in(Repository(fetched), address)
        os.makedirs(os.path.dirname(root), exist_ok=True)
        if os.path.isdir(root):
            os.rmdir(root)
        os.rename(fetched, root)
    configure_pulls(Repository(root))


def _no_graph_in(fetched: Repository, address: str) -> NotFound:
    listed = fetched.line("for-each-ref", "--format=%(refname:lstrip=3)", "refs/remotes")
    names = [name for name in listed.split() if name != "HEAD"]
    configs = object_ids(fetched, [f"refs/remotes/origin/{name}:{CONFIG_FILE}" for name in names])
    hint = "Its owner may have yet to run `knoten sync`."
    if branches := [name for name, config in zip(names, configs, strict=True) if config]:
        named = some(branches, _BRANCHES_SHOWN)
        hint = f'There is one on {named}. Put that in {POINTER_FILE}: branch = "NAME"'
    message = f"what was fetched from {without_credentials(address)} has no {CONFIG_FILE}"
    return NotFound(message, hint=f"Nothing was changed. {hint}")


def _set_up(code: Project, folder: str, outcome: Cloned) -> None:
    """Nest the graph and install its hooks. A hook that cannot be installed leaves a note."""
    root, repository = outcome.path, Repository.around(outcome.path)
    if not repository:
        outcome.notes.append("It is not under git, so it has no hooks.")
        return
    if repository.top == root:
        if code.repository and code.is_submodule(folder):
            code.repository.ask("submodule", "init", "--", folder)
        if other := code.nest(root):
            outcome.notes.append(f"The project still leads to {other}; use -C for this one.")
    try:
        install_hooks(repository, root)
        outcome.hooks = True
    except StorageError as error:
        outcome.notes.append(f"No hook was installed: {error.with_hint()}")


def _prose(result: Cloned) -> Iterator[str]:
    if result.remote:
        yield f"+ {result.path}, from {result.remote}"
    else:
        yield f"✓ {result.path} is there already, so nothing was fetched."
    if result.hooks:
        yield "✓ Its hooks and merge driver are set up."
    for note in result.notes:
        yield from f"! {note}".split("\n")


def _run(invocation: Invocation, remote: str | None) -> None:
    start = starting_folder(invocation.folder)
    result = clone(remote, project=start)
    next_step = f"Next: {knoten_in(start)} frontier"
    invocation.report(result, lambda result: [*_prose(result), next_step])


COMMAND = Command(
    clone,
    help=f"Fetch the graph that this project's {POINTER_FILE} points to, and set up its hooks.\n\n"
    "URL takes the place of the pointer's remote. A graph that is there already is only set up.",
    flags={"remote": Argument("[URL]")},
    omit=["project"],
    run=_run,
)
