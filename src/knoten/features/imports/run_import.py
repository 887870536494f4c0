"""Taking in a log or a tracker's store as series of runs."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from knoten.analysis.loops.runs import runs
from knoten.engine.draft import Draft
from knoten.features.imports.dialects import read_log
from knoten.features.imports.filing.known_rows import (
    KnownRows,
    imported_runs,
    pair_rows,
    segments_of,
    series_holding,
)
from knoten.features.imports.filing.new_rows import RowFiler
from knoten.features.imports.meaning.answers import Answers, remembered
from knoten.features.imports.meaning.cautions import cautions
from knoten.features.imports.meaning.columns import no_column
from knoten.features.imports.meaning.entries import Reading, find_ignoring_case
from knoten.features.imports.meaning.metric_cells import (
    drop_false_zeros,
    drop_minus_ones,
    name_words,
    rename_column,
)
from knoten.features.imports.meaning.metric_choice import MetricChoice
from knoten.features.imports.meaning.of_log import LogReader
from knoten.features.imports.meaning.of_study import read_study
from knoten.features.imports.meaning.parameters import settle_parameters
from knoten.features.imports.meaning.questions import OpenQuestions, Question
from knoten.features.imports.outcome import ChangedRow, ImportedSeries
from knoten.features.imports.source import Source
from knoten.features.imports.trackers.study import Study
from knoten.features.runs.series import OpenSeries
from knoten.model.numbers import UNNAMED_METRIC, Goal, is_nameless, metric_and_goal

_GENERIC_WORDS = {"autoresearch", "experiment", "experiments", "log", "result", "results", "runs"}


class _Part(NamedTuple):
    """A segment or a study, and the series that it goes into."""

    reading: Reading
    series: OpenSeries


class RunImport:
    """One import of runs. Call `read_log` or `read_studies`, and then `file`."""

    def __init__(
        self, draft: Draft, source: Source, series: str | None, metrics: Sequence[str]
    ) -> None:
        self._draft = draft
        self._source = source
        self._chosen_name = series
        self.name = _series_name(source.path) if series is None else series
        self._goals = dict(map(metric_and_goal, filter(None, metrics)))
        self._parts: list[_Part] = []
        self._questions: list[Question] = []
        self._new_answers: Answers | None = None
        self.nodes: list[str] = []

    def read_log(self, given: Answers) -> None:
        before = self._draft.before
        earlier = remembered(imported_runs(before, segments_of(self.name, before)))
        answers = given.over(earlier)
        self._new_answers = answers if answers.fields() != earlier.fields() else None
        named = [name for name in (answers.title_column, answers.status_column) if name]
        for segment in read_log(self._source.text, named):
            reader = LogReader(segment, answers)
            name = f"{self.name}.{segment.number}" if segment.number else self.name
            self._parts.append(_Part(reader.read(), OpenSeries(self._draft, name)))
            self._questions += reader.questions

    def read_studies(self, studies: Sequence[Study]) -> None:
        studies = [study for study in studies if study.trials or study.remarks]
        for number, study in enumerate(studies, 1):
            reading, name = read_study(study), study.name or self.name
            if self._chosen_name is not None or not study.name:
                name = f"{self.name}.{study.name or number}" if len(studies) > 1 else self.name
            if self._chosen_name is None:
                name = series_holding(reading.entries, self._draft.before) or name
            if any(part.series.name == name for part in self._parts):
                name = f"{study.name or self.name}.{number}"
            self._parts.append(_Part(reading, OpenSeries(self._draft, name)))

    def file(self, command: Sequence[str]) -> list[ImportedSeries]:
        """Files the new rows. `command` is what a refusal adds its guesses to."""
        for part, asked in zip(self._parts, self._asked_metrics(), strict=True):
            if part.reading.entries:
                self._settle_metric(part, asked)
        if self._questions:
            raise OpenQuestions(self._questions, command)
        before = self._draft.before
        known = [KnownRows(part.reading.entries, part.series.name, before) for part in self._parts]
        pair_rows(known, is_one_log=not any(part.reading.is_sweep for part in self._parts))
        return [self._file_part(*each) for each in zip(self._parts, known, strict=True)]

    def _asked_metrics(self) -> list[str]:
        """Which of the user's metrics is meant for each part, if any."""
        pursued = [part.series.metric or _sole(part.reading.objectives) for part in self._parts]
        free = [name for name in reversed(self._goals) if name not in pursued]
        asked = [
            own if own in self._goals else next((n for n in free if _may_hold(part, n)), "")
            for part, own in zip(self._parts, pursued, strict=True)
        ]
        if asked and self._goals and not any(asked):
            asked[-1] = list(self._goals)[-1]  # which is then refused by name
        return [name or "" for name in asked]

    def _settle_metric(self, part: _Part, asked: str) -> None:
        reading, series = part
        choice, declared = MetricChoice(reading), self._draft.config.metrics
        metric = asked or (None if len(reading.objectives) == 1 else series.metric)
        if metric and reading.has_header:
            column = _column_for(metric, reading, is_asked=bool(asked))
        else:
            column = find_ignoring_case(metric or "", reading.columns) or choice.metric(declared)
        metric = metric or column
        if metric and column:
            metric = find_ignoring_case(metric, declared) or metric
            rename_column(reading, column, metric)
        series.measure_by(metric, self._goals.get(asked))
        if metric and not self._goals.get(asked):
            series.goal = choice.goal(metric, self._known_goal(series))
        self._questions += choice.questions
        settle_parameters(reading, column)
        if metric:
            name_words(reading, metric)
            drop_false_zeros(reading, metric, series.goal)
            drop_minus_ones(reading, metric)
        reading.remarks += cautions(reading, metric)

    def _known_goal(self, series: OpenSeries) -> Goal | None:
        """The goal that the graph has for a series.

        What another log meant by a column called `metric` or `value` says nothing about this one.
        """
        if is_nameless(series.metric or "") and len(series.runs) < 2:
            others = (run for run in runs(self._draft.before).values() if run.series != series.name)
            if any(run.metric == series.metric for run in others):
                return None
        return series.goal

    def _file_part(self, part: _Part, known: KnownRows) -> ImportedSeries:
        reading, series = part
        filer = RowFiler(self._draft, series, reading, self._new_answers)
        filer.file(known.run_ids, self._source.path)
        if filer.added:
            self._new_answers = None
        self.nodes += filer.added
        changed_rows = [
            ChangedRow(
                reading.entries[position].line,
                known.run_ids[position],
                differences,
                known.mend(position),
            )
            for position, differences in known.differences.items()
        ]
        return ImportedSeries(
            series.name,
            series.metric,
            series.goal,
            reading.inferred,
            kept=filer.decisions["kept"],
            discarded=filer.decisions["discarded"],
            crashed=filer.decisions["crashed"],
            diffs=filer.diffs,
            known=len(known.run_ids) - len(changed_rows),
            changed_rows=changed_rows,
            gone=known.gone,
            is_derived=any(not entry.decision for entry in reading.entries),
            remarks=reading.remarks,
        )


def _series_name(path: Path) -> str:
    """The file's name, or its folder's if every loop calls its log that."""
    path = Path(os.path.abspath(path))
    words = re.findall(r"[^\W_]+", path.stem.lower())
    return (path.parent.name if _GENERIC_WORDS.issuperset(words) else "") or path.stem


def _sole(names: Collection[str]) -> str | None:
    return next(iter(names)) if len(names) == 1 else None


def _may_hold(part: _Part, metric: str) -> bool:
    """Whether a part has a column of this name, or one that waits for a name."""
    names = (metric, UNNAMED_METRIC)
    has_column = any(find_ignoring_case(name, part.reading.columns) for name in names)
    return not part.series.metric and (has_column or not part.reading.has_header)


def _column_for(metric: str, reading: Reading, *, is_asked: bool) -> str | None:
    """The column that holds a metric. A tracker's new trials may all have failed, and lack it."""
    names = [*reading.columns, *(name for entry in reading.entries for name in entry.results)]
    column = find_ignoring_case(metric, names) or find_ignoring_case(UNNAMED_METRIC, names)
    if not column and (is_asked or any(entry.results for entry in reading.entries)):
        raise no_column(metric, "--metric NAME:min|max", dict.fromkeys(names))
    return column
