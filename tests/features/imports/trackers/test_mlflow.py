"""MLflow's four formats, from small stores that are laid out as it lays them out."""

import contextlib
import csv
import math
import shutil
import sqlite3
import sys
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

import pytest

from knoten.errors import InvalidInput
from knoten.features.imports.source import Source
from knoten.features.imports.trackers import read_studies
from tests.lab import DATA, needs_data

START = 1_750_000_000_000
STATUSES = ["RUNNING", "SCHEDULED", "FINISHED", "FAILED", "KILLED"]
EXPERIMENTS = [(0, "Default", "active"), (1, "kiln", "active"), (2, "binned", "deleted")]
COMMIT = "0123456789abcdef0123456789abcdef01234567"


@dataclass
class Run:
    number: int
    name: str
    status: str = "FINISHED"
    stage: str = "active"
    experiment: int = 1
    params: dict = field(default_factory=dict)
    metrics: dict = field(default_factory=dict)
    tags: dict = field(default_factory=dict)

    def __post_init__(self):
        self.id = f"{99 - self.number:032x}"
        self.start = START + self.number * 60_000
        self.tags |= {"mlflow.runName": self.name, "mlflow.user": "ann"}


GRID = Run(0, "grid", metrics={"best_loss": 0.5})
RUNS = [
    GRID,
    Run(
        1,
        "hot",
        params={"lr": "1e-05", "opt/warm": "True", "data": "/home/ann/clay", "api_key": "abc"},
        metrics={"val/loss": 0.5, "gap": -math.inf, "auc": math.nan, "system/cpu": 9.0},
        tags={
            "mlflow.parentRunId": GRID.id,
            "mlflow.source.git.commit": COMMIT,
            "mlflow.note.content": "Ran long.",
            "glaze": "ash",
        },
    ),
    Run(2, "stopped", status="KILLED"),
    Run(3, "going", status="RUNNING", metrics={"val/loss": 0.1}),
    Run(4, "leaky", stage="deleted", metrics={"val/loss": 0.0}),
    Run(5, "stray", experiment=0),
    Run(6, "lost", experiment=2),
]


def read(path):
    return read_studies(Source(path))


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.fixture
def folder(tmp_path):
    root = tmp_path / "store"
    for number, name, stage in EXPERIMENTS:
        meta = f"artifact_location: x\nlifecycle_stage: {stage}\nname: {name}\n"
        write(root / f"{number}/meta.yaml", meta)
    (root / "models").mkdir()
    for run in RUNS:
        home = root / str(run.experiment) / run.id
        write(
            home / "meta.yaml",
            f"artifact_uri: x\nend_time: {run.start + 1500}\nlifecycle_stage: {run.stage}\n"
            f"start_time: {run.start}\nstatus: {STATUSES.index(run.status) + 1}\nuser_id: ann\n",
        )
        # The highest step counts, though another was logged after it.
        metrics = {k: f"1 7.0 0\n2 {v} 5 set 1f\n3 8.0 2\n" for k, v in run.metrics.items()}
        for kind, files in {"params": run.params, "tags": run.tags, "metrics": metrics}.items():
            for name, text in files.items():
                write(home / kind / name, text)
    return root


@pytest.fixture
def database(tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "mlflow.db")) as db, db:
        db.executescript("""
            CREATE TABLE experiments (experiment_id, name, lifecycle_stage);
            CREATE TABLE runs (run_uuid, experiment_id, name, status, lifecycle_stage, start_time, end_time);
            CREATE TABLE params (run_uuid, key, value);
            CREATE TABLE tags (run_uuid, key, value);
            CREATE TABLE latest_metrics (run_uuid, key, value, is_nan);
        """)
        db.executemany("INSERT INTO experiments VALUES (?, ?, ?)", EXPERIMENTS)
        for run in RUNS:
            row = run.id, run.experiment, "", run.status, run.stage, run.start, run.start + 1500
            db.execute("INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?)", row)
            for table, pairs in {"params": run.params, "tags": run.tags}.items():
                db.executemany(f"INSERT INTO {table} VALUES ('{run.id}', ?, ?)", pairs.items())
            for name, value in run.metrics.items():
                stored = 0 if math.isnan(value) else max(value, -sys.float_info.max)
                row = run.id, name, stored, math.isnan(value)
                db.execute("INSERT INTO latest_metrics VALUES (?, ?, ?, ?)", row)
    return tmp_path / "mlflow.db"


def search_export(path, runs, added=lambda run: {}):
    rows = [
        {
            "run_id": run.id,
            "experiment_id": run.experiment,
            "status": run.status,
            "artifact_uri": "file:///home/ann/mlruns",
            "start_time": datetime.fromtimestamp(run.start / 1000, UTC),
            "end_time": datetime.fromtimestamp(run.start / 1000 + 1.5, UTC),
            **{
                f"{kind}.{k}": v
                for kind in ("metrics", "params", "tags")
                for k, v in getattr(run, kind).items()
            },
            **added(run),
        }
        for run in runs
    ]
    with path.open("w", newline="") as stream:
        writer = csv.DictWriter(stream, list({name: None for row in rows for name in row}))
        writer.writeheader()
        writer.writerows(rows)
    return path


