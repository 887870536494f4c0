"""Running a command once for each seed, and making one outcome of them all."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from knoten.console.prose import counted, some
from knoten.errors import InvalidInput
from knoten.features.runs.command.means import mean_results
from knoten.features.runs.command.process import Finished
from knoten.features.runs.command.results_file import LARGEST_RESULTS
from knoten.model.numbers import is_measure, nested_results
from knoten.text.markdown import one_line
from knoten.text.settings import SEED_PLACE, is_seed
from knoten.text.values import Value, as_text, same

SEED_VARIABLE = "KNOTEN_SEED"
MOST_SEEDS = 1000

# `${seed}` belongs to the shell, and `{{seed}}` to a template.
_PLACE = re.compile(r"(?<![${])\{seed\}|(?<=\{)\{seed\}(?!\})")
_CANNOT_START = 127  # a shell's exit code for that
_NAMED = 5

Command = str | Sequence[str]
Launch = Callable[[Command, Mapping[str, str]], Finished]
"""Runs a command to its end, with some more variables in its environment."""


def check_seed_count(count: object) -> None:
    if isinstance(count, bool) or not isinstance(count, int) or not 1 <= count <= MOST_SEEDS:
        raise InvalidInput(
            f"the number of seeds must be a whole number from 1 to {MOST_SEEDS}, "
            f"and is {one_line(repr(count), 40)}"
        )


def has_seed_place(line: str) -> bool:
    return bool(_PLACE.search(line))


def with_seed(command: Command, seed: int) -> Command:
    """A command with the seed in place of each `{seed}`."""
    if isinstance(command, str):
        return _PLACE.sub(str(seed), command)
    return [_PLACE.sub(str(seed), word) for word in command]


class Seeds:
    """The seeds to run a command with, and what each has given so far."""

    def __init__(self, planned: Sequence[int], metric: str | None = None) -> None:
        self.planned = list(planned)
        self.metric = metric
        """The result for which every seed must give a number."""
        self.results: dict[int, dict[str, Value]] = {}
        """Those of each seed that ended well."""
        self._ended: list[Finished] = []

    def run_each(self, command: Command, launch: Launch) -> Iterator[int]:
        """Runs the seeds in turn, and yields each that ends well. Any other is the last."""
        for seed in self.planned:
            finished = self._run_one(with_seed(command, seed), seed, launch)
            self._ended.append(finished)
            if self.metric:
                finished.results |= nested_results(finished.results, [self.metric])
            lacks_metric = self.metric and not is_measure(finished.results.get(self.metric))
            if finished.failed or lacks_metric:
                return
            self.results[seed] = finished.results
            yield seed

    def _run_one(self, command: Command, seed: int, launch: Launch) -> Finished:
        try:
            return launch(command, {SEED_VARIABLE: str(seed)})
        except InvalidInput as error:
            if not self._ended:  # nothing has run, so there is nothing to file
                raise
            return Finished(_CANNOT_START, problems=[str(error)])

    @property
    def are_complete(self) -> bool:
        return len(self.results) == len(self.planned)

    def outcome(self) -> Finished:
        """The last seed's ending and output, with the time of all, and the means if all ran."""
        last = self._ended[-1]
        return Finished(
            exit_code=last.exit_code,
            seconds=round(sum(each.seconds for each in self._ended), 2),
            interrupted=last.interrupted,
            tail=last.tail,
            results=mean_results([*self.results.values()])[0]
            if self.are_complete
            else last.results,
            problems=list(dict.fromkeys(text for each in self._ended for text in each.problems)),
        )

    def entries(self) -> list[Value]:
        """What a node keeps under `knoten.seeds`. Of large results, only the numbers."""
        is_too_large = len(json.dumps(self.results)) > LARGEST_RESULTS
        return [
            {"seed": seed, "results": _numbers(results) if is_too_large else dict(results)}
            for seed, results in self.results.items()
        ]

    def remarks(self) -> list[str]:
        """What the user should hear about the seeds, once they have run."""
        if not self.are_complete:
            return [self._why_stopped()]
        if len(self.planned) == 1:
            return []
        notes = [self._on_spread()]
        if left_out := mean_results([*self.results.values()])[1]:
            names = some([one_line(name, 60) for name in left_out], _NAMED)
            notes.append(f"These differ between seeds and have no mean: {names}")
        return [note for note in notes if note]

    def _why_stopped(self) -> str:
        last, done = self._ended[-1], len(self.results)
        how = "failed" if last.exit_code else f"gave no number for {self.metric}"
        if last.interrupted:
            how = "was interrupted"
        progress = f"{done} of {counted(len(self.planned), 'seed')} done"
        return f"Seed {self.planned[done]} {how}, so it stopped there with {progress}."

    def _on_spread(self) -> str | None:
        """The range of the metric, or a warning if the seed made no difference."""
        each = list(self.results.values())
        values = [
            results[self.metric] if self.metric else _without_seed(results) for results in each
        ]
        if values[0] != {} and all(same(values[0], value) for value in values):
            return (
                f"All {len(each)} seeds gave the same {self.metric or 'results'}, so the command "
                f"seems to ignore its seed. Pass it {SEED_PLACE}, or have it read ${SEED_VARIABLE}."
            )
        numbers = [value for value in values if is_measure(value)]
        if not numbers:
            return None
        extent = f"{as_text(min(numbers))} to {as_text(max(numbers))}"
        return f"{self.metric} is the mean of {len(each)} seeds, which gave {extent}."


def _without_seed(results: Mapping[str, Value]) -> dict[str, Value]:
    """Results without the seed itself, which a command may report although it does not use it."""
    return {name: value for name, value in results.items() if not is_seed(name)}


def _numbers(results: Mapping[str, Value]) -> dict[str, Value]:
    return {name: value for name, value in results.items() if is_measure(value)}
