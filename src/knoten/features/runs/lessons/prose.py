"""A digest as one screen of prose."""

from __future__ import annotations

import functools
import itertools
import re
import shlex
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from knoten.analysis.loops.runs import Run
from knoten.console.prose import counted, some
from knoten.console.run_prose import WITHIN_NOISE, reruns_text, tally
from knoten.features.runs.lessons.answer import (
    Attempt,
    CrashZone,
    Digest,
    Parameter,
    Pile,
    Recheck,
    RunGroup,
    Suggestion,
)
from knoten.features.runs.lessons.parameter_prose import parameter_section
from knoten.features.runs.lessons.screen import HEIGHT, WIDTH, Section, fitted, listed, wrapped
from knoten.features.runs.lessons.values import (
    amount,
    change_text,
    effect_text,
    marked_effect,
    result_text,
    value_text,
)
from knoten.model.numbers import score
from knoten.text.markdown import one_line
from knoten.text.settings import name_key

_NO_NOISE = "unknown. Learn it with `run --seeds 5`, or declare it with `run --noise SD`."
_RUNS_SHOWN = 4
_FEW_RUNS = 2
"""The noise is roughly known once the true one is at most so many times the estimate."""
_OPTION = r"""(?:--\S+ )?(?:'[^']*'|"[^"]*"|[^\s'"])+"""
"""A word of a quoted command, with the flag before it."""

_Changes = dict[str, list[tuple[str, Attempt]]]


class Keep(NamedTuple):
    """What a digest says of one keep, beside its step and its title."""

    run: Run
    effect: str
    share: float | None
    """Its part of what all keeps gave, if it is listed as a gain."""
    lead: str
    """What goes before the title: a remark, and the changes that the title does not name."""


def digest_lines(digest: Digest, everything: bool = False) -> Iterator[str]:
    head = [line for paragraph in head_paragraphs(digest) for line in paragraph]
    foot = list(_other_series_lines(digest.other_series, everything))
    room = None if everything else HEIGHT - len(head) - len(foot)
    yield from head
    yield from fitted(digest_sections(digest, everything), room)
    yield from foot


def head_paragraphs(digest: Digest) -> Iterator[list[str]]:
    """The counts, the course of the metric, and remarks such as the noise, each as its lines."""
    yield from _progress_paragraphs(digest)
    if digest.wrong_goal:
        yield _wrong_goal_lines(digest)
    if noise := _noise(digest):
        yield wrapped("NOISE:", noise.split(), "  ")


def digest_sections(digest: Digest, everything: bool) -> list[Section]:
    """The lists below the head. Some may be empty."""
    limit = None if everything else _RUNS_SHOWN
    changes = _changes_of_keeps(digest)
    return [
        _gains(digest, changes),
        _adding_up(digest),
        _luck(digest, changes),
        _rechecks(digest),
        parameter_section(digest, everything),
        Section("REPEATS", digest.repeats, functools.partial(_repeat_lines, limit=limit), share=2),
        Section("CRASHES", digest.crashes, functools.partial(_crash_lines, limit=limit)),
        Section("WHERE THE CRASHES GATHER", digest.crash_zones, _zone_lines),
        Section("TRY NEXT", digest.suggestions, _suggestion_lines, share=2),
        Section(
            "LESSONS TO FILE: fill in the dots",
            digest.piles,
            _pile_lines,
            share=0,
            name_of=lambda pile: one_line(pile.parameter),
        ),
    ]


def _progress_paragraphs(digest: Digest) -> Iterator[list[str]]:
    counts = tally(digest.kept, digest.discarded, digest.crashed)
    if digest.left_out:
        counts += f". Left out as spoiled or of another metric: {digest.left_out}"
    yield [_ending_in(one_line(digest.series), f": {counts}")]
    yield wrapped(" ", f"{_course(digest)} {_flatness(digest)}".split(), "  ")
    best = digest.best
    if best and digest.is_sweep and best.params:
        ranked = {each.name: place for place, each in enumerate(digest.parameters)}
        names = sorted(best.params, key=lambda name: ranked.get(name, len(ranked)))
        settings = (change_text(name, None, best.params[name]) for name in names)
        yield [listed("  The best run had", settings)]
    if best and best.reruns:
        yield wrapped(" ", _reruns(best.value, best.reruns).split(), "  ")


def _wrong_goal_lines(digest: Digest) -> list[str]:
    text = f"the statuses follow the opposite of {digest.goal}, so all here misleads. Mend them:"
    command = f"knoten rejudge {shlex.quote(digest.metric or '')}"
    return wrapped("WRONG GOAL:", [*text.split(), command], "  ")


def _reruns(record: float | None, reruns: list[float]) -> str:
    values = some(list(map(result_text, reruns)), _RUNS_SHOWN + 1)
    subject = "A rerun" if len(reruns) == 1 else "Reruns"
    text = f"{subject} of the record, {result_text(record)}, gave {values}"
    digits = max(len(result_text(record).replace(".", "").lstrip("-0")), 3)
    mean = amount(sum(reruns) / len(reruns), digits)
    return f"{text} (mean {mean})." if len(reruns) > 1 else f"{text}."


