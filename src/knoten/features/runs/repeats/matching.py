"""The runs that made an edit before, and those that came near it."""

from __future__ import annotations

import functools
import os
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from knoten.analysis.loops.edits import Changes, EditFacts
from knoten.analysis.loops.noise import base_of
from knoten.analysis.loops.run_facts import RunFacts, changed_params
from knoten.console.prose import some
from knoten.text.markdown import one_line
from knoten.text.settings import is_seed, name_key
from knoten.text.values import Value, as_text, same

# A line is boilerplate once this many different edits have it, and this share of all runs.
_COMMON_COUNT, _COMMON_SHARE = 10, 0.03
_CHANGES_NAMED = 2
_VALUE_WIDTH = 24


class Likeness(NamedTuple):
    """How a run resembles an edit."""

    score: float
    why: str
    moves_same_params: bool = False
    """Whether it changed the edit's parameters, and no others."""
    is_equivalent: bool = False
    """Whether it also gave them the same values, and neither does anything else."""


class Matches(NamedTuple):
    """Runs by id. Those of `series` come first among equals, and then the latest."""

    same: list[str]
    related: dict[str, Likeness]
    """The most alike first."""


def find_matches(
    edit: EditFacts, facts: Mapping[str, RunFacts], series: str | None, top: str | None
) -> Matches:
    """The runs that made this edit or resemble it. `top` is the work tree that it was made in."""
    if not edit.fingerprint:
        return Matches([], {})
    edits = _candidates(edit, facts)
    comparison = _Comparison(edit, facts, edits)
    twins, related = [], {}
    for run_id, other in edits.items():
        if other is None or other.fingerprint != edit.fingerprint:
            if likeness := comparison.likeness(facts[run_id], other):
                related[run_id] = likeness
        elif elsewhere := _other_files(other, edit, top):
            related[run_id] = Likeness(2, f"made this edit in {one_line(some(elsewhere, 2))}")
        else:
            twins.append(run_id)

    def place(run_id: str) -> tuple[bool, str, int]:
        run = facts[run_id]
        return run.series != series, run.series, -run.step

    ranked = sorted(related, key=lambda run_id: (-related[run_id].score, place(run_id)))
    return Matches(sorted(twins, key=place), {run_id: related[run_id] for run_id in ranked})


def _candidates(edit: EditFacts, facts: Mapping[str, RunFacts]) -> dict[str, EditFacts | None]:
    """The edits of the runs that share a line or a name with this one. Only this sees every run."""
    lines, keys = {*edit.replaced, *edit.written}, {*map(_key, edit.changes)} - {""}
    found = {}
    for run_id, run in facts.items():
        other = run.edit
        changes = other.changes if other else run.changes_in_title
        shares_a_line = other is not None and (
            other.fingerprint == edit.fingerprint
            or not lines.isdisjoint(other.replaced + other.written)
        )
        shares_a_name = (changes or run.given) and not keys.isdisjoint(
            map(_key, (*changes, *run.given))
        )
        if shares_a_line or shares_a_name:
            found[run_id] = other
    return found


def _other_files(earlier: EditFacts, edit: EditFacts, top: str | None) -> list[str]:
    """The files of an earlier edit that this one leaves alone. One that is gone may have moved."""
    if top is None:
        return []
    others = [path for path in earlier.paths if path not in edit.paths]
    return [path for path in others if os.path.isfile(os.path.join(top, path))]


class _Comparison:
    """Compares one edit with many runs, by parameters and by lines."""

    def __init__(
        self, edit: EditFacts, facts: Mapping[str, RunFacts], edits: Mapping[str, EditFacts | None]
    ) -> None:
        self._edit = edit
        self._facts = facts
        self._values = {_key(name): new for name, (_, new) in edit.changes.items() if _key(name)}
        common = _common_lines(edit, edits, len(facts))
        self._replaced, self._written = {*edit.replaced} - common, {*edit.written} - common
        self._lines = self._replaced | self._written

    def likeness(self, run: RunFacts, other: EditFacts | None) -> Likeness | None:
        """None if the run has nothing to do with the edit."""
        by_params = self._by_params(run, other) if self._values else None
        by_lines = self._by_lines(other) if other else None
        if by_params and by_lines:
            return by_params._replace(score=by_params.score + by_lines.score)
        return by_params or by_lines

    def _by_params(self, run: RunFacts, other: EditFacts | None) -> Likeness | None:
        changes = self._changes_of(run)
        shared = [name for name in changes if _key(name) in self._values]
        if not shared:
            return None
        equal = sum(same(changes[name][1], self._values[_key(name)]) for name in shared)
        in_all = len({*map(_key, changes), *self._values} - {""})
        does_more = self._edit.changes_more or bool(other and other.changes_more)
        why = f"set {some([_change(name, *changes[name]) for name in shared], _CHANGES_NAMED)}"
        return Likeness(
            score=(len(shared) + equal) / in_all,
            why=f"{why}, by its title" if run.changes_in_title else why,
            moves_same_params=len(shared) == in_all,
            is_equivalent=equal == in_all and not does_more,
        )

    def _changes_of(self, run: RunFacts) -> Changes:
        if run.is_trial:  # it has no base to differ from
            return {name: [None, value] for name, value in run.params.items()}
        return changed_params(run, self._facts.get(base_of(run, self._facts) or ""))

    def _by_lines(self, other: EditFacts) -> Likeness | None:
        theirs = {*other.replaced, *other.written}
        if self._lines.isdisjoint(theirs):
            return None
        why = self._shared_lines(other)
        return Likeness(len(self._lines & theirs) / len(self._lines | theirs), why) if why else None

    def _shared_lines(self, other: EditFacts) -> str | None:
        edit = self._edit
        if {*edit.replaced} == {*other.written} and {*edit.written} == {*other.replaced}:
            return "made the opposite edit"
        if not self._replaced.isdisjoint(other.replaced):
            return "changed the same lines"
        if not self._replaced.isdisjoint(other.written):
            return "wrote lines that this edit changes"
        # Any two additions may share a line or two.
        if 2 * len(self._written.intersection(other.written)) > len(self._written):
            return "added the same lines"
        return None


def _common_lines(edit: EditFacts, edits: Mapping[str, EditFacts | None], runs: int) -> set[int]:
    """Those of an edit's lines that so many different edits have that they say nothing."""
    lines = {*edit.replaced, *edit.written}
    distinct = {other.fingerprint: other for other in edits.values() if other}
    counts = Counter(
        line
        for other in distinct.values()
        for line in lines.intersection(other.replaced + other.written)
    )
    most = max(_COMMON_COUNT, _COMMON_SHARE * runs)
    return {line for line, count in counts.items() if count > most}


@functools.lru_cache(maxsize=4096)
def _key(name: str) -> str:
    """What parameters are matched by. It is empty for a seed, which is no idea to be tried."""
    return "" if is_seed(name) else name_key(name)


def _change(name: str, old: Value, new: Value) -> str:
    was, now = (one_line(as_text(value), _VALUE_WIDTH) for value in (old, new))
    start = f" from {was}" if was else ""
    return f"{one_line(name)}{start} to {now or 'none'}"
