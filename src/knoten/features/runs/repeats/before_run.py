"""What `run` says before it starts a command, and the run for which `--skip-tried` skips it."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import NamedTuple

from knoten.analysis.doubt import retracted_or_in_question
from knoten.analysis.loops.edits import facts_of
from knoten.analysis.loops.noise import base_of
from knoten.analysis.loops.run_facts import RunFacts, run_facts
from knoten.analysis.loops.runs import Run, runs
from knoten.analysis.unblocked import unblocked
from knoten.console.prose import TITLE_WIDTH, counted
from knoten.console.run_prose import standing
from knoten.features.runs.repeats.dead_ends import dead_ends
from knoten.features.runs.repeats.matching import Matches, find_matches
from knoten.features.runs.repeats.present_edit import next_base
from knoten.model.run_edits import edit_text
from knoten.model.snapshot import Snapshot
from knoten.text.diffs import blocks_of, first_lines
from knoten.text.markdown import one_line
from knoten.text.settings import name_key, of_command
from knoten.text.values import Value, same

_RUNS_SHOWN = 3


class Precedent(NamedTuple):
    """What earlier runs say of one that is about to start."""

    lines: list[str]
    """At most five, and none if there is nothing to say."""
    skip_for: Run | None
    """The discarded run that this one would only repeat."""


class _Launch(NamedTuple):
    """A command without its parameters, and those by `name_key`."""

    command: str | None
    params: dict[str, Value]

    @classmethod
    def of(cls, command: str | None, given: Mapping[str, Value]) -> _Launch:
        return cls(command, {name_key(name): value for name, value in given.items()})

    def is_that_of(self, run: RunFacts) -> bool:
        if run.command != self.command:
            return False
        return same(self.params, _Launch.of(run.command, run.given).params)


def precedent(
    snapshot: Snapshot,
    series: str,
    edit: str | None,
    line: str,
    params: Mapping[str, Value],
    *,
    base: Run | None = None,
    top: str | None = None,
) -> Precedent:
    """Looks for earlier tries of an edit with the command `line` and the `params` of `--param`.

    `base` is the run that the edit is taken from, if that is not the series' own last keep.
    `top` is the top of the work tree. An edit of None is unknown, and nothing is said of it.
    """
    if edit is None:
        return Precedent([], None)
    given, other_words = of_command(line)
    launch = _Launch.of(" ".join(other_words), given | dict(params))
    search = _Search(snapshot, one_line(series), launch, base or next_base(snapshot, series))
    return search.for_edit(edit, top)


class _Search:
    """The search for one launch in one series."""

    def __init__(self, snapshot: Snapshot, series: str, launch: _Launch, base: Run | None) -> None:
        self._snapshot = snapshot
        self._facts = run_facts(snapshot)
        self._series = series
        self._launch = launch
        self._base = base.id if base else None

    def for_edit(self, diff: str, top: str | None) -> Precedent:
        blocks = blocks_of(diff)
        edit = facts_of(blocks)
        if not edit.fingerprint:
            return self._for_unchanged_code()
        matches = find_matches(edit, self._facts, self._series, top)
        elsewhere = [
            run.id
            for run in self._runs(matches.same)
            if run.built_on == self._base and not self._is_in_place(run, diff)
        ]
        matches = matches._replace(same=[key for key in matches.same if key not in elsewhere])
        exact = [key for key in matches.same if self._launch.is_that_of(self._facts[key])]
        on_this_base = [run.id for run in self._runs(exact) if run.built_on == self._base]
        repeats = iter(self._settled(on_this_base))
        close = [key for key, likeness in matches.related.items() if likeness.moves_same_params]
        lessons = dead_ends(self._snapshot, [*matches.same, *close], edit, blocks)
        lines = [*self._edit_lines(matches, exact), *self._lesson_lines(lessons)]
        return Precedent(lines, next(repeats, None))

    def _for_unchanged_code(self) -> Precedent:
        """The runs of this launch on this code. A rerun of the baseline is meant, and has none."""
        facts, base = self._facts, self._base
        if base is None or self._launch.is_that_of(facts[base]):
            return Precedent([], None)
        code = _code_of(base, facts)
        launched = [key for key, run in facts.items() if self._launch.is_that_of(run)]
        exact = [key for key in launched if _code_of(key, facts) == code]
        exact.sort(key=lambda key: (facts[key].series != self._series, -facts[key].step))
        lines = self._run_lines("This command was tried on this code", exact)
        return Precedent(lines, next(iter(self._settled(exact)), None))

    def _runs(self, run_ids: list[str]) -> list[Run]:
        return [runs(self._snapshot)[key] for key in run_ids]

    def _settled(self, run_ids: list[str]) -> list[Run]:
        """Those of the runs that were soundly discarded, with nothing kept in this series since."""
        snapshot = self._snapshot
        discarded = snapshot.config.words.outcome.discarded
        return [
            run
            for run in self._runs(run_ids)
            if run.status == discarded
            and run.id not in retracted_or_in_question(snapshot)
            and self._met_this_base(run)
        ]

    def _met_this_base(self, run: Run) -> bool:
        """Whether a run had to beat the keep that the next one has to beat."""
        if run.series != self._series:
            return run.built_on is not None and run.built_on == self._base
        return not run.keeps_since and (run.built_on == self._base or self._facts[run.id].is_trial)

    def _is_in_place(self, run: Run, diff: str) -> bool:
        """Whether a run on the same base changed the same lines, and not others that read alike."""
        earlier = edit_text(self._snapshot.require(run.id), self._snapshot) or ""
        ours, theirs = _changed_spans(diff), _changed_spans(earlier)
        return not theirs or all(
            any(start <= other_end and other_start <= end for other_start, other_end in theirs)
            for start, end in ours
        )

    def _edit_lines(self, matches: Matches, exact: list[str]) -> list[str]:
        if exact:
            return self._run_lines("This edit was tried", [*dict.fromkeys(exact + matches.same)])
        if matches.same:
            are_launched = all(self._facts[key].command is not None for key in matches.same)
            how = " with another command or other parameters" if are_launched else ""
            return self._run_lines(f"This edit was tried{how}", matches.same)
        equivalent = [key for key, likeness in matches.related.items() if likeness.is_equivalent]
        return self._run_lines("These values were tried", equivalent)

    def _run_lines(self, heading: str, run_ids: list[str]) -> list[str]:
        if not run_ids:
            return []
        if len(run_ids) > _RUNS_SHOWN:
            heading += f" in {len(run_ids)} runs, among them"
        lines = [f"{heading}:"]
        spoiled = retracted_or_in_question(self._snapshot)
        for run in self._runs(run_ids[:_RUNS_SHOWN]):
            doubt = " (retracted or in question)" if run.id in spoiled else ""
            verb = "" if run.status == self._snapshot.config.words.outcome.crashed else "was "
            lines.append(f"  {run.id} {verb}{one_line(run.status)}{doubt}: {standing(run)}")
        return lines

    def _lesson_lines(self, claim_ids: list[str]) -> list[str]:
        """One line for the dead ends. One that a fall has reopened is no reason to hold back."""
        closed = [key for key in claim_ids if key not in unblocked(self._snapshot)]
        if not closed:
            return []
        title = one_line(self._snapshot.require(closed[0]).title, TITLE_WIDTH)
        more = f" (`knoten tried` shows {counted(len(closed) - 1, 'other')})" if closed[1:] else ""
        return [f"Dead end {closed[0]}: {title}{more}"]


def _code_of(run_id: str, facts: Mapping[str, RunFacts]) -> Hashable:
    """A value that is equal for two runs if no edit lies between them."""
    passed = set()
    while run_id not in passed:
        passed.add(run_id)
        run = facts[run_id]
        edit, base = run.edit, base_of(run, facts)
        if edit and base is None and run.commit:
            return run.commit, edit.fingerprint
        if edit is None or base is None:
            break
        if edit.fingerprint:
            return base, edit.fingerprint
        run_id = base
    return run_id


def _changed_spans(diff: str) -> list[tuple[int, int]]:
    """Where in the old files a diff changes more than comments, as far as it has line numbers."""
    return [
        (start, start + max(len(block.removed) - 1, 0))
        for block, start in zip(blocks_of(diff), first_lines(diff), strict=True)
        if start is not None and facts_of([block]).fingerprint
    ]
