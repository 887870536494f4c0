"""What to type where no graph was found. The commands work from the current folder."""

from __future__ import annotations

import contextlib
import os
import shlex
from pathlib import Path

from knoten.errors import KnotenError
from knoten.model.names import GIT_SETTING, POINTER_FILE
from knoten.store.kinds import is_graph, is_overlay
from knoten.store.pointer import Pointer
from knoten.store.project import Project, plain_path

_GRAPHS_SHOWN = 5


def directions(start: str) -> str | None:
    """How to reach the graph that a pointer names, or else one that lies one folder down."""
    try:
        project = Project.around(start)
        if project and project.pointer:
            return _following(project, project.pointer)
    except KnotenError as error:
        return f"{error}\n{error.hint}" if error.hint else str(error)
    graphs = graphs_below(start)
    return _using(graphs, project) if graphs else None


def typed(path: str) -> str:
    """A path as one would type it here, quoted for the shell."""
    here = _current_folder()
    if here and Path(path).is_relative_to(here):
        path = plain_path(os.path.relpath(path, here))
    return shlex.quote(path)


def knoten_in(top: str) -> str:
    """The start of a knoten command that is about the project at `top`."""
    return "knoten" if _is_inside(top) else f"knoten -C {typed(top)}"


def git_at(top: str) -> str:
    """The start of a git command whose paths count from `top`."""
    return "git" if top == _current_folder() else f"git -C {typed(top)}"


def _following(project: Project, pointer: Pointer) -> str:
    knoten, git = knoten_in(project.top), git_at(project.top)
    folder = shlex.quote(plain_path(pointer.folder))
    if root := project.pointed_graph():
        return f"{POINTER_FILE} names the graph in {folder}: knoten -C {typed(root)} frontier"
    if project.tracks_files_in(pointer.folder):
        return (
            f"{POINTER_FILE} names {folder}, which is tracked with the code and has no graph.\n"
            f"If its files were deleted: {git} restore -- {folder}"
        )
    if pointer.remote:
        remote = shlex.quote(pointer.remote)
        return (
            f"This project's graph belongs in {folder}, and is kept at {remote}\n"
            f"Fetch it and set up its hooks: {knoten} clone"
        )
    if project.is_submodule(pointer.folder):
        return (
            f"This project's graph is the submodule {folder}.\n"
            f"Fetch it: {git} submodule update --init -- {folder} && {knoten} clone"
        )
    return (
        f"This project's graph belongs in {folder}, but {POINTER_FILE} names no remote yet.\n"
        f"Ask its owner for the address, then: {knoten} clone URL"
    )


def _using(graphs: list[str], project: Project | None) -> str:
    first = graphs[0]
    named = ", ".join(map(typed, graphs[:_GRAPHS_SHOWN]))
    if len(graphs) > _GRAPHS_SHOWN:
        named += f" and {len(graphs) - _GRAPHS_SHOWN} more"
    found = f"There are graphs in {named}." if graphs[1:] else f"There is a graph in {named}."
    lines = [found, f"For one command: knoten -C {typed(first)} frontier"]
    if not (project and project.repository):
        return "\n".join([*lines, f"From now on: export KNOTEN_GRAPH={shlex.quote(first)}"])
    setting = shlex.quote(plain_path(os.path.relpath(first, project.repository.main_top)))
    lines.append(f"From now on: {git_at(project.top)} config {GIT_SETTING} {setting}")
    lines.append(f"For all who clone the code: knoten -C {typed(first)} pointer")
    return "\n".join(lines)


def graphs_below(start: str) -> list[str]:
    """The graphs directly in the current folder, if that is within `start`, and then in `start`."""
    folders = [os.getcwd(), start] if _is_inside(start) else [start]
    found: list[str] = []
    for folder in dict.fromkeys(folders):
        with contextlib.suppress(OSError), os.scandir(folder) as entries:
            found += sorted(entry.path for entry in entries if _is_worth_naming(entry))
    return found


def _is_worth_naming(entry: os.DirEntry[str]) -> bool:
    if not entry.name.isprintable() or not entry.is_dir(follow_symlinks=False):
        return False
    return is_graph(entry.path) and not is_overlay(entry.path)


def _is_inside(top: str) -> bool:
    here = _current_folder()
    return here is not None and Path(here).is_relative_to(top)


def _current_folder() -> str | None:
    """None if it was deleted."""
    try:
        return os.getcwd()
    except OSError:
        return None
