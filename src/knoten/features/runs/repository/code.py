"""The repository that holds a command's code, as git sees it."""

from __future__ import annotations

import contextlib
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from knoten.errors import StorageError
from knoten.model.config import CONFIG_FILE
from knoten.model.names import ATTACHMENTS, NODES
from knoten.model.run_edits import IN_FILE
from knoten.store.git.repository import Repository

_SUBMODULE_MODE = "160000"
_GRAPH_FILES = (
    NODES,
    f"{NODES}/*",
    CONFIG_FILE,
    ".knoten.*",
    f"{ATTACHMENTS}/*/code*.diff",
    f"{ATTACHMENTS}/*/{IN_FILE}",
)


class Code:
    """A repository of code, with its submodules.

    A graph that shares the repository is no part of the code, but for its attached scripts.
    """

    def __init__(self, repository: Repository, graph: str, prefix: str = "") -> None:
        self.git = repository
        self.top = repository.top
        self.graph = graph
        self.prefix = prefix
        """For a submodule, its path from the outermost repository, with a final slash."""
        self._pathspecs = ["."]
        self._attachments: str | None = None
        if Path(graph).is_relative_to(self.top):
            folder = f"{repository.relative(graph)}/".removeprefix("./")
            escaped = re.sub(r"[\\*?\[]", r"\\\g<0>", folder)
            self._pathspecs += [f":(exclude){escaped}{name}" for name in _GRAPH_FILES]
            self._attachments = f"{folder}{ATTACHMENTS}/"

    @classmethod
    def around(cls, folder: str, graph: str) -> Code | None:
        """The code that holds `folder`. A repository that git refuses raises StorageError."""
        repository = Repository.around(folder)
        return cls(repository, graph) if repository else None

    @classmethod
    def nearby(cls, graph: str) -> Iterator[Code | StorageError]:
        """Where a node's code may be, or why git refuses it: here, around the graph, or in it."""
        for folder in (".", os.path.dirname(graph), graph):
            try:
                code = cls.around(folder, graph)
            except StorageError as refusal:
                yield refusal
                continue
            if code:
                yield code

    @property
    def head(self) -> str | None:
        return self.git.commit_id("HEAD")

    @property
    def branch(self) -> str | None:
        return self.git.ask("symbolic-ref", "-q", "--short", "HEAD")

    def subject(self) -> str | None:
        """The subject of the last commit. None if a tracked file has changed since."""
        if self.list_paths("diff", "--name-only", "-z", "--no-ext-diff", "HEAD"):
            return None
        return self.git.ask("log", "-1", "--no-show-signature", "--format=%s")

    def existing(self, commits: Iterable[str]) -> dict[str, str]:
        """Those of these hashes that name a commit here, each with its whole id."""
        names = [name for name in dict.fromkeys(commits) if is_hash(name)]
        asked = "".join(f"{name}^{{commit}}\n" for name in names).encode()
        # A partial clone would ask its remote for each commit that it lacks.
        offline = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
        output = self.git.line("cat-file", "--batch-check=%(objectname)", stdin=asked, **offline)
        answers = zip(names, output.split("\n"), strict=False)
        return {name: answer for name, answer in answers if " " not in answer}  # "NAME missing"

    def is_graph(self, path: str) -> bool:
        return Path(self.top, path) == Path(self.graph)

    def is_attachment(self, path: str) -> bool:
        return self._attachments is not None and path.startswith(self._attachments)

    def submodule(self, path: str) -> Code | None:
        """The submodule at a path, if it is checked out and is not the graph."""
        folder = Path(self.top, path)
        if self.is_graph(path) or not (folder / ".git").exists():
            return None
        repository = Repository.required(str(folder))
        if Path(repository.top) != folder:  # git passes over a `.git` that is damaged
            return None
        return Code(repository, self.graph, f"{self.prefix}{path}/")

    def pins(self, commit: str | None = None) -> dict[str, str]:
        """Each submodule's path and commit, in a commit or else in the index."""
        if commit:
            listing = self.git.line("ls-tree", "-r", "-d", "-z", commit)
            row = rf"{_SUBMODULE_MODE} commit (\w+)\t([^\0]+)"
        else:
            listing = self.git.line("ls-files", "--stage", "-z")
            row = rf"{_SUBMODULE_MODE} (\w+) \d\t([^\0]+)"
        return {path: pinned for pinned, path in re.findall(f"\0{row}", f"\0{listing}")}

    def nested_pins(self, commit: str) -> Iterator[tuple[str, str]]:
        """The path and the pinned commit of each submodule that is here, the outer ones first."""
        for path, pinned in self.pins(commit).items():
            submodule = self.submodule(path)
            if submodule and submodule.existing([pinned]):
                yield self.prefix + path, pinned
                yield from submodule.nested_pins(pinned)

    def moved_pins(self, base: str, commit: str) -> Iterator[tuple[str, str | None, str | None]]:
        """Each submodule that two commits pin differently, with its commit in either."""
        fields = self.git.line("diff-tree", "-r", "-z", "--no-renames", base, commit).split("\0")
        for row, path in zip(fields[::2], fields[1::2], strict=False):
            old_mode, new_mode, old, new, _ = row.removeprefix(":").split()
            before = old if old_mode == _SUBMODULE_MODE else None
            after = new if new_mode == _SUBMODULE_MODE else None
            if before or after:
                yield path, before, after

    def base_for(self, pinned: str | None) -> str | None:
        """What to compare this submodule with: its pinned commit, or with no pin, the empty tree.

        None if the pinned commit is not here.
        """
        if pinned:
            return self.existing([pinned]).get(pinned)
        return self.git.line("hash-object", "-t", "tree", "--stdin")

    def run_git(self, *arguments: str, **environment: str) -> bytes:
        """Runs a git command on the files of the code, and not on those of the graph."""
        settings = ("--no-literal-pathspecs", "-c", "core.quotePath=false")
        return self.git.run(*settings, *arguments, "--", *self._pathspecs, stdin=b"", **environment)

    def list_paths(self, *arguments: str, **environment: str) -> set[str]:
        """The paths that such a command prints under `-z`."""
        return set(os.fsdecode(self.run_git(*arguments, **environment)).split("\0")) - {""}


def is_hash(text: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{4,64}", text))


@contextlib.contextmanager
def scratch_index() -> Iterator[dict[str, str]]:
    """The environment under which git uses an index of its own, and leaves the user's alone."""
    with tempfile.TemporaryDirectory() as folder:
        yield {"GIT_INDEX_FILE": os.path.join(folder, "index")}
