"""The code that a command ran with: a commit of its repository, and a patch on top."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from knoten.model.config import CONFIG_FILE
from knoten.model.names import ATTACHMENTS, NODES
from knoten.store.git import Repository
from knoten.text.values import Value

DIFF = "code.diff"
LARGEST_DIFF = 1024 * 1024

_NAMED = 20
_PATCH = ("-p", "--full-index", "--no-renames", "--no-ext-diff", "--no-textconv",
          "--ignore-submodules")  # fmt: skip


class Patch(NamedTuple):
    base: str
    data: bytes
    left_out: list[str]
    """The changed files that are binary, or did not fit."""

    def fields(self, name: str) -> dict[str, Value]:
        """For `repro`, given the name that it is attached under."""
        left_out: list[Value] = [*self.left_out[:_NAMED]]
        told = {"diff": name if self.data else None, "diff_base": self.base, "left_out": left_out}
        return {key: value for key, value in told.items() if value}


class Code:
    """A graph that shares the repository is no part of the code, but for its attached scripts."""

    def __init__(self, repository: Repository, graph: str) -> None:
        self._git = repository
        self.top = repository.top
        inside = Path(graph).is_relative_to(self.top)
        prefix = f"{repository.relative(graph)}/".removeprefix("./")
        escaped = re.sub(r"[\\*?\[]", r"\\\g<0>", prefix)
        own = [NODES, f"{NODES}/*", CONFIG_FILE, ".knoten.*", f"{ATTACHMENTS}/*/code*.diff"]
        self._paths = ["--", ".", *(f":(exclude){escaped}{part}" for part in own if inside)]
        self._attachments = (f"{prefix}{ATTACHMENTS}/",) * inside

    @classmethod
    def around(cls, folder: str, graph: str) -> Code | None:
        repository = Repository.around(folder)
        return cls(repository, graph) if repository else None

    @property
    def head(self) -> str | None:
        return self._git.commit_id("HEAD")

    @property
    def branch(self) -> str | None:
        return self._git.ask("symbolic-ref", "-q", "--short", "HEAD")

    def subject(self) -> str | None:
        """Of the last commit, if that is all there is to tell."""
        if self._listed("diff", "--name-only", "-z", "--no-ext-diff", "HEAD"):
            return None
        return self._git.ask("log", "-1", "--no-show-signature", "--format=%s")

    def tracks(self, path: str) -> bool:
        return self._git.tracks(path)

    def existing(self, commits: Iterable[str]) -> dict[str, str]:
        """Those of these hashes that name a commit here, each with its whole id."""
        names = [name for name in dict.fromkeys(commits) if re.fullmatch("[0-9a-f]{4,64}", name)]
        asked = "".join(f"{name}^{{commit}}\n" for name in names).encode()
        answers = self._git.line("cat-file", "--batch-check=%(objectname)", stdin=asked)
        return {n: a for n, a in zip(names, answers.split("\n"), strict=False) if " " not in a}

    def since(self, base: str) -> Patch:
        """From a commit to the files as they are, new text files included."""
        new, too_large = self._new_text_files()
        with self._scratch_index() as index:
            with contextlib.suppress(FileNotFoundError):
                shutil.copy2(self._git.git_path("index"), index["GIT_INDEX_FILE"])
            if new:
                listed = ("--pathspec-from-file=-", "--pathspec-file-nul")
                names = b"\0".join(map(os.fsencode, new))
                self._git.run("add", "--intent-to-add", *listed, stdin=names, **index)
            return _fitted(base, self._run("diff-index", *_PATCH, base, **index), too_large)

    def between(self, base: str | None, commit: str) -> Patch | None:
        """With no `base` it is the commit's own change, unless it is the first."""
        base = base or self._git.commit_id(f"{commit}^")
        return _fitted(base, self._run("diff-tree", *_PATCH, base, commit), []) if base else None

    def differences(self, patch: Patch) -> list[str]:
        """Where the files are not as recorded. An untracked file that came later is an output."""
        with self._scratch_index() as index:
            self._git.run("read-tree", patch.base, stdin=b"", **index)
            if patch.data:
                self._git.run("apply", "--cached", "--whitespace=nowarn", stdin=patch.data, **index)
            self._git.run("update-index", "-q", "--refresh", stdin=b"", **index)
            changed = self._listed(
                "diff-files", "--name-only", "-z", "--ignore-submodules", **index
            )
            then = self._listed("ls-files", "-z", **index)
        added = self._listed("ls-files", "-z") - then
        changed |= {path for path in added if not path.startswith(self._attachments)}
        return sorted(changed.difference(patch.left_out))

    def _new_text_files(self) -> tuple[list[str], list[str]]:
        """Those that fit, and those that do not. `.env` and the page of `viz` are no code."""
        untracked = self._listed("ls-files", "-z", "--others", "--exclude-standard")
        sizes: dict[str, int] = {}
        for name in untracked:
            path = Path(self.top, name)
            with contextlib.suppress(OSError):
                if path.is_file() and not re.match(r"\.env(\.|rc|$)|knoten\.html$", path.name):
                    with path.open("rb") as file:
                        sizes |= {} if b"\0" in file.read(8000) else {name: path.lstat().st_size}
        fitting = _smallest_that_fit(sizes)
        return sorted(fitting), sorted(sizes.keys() - fitting)

    def _run(self, *arguments: str, **environment: str) -> bytes:
        settings = ("--no-literal-pathspecs", "-c", "core.quotePath=false")
        return self._git.run(*settings, *arguments, *self._paths, stdin=b"", **environment)

    def _listed(self, *arguments: str, **environment: str) -> set[str]:
        return set(os.fsdecode(self._run(*arguments, **environment)).split("\0")) - {""}

    @staticmethod
    @contextlib.contextmanager
    def _scratch_index() -> Iterator[dict[str, str]]:
        with tempfile.TemporaryDirectory() as folder:
            yield {"GIT_INDEX_FILE": os.path.join(folder, "index")}


def _fitted(base: str, whole: bytes, left_out: list[str]) -> Patch:
    """Whole files are left out, the largest first, so that the rest still applies."""
    parts: dict[str, bytes] = {}
    for part in re.split(rb"(?m)^(?=diff --git )", whole)[1:]:
        both = part.partition(b"\n")[0].removeprefix(b"diff --git ")
        name = both[: len(both) // 2].decode(errors="replace").strip('"').removeprefix("a/")
        parts[name] = parts.get(name, b"") + part
    texts = {
        n: len(part) for n, part in parts.items() if not re.search(rb"(?m)^Binary files ", part)
    }
    fitting = _smallest_that_fit(texts)
    data = b"".join(part for name, part in parts.items() if name in fitting)
    return Patch(base, data, sorted({*left_out, *parts.keys() - fitting}))


def _smallest_that_fit(sizes: dict[str, int]) -> set[str]:
    fitting, room = set(), LARGEST_DIFF
    for name in sorted(sizes, key=lambda name: (sizes[name], name)):
        if (room := room - sizes[name]) >= 0:
            fitting.add(name)
    return fitting
