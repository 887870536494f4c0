"""A series of runs in a few lines, from its digest."""

from __future__ import annotations

import statistics
from collections.abc import Iterator

from knoten.analysis.loops.runs import Run
from knoten.console.number_prose import digits_to_tell_apart, rounded, with_error
from knoten.console.prose import counted
from knoten.features.reports.quoting import PLAIN
from knoten.features.reports.wording import listed, named, result_name
from knoten.features.reports.write_up import Mention, SeriesReport
from knoten.features.runs.lessons.answer import Digest
from knoten.model.numbers import score
from knoten.text.markdown import heading_line

_SHOWN = 5


def series_blocks(series: SeriesReport) -> Iterator[str]:
    digest = series.digest
    yield heading_line(3, f"Series “{PLAIN.line(digest.series)}”")
    yield " ".join([_tally(series), *course(digest)])
    lines = [*_noise(digest), *_keeps(digest), *_parameters(digest), *_caveats(digest)]
    if lines:
        yield "\n".join(f"- {line}" for line in lines)


def run_count(digest: Digest) -> int:
    return digest.kept + digest.discarded + digest.crashed


def _tally(series: SeriesReport) -> str:
    digest = series.digest
    counts = {"kept": digest.kept, "discarded": digest.discarded, "crashed": digest.crashed}
    total = counted(run_count(digest), "run")
    if series.new_runs is not None:
        total += f" ({series.new_runs or 'none'} in this period)"
    return f"{total}: {listed([f'{count} {word}' for word, count in counts.items() if count])}."


def course(digest: Digest) -> list[str]:
    """From what value to what, if the series measured any."""
    start, best = digest.start, digest.best
    if start is None:
        return []
    metric = PLAIN.line(result_name(digest.metric or "metric"))
    if best is None or digest.difference is None:
        beaten = ", and no later run that was kept beat that" if best else ""
        return [f"The {metric} began at {rounded(start.value)}{beaten}."]
    digits = digits_to_tell_apart([start.value, best.value])
    values = f"from {rounded(start.value, digits)} to {rounded(best.value, digits)}"
    aim = "lower" if digest.goal == "min" else "higher"
    noise = ", which is within the noise" if digest.within_noise else ""
    sentences = [f"The {metric} went {values} ({aim} is better){noise}."]
    if best.reruns:
        mean, reruns = statistics.mean(map(float, best.reruns)), counted(len(best.reruns), "rerun")
        sentences.append(f"In {reruns}, the best run gave {rounded(mean, digits)} on average.")
    return sentences


def _noise(digest: Digest) -> Iterator[str]:
    noise = digest.noise
    if noise is None:
        if digest.start:
            yield "The noise between runs was not measured, so a small gain may be luck."
    elif noise.low is None or noise.high is None:
        yield f"The noise between runs is taken to be {rounded(noise.sd, 2)} (SD), not measured."
    elif not noise.sd:
        yield f"{noise.runs} repeated measurements showed no noise."
    else:
        span = f"{rounded(noise.low, 2)} to {rounded(noise.high, 2)}"
        yield (
            f"The noise between runs is {rounded(noise.sd, 2)} "
            f"(SD, from {noise.runs} repeated measurements; 95% interval {span})."
        )


def _keeps(digest: Digest) -> Iterator[str]:
    groups = {
        "Changes that beat this noise" if digest.noise else "Changes that helped": digest.gains,
        "Kept, but within the noise, so perhaps luck": digest.keeps_within_noise,
        "Kept, though only a seed or a comment changed": digest.keeps_that_changed_nothing,
    }
    for label, keeps in groups.items():
        if keeps and not digest.is_sweep:
            yield f"{label}: {listed([_keep(run, digest) for run in keeps], _SHOWN)}."
    if digest.kept and digest.no_gain_for > 1:
        yield f"The last {digest.no_gain_for} runs brought no clear gain."


def _keep(run: Run, digest: Digest) -> str:
    """A run's title, and how far it moved the metric."""
    title = named([Mention(run.id, run.title)])
    change = digest.over_last_keep.get(run.id, run.difference)
    if change is None:
        return title
    error = None if run.id in digest.over_last_keep else run.error
    return f"{title} ({_better_or_worse(change, digest, error)})"


def _better_or_worse(change: float, digest: Digest, error: float | None = None) -> str:
    """A change of the metric in words, since a sign would contradict that of a claim's gain."""
    if not change:
        return "no change"
    direction = "better" if score(change, digest.goal or "max") > 0 else "worse"
    amount = with_error(abs(change), error) if error else rounded(abs(change), 3)
    return f"{direction} by {amount}"


def _parameters(digest: Digest) -> Iterator[str]:
    if digest.is_sweep and digest.best and digest.best.params:
        settings = [f"{name} = {rounded(value)}" for name, value in digest.best.params.items()]
        yield PLAIN.line(f"The best run had {listed(settings, 2 * _SHOWN)}.")
    if digest.is_sweep and (names := [each.name for each in digest.parameters if each.matters]):
        yield PLAIN.line(f"The settings that mattered, the most first: {listed(names, _SHOWN)}.")
    for each in digest.parameters:
        if each.together:
            total = _better_or_worse(each.together, digest)
            yield PLAIN.line(f"Together, the changes to {each.name} beat the noise ({total}).")


def _caveats(digest: Digest) -> Iterator[str]:
    if digest.best and digest.best.reruns:
        values = listed([rounded(value) for value in digest.best.reruns], _SHOWN)
        yield f"Run again, the best gave {values}."
    if digest.left_out:
        runs = counted(digest.left_out, "run")
        yield f"Left out of these figures, as retracted, in question or of another metric: {runs}."
    if digest.wrong_goal:
        yield "**Caveat:** runs were kept by the opposite goal, so these figures mislead."
