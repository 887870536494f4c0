"""Runs that made the same change, and runs that crashed in the same way."""

from __future__ import annotations

import re
from collections.abc import Hashable

from knoten.analysis.loops.run_facts import tried_change
from knoten.analysis.loops.runs import Run
from knoten.features.runs.lessons.answer import Attempt, RunGroup
from knoten.features.runs.lessons.history import History
from knoten.features.runs.lessons.values import change_text


def repeats(history: History) -> list[RunGroup]:
    """Each change that was tried more than once: those with mixed fates, then the commonest."""
    groups: dict[Hashable, list[Run]] = {}
    for run in history.runs:
        if change := tried_change(history.facts[run.id], history.facts.get(run.built_on or "")):
            groups.setdefault(change, []).append(run)
    repeated = [runs for runs in groups.values() if len(runs) > 1]
    repeated.sort(key=lambda runs: (len({run.status for run in runs}) == 1, -len(runs)))
    return [_group(history, described(history, runs[0]), runs) for runs in repeated]


def crashes(history: History) -> list[RunGroup]:
    """The crashes by their last line, or else their title, whatever the numbers in that line."""
    groups: dict[str, list[Run]] = {}
    for run in history.members:
        if run.status == history.outcome.crashed:
            facts, words = history.facts[run.id], _last_words(history, run)
            is_a_name = facts.is_trial and not facts.last_line  # such as "trial 7"
            groups.setdefault(words if is_a_name else re.sub(r"\d+", "0", words), []).append(run)
    commonest = sorted(groups.values(), key=len, reverse=True)
    return [_group(history, _last_words(history, runs[-1]), runs) for runs in commonest]


def described(history: History, run: Run) -> str:
    """What a run changed: its parameters if they are all of it, and else its title."""
    facts, moves = history.facts[run.id], history.moves_of(run)
    if not moves or facts.changes_in_title or (facts.edit and facts.edit.changes_more):
        return run.title
    return ", ".join(change_text(move.name, move.old, move.new) for move in moves)


def _last_words(history: History, run: Run) -> str:
    return history.facts[run.id].last_line or run.title


def _group(history: History, what: str, runs: list[Run]) -> RunGroup:
    attempts = [
        Attempt(run.id, run.step, run.status, history.effect(run), run.within_noise) for run in runs
    ]
    return RunGroup(what, attempts)