def _course(digest: Digest) -> str:
    """From what to what."""
    start, best, metric = digest.start, digest.best, one_line(digest.metric or "", 40)
    if start is None:
        return f"No usable run measured {metric}." if metric else "It has no metric."
    first = f"{metric} {result_text(start.value)}"
    if start.series != digest.series:
        first += f" (in {one_line(start.series, 40)})"
    if not digest.kept:
        return f"It began at {first}."
    if best is None:
        return f"It began at {first}, and has no {'measured keep' if digest.goal else 'goal'}."
    if digest.difference is None:
        return f"{first}: no later keep has beaten the first."
    gap = effect_text(digest.difference, 3) + (f", {WITHIN_NOISE}" if digest.within_noise else "")
    aim = "lower" if digest.goal == "min" else "higher"
    return f"{first} → {result_text(best.value)} at step {best.step} ({gap}; {aim} is better)."


def _flatness(digest: Digest) -> str:
    if not digest.kept:
        return "Nothing was kept."
    flat = f"Flat for {counted(digest.flat_for, 'run')}"
    text = flat if digest.flat_for else "The last run was kept"
    if digest.no_gain_for > digest.flat_for + 1:
        text += f"; no clear gain for {counted(digest.no_gain_for, 'run')}"
    return f"{text}."


def _noise(digest: Digest) -> str | None:
    noise = digest.noise
    if noise is None:
        return _NO_NOISE if digest.start else None
    if noise.low is None or noise.high is None:
        return f"sd {amount(noise.sd)}, as declared."
    if not noise.sd:
        return f"none in {noise.runs} runs of the same code."
    learnt = f"sd {amount(noise.sd)} from {noise.runs} runs of unchanged code."
    span = f"true sd may be {amount(noise.low)} to {amount(noise.high)} (95%)."
    if noise.high <= _FEW_RUNS * noise.sd:
        return f"{learnt} The {span}"
    return f"{learnt} {'One pair tells' if noise.runs == 2 else 'So few tell'} little: the {span}"


def _changes_of_keeps(digest: Digest) -> _Changes:
    """By a keep's id, the parameters that it changed."""
    changes: _Changes = {}
    shown = {run.id for run in (*digest.gains, *_lucky(digest))}
    for parameter in digest.parameters:
        for each in parameter.tries:
            if each.id in shown:
                changes.setdefault(each.id, []).append((parameter.name, each))
    return changes


def _gains(digest: Digest, changes: _Changes) -> Section:
    def added(run: Run) -> float:
        return digest.over_last_keep.get(run.id, run.difference or 0)

    total = digest.difference or 0
    has_shares = score(total, digest.goal or "max") > 0

    def gain(run: Run) -> Keep:
        remark = ""
        if run.id in digest.over_last_keep:
            remark = f"({effect_text(added(run))} over the keep before it) "
        if run.reruns:
            remark += f"({result_text(run.value)} at first; {reruns_text(run.reruns)}) "
        return _keep(run, changes, remark, added(run) / total if has_shares else None)

    heading = "CLEAR GAINS" if digest.noise else "GAINS"
    if has_shares:
        heading += f", with their share of the total, {effect_text(total, 3)}"
    return Section(heading, list(map(gain, digest.gains)), _keep_lines)


def _adding_up(digest: Digest) -> Section:
    def lines(parameter: Parameter) -> list[str]:
        steps = [str(each.step) for each in parameter.tries if each.id in keeps]
        total = effect_text(parameter.together or 0)
        return [f"  {one_line(parameter.name, 40)}: {total} at steps {some(steps, 10)}"]

    keeps = {run.id for run in digest.keeps_within_noise}
    found = [each for each in digest.parameters if each.together]
    heading = (
        "KEEPS OF ONE PARAMETER THAT ADD UP to more than noise, though each alone is within it"
    )
    return Section(heading, found, lines, name_of=lambda each: one_line(each.name, 40))


def _lucky(digest: Digest) -> list[Run]:
    return [*digest.keeps_that_changed_nothing, *digest.keeps_within_noise]


def _idleness(run: Run) -> str:
    if run.same_by_seed:
        return "changed nothing, seed for seed: "
    return "changed nothing: " if run.changes_nothing else ""


def _luck(digest: Digest, changes: _Changes) -> Section:
    """The keeps that may be luck. The steps of those that get no line are still named."""
    adding_up = {one.id for each in digest.parameters if each.together for one in each.tries}
    idle = len(digest.keeps_that_changed_nothing)
    small = sum(run.id not in adding_up for run in digest.keeps_within_noise)
    has_edits = any(run.same_by_seed for run in digest.keeps_that_changed_nothing)
    but = "that was measured" if has_edits else "but comments or a seed"
    parts = [f"{idle} changed nothing {but}"] if idle else []
    if small:
        parts.append(f"{small} {'is' if small == 1 else 'are'} {WITHIN_NOISE}, and may be luck")
    return Section(
        f"DOUBTFUL KEEPS: of {digest.kept}, {'; '.join(parts)}",
        [_keep(run, changes, _idleness(run)) for run in _lucky(digest) if run.id not in adding_up],
        _keep_lines,
        name_of=lambda keep: str(keep.run.step),
        names_are=", at steps",
    )


