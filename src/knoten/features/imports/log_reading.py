"""What the columns and words of an experiment log mean."""

from __future__ import annotations

import contextlib
import json
import re
import shlex
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime
from typing import NamedTuple

from knoten.errors import InvalidInput, suggest
from knoten.features.imports.segments import Row, Segment
from knoten.model.config import Config
from knoten.model.numbers import UNNAMED_METRIC, Goal, is_measure
from knoten.model.vocabulary import Vocabulary
from knoten.text.diffs import is_diff
from knoten.text.files import without_controls
from knoten.text.markdown import one_line
from knoten.text.values import Value, as_text, is_missing, is_number

TITLE, STATUS, COMMIT = "description", "status", "commit"

_TIME, _DIFF = "timestamp", "diff"
_BOOKKEEPING = {"run", "iteration", "confidence", _TIME}
_IDENTIFIER = re.compile(r"(?i)(.*[ _-])?id|(pr|mr|pull.?request|issue|trial)(.?(number|no))?")
_BLANKS = {"-", "–", "—", "n/a", "na", "none", "null"}
_MILLISECONDS_FROM = 1e11


class Entry(NamedTuple):
    """What a row says of its run."""

    line: int
    title: str
    status: str
    commit: str | None
    day: str | None
    results: dict[str, Value]
    others: dict[str, Value]
    """The cells that are no results."""
    edit: str | None
    """The diff in its cell `diff`, if that holds one."""

    @property
    def fingerprint(self) -> str:
        """A hash of the row, which stays the same after a trip through a spreadsheet."""
        numbers = {
            name.casefold(): float(value)
            for name, value in self.results.items()
            if is_measure(value)
        }
        content = json.dumps([self.title, self.status, self.commit, numbers], sort_keys=True)
        return f"{zlib.crc32(content.encode()):08x}"


class SegmentReading:
    """Works out the entries, the metric and the goal of one segment of a log."""

    def __init__(
        self,
        segment: Segment,
        config: Config,
        title_column: str | None,
        status_column: str | None,
        statuses: Mapping[str, str] | None,
    ) -> None:
        self.segment = segment
        self._config = config
        self._columns = segment.columns
        self._title = self._required_column(title_column or TITLE, "--title-column NAME")
        self._status = self._required_column(status_column or STATUS, "--status-column NAME")
        self._commit = self._column(COMMIT)
        self._diff = self._column(_DIFF)
        self._meanings = _status_meanings(config.words, statuses or {})
        self.entries = [self._entry(row) for row in segment.rows]
        self.inferred: list[str] = []
        """What had to be worked out, in words for the user."""
        if not title_column:
            self.inferred.append(f"the title is the column {self._title}")
        self._note_unusual_statuses(statuses or {})
        self._note_text_columns()

    def metric(self, named: str) -> str | None:
        """The metric's name, or None if nothing was measured. Its column is renamed to match."""
        name = named or self._inferred_metric()
        if name is None:
            self.inferred.append("there is no metric; --metric NAME:min|max names one")
            return None
        column = self._column(name) or self._column(UNNAMED_METRIC)
        if not column:
            raise self._no_column(name, "--metric NAME:min|max")
        name = _find_ignoring_case(name, self._config.metrics) or name
        for entry in self.entries:
            if column in entry.others and entry.status != self._config.words.outcome.crashed:
                message = f"{column} is '{one_line(as_text(entry.others[column]), 40)}', no number"
                hint = "Mend that cell, or choose another column with --metric NAME:min|max."
                raise InvalidInput(message, line=entry.line, hint=hint)
            if column != name and column in entry.results:
                entry.results[name] = entry.results.pop(column)
        return name

    def goal(self, metric: str, known: Goal | None) -> Goal | None:
        """The goal that the log declares, else the `known` one, else what the keeps show.

        None for as long as all values are equal, so that nothing depends on it.
        """
        for goal, source in ((self.segment.goal, "the log"), (known, "the graph")):
            if goal:
                self.inferred.append(f"the goal is {goal}, as {source} says")
                return goal
        measured = self._measurements(metric)
        if len({value for value, _ in measured}) < 2:
            self.inferred.append("the goal is not known yet")
            return None
        votes = _votes_for_goal(measured)
        goal = "min" if votes["min"] > votes["max"] else "max"
        if 3 * votes[goal] <= 2 * votes.total():
            quoted = shlex.quote(metric)
            raise InvalidInput(
                f"the runs that were kept do not show whether a lower or higher {metric} is better",
                hint=f"Say it with --metric {quoted}:min or --metric {quoted}:max.",
            )
        self.inferred.append(
            f"the goal is {goal}, as {votes[goal]} of {votes.total()} keeps and discards show"
        )
        return goal

    def _measurements(self, metric: str) -> list[tuple[float, bool]]:
        """Each value of the metric, and whether its run was kept."""
        measured: list[tuple[float, bool]] = []
        for entry in self.entries:
            value = entry.results.get(metric)
            if is_measure(value):
                measured.append((value, entry.status == self._config.words.outcome.kept))
        return measured

    def _inferred_metric(self) -> str | None:
        declared = [name for name in self._config.metrics if self._column(name)]
        for names, reason in (
            ([self.segment.metric], "the log declares"),
            ([name for name in declared if name != UNNAMED_METRIC], "the graph declares"),
            ([self._column(UNNAMED_METRIC)], "is the column of that name"),
            (self._numeric_candidates(), "is the first column of numbers"),
        ):
            if len(names) > 1:
                message = f"the metric could be {' or '.join(map(str, names))}"
                raise InvalidInput(message, hint="Choose one with --metric NAME:min|max.")
            if any(names):
                self.inferred.append(f"the metric is {names[0]}, which {reason}")
                return names[0]
        return None

    def _numeric_candidates(self) -> list[str]:
        """The first column of numbers after the commit's, or all if the log has no commits."""
        numeric = {name for entry in self.entries for name in entry.results}
        numeric = {name for name in numeric if not self._is_identifier(name)}
        if not self._commit:
            return [name for name in self._columns if name in numeric]
        after_commit = self._columns[self._columns.index(self._commit) :]
        return [name for name in after_commit if name in numeric][:1]

    def _is_identifier(self, column: str) -> bool:
        """Whether a column only numbers the rows, as `pr` does. It is a result, but no metric."""
        cells = (entry.results.get(column, 0) for entry in self.entries)
        return bool(_IDENTIFIER.fullmatch(column)) and all(isinstance(cell, int) for cell in cells)

    def _note_unusual_statuses(self, mapped_by_user: Iterable[str]) -> None:
        used = {self._status_word(row) for row in self.segment.rows}
        used -= {word.casefold() for word in mapped_by_user}
        for word in ("baseline", "checks_failed"):
            if word in used:
                self.inferred.append(f"{word} is {self._meanings[word]}")

    def _note_text_columns(self) -> None:
        columns = dict.fromkeys(
            name
            for entry in self.entries
            for name, value in entry.others.items()
            if isinstance(value, str) and name not in (self._commit, _TIME)
        )
        if columns:
            self.inferred.append(f"text in {', '.join(columns)} is kept, and is no result")

    def _column(self, name: str) -> str | None:
        return _find_ignoring_case(name, self._columns)

    def _required_column(self, name: str, flag: str) -> str:
        column = self._column(name)
        if not column:
            raise self._no_column(name, flag)
        return column

    def _no_column(self, name: str, flag: str) -> InvalidInput:
        hint = f"Name the right one with {flag}. {suggest(name, self._columns)}"
        return InvalidInput(f"there is no column '{name}'", hint=hint)

    def _status_word(self, row: Row) -> str:
        return as_text(row.cells.get(self._status)).strip().casefold()

    def _status_of(self, row: Row) -> str:
        word = self._status_word(row)
        if word in self._meanings:
            return self._meanings[word]
        if not word:
            raise InvalidInput("this row has no status", line=row.line)
        choices = "|".join(self._config.words.outcomes)
        hint = f"Say what it means with --map {shlex.quote(word)}={choices}."
        raise InvalidInput(f"the status '{word}' is unknown", line=row.line, hint=hint)

    def _entry(self, row: Row) -> Entry:
        status = self._status_of(row)
        title = one_line(without_controls(as_text(row.cells.get(self._title))))
        cells = {
            name: value
            for name, value in row.cells.items()
            if name not in (self._title, self._status)
        }
        commit = None
        if self._commit:
            commit = _commit_hash(cells.get(self._commit))
            if commit:
                del cells[self._commit]
        edit = None
        if self._diff and is_diff(as_text(cells.get(self._diff))):  # it may also be a difference
            edit = as_text(cells.pop(self._diff))
        results, others = _split_cells(cells, status == self._config.words.outcome.crashed)
        day = _day(cells.get(_TIME))
        return Entry(row.line, title, status, commit, day, results, others, edit)


