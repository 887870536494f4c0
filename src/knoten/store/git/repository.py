"""Running git in a repository, free of the settings that a caller's environment would add."""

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
_PATHSPEC_MODES = tuple(f"GIT_{mode}_PATHSPECS" for mode in ("LITERAL", "GLOB", "NOGLOB", "ICASE"))
_NOT_INHERITED = {*_LOCATING, *_PATHSPEC_MODES}
# Git hands `--literal-pathspecs` on to the hooks of these, where `*.md` would then match nothing.
# So their callers mark each path with `literal`.
_RUN_HOOKS = {"commit", "fetch", "merge", "push"}


def literal(path: str) -> str:
    """A pathspec that matches this path alone, for a command that runs the user's hooks."""
    return f":(literal){path}"


class Repository:
    """A work tree and the repository behind it."""

    def __init__(self, top: str) -> None:
        self.top = top

    @classmethod
    def around(cls, folder: str) -> Repository | None:
        """The work tree that holds `folder`, if there is one and git is installed.

        It raises if there is one that git refuses to open, such as another user's.
        """
        try:
            process = cls(folder).start("rev-parse", "--show-toplevel", LC_ALL="C")
        except StorageError:
            return None
        top, errors = process.communicate()
        if not process.returncode:
            return cls(os.path.realpath(os.fsdecode(top).removesuffix("\n")))
        if b"not a git repository (or any" in errors or b"in a work tree" in errors:
            return None
        reason = errors.decode(errors="replace").strip()
        raise StorageError(f"git refuses the repository around {folder}: {reason}")

    @classmethod
    def required(cls, folder: str) -> Repository:
        """The work tree that holds `folder`. Raises if there is none."""
        if repository := cls.around(folder):
            return repository
        raise NotFound(f"{folder} is not in a git repository", hint="Run `git init` there.")

    def start(self, *arguments: str, **environment: str) -> subprocess.Popen[bytes]:
        """Start git, with pipes for its input, its output and its errors."""
        inherited = {
            name: value for name, value in os.environ.items() if name not in _NOT_INHERITED
        }
        # A file system monitor is a command that a stranger's config could name.
        options = ["-c", "core.fsmonitor=false"]
        if arguments[0] not in _RUN_HOOKS:
            options.append("--literal-pathspecs")
        try:
            return subprocess.Popen(
                ["git", *options, *arguments],
                cwd=self.top,
                env=inherited | environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                # At a quota git then says so and removes its locks, and is not killed by SIGXFSZ.
                restore_signals=False,
            )
        except FileNotFoundError:
            raise StorageError("git is not installed", hint="Install git 2.38 or later.") from None

    def run(self, *arguments: str, stdin: bytes = b"", **environment: str) -> bytes:
        """Git's output. Raises if it fails."""
        process = self.start(*arguments, **environment)
        output, errors = process.communicate(stdin)
        if process.returncode:
            reason = (errors or output).decode(errors="replace").strip()
            command = arguments[2] if arguments[0] == "-c" else arguments[0]
            raise StorageError(f"git {command} failed: {reason}")
        return output

    def line(self, *arguments: str, stdin: bytes = b"", **environment: str) -> str:
        """Git's output as text, without the final line break. Raises if it fails."""
        return os.fsdecode(self.run(*arguments, stdin=stdin, **environment)).removesuffix("\n")

    def ask(self, *arguments: str) -> str | None:
        """Git's output as text, or None where it says no by its exit code."""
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

    def is_ancestor(self, earlier: str, later: str) -> bool:
        return self.ask("merge-base", "--is-ancestor", earlier, later) is not None

    def is_on(self, setting: str) -> bool:
        return self.ask("config", "--type=bool", setting) == "true"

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
        """The environment in which git reads the index that is about to be committed.

        Under `commit -a` and `commit PATH` git shows its hooks a temporary index.
        """
        index = os.environ.get("GIT_INDEX_FILE")
        if not index:
            return {}
        index = os.path.realpath(index)
        return {"GIT_INDEX_FILE": index} if os.path.dirname(index) == self.git_dir else {}

    def _absolute(self, *query: str) -> str:
        return os.path.realpath(os.path.join(self.top, self.line("rev-parse", *query)))
