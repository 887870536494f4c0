"""A digest as one screen of prose."""

from __future__ import annotations

import functools
import re
from collections import Counter
from collections.abc import Iterator

from knoten.analysis.runs import Run
from knoten.console.prose import counted, some
from knoten.console.run_prose import WITHIN_NOISE, tally
from knoten.features.runs.lessons.answer import Attempt, Digest, Pile, RunGroup, Suggestion
from knoten.features.runs.lessons.parameter_prose import parameter_section
from knoten.features.runs.lessons.screen import HEIGHT, WIDTH, Section, fitted, listed, wrapped
from knoten.features.runs.lessons.values import (
    amount,
    effect_text,
    marked_effect,
    result_text,
    value_text,
)
from knoten.text.markdown import one_line

_NO_NOISE = "unknown. Learn it with `run --seeds 5`, or declare it with `run --noise SD`."
_RUNS_SHOWN = 4
_FEW_RUNS = 2
"""The noise is roughly known once the true one is at most so many times the estimate."""
_OPTION = r"""(?:--\S+ )?(?:'[^']*'|"[^"]*"|[^\s'"])+"""
"""A word of a quoted command, with the flag before it."""


def digest_lines(digest: Digest, everything: bool = False) -> Iterator[str]:
    head = list(_progress_lines(digest))
    head += [
        line for text in _noise_lines(digest) for line in wrapped("NOISE:", text.split(), "  ")
    ]
    foot = list(_other_series_lines(digest.other_series, everything))
    limit = None if everything else _RUNS_SHOWN
    sections = [
        _gains(digest),
        _luck(digest),
        parameter_section(digest, everything),
        Section("REPEATS", digest.repeats, functools.partial(_repeat_lines, limit=limit), share=2),
        Section("CRASHES", digest.crashes, functools.partial(_crash_lines, limit=limit)),
        Section("TRY NEXT", digest.suggestions, _suggestion_lines, share=2),
        Section(
            "LESSONS TO FILE: fill in the dots",
            digest.piles,
            _pile_lines,
            name_of=lambda pile: one_line(pile.parameter),
        ),
    ]
    yield from head
    yield from fitted(sections, None if everything else HEIGHT - len(head) - len(foot))
    yield from foot


def _progress_lines(digest: Digest) -> Iterator[str]:
    counts = tally(digest.kept, digest.discarded, digest.crashed)
    if digest.left_out:
        counts += f". Left out as spoiled or of another metric: {digest.left_out}"
    yield _ending_in(one_line(digest.series), f": {counts}")
    yield from wrapped(" ", f"{_course(digest)} {_flatness(digest)}".split(), "  ")
    best = digest.best
    if best and digest.is_sweep and best.params:
        settings = (f"{one_line(name)}={value_text(value)}" for name, value in best.params.items())
        yield listed("  The best run had", settings)
    if best and best.reruns:
        values = some(list(map(result_text, best.reruns)), _RUNS_SHOWN)
        mean = f" (mean {result_text(sum(best.reruns) / len(best.reruns))})"
        record = f"  Reruns of the record, {result_text(best.value)}, gave {values}"
        text = f"{record}{mean if len(best.reruns) > 1 else ''}."
        yield from wrapped(" ", text.split(), "  ")


def _course(digest: Digest) -> str:
    """From what to what."""
    start, best, metric = digest.start, digest.best, one_line(digest.metric or "", 40)
    if start is None:
        return f"No usable run measured {metric}." if metric else "It has no metric."
    first = f"{metric} {result_text(start.value)}"
    if start.series != digest.series:
        first += f" (in {one_line(start.series, 40)})"
    if best is None:
        return f"It began at {first}, and has no {'measured keep' if digest.goal else 'goal'}."
    if digest.difference is None:
        return f"{first}: nothing has beaten the first result."
    gap = effect_text(digest.difference, 3) + (f", {WITHIN_NOISE}" if digest.within_noise else "")
    aim = "lower" if digest.goal == "min" else "higher"
    return f"{first} → {result_text(best.value)} at step {best.step} ({gap}; {aim} is better)."


