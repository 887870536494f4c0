"""The branch that a graph is shared on, and commits made for it away from the work tree."""

from __future__ import annotations

import functools
import os
import random
import re
import tempfile
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from knoten.errors import StorageError
from knoten.model.change import Edit
from knoten.store.git.repository import Repository

_ATTEMPTS = 200
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 3.0  # seconds
_WAITS_FOR_A_RIVAL = (0, 0.1, 0.3, 1)  # seconds, for a push that holds the remote's lock to end
_HEADS = "refs/heads/"
_QUIET_PUSH = ("--porcelain", "--no-follow-tags", "--recurse-submodules=no")
_NOT_PUSHED = "Your work is committed here, and nothing was pushed."


class Remote:
    """One branch of another repository."""

    def __init__(self, repository: Repository, branch: str, name: str, ref: str) -> None:
        """`name` is a remote's name or a URL, and `branch` is the local one."""
        self._repository = repository
        self._branch = branch
        self._name = name
        self._ref = ref
        self.label = f"{name}/{ref.removeprefix(_HEADS)}"
        self._last_pushed: str | None = None

    @classmethod
    def upstream(cls, repository: Repository, branch: str) -> Remote | None:
        """What `git pull` would bring in."""
        name = repository.ask("config", f"branch.{branch}.remote")
        ref = repository.ask("config", f"branch.{branch}.merge")
        return cls(repository, branch, name, ref) if name and name != "." and ref else None

    @classmethod
    def push_target(cls, repository: Repository, branch: str) -> Remote | None:
        """Where `git push` would push. A branch with no upstream goes under its own name."""
        upstream = cls.upstream(repository, branch)
        name = repository.ask("config", f"branch.{branch}.pushRemote")
        name = name or repository.ask("config", "remote.pushDefault")
        if upstream is None:
            name = name or _usual_remote(repository)
            return cls(repository, branch, name, _HEADS + branch) if name else None
        name = name or upstream._name
        is_usual = (
            (name, _HEADS + branch) == (upstream._name, upstream._ref)
            and repository.ask("config", "push.default") != "nothing"
            and repository.ask("config", f"remote.{name}.push") is None
        )
        if is_usual:
            return upstream
        return cls(repository, branch, name, _ref_that_git_would_push(repository, branch, name))

    @functools.cached_property
    def revision(self) -> str:
        """What to call its tip in a git command, once it is fetched."""
        is_named = self._name in self._repository.line("remote").split("\n")
        return self.label if is_named else "knoten/fetched"

    def fetch(self) -> str | None:
        """The branch's tip there, or None if it has yet to be pushed."""
        tracking = f"refs/remotes/{self.revision}"
        quietly = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
        fetch = ("fetch", *quietly, "--", self._name, f"+{self._ref}:{tracking}")
        if self._repository.ask(*fetch) is None:
            try:
                if not self._repository.run("ls-remote", "--", self._name, self._ref):
                    return None
                self._repository.run(*fetch)  # someone may have pushed it just now
            except StorageError as error:
                error.hint = "Your work is committed here. Run it again once the remote answers."
                raise
        return self._repository.commit_id(tracking)

    def check_signature(self, tip: str) -> None:
        """Refuse the fetched tip if `git merge` would, under `merge.verifySignatures`."""
        git = self._repository
        if not git.is_on("merge.verifySignatures"):
            return
        if tip == self._last_pushed or git.is_ancestor(tip, "HEAD"):
            return
        trust = git.ask("config", "gpg.minTrustLevel") or "marginal"
        try:
            git.run("-c", f"gpg.minTrustLevel={trust}", "verify-commit", tip)
        except StorageError as error:
            raise StorageError(
                f"merge.verifySignatures is set, and {tip[:12]} on {self.label} "
                "has no signature that you trust",
                hint=f"{_NOT_PUSHED} To see why: git log -1 --show-signature {tip[:12]}",
            ) from error

    def push(self, commit: str, expected: str | None) -> bool:
        """False if someone else got there first, so that the tip is no longer `expected`."""
        process = self._repository.start(
            "push", *_QUIET_PUSH, "--", self._name, f"{commit}:{self._ref}"
        )
        output, complaint = (text.decode(errors="replace") for text in process.communicate())
        if process.returncode:
            rejection = "".join(line.split("\t")[2] for line in _ref_lines(output))
            if rejection and "declined" not in rejection and self._has_left(expected):
                return False
            said = "\n".join(filter(None, [complaint.strip(), rejection]))
            raise StorageError(f"git push failed: {said or output.strip()}", hint=_NOT_PUSHED)
        self._last_pushed = commit
        if not self._repository.ask("config", f"branch.{self._branch}.remote"):
            self._repository.run("config", f"branch.{self._branch}.merge", self._ref)
            self._repository.run("config", f"branch.{self._branch}.remote", self._name)
        return True

    def _has_left(self, tip: str | None) -> bool:
        for seconds in _WAITS_FOR_A_RIVAL:
            time.sleep(seconds)
            if self.fetch() != tip:
                return True
        return False


