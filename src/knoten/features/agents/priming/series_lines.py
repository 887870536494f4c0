"""The present series in a primer: its digest, and the edits that are likeliest to be repeated."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from knoten.analysis.doubt import retracted_or_in_question
from knoten.analysis.loops.runs import Run, by_series, remember_about_runs, runs
from knoten.console.prose import counted, some
from knoten.console.run_prose import WITHIN_NOISE, tally
from knoten.features.agents.priming.budget import Item
from knoten.features.agents.priming.focus import Focus
from knoten.features.agents.priming.node_lines import TITLE
from knoten.features.agents.priming.quoting import name, quoted
from knoten.features.runs.lessons.answer import Attempt, Digest, Parameter
from knoten.features.runs.lessons.values import (
    amount,
    change_text,
    effect_text,
    result_text,
    value_text,
)
from knoten.model.snapshot import Filter
from knoten.text.settings import identity

_VALUES = 8
_SUGGESTION = 160
_CACHED_ITEMS = 200

Line = TypeVar("Line")


def digest_items(digest: Digest) -> list[Item]:
    """Where the series stands, and then its gains and suggestions in turn."""
    gains = [
        f"kept {quoted(run.title, TITLE)} "
        f"{effect_text(digest.over_last_keep.get(run.id, run.difference or 0))}"
        for run in digest.gains
    ]
    ideas = [f"the digest suggests {quoted(each.what, _SUGGESTION)}" for each in digest.suggestions]
    lines = [" ".join(_state(digest)), *_in_turn(gains, ideas)]
    return [Item([str(place)], line) for place, line in enumerate(lines)]


def _state(digest: Digest) -> Iterator[str]:
    yield f"{name(digest.series)}: {tally(digest.kept, digest.discarded, digest.crashed)}."
    if digest.other_series:
        yield f"It is the latest of {len(digest.other_series) + 1} series."
    if digest.wrong_goal:
        yield "Its statuses follow the wrong goal, so they mislead."
        return
    if digest.start and digest.best:
        course = f"{result_text(digest.start.value)} to {result_text(digest.best.value)}"
        aim = "lower" if digest.goal == "min" else "higher"
        luck = f", {WITHIN_NOISE}" if digest.within_noise else ""
        yield f"{name(digest.metric or '')} {course} ({aim} is better{luck})."
        yield f"The best is step {digest.best.step}, {name(digest.best.id)}."
    if digest.flat_for:
        yield f"Flat for {counted(digest.flat_for, 'run')}."
    if digest.noise:
        lucky = len(digest.keeps_within_noise) + len(digest.keeps_that_changed_nothing)
        yield f"Noise sd {amount(digest.noise.sd)}; {counted(lucky, 'keep')} may be luck."
    elif digest.start:
        yield "Noise unknown."


def discard_items(focus: Focus, digest: Digest) -> Iterator[Item]:
    """The edits that failed: those on the topic, and then the likeliest to be repeated."""

    def compute() -> dict[str, list[Any]]:
        likeliest = itertools.islice(_likeliest(focus, digest), _CACHED_ITEMS)
        return {"items": list(likeliest), "vindicated": list(_vindicated(digest, kept))}

    kept = focus.words.outcome.kept
    cached = remember_about_runs(focus.snapshot, f"failed edits of {digest.series!a}", compute)
    items = [Item(*row) for row in cached["items"]]
    rest = _likeliest(focus, digest) if len(items) == _CACHED_ITEMS else ()
    seen = set(cached["vindicated"])
    for item in itertools.chain(_on_topic(focus, digest, items), items, rest):
        if not seen.issuperset(item.ids):
            seen.update(item.ids)
            yield item


def _likeliest(focus: Focus, digest: Digest) -> Iterator[Item]:
    """In turn: a parameter that often lost, an edit that was repeated already, and a late one."""
    kept = focus.words.outcome.kept
    tuned = [item for each in digest.parameters if (item := _lost_values(each, kept))]
    tuned.sort(key=lambda item: -len(item.ids))
    repeated = [
        Item(
            [run.id for run in group.runs],
            f"{quoted(group.what, TITLE)} failed {len(group.runs)} times",
        )
        for group in digest.repeats
        if all(run.status != kept for run in group.runs)
    ]
    told = {key for item in (*tuned, *repeated) for key in item.ids}
    members = by_series(runs(focus.snapshot).values())[digest.series]
    untold = (run for run in reversed(members) if run.id not in told and _failed(focus, run))
    yield from _in_turn(tuned, repeated, (_run_item(run, digest) for run in untold))


def _vindicated(digest: Digest, kept: str) -> Iterator[str]:
    """The runs whose edit was kept at another try, or whose one new value is now the best."""
    for group in digest.repeats:
        if any(run.status == kept for run in group.runs):
            yield from (run.id for run in group.runs)
    for parameter in digest.parameters:
        yield from (each.id for each in _tried_alone(parameter) if _is_best(each, parameter))


def _tried_alone(parameter: Parameter) -> list[Attempt]:
    """The tries that changed nothing else, the newest first."""
    return [each for each in reversed(parameter.tries) if not each.with_others]


def _is_best(attempt: Attempt, parameter: Parameter) -> bool:
    return parameter.best is not None and identity(attempt.value) == identity(parameter.best)


def _lost_values(parameter: Parameter, kept: str) -> Item | None:
    """The values that failed when nothing else changed, but for one that later won."""
    lost: dict[str, list[Attempt]] = {}
    for each in _tried_alone(parameter):
        if each.status != kept and not _is_best(each, parameter):
            lost.setdefault(value_text(each.value), []).append(each)
    if len(lost) < 2:  # the title of one run says more
        return None
    text = f"{parameter.name}: {some(list(lost), _VALUES)}"
    if parameter.best is not None:
        text += f" (best {value_text(parameter.best)})"
    shown = itertools.islice(lost.values(), _VALUES)
    return Item([each.id for tries in shown for each in tries], quoted(text, _SUGGESTION))


def _on_topic(focus: Focus, digest: Digest, known: list[Item]) -> Iterator[Item]:
    """The failed runs of any series that match the topic, each in its known line if it has one."""
    outcome, by_run = (
        focus.words.outcome,
        {key: item for item in reversed(known) for key in item.ids},
    )
    for head in focus.matching(Filter(statuses=[outcome.discarded, outcome.crashed])):
        run = runs(focus.snapshot).get(head.id)
        if run and _failed(focus, run):
            yield by_run.get(run.id) or _run_item(run, digest)


def _failed(focus: Focus, run: Run) -> bool:
    """Whether a run tried something, and its failure can be trusted."""
    outcome = focus.words.outcome
    is_a_try = run.same_by_seed or not run.changes_nothing
    is_sound = run.id not in retracted_or_in_question(focus.snapshot) and is_a_try
    return is_sound and run.status in (outcome.discarded, outcome.crashed)


def _run_item(run: Run, digest: Digest) -> Item:
    text = quoted(run.title, TITLE)
    if digest.is_sweep and run.params:
        settings = [change_text(key, None, value) for key, value in run.params.items()]
        text += f" with {quoted(some(settings, _VALUES), TITLE)}"
    if run.series != digest.series:
        text += f" in {name(run.series)}"
    if run.difference is None:
        return Item([run.id], f"{text} {name(run.status)}")
    if run.within_noise:
        return Item([run.id], f"{text} {WITHIN_NOISE}")
    return Item([run.id], f"{text} {effect_text(run.difference)}")


def _in_turn(*lists: Iterable[Line]) -> Iterator[Line]:
    """The first of each list, then the second of each, and so on."""
    return (line for row in itertools.zip_longest(*lists) for line in row if line is not None)
