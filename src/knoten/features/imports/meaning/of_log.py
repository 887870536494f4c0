"""Reading the rows of a log as entries."""

from __future__ import annotations

import re
from collections.abc import Mapping

from knoten.console.prose import some
from knoten.features.imports.meaning.answers import Answers
from knoten.features.imports.meaning.columns import Columns, commit_hash, day_of, is_blank
from knoten.features.imports.meaning.entries import Decision, Entry, Reading, on_lines
from knoten.features.imports.meaning.names import is_unnamed, words_of
from knoten.features.imports.meaning.order import oldest_first, undo_best_first
from knoten.features.imports.meaning.parameters import parameters_among
from knoten.features.imports.meaning.questions import Question
from knoten.features.imports.meaning.statuses import Meaning, StatusWords, word_of
from knoten.features.imports.segments import Row, Segment
from knoten.text.diffs import is_diff
from knoten.text.files import without_controls
from knoten.text.markdown import one_line
from knoten.text.values import Value, as_text, is_number

_NEVER_RESULTS = {"run", "iteration", "confidence", "timestamp"}
_DECISIONS: dict[Meaning | None, Decision] = {
    "kept": "kept",
    "discarded": "discarded",
    "crashed": "crashed",
}
_CHECK = r"correct(ness)?|guard|checks?|tests?|valid|verified|(tests? |checks? )?pass(ed)?"
_FAILED = r"(?i)fail|false$|no$|wrong|incorrect|invalid"
_NAMES_SHOWN = 8