def _rechecks(digest: Digest) -> Section:
    def lines(found: Recheck) -> list[str]:
        first, last = found.steps[0], found.steps[-1]
        keeps = f"steps {first} to {last} together" if first != last else f"step {last}"
        change = effect_text(found.difference)
        if found.error is None:
            return [f"  {keeps}: {change}, with no standard error"]
        is_better = score(found.difference, digest.goal or "max") > 0
        verdict = "a clear gain" if is_better else "clearly worse"
        if found.within_noise:
            verdict = f"still {WITHIN_NOISE}"
        return [f"  {keeps}: {change} ± {amount(found.error)}, {verdict}"]

    heading = "MEASURED AGAIN: doubtful keeps with their reruns, ± one standard error"
    return Section(heading, digest.rechecks, lines)


def _keep(run: Run, changes: _Changes, remark: str, share: float | None = None) -> Keep:
    effect = "" if run.difference is None else effect_text(run.difference)
    unnamed = [
        change_text(name, each.old_value, each.value)
        for name, each in changes.get(run.id, ())
        if name_key(name) not in name_key(run.title)
    ]
    named = f"{some(unnamed, _RUNS_SHOWN)}: " if unnamed else ""
    return Keep(run, effect, share, remark + named)


def _keep_lines(keep: Keep) -> list[str]:
    share = "" if keep.share is None else f"{keep.share:>4.0%}  "
    columns = f"  step {keep.run.step:<4} {keep.effect:<9} {share}"
    return [columns + one_line(keep.lead + keep.run.title, WIDTH - len(columns))]


def _repeat_lines(group: RunGroup, limit: int | None) -> list[str]:
    count = len(group.runs)
    if limit and count > limit:
        fates = Counter(run.status for run in group.runs)
        told = ", ".join(f"{number} {status}" for status, number in fates.items())
        told += f"; last at step {group.runs[-1].step}"
    elif count == 2:
        told = ", then ".join(map(_outcome, group.runs))
    else:
        spells = itertools.groupby(group.runs, lambda run: run.status)
        told = ", then ".join(f"{status} ({_steps(list(runs), None)})" for status, runs in spells)
    times = "twice" if count == 2 else f"{count} times"
    return _told_of(group.what, f": tried {times}, {told}")


def _outcome(run: Attempt) -> str:
    effect = "" if run.effect is None else f", {marked_effect(run)}"
    return f"{run.status} (step {run.step}{effect})"


def _steps(runs: list[Attempt], limit: int | None) -> str:
    return f"step{'s' if len(runs) > 1 else ''} {some([str(run.step) for run in runs], limit)}"


def _crash_lines(group: RunGroup, limit: int | None) -> list[str]:
    return _told_of(f"{len(group.runs)} × {group.what}", f" ({_steps(group.runs, limit)})")


def _zone_lines(zone: CrashZone) -> list[str]:
    where = f"{value_text(zone.value)} or {'more' if zone.edge == 'highest' else 'less'}"
    told = f" of {where}: {zone.crashed} of those {zone.runs} runs crashed, and no other did"
    return _told_of(zone.parameter, told)


def _told_of(subject: str, rest: str) -> list[str]:
    """A user's text, cut to leave room for what is said of it, which wraps only if it must."""
    text = one_line(subject, max(WIDTH - 2 - len(rest), WIDTH // 3)) + rest
    return wrapped(" ", text.split(), "      ")


def _ending_in(subject: str, rest: str) -> str:
    return one_line(subject, WIDTH - len(rest)) + rest


def _suggestion_lines(suggestion: Suggestion) -> list[str]:
    words = f"{suggestion.what}: {suggestion.why}.".split()
    lines = wrapped(" ", words, "      ")
    if suggestion.command is None:
        return lines
    if len(f"{lines[-1]} {suggestion.command}") <= WIDTH:
        return wrapped(" ", [*words, suggestion.command], "      ")
    return lines + _command_lines(suggestion.command)


def _pile_lines(pile: Pile) -> list[str]:
    told = _told_of(pile.parameter, f": {len(pile.runs)} discards that no claim cites")
    return told + _command_lines(pile.command)


def _command_lines(command: str) -> list[str]:
    """A command, broken between its words so that it can still be pasted."""
    return wrapped("   ", re.findall(_OPTION, command), "      ", " \\")


def _other_series_lines(names: list[str], everything: bool) -> Iterator[str]:
    lead, texts = f"{len(names)} other series, for --series", list(map(one_line, names))
    if names:
        yield f"{lead}: {', '.join(texts)}" if everything else listed(lead, texts)