def _commit_hash(cell: Value) -> str | None:
    text = as_text(cell).strip().lower()
    return text if re.fullmatch(r"[0-9a-f]{4,64}(-dirty)?", text) else None


def _split_cells(
    cells: Mapping[str, Value], crashed: bool
) -> tuple[dict[str, Value], dict[str, Value]]:
    """The cells that are results, and the others. Blanks and the zeros of a crash are neither."""
    results: dict[str, Value] = {}
    others: dict[str, Value] = {}
    for name, value in cells.items():
        if is_missing(value) or as_text(value).casefold() in _BLANKS:
            continue
        if not is_number(value) or name in _BOOKKEEPING:
            others[name] = value
        elif value or not crashed:
            # A plain float drops the spelling, which a spreadsheet may change.
            results[name] = float(value) if isinstance(value, float) else value
    return results, others


def _votes_for_goal(measured: Iterable[tuple[float, bool]]) -> Counter[Goal]:
    """A keep below the last keep speaks for min, and so does a discard above it."""
    votes: Counter[Goal] = Counter()
    last_kept = None
    for value, is_kept in measured:
        if last_kept is not None and value != last_kept:
            is_lower = value < last_kept
            votes["min" if is_lower == is_kept else "max"] += 1
        if is_kept:
            last_kept = value
    return votes


def _find_ignoring_case(name: str, names: Iterable[str]) -> str | None:
    """The name as `names` spells it. An exact match comes first."""
    alike = [other for other in names if other.casefold() == name.casefold()]
    return name if name in alike else next(iter(alike), None)


def _status_meanings(words: Vocabulary, given: Mapping[str, str]) -> dict[str, str]:
    """The graph's status for each word that a log may use."""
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
    """The date in a timestamp: an ISO date, or seconds or milliseconds since 1970."""
    with contextlib.suppress(ValueError, OverflowError, OSError):
        if is_measure(stamp):
            seconds = stamp / 1000 if stamp > _MILLISECONDS_FROM else stamp
            return datetime.fromtimestamp(seconds, UTC).date().isoformat()
        return date.fromisoformat(as_text(stamp)[:10]).isoformat()
    return None
