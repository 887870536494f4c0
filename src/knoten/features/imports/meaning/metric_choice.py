"""Choosing the metric of a log, and its goal."""

from __future__ import annotations

from collections.abc import Collection

from knoten.console.prose import some
from knoten.features.imports.meaning.entries import Reading, find_ignoring_case
from knoten.features.imports.meaning.keeps import Votes
from knoten.features.imports.meaning.names import (
    Kind,
    distance_from_validation,
    is_timing,
    kind_of,
    likely_goal,
    natural_goal,
)
from knoten.features.imports.meaning.questions import Question
from knoten.model.numbers import UNNAMED_METRIC, Goal, is_nameless, score

_CLEARLY_BETTER_FIT = 0.12
_VOTES_AGAINST_A_NAME = 5
_CHOICES_SHOWN = 12


class MetricChoice:
    """Works out what one reading leaves unsaid. What stays open is guessed, and asked."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._rivals: list[str] = []
        """The columns that could be the metric, if there are several."""
        self.questions: list[Question] = []

    def metric(self, in_graph: Collection[str]) -> str | None:
        """The metric's column, or None if nothing was measured. `in_graph` are declared there."""
        reading = self._reading
        measured = [name for name in reading.columns if reading.values(name)]
        if reading.objectives:
            return self._one_of(list(reading.objectives), f"which {reading.source} declares")
        unnamed = find_ignoring_case(UNNAMED_METRIC, measured)
        declared = [name for name in measured if find_ignoring_case(name, in_graph)]
        declared = [name for name in declared if not is_nameless(name)]
        if len(declared) == 1 and not self._is_outdone(declared[0], measured):
            return self._one_of(declared, "which the graph declares")
        if unnamed:
            reading.inferred.append(f"the metric is the column {unnamed}")
            return unnamed
        candidates = self._candidates(measured)
        if not candidates:
            reading.inferred.append("there is no metric; --metric NAME:min|max names one")
            return None
        if any(Votes(reading.entries, name).total for name in candidates):
            return self._followed_by_keeps(candidates)
        return self._by_name(candidates)

    def goal(self, metric: str, known: Goal | None) -> Goal | None:
        """The goal that the source declares, else the `known` one, else what shows it.

        None for as long as all values are equal, so that nothing depends on it.
        """
        reading = self._reading
        declared = reading.objectives.get(metric) or reading.goal
        goal, reason = self._evident_goal(metric)
        if declared or known:
            goal, reason = declared or known, f"{reading.source if declared else 'the graph'} says"
        if self._rivals:
            goal = goal or likely_goal(metric)
            others = self._candidates([name for name in reading.columns if reading.values(name)])
            choices = some(list(dict.fromkeys([*self._rivals, *others])), _CHOICES_SHOWN)
            self._ask(f"Which is the metric, and is it min or max: {choices}?", metric, goal)
        elif goal:
            reading.inferred.append(f"the goal is {goal}, as {reason}")
        elif len(set(reading.values(metric))) > 1:
            goal = likely_goal(metric)
            self._ask(f"Is a lower (min) or a higher (max) {metric} better?", metric, goal)
        else:
            reading.inferred.append("the goal is not known yet")
        return goal

    def _ask(self, text: str, metric: str, goal: Goal) -> None:
        self.questions.append(Question(text, f"{metric}:{goal}"))

    def _evident_goal(self, metric: str) -> tuple[Goal | None, str]:
        """What the keeps show, or the name. It takes several keeps to overrule a name."""
        votes, named = Votes(self._reading.entries, metric), natural_goal(metric)
        named = named or ("min" if is_timing(metric) else None)
        is_credible = named in (None, votes.goal) or votes.for_goal >= _VOTES_AGAINST_A_NAME
        if votes.is_clear and is_credible:
            return votes.goal, f"{votes.for_goal} of {votes.total} keeps and discards show"
        return named, "its name says"

    def _one_of(self, names: list[str], reason: str) -> str:
        if len(names) > 1:
            self._rivals = names
        else:
            self._reading.inferred.append(f"the metric is {names[0]}, {reason}")
        return names[0]

    def _candidates(self, measured: list[str]) -> list[str]:
        """The columns that are no counters, times, ids or parameters, and if need be derived."""
        free = [name for name in measured if name not in self._reading.parameters]
        kinds: tuple[Kind, ...] = ("objective", "score", "cost", "other")
        found = [name for name in free if kind_of(name) in kinds or self._is_a_share(name)]
        # A loop may well minimise a weight or a depth, and then its keeps follow that column.
        followed = [name for name in measured[:1] if self._is_followed(name)]
        derived = [name for name in free if kind_of(name) == "derived"]
        return list(dict.fromkeys([*followed, *found])) or derived

    def _is_a_share(self, column: str) -> bool:
        """Whether a column called `pr` holds precision and recall, and not pull requests."""
        return column.casefold() == "pr" and max(self._reading.values(column)) < 1

    def _is_followed(self, column: str) -> bool:
        votes = Votes(self._reading.entries, column)
        is_unanimous = votes.for_goal == votes.total >= _VOTES_AGAINST_A_NAME
        return kind_of(column) != "bookkeeping" and is_unanimous

    def _is_outdone(self, column: str, measured: list[str]) -> bool:
        """Whether the keeps follow another column clearly better."""
        fits = [Votes(self._reading.entries, name).fit for name in self._candidates(measured)]
        own = Votes(self._reading.entries, column).fit
        return max(fits, default=0) > own + _CLEARLY_BETTER_FIT

    def _followed_by_keeps(self, candidates: list[str]) -> str:
        """The first column, unless the keeps follow a later one clearly better."""
        votes = {name: Votes(self._reading.entries, name) for name in candidates}
        enough = max(each.fit for each in votes.values()) - _CLEARLY_BETTER_FIT
        fitting = [name for name in candidates if votes[name].fit >= enough]
        if not self._reading.leads_with_metric:
            fitting.sort(key=lambda name: not votes[name].total)
        is_first = fitting[0] == candidates[0]
        reason = "which is the first column of numbers" if is_first else "which the keeps follow"
        return self._one_of(fitting[:1], reason)

    def _by_name(self, candidates: list[str]) -> str:
        """For a log whose decisions, if it has any, show nothing yet."""
        reading = self._reading
        is_judged = all(entry.decision for entry in reading.entries)
        if reading.leads_with_metric and (is_judged or kind_of(candidates[0]) == "score"):
            return self._one_of(candidates[:1], "which is the first column of numbers")
        varying = [name for name in candidates if len(set(reading.values(name))) > 1]
        likeliest = _likeliest(varying or candidates)
        if len(likeliest) > 1 and self._agree_on_the_best(likeliest):
            reason = f"and the same run is the best by {some(likeliest[1:], 3)}"
            return self._one_of(likeliest[:1], reason)
        is_only = len(candidates) == 1
        return self._one_of(likeliest, "the only result" if is_only else "to judge by its name")

    def _agree_on_the_best(self, names: list[str]) -> bool:
        winners = set()
        for name in names:
            goal, values = natural_goal(name), self._reading.values(name)
            if goal is None or len(values) < 2:
                return False
            best = max(values, key=lambda value: score(value, goal or "max"))
            winners.add([entry.number(name) for entry in self._reading.entries].index(best))
        return len(winners) == 1


def _likeliest(names: list[str]) -> list[str]:
    """Scores before other results, those before costs, and validation before training.

    A score on training data is no likelier than a result of an unknown name.
    """
    order = {"objective": 0, "score": 0, "other": 1}

    def rank(name: str) -> tuple[int, int]:
        distance = distance_from_validation(name)
        is_of_training = kind_of(name) == "score" and distance == distance_from_validation("train")
        return (1, 2) if is_of_training else (order.get(kind_of(name), 2), distance)

    best = min(map(rank, names))
    return [name for name in names if rank(name) == best]
