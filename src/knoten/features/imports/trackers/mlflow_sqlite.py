"""MLflow's SQLite store, often called `mlflow.db`."""

from __future__ import annotations

from collections import defaultdict

from knoten.errors import InvalidInput
from knoten.features.imports.source import Source
from knoten.features.imports.trackers.parts.database import Database, is_database, open_database
from knoten.features.imports.trackers.parts.mlflow_records import (
    DELETED,
    STATES,
    RunRecord,
    study_in_store,
)
from knoten.features.imports.trackers.parts.times import read_time, seconds_between
from knoten.features.imports.trackers.study import Study


def read(source: Source) -> list[Study] | None:
    if not is_database(source):
        return None
    with open_database(source) as database:
        if not (database.has("experiments", "params") and database.has_column("runs", "run_uuid")):
            return None
        runs = _runs_by_experiment(database)
        experiments = database.rows(
            "experiment_id, name, lifecycle_stage FROM experiments ORDER BY experiment_id"
        )
    return [
        study_in_store(name, runs[experiment_id])
        for experiment_id, name, stage in experiments
        if stage != DELETED and runs[experiment_id]
    ]


def _runs_by_experiment(database: Database) -> defaultdict[int, list[RunRecord]]:
    params = database.grouped("run_uuid, key, value FROM params")
    tags = database.grouped("run_uuid, key, value FROM tags")
    metrics = database.grouped("run_uuid, key, value FROM latest_metrics WHERE NOT is_nan")
    runs = defaultdict(list)
    for run_id, experiment_id, name, status, stage, start, end in database.rows(
        "run_uuid, experiment_id, name, status, lifecycle_stage, start_time, end_time FROM runs"
    ):
        if status not in STATES:
            raise InvalidInput(f"the run {run_id} has the status '{status}', which is not MLflow's")
        started = read_time(start)
        run = RunRecord(
            run_id=run_id,
            state="deleted" if stage == DELETED else STATES[status],
            name=name or "",
            start=started,
            seconds=seconds_between(started, read_time(end)),
            params=params[run_id],
            metrics=metrics[run_id],
            tags=tags[run_id],
        )
        runs[experiment_id].append(run)
    return runs
