"""Optuna's SQLite storage, in the schemas of all its releases since 1.0."""

from __future__ import annotations

import json
from collections.abc import Mapping

from knoten.errors import InvalidInput
from knoten.features.imports.source import Source
from knoten.features.imports.trackers.parts.database import Database, is_database, open_database
from knoten.features.imports.trackers.parts.optuna_records import (
    MALFORMED,
    METRIC_NAMES,
    STATES,
    StudyRecord,
    TrialRecord,
    stored_parameter,
    studies_of,
)
from knoten.features.imports.trackers.parts.times import read_time
from knoten.features.imports.trackers.study import Study
from knoten.model.numbers import Goal
from knoten.text.values import Value

_GOALS: dict[str, Goal] = {"MINIMIZE": "min", "MAXIMIZE": "max"}
_WITH_INFINITIES = (
    "CASE value_type WHEN 'INF_POS' THEN 1e999 WHEN 'INF_NEG' THEN -1e999 ELSE value END"
)


def read(source: Source) -> list[Study] | None:
    if not is_database(source):
        return None
    with open_database(source) as database:
        if not database.has("studies", "trials", "trial_params"):
            return None
        try:
            studies = _studies(database)
            _add_trials(database, studies)
            return studies_of(studies.values())
        except MALFORMED as error:
            raise InvalidInput(f"this Optuna store is damaged: {error!r}") from None


def _studies(database: Database) -> dict[int, StudyRecord]:
    if database.has("study_directions"):
        directions = database.grouped("study_id, objective, direction FROM study_directions")
    else:  # before Optuna 2.4, a study had one objective
        directions = database.grouped("study_id, 0, direction FROM studies")
    attributes = database.grouped("study_id, key, value_json FROM study_system_attributes")
    return {
        study_id: StudyRecord(
            name=name,
            goals=[_GOALS.get(word) for _, word in sorted(directions[study_id].items())],
            metric_names=json.loads(attributes[study_id].get(METRIC_NAMES, "null")),
        )
        for study_id, name in database.rows("study_id, study_name FROM studies ORDER BY study_id")
    }


def _add_trials(database: Database, studies: Mapping[int, StudyRecord]) -> None:
    values = database.grouped(_selection_of_values(database))
    params = _params(database)
    attributes = database.grouped("trial_id, key, value_json FROM trial_user_attributes")
    numbering = "number" if database.has_column("trials", "number") else "NULL"
    for trial_id, study_id, number, state, start, end in database.rows(
        f"trial_id, study_id, {numbering}, state, datetime_start, datetime_complete"
        " FROM trials JOIN studies USING (study_id) ORDER BY trial_id"
    ):
        trials = studies[study_id].trials
        record = TrialRecord(
            number=len(trials) if number is None else number,
            state=STATES[state],
            start=read_time(start),
            end=read_time(end),
            values=values[trial_id],
            params=params.get(trial_id, {}),
            attributes={key: json.loads(text) for key, text in attributes[trial_id].items()},
        )
        trials.append(record)


def _selection_of_values(database: Database) -> str:
    if not database.has("study_directions"):  # `trial_values` then held the intermediate ones
        return "trial_id, 0, value FROM trials"
    value = _WITH_INFINITIES if database.has_column("trial_values", "value_type") else "value"
    return f"trial_id, objective, {value} FROM trial_values"


def _params(database: Database) -> dict[int, dict[str, Value]]:
    params: dict[int, dict[str, Value]] = {}
    for trial_id, name, number, distribution in database.rows(
        "trial_id, param_name, param_value, distribution_json FROM trial_params"
    ):
        params.setdefault(trial_id, {})[name] = stored_parameter(number, distribution)
    return params
