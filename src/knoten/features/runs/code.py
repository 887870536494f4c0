"""The code that a command ran with: a commit of its repository, and a patch on top."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from knoten.errors import StorageError
from knoten.features.runs.patches import (
    BULK,
    SECRET,
    UNREADABLE,
    FileChange,
    Patch,
    Standing,
    by_file,
    fitted,
    joined,
    that_fit,
)
from knoten.features.runs.secrets import Secrets, holds_private_key, is_secret_file
from knoten.model.config import CONFIG_FILE
from knoten.model.names import ATTACHMENTS, NODES
from knoten.store.git.repository import Repository

_SUBMODULE_MODE = "160000"
_HEADER_BYTES = 100  # the least that a diff spends on a new file
_PAGE = "knoten.html"


class Code:
    """A repository of code, with its submodules.

    A patch treats the files of a submodule as files of the repository around it, changed since the
    commit that the base pins. A graph that shares the repository is no part of the code, but for
    its attached scripts.
    """

    def __init__(self, repository: Repository, graph: str, prefix: str = "") -> None:
        self._git = repository
        self._graph = graph
        self._prefix = prefix
        """For a submodule, its path from the outermost repository, with a final slash."""
        self.top = repository.top
        inside = Path(graph).is_relative_to(self.top)
        folder = f"{repository.relative(graph)}/".removeprefix("./") if inside else ""
        escaped = re.sub(r"[\\*?\[]", r"\\\g<0>", folder)
        own = [NODES, f"{NODES}/*", CONFIG_FILE, ".knoten.*", f"{ATTACHMENTS}/*/code*.diff"]
        self._paths = ["--", ".", *(f":(exclude){escaped}{part}" for part in own if inside)]
        self._attachments = (f"{folder}{ATTACHMENTS}/",) if inside else ()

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
                if code := cls.around(folder, graph):
                    yield code
            except StorageError as refusal:
                yield refusal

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
        names = [name for name in dict.fromkeys(commits) if is_hash(name)]
        asked = "".join(f"{name}^{{commit}}\n" for name in names).encode()
        # A partial clone would ask its remote for each commit that it lacks.
        offline = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
        answers = self._git.line("cat-file", "--batch-check=%(objectname)", stdin=asked, **offline)
        return {n: a for n, a in zip(names, answers.split("\n"), strict=False) if " " not in a}

    def since(self, base: str, secrets: Secrets) -> Patch:
        """From a commit to the files as they are, new text files included."""
        return _screened(base, self._changes_since(base), secrets)

    def between(self, base: str | None, commit: str, secrets: Secrets) -> Patch | None:
        """With no `base` it is the commit's own change, unless it is the first."""
        base = base or self._git.commit_id(f"{commit}^")
        return _screened(base, self._changes_between(base, commit), secrets) if base else None

    def differences(self, base: str, diff: bytes, left_out: Collection[str]) -> list[str]:
        """Where the files are not as recorded. An untracked file that came later is an output."""
        return sorted(self._differences(base, by_file(diff), left_out))

    def checkouts(self, commit: str) -> Iterator[tuple[str, str]]:
        """The path and the pinned commit of each submodule that is here, the outer ones first."""
        for path, pinned in self._pinned(commit).items():
            if (inner := self._submodule(path)) and inner.existing([pinned]):
                yield self._prefix + path, pinned
                yield from inner.checkouts(pinned)

    def _changes_since(self, base: str) -> list[FileChange]:
        new, omitted = self._untracked()
        with self._scratch_index() as index:
            with contextlib.suppress(FileNotFoundError):
                shutil.copy2(self._git.git_path("index"), index["GIT_INDEX_FILE"])
            if new:
                listed = ("--pathspec-from-file=-", "--pathspec-file-nul")
                names = b"\0".join(map(os.fsencode, new))
                self._git.run("add", "--intent-to-add", *listed, stdin=names, **index)
            changes = self._changes("diff-index", [base], new, index) + omitted
        then, now = self._pinned(base), self._pinned()
        for path in sorted(then | now):
            inner = self._submodule(path)
            if inner and (start := inner._start_from(then.get(path))):
                changes += inner._changes_since(start)
            elif inner or then.get(path) != now.get(path):
                changes += self._uncompared(path)
        return changes

    def _changes_between(self, base: str, commit: str) -> list[FileChange]:
        changes = self._changes("diff-tree", [base, commit], (), {})
        for path, before, after in self._moved_pins(base, commit):
            inner = self._submodule(path)
            start = inner._start_from(before) if inner else None
            if inner and start and after and inner.existing([after]):
                changes += inner._changes_between(start, after)
            else:
                changes += self._uncompared(path)
        return changes

    def _changes(
        self, command: str, ends: list[str], untracked: Collection[str], index: Mapping[str, str]
    ) -> list[FileChange]:
        """The changed files of this repository alone, as a diff command gives them."""
        plain = ("--full-index", "--no-renames", "--no-ext-diff", "--no-textconv")
        prefixes = (f"--src-prefix=a/{self._prefix}", f"--dst-prefix=b/{self._prefix}")
        diff = self._run(command, "-p", "--ignore-submodules", *plain, *prefixes, *ends, **index)
        parts = {name.removeprefix(self._prefix): part for name, part in by_file(diff).items()}
        secret = {path for path in parts if is_secret_file(path)}
        if secret:  # a secret file stays one under a new name
            listing = self._run(command, "-r", "-M", "-z", "--name-status", *ends, **index)
            secret |= {new for old, new in _renames(listing) if old in secret}
        changes = []
        for path, part in parts.items():
            standing = Standing.EDITED
            if re.match(rb".*\nnew file mode ", part):
                standing = Standing.UNTRACKED if path in untracked else Standing.ADDED
            omitted = None
            if path in secret or self._shows_private_key(part):
                omitted = SECRET
            elif re.search(rb"(?m)^Binary files ", part):
                omitted = BULK
            changes.append(FileChange(self._prefix + path, standing, part, omitted))
        return changes

    def _shows_private_key(self, part: bytes) -> bool:
        """Whether a file's diff holds a private key, or lines from the middle of one."""
        if holds_private_key(part.decode(errors="replace")):
            return True
        old_blob = re.search(rb"(?m)^index (0*[1-9a-f][0-9a-f]*)\.\.", part)
        if old_blob and re.search(rb"(?m)^[-+ ]\s*[A-Za-z0-9+/=]{40,}\r?$", part):
            old = self._git.run("cat-file", "blob", old_blob[1].decode())
            return holds_private_key(old.decode(errors="replace"))
        return False

    def _untracked(self) -> tuple[set[str], list[FileChange]]:
        """The new text files that may fit in a diff, and those that are left out of it."""
        sizes, omitted = {}, {}
        for name in self._listed("ls-files", "-z", "--others", "--exclude-standard"):
            path = Path(self.top, name)
            try:
                if name.endswith("/"):  # a repository that is no submodule
                    if not Path(self._graph).is_relative_to(path):
                        omitted[name.removesuffix("/")] = UNREADABLE
                elif is_secret_file(name):
                    omitted[name] = SECRET
                elif path.name != _PAGE and path.is_file() and _is_text(path):
                    sizes[name] = path.lstat().st_size + _HEADER_BYTES
            except OSError:
                omitted[name] = UNREADABLE
        fitting = that_fit(sizes, dict.fromkeys(sizes, Standing.UNTRACKED))
        omitted |= dict.fromkeys(sizes.keys() - fitting, BULK)
        return fitting, [
            FileChange(self._prefix + name, Standing.UNTRACKED, omitted=reason)
            for name, reason in omitted.items()
        ]

    def _differences(
        self, base: str, parts: Mapping[str, bytes], left_out: Collection[str]
    ) -> set[str]:
        then, now = self._pinned(base), self._pinned()
        submodules = {path: self._submodule(path) for path in then | now}
        apart = [self._prefix + path for path in submodules if submodules[path] or path in now]
        changed = self._own_differences(base, joined(parts, apart), left_out, submodules)
        for path, inner in submodules.items():
            name = self._prefix + path
            own = {file: part for file, part in parts.items() if file.startswith(f"{name}/")}
            if name in left_out or name not in apart or self._is_graph(path):
                continue
            if inner and (start := inner._start_from(then.get(path))):
                changed |= inner._differences(start, own, left_out)
            elif inner or own:
                changed.add(name)
        return changed

    def _own_differences(
        self, base: str, diff: bytes, left_out: Collection[str], submodules: Collection[str]
    ) -> set[str]:
        with self._scratch_index() as index:
            self._git.run("read-tree", base, stdin=b"", **index)
            if submodules:
                self._git.run(
                    "update-index", "--force-remove", "--", *submodules, stdin=b"", **index
                )
            if diff:
                depth = f"-p{1 + self._prefix.count('/')}"
                self._git.run(
                    "apply", "--cached", "--whitespace=nowarn", depth, stdin=diff, **index
                )
            self._git.run("update-index", "-q", "--refresh", stdin=b"", **index)
            changed = self._listed("diff-files", "--name-only", "-z", **index)
            then = self._listed("ls-files", "-z", **index)
        added = self._listed("ls-files", "-z").difference(then, submodules)
        changed |= {path for path in added if not path.startswith(self._attachments)}
        # All that is known of a file that was left out is that it differed from the base.
        omitted = {path for path in then | changed if self._prefix + path in left_out}
        differing = changed ^ omitted
        return {self._prefix + path for path in differing if not is_secret_file(path)}

    def _pinned(self, commit: str | None = None) -> dict[str, str]:
        """Each submodule's path and commit, in a commit or else in the index."""
        if commit:
            listing = self._git.line("ls-tree", "-r", "-d", "-z", commit)
            row = rf"{_SUBMODULE_MODE} commit (\w+)\t([^\0]+)"
        else:
            listing = self._git.line("ls-files", "--stage", "-z")
            row = rf"{_SUBMODULE_MODE} (\w+) \d\t([^\0]+)"
        return {path: pinned for pinned, path in re.findall(f"\0{row}", f"\0{listing}")}

    def _moved_pins(self, base: str, commit: str) -> Iterator[tuple[str, str | None, str | None]]:
        """Each submodule that two commits pin differently, with its commit in either."""
        fields = self._git.line("diff-tree", "-r", "-z", "--no-renames", base, commit).split("\0")
        for row, path in zip(fields[::2], fields[1::2], strict=False):
            old_mode, new_mode, old, new, _ = row.removeprefix(":").split()
            before = old if old_mode == _SUBMODULE_MODE else None
            after = new if new_mode == _SUBMODULE_MODE else None
            if before or after:
                yield path, before, after

    def _submodule(self, path: str) -> Code | None:
        """The submodule at a path, if it is checked out and is not the graph."""
        folder = Path(self.top, path)
        if self._is_graph(path) or not (folder / ".git").exists():
            return None
        repository = Repository.required(str(folder))
        if Path(repository.top) != folder:  # git passes over a `.git` that is damaged
            return None
        return Code(repository, self._graph, f"{self._prefix}{path}/")

    def _is_graph(self, path: str) -> bool:
        return Path(self.top, path) == Path(self._graph)

    def _uncompared(self, submodule: str) -> list[FileChange]:
        if self._is_graph(submodule):
            return []
        return [FileChange(self._prefix + submodule, Standing.EDITED, omitted=UNREADABLE)]

    def _start_from(self, pinned: str | None) -> str | None:
        """What to compare a submodule with: its pinned commit if that is here, or no files."""
        if pinned:
            return self.existing([pinned]).get(pinned)
        return self._git.line("hash-object", "-t", "tree", "--stdin")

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


def is_hash(text: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{4,64}", text))


def _screened(base: str, changes: list[FileChange], secrets: Secrets) -> Patch:
    """A patch without the files whose diff holds a secret. A masked diff would not apply."""
    for position, change in enumerate(changes):
        # A name that is no UTF-8 cannot be written into a node.
        name = secrets.mask(os.fsencode(change.name).decode(errors="backslashreplace"))
        omitted = SECRET if secrets.names_in(os.fsdecode(change.data)) else change.omitted
        changes[position] = change._replace(name=name, omitted=omitted)
    return fitted(base, changes)


def _renames(listing: bytes) -> Iterator[tuple[str, str]]:
    """The old and the new path of each rename, from `--name-status -z`."""
    fields = iter(os.fsdecode(listing).split("\0")[:-1])
    for status in fields:
        path = next(fields)
        if status.startswith("R"):
            yield path, next(fields)


def _is_text(path: Path) -> bool:
    with path.open("rb") as file:
        return b"\0" not in file.read(8000)
