"""Git hooks that call knoten. They hold no logic, so an upgrade needs no new hook."""

from __future__ import annotations

import os
import shlex
import sys
from pathlib import Path

from knoten.errors import StorageError
from knoten.model.config import CONFIG_FILE
from knoten.store.git.moves import object_ids
from knoten.store.git.repository import Repository

_PREAMBLE = """\
#!/bin/sh
{marker}
gate() {{
    if command -v knoten >/dev/null 2>&1; then knoten "$@"
    elif [ -x {python} ]; then {python} -P -m knoten "$@"
    else echo "knoten is not on PATH, so this commit cannot be checked." >&2; false
    fi
}}
"""


def graph_is_elsewhere(folder: str) -> bool:
    """Whether other branches keep a graph in this folder, while this one neither has nor had it."""
    repository = Repository.around(folder)
    if not repository:
        return False
    config = repository.relative(os.path.join(folder, CONFIG_FILE))
    staged = repository.run("ls-files", "--", config, stdin=b"", **repository.index_environment())
    tips = repository.line("for-each-ref", "--format=%(objectname)", "refs/heads", "refs/remotes")
    asked = [f"{commit}:{config}" for commit in ("HEAD", *tips.split())]
    here, *elsewhere = object_ids(repository, asked)
    return not staged and not here and any(elsewhere)


def is_manual_framework_run() -> bool:
    """Whether `pre-commit run` started this, and no commit: git names its index to a hook."""
    return os.environ.get("PRE_COMMIT") == "1" and "GIT_INDEX_FILE" not in os.environ


class Hook:
    """One hook of a repository, and the knoten command that it should run."""

    def __init__(
        self, repository: Repository, name: str, folder: str, command: str, framework_id: str
    ) -> None:
        self._framework_id = framework_id
        self.repository = repository
        self.path = Path(repository.git_path("hooks"), name)
        self._marker = f"# knoten {name} gate"
        self._folder = shlex.quote(folder)
        self._arguments = f"-C {self._folder} {command}"

    @property
    def line(self) -> str:
        """What to add to a hook that someone else keeps."""
        return f"knoten {self._arguments} || exit 1"

    def is_active(self) -> bool:
        """Whether git runs the command, from our hook, another's or the pre-commit framework."""
        text = self._text()
        if self._belongs_to_framework(text):
            config = Path(self.repository.top, ".pre-commit-config.yaml")
            return config.is_file() and self._framework_id in config.read_text("utf-8", "replace")
        return self._arguments in text and os.access(self.path, os.X_OK)

    def install(self, *, force: bool) -> None:
        """Write the hook, and keep the lines that it has for other graphs."""
        text = self._text()
        if self._marker not in text and self.is_active():
            return  # someone added it to a hook of their own
        self._refuse_if_not_ours(text, force)
        # A branch that has no graph has nothing to check.
        own = f"[ ! -d {self._folder} ] || gate {self._arguments} || exit 1\n"
        others = [line for line in text.splitlines(True) if " || gate " in line and line != own]
        preamble = _PREAMBLE.format(marker=self._marker, python=shlex.quote(sys.executable))
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.unlink(missing_ok=True)  # it may be a link to a script that others use
        self.path.write_text("".join([preamble, *others, own]), "utf-8", newline="\n")
        self.path.chmod(0o755)

    def _refuse_if_not_ours(self, text: str, force: bool) -> None:
        add = f"Add this line to it: {self.line}"
        if reason := self._shared_because():
            raise StorageError(f"{reason}, so nothing was changed", path=str(self.path), hint=add)
        if self._belongs_to_framework(text):
            # The framework passes a commit-msg hook its file by itself.
            entry, _, takes_file = self._arguments.partition(' "$1')
            raise StorageError(
                "the pre-commit framework keeps this hook, so nothing was changed",
                path=str(self.path),
                hint="Add this under `repos:` in .pre-commit-config.yaml:\n"
                f"- repo: local\n  hooks:\n  - id: {self._framework_id}\n    name: knoten\n"
                f"    entry: knoten {entry}\n    language: system\n    stages: [{self.path.name}]\n"
                f"    pass_filenames: {str(bool(takes_file)).lower()}\n    always_run: true",
            )
        if text and self._marker not in text and not force:
            message = "another hook is there already, so nothing was changed"
            raise StorageError(message, path=str(self.path), hint=f"{add}\nOr replace it: --force")

    def _shared_because(self) -> str | None:
        """Why the hooks belong to more than this clone, if they do."""
        repository, folder = self.repository, self.path.parent
        setting = repository.ask("config", "--show-scope", "core.hooksPath")
        if setting and setting.split()[0] not in ("local", "worktree"):
            return "core.hooksPath is set for all of your repositories"
        if folder.is_relative_to(repository.top) and repository.tracks(str(folder)):
            return "git tracks the hooks of this repository"
        return None

    def _text(self) -> str:
        return self.path.read_text("utf-8", "replace") if self.path.is_file() else ""

    @staticmethod
    def _belongs_to_framework(text: str) -> bool:
        return "File generated by pre-commit" in text