class LogReader:
    """Makes a `Reading` of one segment. A status that it cannot read becomes a question."""

    def __init__(self, segment: Segment, answers: Answers) -> None:
        self._segment = segment
        self._answers = answers
        self._words = StatusWords(answers.statuses)
        self._columns = Columns(segment, self._words, answers.title_column, answers.status_column)
        self._guesses: dict[str, Meaning] = {}
        self.questions: list[Question] = []

    def read(self) -> Reading:
        segment, columns = self._segment, self._columns
        self._ask_about_unknown_words()
        rows = oldest_first(segment.rows, columns)
        entries, waiting = [], []
        for row in rows:
            if self._is_waiting(row, is_last=row is rows[-1]):
                waiting.append(row.line)
            else:
                entries.append(self._entry(row))
        reading = Reading(
            entries=entries,
            columns=self._result_columns(),
            objectives={segment.metric: segment.goal} if segment.metric else {},
            goal=segment.goal,
            segment=segment.number,
            leads_with_metric=bool(columns.commit) and segment.has_header,
            has_header=segment.has_header,
            remarks=list(segment.remarks),
        )
        if waiting:
            reading.remarks.append(f"{on_lines(waiting)}: not finished, so left for a later import")
        undo_best_first(reading)
        self._find_parameters(reading)
        reading.inferred = self._inferences(reading, is_reordered=rows != segment.rows)
        return reading

    def _status(self, row: Row) -> Value:
        cell = row.cells.get(self._columns.status or "")
        if isinstance(cell, dict):  # such as {"action": "keep", "reason": "..."}
            cell = next(filter(self._words.meaning, cell.values()), as_text(cell))
        return None if is_blank(cell) and not self._words.meaning(cell) else cell

    def _meaning(self, row: Row) -> Meaning | None:
        cell, asks = self._status(row), self._columns.asks_if_kept(self._columns.status)
        return self._words.meaning(cell, asks_if_kept=asks) or self._guesses.get(word_of(cell))

    def _has_numbers(self, row: Row) -> bool:
        skipped = (self._columns.counter, self._columns.commit, self._columns.time)
        return any(is_number(cell) for name, cell in row.cells.items() if name not in skipped)

    def _is_waiting(self, row: Row, *, is_last: bool) -> bool:
        """Whether a row says that it is running, or is the last and has only been begun."""
        is_begun = self._columns.status and self._status(row) is None and not self._has_numbers(row)
        return self._meaning(row) == "running" or bool(is_last and is_begun)

    def _ask_about_unknown_words(self) -> None:
        unknown: dict[str, list[Row]] = {}
        for row in self._segment.rows:
            if self._status(row) is not None and not self._meaning(row):
                unknown.setdefault(word_of(self._status(row)), []).append(row)
        has_keeps = any(self._meaning(row) == "kept" for row in self._segment.rows[1:])
        for word, rows in unknown.items():
            guess: Meaning = "discarded" if has_keeps else "finished"
            self._guesses[word] = guess if any(map(self._has_numbers, rows)) else "crashed"
            text = (
                f"Does the status '{one_line(word, 40)}' ({on_lines([row.line for row in rows])}) "
                "mean kept, discarded, crashed, or only finished?"
            )
            self.questions.append(Question(text, self._guesses[word], word))

    def _result_columns(self) -> list[str]:
        """Those after the commit's come first."""
        columns, names = self._columns, self._columns.names
        start = names.index(columns.commit) if columns.commit else 0
        taken = (columns.title, columns.status, columns.commit, columns.time, columns.counter)
        return [name for name in names[start:] + names[:start] if name not in taken]

    def _entry(self, row: Row) -> Entry:
        columns, meaning = self._columns, self._meaning(row)
        cells = dict(row.cells)
        title = cells.pop(columns.title or "", None)
        status = cells.pop(columns.status or "", None)
        entry = Entry(
            line=row.line,
            title=one_line(without_controls(as_text(title))),
            decision=_DECISIONS.get(meaning),
            commit=commit_hash(cells.get(columns.commit or "")),
            day=day_of(cells.get(columns.time or "")),
        )
        if entry.commit:
            del cells[columns.commit or ""]
        if is_diff(as_text(cells.get(columns.diff or ""))):  # it may also be a difference
            entry.edit = as_text(cells.pop(columns.diff or ""))
        if isinstance(params := cells.get("params"), dict):
            entry.params = dict(params)
            del cells["params"]
        if not entry.decision and self._failed_its_check(row):
            entry.decision = "discarded"
        _sort_cells(entry, cells, columns.counter)
        if columns.status and _says_more(status):
            entry.others[columns.status] = status
        return entry

    def _failed_its_check(self, row: Row) -> bool:
        return any(
            re.fullmatch(_CHECK, words_of(name)) and re.match(_FAILED, as_text(cell))
            for name, cell in row.cells.items()
        )

    def _find_parameters(self, reading: Reading) -> None:
        """In a log with titles and decisions, a lone such column is more likely a side result."""
        entries, columns = reading.entries, self._columns
        is_judged = any(entry.decision in ("kept", "discarded") for entry in entries)
        is_grid = not columns.title and not (is_judged and columns.commit)
        considered = set(reading.columns).difference(reading.objectives)
        cells = [
            {name: cell for name, cell in (e.results | e.others).items() if name in considered}
            for e in entries
        ]
        names = parameters_among(cells, by_content=is_grid)
        if len(names) > 1 or not (columns.title and is_judged):
            reading.parameters = [name for name in reading.columns if name in names]
        has_params = bool(reading.parameters) or any(entry.params for entry in entries)
        reading.is_sweep = has_params and not (is_judged or columns.commit)

    def _inferences(self, reading: Reading, *, is_reordered: bool) -> list[str]:
        columns, said = self._columns, []
        if not self._segment.has_header:
            said.append("there is no header, so the columns are numbered")
        if columns.title and not self._answers.title_column:
            said.append(f"the title is the column {columns.title}")
        if columns.status and columns.status.casefold() != "status":
            said.append(f"the status is the column {columns.status}")
        if is_reordered:
            said.append(f"the rows are taken in the order of {columns.counter or columns.time}")
        meanings = {
            word_of(self._status(row)): self._meaning(row)
            for row in self._segment.rows
            if self._meaning(row) in _DECISIONS and not self._words.is_obvious(self._status(row))
        }
        if meanings:
            said.append(some([f"{word} means {meanings[word]}" for word in meanings], _NAMES_SHOWN))
        texts = [
            name
            for name in reading.columns
            if name not in reading.parameters
            and not reading.values(name)
            and any(isinstance(entry.others.get(name), str) for entry in reading.entries)
        ]
        if texts:
            said.append(f"text in {some(texts, _NAMES_SHOWN)} goes under `logged`")
        return said


def _sort_cells(entry: Entry, cells: Mapping[str, Value], counter: str | None) -> None:
    """Gives an entry its results and its other cells. Blanks and a crash's zeros are neither."""
    for name, value in cells.items():
        if is_blank(value) or (name == counter and is_unnamed(name)):  # the index of pandas
            continue
        if not is_number(value) or name in _NEVER_RESULTS:
            entry.others[name] = value
        elif value or entry.decision != "crashed":
            # A plain float drops the spelling, which a spreadsheet may change.
            entry.results[name] = float(value) if isinstance(value, float) else value


def _says_more(status: Value) -> bool:
    """Whether a status tells what its meaning does not, as `timeout` or `keep (simpler)` do."""
    plain = r"(?i)keep|kept|discard(ed)?|crash(ed)?|baseline|ok|yes|no|true|false|[01]|"
    return not re.fullmatch(plain, as_text(status).strip())
