"""Which results `rerun` compares, under which names, and when they agree."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from knoten.analysis.loops.noise import Noise
from knoten.features.runs.repository.secrets import holds_mask
from knoten.features.runs.spread import margin
from knoten.model.numbers import Tolerance, difference, is_measure
from knoten.text.settings import is_seed
from knoten.text.values import Value, as_text


@dataclass
class Comparison:
    """One result, as the original gave it and as the rerun does."""

    name: str
    was: Value
    now: Value
    agrees: bool
    error: float | None = None
    """With fresh seeds, the standard error of the difference between the two means."""
    decides: bool | None = None
    """With fresh seeds, whether the verdict rests on this result. Without them, all count."""

    @property
    def challenges(self) -> bool:
        return not self.agrees and self.decides is not False


class FreshSeeds:
    """Compares the means of two sets of seeds, which are not expected to be equal."""

    def __init__(
        self,
        was: Iterable[Mapping[str, Value]],
        now: Iterable[Mapping[str, Value]],
        metric: str | None,
        noise: Noise | None,
    ) -> None:
        self._was, self._now = list(map(flattened, was)), list(map(flattened, now))
        self._metric, self._noise = metric, noise

    def compare(self, name: str, was: Value, now: Value, tolerance: Tolerance | None) -> Comparison:
        """A result agrees within its tolerance, or else within the spread of the seeds.

        One that has neither decides nothing. Nor does the seed itself, nor any result of a run
        but its metric. Seeds that all gave one value are one measurement, which can be exact.
        """
        found, is_constant = None, False
        agrees = (tolerance or Tolerance()).allows(was, now)
        if is_measure(was) and is_measure(now):
            before, after = _draws(self._was, name) or [was], _draws(self._now, name) or [now]
            is_constant = len(_once_if_equal(after)) < len(after)
            if not (is_constant and set(before) == set(after)):
                noise = self._noise if name == self._metric else None
                found = margin(_once_if_equal(before), _once_if_equal(after), noise)
            if found and not tolerance:
                agrees = abs(difference(now, was)) <= found.limit
        counts = name == self._metric if self._metric else not is_seed(name)
        decides = counts and bool(tolerance or found or is_constant)
        error = float(f"{found.error:.2g}") if found else None
        return Comparison(name, was, now, agrees, error, decides)


def _draws(each: list[dict[str, Value]], name: str) -> list[float]:
    values = (results.get(name) for results in each)
    return [value for value in values if is_measure(value)]


def _once_if_equal(values: list[float]) -> list[float]:
    return values[:1] if len(set(values)) == 1 else values


def flattened(results: Mapping[str, Value]) -> dict[str, Value]:
    """The innermost results under dotted names: {"val": {"acc": 0.5}} gives {"val.acc": 0.5}.

    A list that holds objects is opened too, by position. Any other list is one result.
    """
    flat: dict[str, Value] = {}
    for name, value in results.items():
        if isinstance(value, list) and any(isinstance(item, dict) for item in value):
            value = {str(position): item for position, item in enumerate(value)}
        if isinstance(value, dict):
            for inner, leaf in flattened(value).items():
                flat.setdefault(f"{name}.{inner}", leaf)
        else:
            flat[name] = value  # a name that has the dots itself wins, as it does for a metric
    return flat


def masked_names(was: Mapping[str, Value], now: Mapping[str, Value]) -> list[str]:
    """The results that both sides have, and of which either hides a secret.

    What the mask stands for is unknown, so such a result neither agrees nor differs.
    """
    return [
        name
        for name in was
        if name in now and (holds_mask(as_text(was[name])) or holds_mask(as_text(now[name])))
    ]


def enclosing_names(name: str) -> Iterator[str]:
    """A dotted name and those that it lies in, the longest first: `val.acc`, then `val`."""
    while name:
        yield name
        name = name.rpartition(".")[0]


def tolerance_for(
    name: str, given: Mapping[str, Tolerance], declared: Mapping[str, Tolerance]
) -> Tolerance | None:
    """The tolerance that the user gave for a result or for all, else that in `graph.yaml`."""
    for tolerances in (given, declared):
        for key in (*enclosing_names(name), ""):
            if key in tolerances:
                return tolerances[key]
    return None
