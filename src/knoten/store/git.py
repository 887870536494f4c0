"""All that knoten asks of git, and all of git's oddities."""

from __future__ import annotations

import functools
import os
import subprocess

from knoten.errors import NotFound, StorageError

# `git rev-parse --local-env-vars`, less those that only carry configuration. A graph is often a
# repository inside another one, whose hooks would otherwise point every call at the outer one.
_LOCATING = (
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
)


class Repository:
    """A work tree and the repository behind it."""

    def __init__(self, top: str) -> None:
        self.top = top

    @classmethod
    def around(cls, folder: str) -> Repository | None:
        """The work tree that holds `folder`, if there is one and git is installed."""
        try:
            top = cls(folder).ask("rev-parse", "--show-toplevel")
        except StorageError:
            return None
        return cls(os.path.realpath(top)) if top else None

    @classmethod
    def required(cls, folder: str) -> Repository:
        if repository := cls.around(folder):
            return repository
        raise NotFound(f"{folder} is not in a git repository", hint="Run `git init` there.")

    def start(self, *arguments: str, **environment: str) -> subprocess.Popen[bytes]:
        inherited = {name: value for name, value in os.environ.items() if name not in _LOCATING}
        try:
            return subprocess.Popen(
                # A file system monitor is a command that a stranger's config could name.
                ["git", "-c", "core.fsmonitor=false", "--literal-pathspecs", *arguments],
                cwd=self.top,
                env=inherited | environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        except FileNotFoundError:
            raise StorageError("git is not installed", hint="Install git 2.38 or later.") from None

    def run(self, *arguments: str, stdin: bytes = b"", **environment: str) -> bytes:
        process = self.start(*arguments, **environment)
        output, complaint = process.communicate(stdin)
        if process.returncode:
            said = (complaint or output).decode(errors="replace").strip()
            raise StorageError(f"git {arguments[0]} failed: {said}")
        return output

    def line(self, *arguments: str, stdin: bytes = b"", **environment: str) -> str:
        return os.fsdecode(self.run(*arguments, stdin=stdin, **environment)).removesuffix("\n")

    def ask(self, *arguments: str) -> str | None:
        """One answer, or None where git says no by its exit code."""
        process = self.start(*arguments)
        output, _ = process.communicate()
        return None if process.returncode else os.fsdecode(output).removesuffix("\n")

    def tracks(self, path: str) -> bool:
        return bool(self.ask("ls-files", "--", path))

    def relative(self, path: str) -> str:
        return os.path.relpath(path, self.top).replace(os.sep, "/")

    def git_path(self, name: str) -> str:
        """Where git looks for `name`, given linked worktrees and `core.hooksPath`."""
        return self._absolute("--git-path", name)

    def commit_id(self, revision: str) -> str | None:
        return self.ask("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}")

    def user(self) -> str:
        return (self.ask("var", "GIT_AUTHOR_IDENT") or "").rpartition(" <")[0]

    def merge_heads(self) -> list[str]:
        """The other parents of the next commit, while a merge is under way."""
        try:
            with open(os.path.join(self.git_dir, "MERGE_HEAD"), encoding="ascii") as file:
                return list(filter(None, map(self.commit_id, file.read().split())))
        except FileNotFoundError:
            return []

    @functools.cached_property
    def prefix(self) -> str:
        """For a folder inside a work tree, its path from the top, with a final slash."""
        return self.line("rev-parse", "--show-prefix")

    @functools.cached_property
    def git_dir(self) -> str:
        return self._absolute("--git-dir")

    @functools.cached_property
    def common_dir(self) -> str:
        return self._absolute("--git-common-dir")

    @functools.cached_property
    def main_top(self) -> str:
        """The main work tree, which is the same from every linked one."""
        if self.git_dir == self.common_dir:
            return self.top
        first = self.run("worktree", "list", "--porcelain", "-z").partition(b"\0")[0]
        return os.path.realpath(os.fsdecode(first.removeprefix(b"worktree ")))

    def index_environment(self) -> dict[str, str]:
        """Under `commit -a` and `commit PATH` git shows its hooks a temporary index."""
        index = os.environ.get("GIT_INDEX_FILE")
        if index and os.path.dirname(index := os.path.realpath(index)) == self.git_dir:
            return {"GIT_INDEX_FILE": index}
        return {}

    def _absolute(self, *query: str) -> str:
        return os.path.realpath(os.path.join(self.top, self.line("rev-parse", *query)))
