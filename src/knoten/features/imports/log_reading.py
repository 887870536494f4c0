"""What the columns and words of an experiment log mean."""

from __future__ import annotations

import contextlib
import json
import re
import shlex
import zlib
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, date, datetime
from typing import NamedTuple

from knoten.errors import InvalidInput, suggest
from knoten.features.imports.dialects.log import Row, Segment
from knoten.model.config import Config
from knoten.model.numbers import UNNAMED_METRIC, Goal, is_measure
from knoten.model.vocabulary import Vocabulary
from knoten.text.files import without_controls
from knoten.text.markdown import one_line
from knoten.text.values import Value, as_text, is_missing

TITLE, STATUS, COMMIT = "description", "status", "commit"

_TIME = "timestamp"
_BOOKKEEPING = {"run", "iteration", "confidence", _TIME}
_BLANKS = {"-", "–", "—", "n/a", "na", "none", "null"}
_MILLISECONDS_FROM = 1e11


class Entry(NamedTuple):
    """A row, understood."""

    line: int
    title: str
    status: str
    commit: str | None
    day: str | None
    results: dict[str, Value]
    others: dict[str, Value]

    @property
    def fingerprint(self) -> str:
        """The same after a trip through a spreadsheet."""
        numbers = {k.casefold(): v / 1 for k, v in self.results.items() if is_measure(v)}
        told = json.dumps([self.title, self.status, self.commit, numbers], sort_keys=True)
        return f"{zlib.crc32(told.encode()):08x}"


