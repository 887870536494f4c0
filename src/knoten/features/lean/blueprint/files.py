"""Where a blueprint lies, and reading its files without leaving the project."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator

from knoten.errors import InvalidInput, NotFound

USUAL_ROOT = "blueprint/src/web.tex"
_USUAL_FOLDER = os.path.join(os.sep, "blueprint", "src")
_PROJECT_MARKS = (".git", "lakefile.toml", "lakefile.lean")

ReadFile = Callable[[str], bytes | None]
"""Gives a file's content by its path from the project's folder, or None if there is none."""


class OutsideProject(InvalidInput):
    """A path leads out of the project."""

    def __init__(self, path: str) -> None:
        super().__init__(f"{path} leads out of the project")


def find_blueprint(folder: str | os.PathLike[str]) -> str | None:
    """The nearest `blueprint/src/web.tex` at or above a folder, within its git repository."""
    for above in _upwards(os.path.realpath(folder)):
        root = os.path.join(above, *USUAL_ROOT.split("/"))
        if os.path.isfile(root):
            return root
        if os.path.lexists(os.path.join(above, ".git")):
            break
    return None


def no_blueprint(folder: str) -> NotFound:
    hint = "Name its root with --blueprint PATH, or with `blueprint: PATH` in graph.yaml."
    return NotFound(f"no {USUAL_ROOT} in {folder} or above it", hint=hint)


def require_file(root: str) -> None:
    if not os.path.isfile(root):
        raise NotFound(f"no blueprint at {root}", hint="Name its .tex or .json file.")


def project_around(root: str) -> str:
    """The folder that a blueprint's files must stay in: its Lake project or git repository.

    Failing those it is the folder that holds `blueprint/src/`, or else the root's own.
    """
    return next(_projects(root), os.path.dirname(os.path.abspath(root)))


def shares_project(root: str, graph: str) -> bool:
    """Whether a blueprint lies in a graph's folder, or in a project that holds that folder."""
    holders = (folder for folder in _projects(root) if is_inside(graph, folder))
    return any(is_inside(root, folder) for folder in (graph, *holders))


def _projects(root: str) -> Iterator[str]:
    """The projects around a file, the nearest first."""
    folder = os.path.dirname(os.path.abspath(root))
    for above in _upwards(folder):
        if any(os.path.lexists(os.path.join(above, mark)) for mark in _PROJECT_MARKS):
            yield above
    if folder.endswith(_USUAL_FOLDER):
        yield folder.removesuffix(_USUAL_FOLDER) or os.sep


def relative_path(path: str, project: str) -> str:
    return os.path.relpath(path, project).replace(os.sep, "/")


def is_inside(path: str, folder: str) -> bool:
    """Whether a path lies in a folder once all symbolic links are followed."""
    inner, outer = (os.path.join(os.path.realpath(each), "") for each in (path, folder))
    return inner.startswith(outer)


def folder_reader(project: str) -> ReadFile:
    """Reads a project's files as they are now."""

    def read(path: str) -> bytes | None:
        whole = os.path.join(project, path)
        if not is_inside(whole, project):
            raise OutsideProject(path)
        if not os.path.isfile(whole):
            return None
        try:
            with open(whole, "rb") as file:
                return file.read()
        except OSError as error:
            raise InvalidInput(error.strerror or str(error), path=path) from None

    return read


def _upwards(folder: str) -> Iterator[str]:
    yield folder
    while (parent := os.path.dirname(folder)) != folder:
        yield (folder := parent)