def _usual_remote(repository: Repository) -> str | None:
    """`origin`, or the only one."""
    names = repository.line("remote").split()
    if "origin" in names:
        return "origin"
    if len(names) > 1:
        hint = "Choose one with `git push -u REMOTE HEAD`."
        raise StorageError(f"there are several remotes: {', '.join(names)}", hint=hint)
    return names[0] if names else None


def _ref_that_git_would_push(repository: Repository, branch: str, remote: str) -> str:
    """Git has too many settings for this to work it out, so a dry run of the push tells."""
    process = repository.start("push", "--dry-run", "--no-verify", *_QUIET_PUSH, "--", remote)
    output, complaint = (text.decode(errors="replace") for text in process.communicate())
    for line in _ref_lines(output):
        source, _, target = line.split("\t")[1].partition(":")
        if source in ("HEAD", _HEADS + branch):
            return target
    said = complaint.strip() if process.returncode else "its settings leave this branch out"
    raise StorageError(
        f"`git push` would not push {branch}: {said}",
        hint=f"{_NOT_PUSHED}\nTo share it under its own name: git branch --unset-upstream",
    )


def _ref_lines(porcelain: str) -> list[str]:
    """Each is `FLAG <tab> FROM:TO <tab> SUMMARY`. A hook's own output may lie between them."""
    return re.findall(r"(?m)^[ +\-*!=]\t\S*:\S+\t.*", porcelain)


def attempts() -> Iterator[None]:
    """Turns at a race, with a random pause between them that grows."""
    for attempt in range(_ATTEMPTS):
        yield
        time.sleep(random.uniform(0, min(_FIRST_PAUSE * 2**attempt, _LONGEST_PAUSE)))
    raise StorageError(
        f"others were first {_ATTEMPTS} times", hint="Your work is committed here. Try again."
    )


class Combined(NamedTuple):
    commit: str | None
    conflicts: list[str]


def combine(repository: Repository, theirs: str, ours: str, message: str) -> Combined:
    """A commit that holds both, with `theirs` on its first-parent line. It moves no branch."""
    line = repository.line("rev-list", "--first-parent", "--parents", ours, f"^{theirs}")
    if not line:
        return Combined(theirs, [])
    if line.rpartition("\n")[2].split()[1:2] == [theirs]:
        return Combined(ours, [])
    # A file that a colleague attached under a former id is found there, and need not move.
    settings = ("-c", "merge.renames=true", "-c", "merge.directoryRenames=false")
    process = repository.start(
        *settings, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", theirs, ours
    )
    output, complaint = process.communicate()
    tree, *conflicts = os.fsdecode(output).split("\0")
    if not tree:
        raise StorageError(
            f"git cannot combine the two: {complaint.decode(errors='replace').strip()}"
        )
    if process.returncode:
        return Combined(None, list(filter(None, conflicts)))
    return Combined(_commit(repository, tree, [theirs, ours], message), [])


def commit_on(
    root: str, base: str, edits: Sequence[Edit], message: str, parents: Sequence[str] = ()
) -> str:
    """`base` with these edits, as its child or else with these `parents`. It moves no branch."""
    here = Repository(root)
    with tempfile.TemporaryDirectory() as folder:
        index = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
        here.run("read-tree", base, stdin=b"", **index)
        for edit in edits:
            blob = here.line("hash-object", "-w", "--stdin", stdin=edit.after or b"")
            entry = f"100644,{blob},{here.prefix}{edit.path}"
            here.run("update-index", "--add", "--cacheinfo", entry, stdin=b"", **index)
        return _commit(
            here, here.line("write-tree", stdin=b"", **index), [*parents] or [base], message
        )


def _commit(repository: Repository, tree: str, parents: list[str], message: str) -> str:
    signed = ["-S"] if repository.is_on("commit.gpgSign") else []
    named = [word for parent in parents for word in ("-p", parent)]
    return repository.line("commit-tree", *signed, *named, tree, stdin=message.encode())
