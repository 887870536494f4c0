"""The steps of a sync: commit what is pending, merge with the remote, judge, push and pull."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator

from knoten.daily.hook import lint_hook
from knoten.engine.workspace import Workspace
from knoten.errors import KnotenError, StorageError
from knoten.extensions import SyncPart
from knoten.features.team import checkout
from knoten.features.team.branch import Branch
from knoten.features.team.commit_message import with_reason
from knoten.features.team.commits import combine, commit_on
from knoten.features.team.judging import (
    judge_merged,
    judge_staged,
    listed_attachments,
    required_paths,
    sync_parts,
)
from knoten.features.team.merge_advice import MergeAdvice
from knoten.features.team.pulled_losses import pulled_losses
from knoten.features.team.remote import Remote, attempts
from knoten.model.violation import Refused, Violation
from knoten.store import journal
from knoten.store.git.driver import configure_driver, ignore_working_files
from knoten.store.lock import locked
from knoten.text.commits import AMENDS_COMMIT, AMENDS_RECORD

_LOCK_FILE = "knoten-sync.lock"
_UNUSED_REASON = (
    "This sync had nothing to commit, so it did not record your reason. To explain an earlier "
    "commit, run `git commit --allow-empty -m 'Amend the record' "
    f"-m '{AMENDS_RECORD}: REASON' -m '{AMENDS_COMMIT}: HASH'`, then sync."
)


class Conflict(KnotenError):
    """Two edits cannot be joined without a person. Both are committed, and neither is lost."""

    def __init__(self, remote: str, paths: list[str], hint: str) -> None:
        message = f"your changes and those on {remote} conflict in {', '.join(paths)}"
        super().__init__(message, hint=hint)
        self.paths = paths

    def to_json(self) -> dict[str, object]:
        return {**super().to_json(), "conflicts": self.paths}


@contextlib.contextmanager
def exchanging(
    workspace: Workspace, message: str | None = None, amend: str | None = None
) -> Iterator[Exchange]:
    """Start an exchange, once no other sync of this clone is running.

    Other writers go on, except while files move.
    """
    branch = Branch(workspace.root)
    with locked(branch.repository.common_dir, _LOCK_FILE):
        configure_driver(branch.repository, workspace.root)
        yield Exchange(workspace, branch, message, amend)


class Exchange:
    """Brings a branch in step with its remote, and keeps count of what that took."""

    def __init__(
        self, workspace: Workspace, branch: Branch, message: str | None, amend: str | None
    ) -> None:
        self._workspace = workspace
        self._git = branch.repository
        self._message = message
        self._amend = amend
        self._has_given_reason = False
        self.branch = branch
        self.committed: list[str] = []
        self.pulled = 0
        self.pushed = 0
        self.consequences: list[Violation] = []
        self.notes: list[str] = []

    @property
    def _parts(self) -> list[SyncPart]:
        """The features that take part. They are looked up each time, as a pull may turn one on."""
        return sync_parts(self._workspace.root)

    @property
    def _seal_command(self) -> str | None:
        return next((part.seal_command for part in self._parts if part.seal_command), None)

    @functools.cached_property
    def remote(self) -> Remote | None:
        """Where the branch is pushed to."""
        return Remote.push_target(self._git, self.branch.name)

    def sync(self) -> None:
        self._commit_pending()
        if self.remote:
            upstream = Remote.upstream(self._git, self.branch.name)
            if upstream and upstream.label != self.remote.label:
                self._exchange(upstream, push=False)
            self._exchange(self.remote, push=True)
        if self._amend and not self._has_given_reason:
            self.notes.append(_UNUSED_REASON)
        for part in self._parts:
            self.notes += part.remarks(self._workspace, bool(self.pulled))

    def with_commit_type(self, message: str) -> str:
        """The message, with a type if the linter of knowledge commits would refuse it without."""
        return f"docs: {message}" if lint_hook(self._git).is_active() else message

    @contextlib.contextmanager
    def _locked_and_recovered(self) -> Iterator[None]:
        """Hold the writers' lock, with any interrupted write or pull finished."""
        root = self._workspace.root
        with locked(root):
            ignore_working_files(self._git, root)
            if note := journal.recover(root):
                self.notes.append(note)
            checkout.finish(root)
            yield

    def _commit_pending(self) -> bool:
        """Judge and commit the graph's changed files. False if there are none."""
        with (
            self._locked_and_recovered(),
            self.branch.staging(
                required_paths.run(self._workspace).paths, self._listed_among
            ) as paths,
        ):
            if not paths:
                return False
            judged = judge_staged.run(self._workspace, has_reason=bool(self._amend))
            undo_commands = (part.undo_command for part in self._parts if part.undo_command)
            undo = next(undo_commands, "git restore")
            judged.raise_if_refused(f"Nothing was committed. Mend the above, or `{undo}` the file.")
            message = self._message or self.with_commit_type(judged.commit_message)
            self.branch.commit(paths, with_reason(message, self._amend))
        self._has_given_reason = bool(self._amend)
        self.committed.append(message.partition("\n")[0])
        self.consequences = judged.consequences
        return True

    def _listed_among(self, paths: list[str]) -> set[str]:
        return listed_attachments.run(self._workspace, paths).paths

    def _exchange(self, remote: Remote, *, push: bool) -> None:
        for _ in attempts():
            if self._attempt(remote, push):
                return

    def _attempt(self, remote: Remote, push: bool) -> bool:
        """Fetch, merge, judge, push and pull. False if a side moved, so that it must start anew."""
        theirs, ours = remote.fetch(), self.branch.tip
        assert ours
        if not push and (theirs is None or self._git.is_ancestor(theirs, ours)):
            return True
        merged = self._merge(remote, theirs, ours) if theirs else ours
        if merged != theirs:
            if push:
                self._refuse_foreign_files(ours, theirs)
            if theirs and not self._judge(remote, theirs, merged):
                return False
            if push:
                if not remote.push(merged, theirs):
                    return False
                self.pushed += self._count_commits(merged, theirs)
        return merged == ours or self._advance(ours, merged)

    def _merge(self, remote: Remote, theirs: str, ours: str) -> str:
        """A commit that holds both sides. No branch and no file is moved."""
        remote.check_signature(theirs)
        message = f"Merge work into {remote.label}"
        merged, conflicts = combine(self._git, theirs, ours, message)
        if not merged:
            hint = self._advice(remote).for_conflicts(theirs, conflicts)
            raise Conflict(remote.label, conflicts, hint)
        if merged in (ours, theirs):
            return merged
        # A feature may add to a merge, as governance adds the verdict that joins two records.
        for part in self._parts:
            try:
                edits = part.edits_for_merge(self._workspace, theirs, merged)
            except Refused as error:
                error.hint = self._advice(remote).for_refused_seal(str(error.hint))
                raise
            if edits is not None:
                merged = commit_on(self._workspace.root, merged, edits, message, [theirs, ours])
        return merged

    def _judge(self, remote: Remote, theirs: str, merged: str) -> bool:
        """Raise if `merged` may not be pushed. False if a commit was added to give the reason."""
        judged = judge_merged.run(self._workspace, theirs, merged)
        if judged.blame.unexplained and self._amend:
            subject = self.with_commit_type("Amend the record")
            message = with_reason(subject, self._amend, judged.blame.commits)
            self._amend = None
            self.branch.commit([], message)
            return False
        judged.raise_if_refused(self._advice(remote).for_broken_rules())
        self.consequences = judged.consequences
        return True

    def _advance(self, ours: str, merged: str) -> bool:
        """Move the branch and its files. False if something was written here meanwhile."""
        try:
            with self._locked_and_recovered():
                if self.branch.tip != ours:
                    return False
                checkout.advance(self._workspace.root, self._git, ours, merged)
        except checkout.FilesInTheWay:
            if self._commit_pending():
                return False
            raise
        except StorageError as error:
            error.hint = error.hint or "Nothing is lost. Sync again once that is mended."
            raise
        self.pulled += self._count_commits(merged, ours)
        self._note_losses(ours, merged)
        return True

    def _note_losses(self, old_tip: str, new_tip: str) -> None:
        """Say what a pull took from the record. The pull is done, so this cannot fail the sync."""
        try:
            losses = pulled_losses.run(self._workspace, old_tip, new_tip, self._seal_command)
        except KnotenError as error:
            self.notes.append(f"The pulled commits were not checked against the record: {error}")
        else:
            self.notes += losses.notes

    def _refuse_foreign_files(self, ours: str, theirs: str | None) -> None:
        if foreign := self.branch.foreign_files(ours, theirs):
            raise StorageError(
                f"pushing would publish commits to files outside the graph, such as {foreign[0]}",
                hint="The graph's changes are committed. Push this branch yourself, then sync.",
            )

    def _count_commits(self, tip: str, since: str | None) -> int:
        span = [tip, f"^{since}"] if since else [tip]
        return int(self._git.run("rev-list", "--count", "--no-merges", *span, "--"))

    def _advice(self, remote: Remote) -> MergeAdvice:
        return MergeAdvice(self._workspace.root, self._git, remote, self._seal_command)
