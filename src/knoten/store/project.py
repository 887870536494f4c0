"""The project around a graph: a code repository, or a download of one that has a pointer."""

from __future__ import annotations

import functools
import os
import re
from pathlib import Path

from knoten.errors import InvalidInput, KnotenError
from knoten.model.names import GIT_SETTING, POINTER_FILE
from knoten.store.git.addresses import anchored, beside, is_relative, local_path
from knoten.store.git.repository import Repository
from knoten.store.kinds import is_graph
from knoten.store.pointer import Pointer, read_pointer

_SUBMODULE_MODE = "160000"


class Project:
    """One work tree of the code, and what it knows of its graph."""

    def __init__(self, top: str, repository: Repository | None) -> None:
        self.top = top
        self.repository = repository

    @classmethod
    def of(cls, repository: Repository) -> Project:
        return cls(repository.top, repository)

    @classmethod
    def around(cls, folder: str) -> Project | None:
        """The work tree that holds `folder`, or else the nearest folder with a pointer."""
        repository = Repository.around(folder)
        return cls.of(repository) if repository else cls.downloaded(folder)

    @classmethod
    def downloaded(cls, folder: str) -> Project | None:
        """The nearest folder with a pointer, for code that came without git."""
        for top in (Path(folder), *Path(folder).parents):
            if os.path.lexists(top / POINTER_FILE):
                return cls(str(top), None)
        return None

    @functools.cached_property
    def pointer(self) -> Pointer | None:
        """It raises if the pointer is malformed or unsafe."""
        return read_pointer(self.top)

    @functools.cached_property
    def home(self) -> str:
        """The work tree whose graph all the others share: the main one, unless that is bare."""
        main = self.repository.main_top if self.repository else self.top
        return main if os.path.lexists(os.path.join(main, ".git")) else self.top

    def pointed_graph(self) -> str | None:
        """The graph that the pointer names, if the pointer is sound and the graph is in place."""
        try:
            if not self.pointer:
                return None
            root = self.pointer.root_in(self.top)
            if not is_graph(root):
                root = self.pointer.root_in(self.home)
        except KnotenError:
            return None
        return root if is_graph(root) else None

    def is_submodule(self, folder: str) -> bool:
        return self._first_entry(folder).startswith(_SUBMODULE_MODE)

    def tracks_files_in(self, folder: str) -> bool:
        return bool(self._first_entry(folder)) and not self.is_submodule(folder)

    def _first_entry(self, folder: str) -> str:
        listing = self.repository and self.repository.ask("ls-files", "--stage", "--", folder)
        return (listing or "").partition("\n")[0]

    def address_of(self, remote: str) -> str:
        """Where the pointer's remote is. A relative one starts at the code's own `origin`."""
        if is_relative(remote):
            origin = self.repository and self.repository.ask("remote", "get-url", "origin")
            remote = beside(anchored(origin or ".", self.home), remote)
        path = local_path(remote)
        if not path:
            return remote
        real = Path(os.path.realpath(path))
        # The code could bring such a remote along, with hooks that the first push would run.
        if real.is_relative_to(self.top) or real.is_relative_to(self.home):
            raise InvalidInput(f"the remote {real} lies inside the project")
        return str(real)

    def nest(self, root: str) -> str | None:
        """Keep the graph's repository out of the code's index, and let every worktree find it.

        If the project leads to another graph already, it still does, and that one is returned.
        """
        code = self.repository
        if not code:
            return None
        folder = Repository(self.top if Path(root).is_relative_to(self.top) else self.home)
        if not self.is_submodule(folder.relative(root)):
            _exclude(code, folder.relative(root))
        named = code.ask("config", "--local", GIT_SETTING)
        other = os.path.join(code.main_top, named) if named else self.pointed_graph()
        if other and is_graph(other) and not os.path.samefile(other, root):
            return named or code.relative(other)
        code.run("config", GIT_SETTING, plain_path(Repository(code.main_top).relative(root)))
        return None


def plain_path(path: str) -> str:
    """A path that no command takes for a flag, or expands."""
    return f"./{path}" if path.startswith(("-", "~", "%", ":")) else path


def _exclude(code: Repository, folder: str) -> None:
    file = Path(code.git_path("info/exclude"))
    file.parent.mkdir(exist_ok=True)
    line = os.fsencode("/{}/".format(re.sub(r"([\\*?\[])", r"\\\1", folder)))
    if not file.exists() or line not in file.read_bytes().splitlines():
        with file.open("ab") as opened:
            opened.write(b"\n" + line + b"\n")
