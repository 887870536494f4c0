"""The remote branch that a graph is shared on: finding it, fetching it and pushing to it."""

from __future__ import annotations

import functools
import random
import re
import time
from collections.abc import Iterator

from knoten.errors import StorageError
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
            name = name or usual_remote(repository)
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
        """Push a commit. False if someone else was first, so that the tip is not `expected`."""
        process = self._repository.start(
            "push", *_QUIET_PUSH, "--", self._name, f"{commit}:{self._ref}"
        )
        output, complaint = (text.decode(errors="replace") for text in process.communicate())
        if process.returncode:
            rejection = "".join(line.split("\t")[2] for line in _ref_lines(output))
            if rejection and "declined" not in rejection and self._has_moved_from(expected):
                return False
            # With no line about a ref, git stopped early, and any output is the pre-push hook's.
            reason = f"{complaint.strip()}\n{rejection or output.strip()}".strip("\n")
            raise StorageError(f"git push failed: {reason}", hint=_NOT_PUSHED)
        self._last_pushed = commit
        if not self._repository.ask("config", f"branch.{self._branch}.remote"):
            self._repository.run("config", f"branch.{self._branch}.merge", self._ref)
            self._repository.run("config", f"branch.{self._branch}.remote", self._name)
        return True

    def _has_moved_from(self, tip: str | None) -> bool:
        for seconds in _WAITS_FOR_A_RIVAL:
            time.sleep(seconds)
            if self.fetch() != tip:
                return True
        return False


def usual_remote(repository: Repository) -> str | None:
    """The remote `origin`, or else the only one."""
    names = repository.line("remote").split()
    if "origin" in names:
        return "origin"
    if len(names) > 1:
        hint = "Choose one with `git push -u REMOTE HEAD`."
        raise StorageError(f"there are several remotes: {', '.join(names)}", hint=hint)
    return names[0] if names else None


def _ref_that_git_would_push(repository: Repository, branch: str, remote: str) -> str:
    """The ref that `git push` would update. So many settings decide it that a dry run is asked."""
    process = repository.start("push", "--dry-run", "--no-verify", *_QUIET_PUSH, "--", remote)
    output, complaint = (text.decode(errors="replace") for text in process.communicate())
    for line in _ref_lines(output):
        source, _, target = line.split("\t")[1].partition(":")
        if source in ("HEAD", _HEADS + branch):
            return target
    reason = complaint.strip() if process.returncode else "its settings leave this branch out"
    raise StorageError(
        f"`git push` would not push {branch}: {reason}",
        hint=f"{_NOT_PUSHED}\nTo share it under its own name: git branch --unset-upstream",
    )


def _ref_lines(porcelain: str) -> list[str]:
    """A push's lines `FLAG <tab> FROM:TO <tab> SUMMARY`, without the output of hooks."""
    return re.findall(r"(?m)^[ +\-*!=]\t\S*:\S+\t.*", porcelain)


def attempts() -> Iterator[None]:
    """Yield once for each attempt at a push, with a random and growing pause in between."""
    for attempt in range(_ATTEMPTS):
        yield
        time.sleep(random.uniform(0, min(_FIRST_PAUSE * 2**attempt, _LONGEST_PAUSE)))
    raise StorageError(
        f"others were first {_ATTEMPTS} times", hint="Your work is committed here. Try again."
    )
