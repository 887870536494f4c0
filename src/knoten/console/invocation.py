"""The state of one command line, and how its result is printed."""

from __future__ import annotations

import contextlib
import json
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

from knoten.console.prose import some
from knoten.console.terminal import say, warn

if TYPE_CHECKING:
    from knoten.engine.result import Result
    from knoten.engine.workspace import Workspace
    from knoten.model.snapshot import Unreadable
    from knoten.store.store import Place

Shown = TypeVar("Shown", bound="Result")

# A job gets a progress bar if it has this many steps. Those with slow steps get one sooner.
_STEPS_FOR_A_BAR = 500
_STEPS_FOR_A_BAR_BY_JOB = {"Embedding nodes": 50}
_UNREADABLE_SHOWN = 20


class Invocation:
    """One command line: its words, its flags about the workspace, and its exit code."""

    def __init__(self, words: list[str]) -> None:
        self.words = words
        self.options: Collection[str] = ()
        """The flags that its command has."""
        self.folder: str | None = None
        self.fixture: str | None = None
        self.claims: str | None = None
        self.blueprint: str | None = None
        self.partition: str | None = None
        self.semantic: bool | None = None
        self.place: Place | None = None
        """Where it has read, if anywhere."""
        self.as_json = False
        self.stdin_taken = False
        self.piped_ids: list[str] = []
        self.exit_code = 0
        self.progress = _progress

    @property
    def workspace(self) -> Workspace:
        """The graph that the command line is about. Each use looks for it anew."""
        from knoten.engine.workspace import Workspace

        workspace = Workspace(
            self.folder,
            progress=self.progress,
            fixture=self.fixture,
            claims=self.claims,
            partition=self.partition,
            semantic=self.semantic,
            blueprint=self.blueprint,
        )
        self.place = workspace.place
        return workspace

    def name_unread_graph(self, said: str | None = None) -> None:
        """Warns if the project has a graph that was not found, unless that was `said` already."""
        if not self.place or self.place.has_files:
            return
        from knoten import extensions

        for source in extensions.every(extensions.NodeSource):
            directions = source.passed_over(self.place)
            if directions and directions != said:
                warn(
                    "warning: the project's graph was not read, so its nodes are left out",
                    directions,
                )

    def report(
        self, result: Shown, prose: Callable[[Shown], Iterable[str]], *, ok: bool | None = None
    ) -> None:
        """Prints a result, as prose or as JSON, and sets the exit code.

        Unless `ok` says otherwise, an answer that lacks an unreadable file is a failure, and a
        write that was made is none.
        """
        unreadable = getattr(result, "unreadable", [])
        if ok is None:
            ok = result.is_write or not unreadable
        self.exit_code = 0 if ok else 1
        if self.as_json:
            self.print_json(result.to_json())
            return
        if commit := getattr(result, "as_of", None):
            warn(f"as of commit {commit[:7]}")
        say(prose(result))
        _warn_of_label(result)
        _warn_of_missing_mounts(result, unreadable)
        self.name_unreadable(unreadable)

    def name_unreadable(self, unreadable: list[Unreadable]) -> None:
        """Warns of the files that could not be read."""
        for file in unreadable[:_UNREADABLE_SHOWN]:
            warn(f"cannot read {file.error()}", file.hint)
        if len(unreadable) > _UNREADABLE_SHOWN:
            warn(f"{len(unreadable) - _UNREADABLE_SHOWN} more cannot be read; --json lists them")

    def print_json(self, shape: object) -> None:
        with contextlib.suppress(BrokenPipeError):
            sys.stdout.write(json.dumps(shape, indent=2, allow_nan=False) + "\n")


def _warn_of_label(result: Result) -> None:
    label = getattr(result, "label", None)
    if label and label.in_words():
        warn(f"label of {some(label.members, 8)}: {label.in_words()}")


def _warn_of_missing_mounts(result: Result, unreadable: list[Unreadable]) -> None:
    """Warns of each missing mount, unless the message of an unreadable file does so."""
    messages = " ".join(file.message for file in unreadable)
    missing_mounts = getattr(result, "missing_mounts", None) or {}
    for name, reason in missing_mounts.items():
        remark = f"the mount '{name}' is missing: {reason}"
        if remark not in messages:
            warn(f"warning: {remark}")


def _progress(steps: Collection[str], label: str) -> Iterator[str]:
    """Yields the steps. If the job is long, a terminal shows a progress bar meanwhile."""
    is_short = len(steps) < _STEPS_FOR_A_BAR_BY_JOB.get(label, _STEPS_FOR_A_BAR)
    if is_short or not sys.stderr.isatty():
        yield from steps
        return
    import click

    with click.progressbar(steps, label=label, file=sys.stderr, update_min_steps=10) as bar:
        yield from bar