class Reading:
    """One segment of a log. `inferred` gathers what had to be worked out."""

    def __init__(
        self,
        segment: Segment,
        config: Config,
        title_column: str | None,
        status_column: str | None,
        statuses: Mapping[str, str],
    ) -> None:
        self.inferred: list[str] = []
        self._segment = segment
        self._config = config
        self._columns = segment.columns
        self._title = self._needed(title_column or TITLE, "--title-column NAME")
        self._status = self._needed(status_column or STATUS, "--status-column NAME")
        self._commit = self._column(COMMIT)
        self._meanings = _meanings(config.words, statuses)
        self.entries = [self._entry(row) for row in segment.rows]
        self.inferred += [f"the title is the column {self._title}"] * (not title_column)
        used = {self._word(row) for row in segment.rows} - set(map(str.casefold, statuses))
        unusual = sorted(used & {"baseline", "checks_failed"})
        self.inferred += [f"{word} is {self._meanings[word]}" for word in unusual]
        texts = {n: None for e in self.entries for n, v in e.others.items() if isinstance(v, str)}
        if shown := [name for name in texts if name not in (self._commit, _TIME)]:
            self.inferred.append(f"text in {', '.join(shown)} is kept, and is no result")

    def metric(self, named: str | None) -> str | None:
        """None if nothing was measured. The column then goes by the name that is returned."""
        name = named or self._inferred_metric()
        if name is None:
            return None
        column = self._column(name) or self._needed(UNNAMED_METRIC, "--metric NAME:min|max", name)
        name = _among(name, self._config.metrics) or name
        for entry in self.entries:
            if column in entry.others and entry.status != self._config.words.outcome.crashed:
                message = f"{column} is '{one_line(as_text(entry.others[column]), 40)}', no number"
                hint = "Mend that cell, or choose another column with --metric NAME:min|max."
                raise InvalidInput(message, line=entry.line, hint=hint)
            if column != name and column in entry.results:
                entry.results[name] = entry.results.pop(column)
        return name

    def goal(self, metric: str, known: Goal | None) -> Goal | None:
        """None for as long as all values are equal, so that nothing depends on it."""
        if goal := self._segment.goal or known:
            where = "the log" if self._segment.goal else "the graph"
            self.inferred.append(f"the goal is {goal}, as {where} says")
            return goal
        kept, votes, last = self._config.words.outcome.kept, {"min": 0, "max": 0}, None
        values = [(e.status, v) for e in self.entries if is_measure(v := e.results.get(metric))]
        for status, value in values:
            if last is not None and value != last:
                votes["min" if (value < last) == (status == kept) else "max"] += 1
            last = value if status == kept else last
        if len({value for _, value in values}) < 2:
            self.inferred.append("the goal is not known yet")
            return None
        goal = "min" if votes["min"] > votes["max"] else "max"
        if votes[goal] <= 2 * min(votes.values()):
            raise InvalidInput(
                f"the runs that were kept do not show whether a lower or higher {metric} is better",
                hint=f"Say it with --metric {shlex.quote(metric)}:min or "
                f"--metric {shlex.quote(metric)}:max.",
            )
        told = f"as {votes[goal]} of {sum(votes.values())} keeps and discards show"
        self.inferred.append(f"the goal is {goal}, {told}")
        return goal

    def _inferred_metric(self) -> str | None:
        declared = [name for name in self._config.metrics if self._column(name)]
        after = (
            self._columns[self._columns.index(self._commit) :] if self._commit else self._columns
        )
        numeric = [name for name in after if any(name in entry.results for entry in self.entries)]
        for names, reason in (
            ([self._segment.metric], "the log declares"),
            ([name for name in declared if name != UNNAMED_METRIC], "the graph declares"),
            ([self._column(UNNAMED_METRIC)], "is the column of that name"),
            (numeric[:1] if self._commit else numeric, "is the first column of numbers"),
        ):
            if len(names) > 1:
                message = f"the metric could be {' or '.join(map(str, names))}"
                raise InvalidInput(message, hint="Choose one with --metric NAME:min|max.")
            if any(names):
                self.inferred.append(f"the metric is {names[0]}, which {reason}")
                return names[0]
        return None

    def _column(self, name: str) -> str | None:
        return _among(name, self._columns)

    def _needed(self, name: str, flag: str, asked: str | None = None) -> str:
        if column := self._column(name):
            return column
        hint = f"Name the right one with {flag}. {suggest(asked or name, self._columns)}"
        raise InvalidInput(f"there is no column '{asked or name}'", hint=hint)

    def _word(self, row: Row) -> str:
        return as_text(row.cells.get(self._status)).strip().casefold()

    def _entry(self, row: Row) -> Entry:
        if not (status := self._meanings.get(word := self._word(row))):
            choices = "|".join(self._config.words.outcomes)
            hint = f"Say what it means with --map {shlex.quote(word)}={choices}."
            message = f"the status '{word}' is unknown" if word else "this row has no status"
            raise InvalidInput(message, line=row.line, hint=hint if word else None)
        cells = {k: v for k, v in row.cells.items() if k not in (self._title, self._status)}
        commit = as_text(cells.get(self._commit or "")).strip().lower()
        if is_commit := bool(re.fullmatch(r"[0-9a-f]{4,64}(-dirty)?", commit)):
            del cells[self._commit or ""]
        day = _day(cells.get(_TIME))
        results: dict[str, Value] = {}
        others: dict[str, Value] = {}
        crashed = status == self._config.words.outcome.crashed
        for name, value in cells.items():
            if is_missing(value) or as_text(value).casefold() in _BLANKS:
                continue
            if (
                isinstance(value, bool)
                or not isinstance(value, int | float)
                or name in _BOOKKEEPING
            ):
                others[name] = value
            elif value or not crashed:
                results[name] = float(value) if isinstance(value, float) else value
        title = one_line(without_controls(as_text(row.cells.get(self._title))))
        return Entry(row.line, title, status, commit if is_commit else None, day, results, others)


def _among(name: str, names: Iterable[str]) -> str | None:
    alike: Sequence[str] = [other for other in names if other.casefold() == name.casefold()]
    return name if name in alike else next(iter(alike), None)


def _meanings(words: Vocabulary, given: Mapping[str, str]) -> dict[str, str]:
    kept, discarded, crashed = words.outcome.kept, words.outcome.discarded, words.outcome.crashed
    meanings = {word: word for word in words.outcomes}
    meanings |= {"keep": kept, "baseline": kept, "crash": crashed}
    meanings |= {"discard": discarded, "checks_failed": discarded}
    for word, meaning in given.items():
        if meaning not in words.outcomes:
            hint = suggest(meaning, words.outcomes)
            raise InvalidInput(f"'{word}' cannot be mapped to '{meaning}'", hint=hint)
        meanings[word.strip().casefold()] = meaning
    return meanings


def _day(stamp: Value) -> str | None:
    with contextlib.suppress(ValueError, OverflowError, OSError):
        if is_measure(stamp):
            seconds = stamp / 1000 if stamp > _MILLISECONDS_FROM else stamp
            return datetime.fromtimestamp(seconds, UTC).date().isoformat()
        return date.fromisoformat(as_text(stamp)[:10]).isoformat()
    return None