def test_a_file_store(folder):
    default, kiln = read(folder)
    assert (default.name, kiln.name, kiln.tracker) == (None, "kiln", "MLflow")
    assert [(trial.title, trial.state) for trial in kiln.trials] == [
        ("hot", "finished"),
        ("stopped", "failed"),
        ("going", "running"),
        ("leaky", "deleted"),
    ]
    assert kiln.remarks == ["runs left out as they only group others: 1"]
    hot = kiln.trials[0]
    assert (hot.key, hot.commit) == (RUNS[1].id, COMMIT)
    assert hot.params == {"lr": 1e-05, "opt/warm": True, "data": "~/clay"}
    assert hot.results == {"val/loss": 0.5, "gap": -math.inf}
    assert hot.others == {"glaze": "ash", "notes": "Ran long.", "parent": "grid", "duration_s": 1.5}


def test_the_stores_and_the_export_agree(folder, database, tmp_path):
    default, kiln = read(folder)
    assert read(database) == [default, kiln]
    assert read(folder / "1") == [kiln]
    for runs in (RUNS[3::-1], [RUNS[2], RUNS[0], RUNS[3], RUNS[1]]):
        (export,) = read(search_export(tmp_path / "runs.csv", runs))
        assert [replace(trial, line=None) for trial in export.trials] == kiln.trials[:3]


def test_a_parent_with_a_result_of_its_own_stays(tmp_path):
    parent = Run(0, "mean of folds", metrics={"loss": 0.4})
    child = Run(1, "fold", tags={"mlflow.parentRunId": parent.id})
    (study,) = read(search_export(tmp_path / "runs.csv", [child, parent]))
    assert [trial.title for trial in study.trials] == ["mean of folds", "fold"]


def test_an_export_is_split_only_by_the_names_of_experiments(tmp_path):
    runs = [RUNS[5], RUNS[2]]
    (study,) = read(search_export(tmp_path / "runs.csv", runs))
    assert study.remarks == ["2 experiments were read as one; export each by itself"]
    path = search_export(
        tmp_path / "runs.csv", runs, lambda run: {"experiment_name": f"e{run.experiment}"}
    )
    assert [study.name for study in read(path)] == ["e0", "e1"]


def test_the_download_of_the_web_page(tmp_path):
    write(
        tmp_path / "runs.csv",
        "Start Time,Duration,Run ID,Name,Source Type,Source Name,User,Status,LR,score\n"
        "13/05/2025 10:44,1.5min,b2,,LOCAL,/home/ann/a.py,ann,FINISHED,0.1,'-2.5\n"
        "13/05/2025 10:44,310ms,a1,'-first,LOCAL,/home/ann/a.py,ann,FAILED,0.2,NaN\n",
    )
    (study,) = read(tmp_path / "runs.csv")
    assert [(t.key, t.title, t.state, t.unmarked, t.others) for t in study.trials] == [
        ("a1", "-first", "failed", {"LR": 0.2}, {"duration_s": 0.31}),
        ("b2", "", "finished", {"LR": 0.1, "score": -2.5}, {"duration_s": 90}),
    ]
    assert study.trials[0].started == datetime(2025, 5, 13, 10, 44, tzinfo=UTC)


def test_an_unreadable_run_is_named_and_the_rest_are_read(folder):
    (folder / "1" / RUNS[2].id / "meta.yaml").write_text("")
    (folder / "1/meta.yaml").unlink()
    (study,) = read(folder / "1")
    assert [trial.title for trial in study.trials] == ["hot", "going", "leaky"]
    assert f"unreadable: 1, such as {RUNS[2].id}" in study.remarks[-1]


def test_a_folder_of_artifacts_points_to_the_database(tmp_path):
    (tmp_path / "mlruns/1" / GRID.id / "artifacts").mkdir(parents=True)
    with pytest.raises(InvalidInput, match="none of these MLflow runs") as raised:
        read(tmp_path / "mlruns")
    assert "mlflow.db" in raised.value.hint


def test_a_single_run_points_to_its_experiment(folder):
    with pytest.raises(InvalidInput, match="a single MLflow run"):
        read(folder / "1" / GRID.id)


def test_the_bin_and_symbolic_links_are_passed_over(folder, tmp_path):
    before = read(folder)
    shutil.copytree(folder / "1", folder / ".trash/7")
    write(tmp_path / "private", "text")
    (folder / "1" / RUNS[1].id / "params/link").symlink_to(tmp_path / "private")
    assert read(folder) == before


@needs_data
@pytest.mark.parametrize("name", ["mlflow-search-runs.csv", "mlflow.db", "mlruns"])
def test_the_samples(name):
    (study,) = read(DATA / "imports" / name)
    assert min(t.results["val_rmse"] for t in study.trials if t.state == "finished") == 7.46
    assert "baker" not in repr(study)
