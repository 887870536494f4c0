"""The library's front door. Its methods are the entries of the table, imported on first use."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from knoten import registry
from knoten.engine.operation import Runnable
from knoten.engine.workspace import Clock, Workspace, local_time

_Holder = TypeVar("_Holder", bound=type)


class _Method:
    """Stands for one operation, and imports it when it is asked for."""

    def __init__(self, listed: registry.Listed) -> None:
        self._listed = listed

    def __get__(self, instance: Graph | _Group | None, owner: type) -> object:
        target = self._listed.operation()
        if isinstance(target, Runnable):
            return target.__get__(instance, owner)
        return target  # a plain function needs no graph, and so is a static method


def _with_methods(group: str = "") -> Callable[[_Holder], _Holder]:
    def add(holder: _Holder) -> _Holder:
        for name, listed in registry.methods(group).items():
            setattr(holder, name, _Method(listed))
        return holder

    return add


class _Group:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace


@_with_methods("kg")
class Verbs(_Group):
    """khive's verbs for entities and notes. They answer with plain lists and dictionaries."""


@_with_methods("govern")
class Govern(_Group):
    """Who may record what. Its writes are signed with the graph's `key`."""


@_with_methods("lean")
class Lean(_Group):
    """A Lean project: the progress of its blueprint, and what the kernel says of it."""


@_with_methods()
class Graph:
    """A research graph on disk. Each command is a method, and each call sees the files as they are.

    `path` is the graph's folder or any place from which the command line would find it. `clock`
    dates the changes that `actor` makes. `fixture` is a file of commit messages to read instead,
    and `claims` a registry to use in place of the history's own `claims.toml`. `key` is the
    path of the private SSH key that signs in a governed graph, and new nodes go into `partition`.
    With `semantic`, search goes by meaning as well as by words. `blueprint` is a Lean blueprint
    whose statements are read as nodes.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        actor: str | None = None,
        clock: Clock = local_time,
        fixture: str | os.PathLike[str] | None = None,
        claims: str | os.PathLike[str] | None = None,
        key: str | os.PathLike[str] | None = None,
        partition: str | None = None,
        semantic: bool | None = None,
        blueprint: str | os.PathLike[str] | None = None,
    ) -> None:
        self._workspace = Workspace(
            path,
            actor=actor,
            clock=clock,
            fixture=fixture,
            claims=claims,
            key=key,
            partition=partition,
            semantic=semantic,
            blueprint=blueprint,
        )
        self.govern = Govern(self._workspace)
        self.lean = Lean(self._workspace)
        self.kg = Verbs(self._workspace)

    def __repr__(self) -> str:
        return f"Graph({self._workspace.root!r})"

    @property
    def root(self) -> Path:
        return Path(self._workspace.root)