def _flatness(digest: Digest) -> str:
    if not digest.kept:
        return "Nothing was kept."
    flat = f"Flat for {counted(digest.flat_for, 'run')}"
    text = flat if digest.flat_for else "The last run was kept"
    if digest.no_gain_for > digest.flat_for:
        text += f"; no clear gain for {counted(digest.no_gain_for, 'run')}"
    return f"{text}."


def _noise_lines(digest: Digest) -> Iterator[str]:
    noise = digest.noise
    if noise is None:
        if digest.start:
            yield _NO_NOISE
        return
    if noise.low is None or noise.high is None:
        yield f"sd {amount(noise.sd)}, as declared."
    elif not noise.sd:
        yield f"none in {noise.runs} runs of unchanged code."
    else:
        span = f"The true sd may be {amount(noise.low)} to {amount(noise.high)} (95%)"
        if noise.high > _FEW_RUNS * noise.sd:
            little = "very little" if noise.runs == 2 else "little"
            span = f"So few tell {little}: {span[0].lower()}{span[1:]}"
        yield f"sd {amount(noise.sd)} from {noise.runs} runs of the same code. {span}."


def _gains(digest: Digest) -> Section:
    total = sum(abs(run.difference or 0) for run in (*digest.gains, *_lucky(digest)))

    def lines(run: Run) -> list[str]:
        return [_keep_line(run, f"{abs(run.difference or 0) / total:>4.0%}  ")]

    heading = "CLEAR GAINS" if digest.noise else "GAINS"
    return Section(f"{heading}, with their share of what all keeps gave", digest.gains, lines)


def _lucky(digest: Digest) -> list[Run]:
    return [*digest.keeps_that_changed_nothing, *digest.keeps_within_noise]


def _luck(digest: Digest) -> Section:
    """The keeps that may be luck. The steps of those that get no line are still named."""
    idle, small = len(digest.keeps_that_changed_nothing), len(digest.keeps_within_noise)
    parts = [f"{idle} changed nothing but comments or a seed"] if idle else []
    if small:
        parts.append(f"{small} {'is' if small == 1 else 'are'} {WITHIN_NOISE}, and may be luck")
    return Section(
        f"DOUBTFUL KEEPS: of {digest.kept}, {'; '.join(parts)}",
        _lucky(digest),
        lambda run: [_keep_line(run, "changed nothing: " if run.changes_nothing else "")],
        name_of=lambda run: str(run.step),
        names_are=", at steps",
    )


def _keep_line(run: Run, note: str) -> str:
    effect = "" if run.difference is None else effect_text(run.difference)
    lead = f"  step {run.step:<4} {effect:<9} {note}"
    return lead + one_line(run.title, WIDTH - len(lead))


def _repeat_lines(group: RunGroup, limit: int | None) -> list[str]:
    count = len(group.runs)
    if limit and count > limit:
        fates = Counter(run.status for run in group.runs)
        told = ", ".join(f"{number} {status}" for status, number in fates.items())
        told += f"; last at step {group.runs[-1].step}"
    else:
        told = ", then ".join(_outcome(run, with_effect=count == 2) for run in group.runs)
    times = "twice" if count == 2 else f"{count} times"
    return _told_of(group.what, f": tried {times}. {told[0].upper()}{told[1:]}")


def _outcome(run: Attempt, with_effect: bool) -> str:
    if run.effect is None or not with_effect:
        return f"{run.status} (step {run.step})"
    return f"{run.status} (step {run.step}, {marked_effect(run)})"


def _crash_lines(group: RunGroup, limit: int | None) -> list[str]:
    steps = some([str(run.step) for run in group.runs], limit)
    word = "step" if len(group.runs) == 1 else "steps"
    return _told_of(f"{len(group.runs)} × {group.what}", f" ({word} {steps})")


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
