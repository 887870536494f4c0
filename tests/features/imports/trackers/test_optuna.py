"""Stores and exports that the real Optuna writes, read back."""

import contextlib
import dataclasses
import math
import sqlite3

import optuna
import pytest
from optuna.storages.journal import JournalFileBackend, JournalStorage

from knoten.errors import InvalidInput
from knoten.features.imports.source import Source
from knoten.features.imports.trackers import read_studies
from tests.lab import DATA, needs_data

pytestmark = pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")


def read(path):
    return read_studies(Source(path))


@contextlib.contextmanager
def opened(path):
    if path.suffix == ".log":
        yield JournalStorage(JournalFileBackend(str(path)))
    else:
        storage = optuna.storages.RDBStorage(f"sqlite:///{path}")
        yield storage
        storage.remove_session()
        storage.engine.dispose()


@pytest.fixture(params=["study.db", "study.log"])
def store(request, tmp_path):
    return tmp_path / request.param


def objective(trial):
    rate = trial.suggest_float("lr", 1e-5, 1e-1, log=True)
    trial.suggest_categorical("batch", [64, 16, 32])
    trial.suggest_categorical("bias", [True, False])
    if trial.suggest_categorical("model", ["mlp", "linear", None]) == "mlp":
        trial.suggest_int("layers", 1, 9)
    trial.set_user_attr("accuracy", 1 - rate)
    trial.set_user_attr("folds", [0.5, 0.25])
    trial.set_user_attr("hostname", "gpu7.lab.example")
    if trial.number == 2:
        trial.report(-5.0, step=1)
        raise optuna.TrialPruned
    return {3: math.nan, 4: math.inf, 5: -math.inf}.get(trial.number, rate)


def sweep(storage=None, name="tides"):
    sampler = optuna.samplers.RandomSampler(seed=1)
    study = optuna.create_study(storage=storage, study_name=name, sampler=sampler)
    study.enqueue_trial({"model": "mlp", "layers": 3, "batch": 16, "bias": False, "lr": 0.01})
    study.optimize(objective, n_trials=8)
    study.ask()
    study.enqueue_trial({"lr": 0.02})
    return study


def comparable(study):
    """Its trials without their lines, and their starts, which a CSV has in local time."""
    return [repr(dataclasses.replace(trial, line=None, started=None)) for trial in study.trials]


def test_a_store_gives_what_optuna_reads(store):
    with opened(store) as storage:
        made = sweep(storage).trials
    (study,) = read(store)
    assert (study.tracker, study.name, study.objectives) == ("Optuna", "tides", {"value": "min"})
    assert [trial.key for trial in study.trials] == [str(number) for number in range(10)]
    assert [trial.state for trial in study.trials] == [
        *["finished", "finished", "pruned", "failed"],
        *["finished"] * 4,
        *["running"] * 2,
    ]
    for ours, theirs in zip(study.trials, made, strict=True):
        assert ours.params == {k: v for k, v in theirs.params.items() if v is not None}
        assert ours.results.get("value") == theirs.value
    first = study.trials[0]
    assert first.results == {"accuracy": 0.99, "value": 0.01}
    assert first.others.keys() == {"folds", "duration_s"}
    assert type(first.params["layers"]) is int


def test_the_three_forms_of_a_study_give_the_same_trials(tmp_path):
    with opened(tmp_path / "a.log") as journal, opened(tmp_path / "a.db") as database:
        frame = sweep(journal).trials_dataframe()
        optuna.copy_study(from_study_name="tides", from_storage=journal, to_storage=database)
        with opened(tmp_path / "copy.log") as copy:
            optuna.copy_study(from_study_name="tides", from_storage=journal, to_storage=copy)
    frame.sort_values("value").to_csv(tmp_path / "a.csv")
    (journal,), (copy,), (database,), (export,) = (
        read(tmp_path / name) for name in ("a.log", "copy.log", "a.db", "a.csv")
    )
    assert journal == copy == database
    assert comparable(export) == comparable(journal)
    assert (export.name, export.objectives) == (None, {"value": None})


@pytest.mark.parametrize(
    ("directions", "names", "expected"),
    [
        (["maximize"], ["val_auc"], {"val_auc": "max"}),
        (["minimize", "maximize"], None, {"values_0": "min", "values_1": "max"}),
        (["minimize", "maximize"], ["size", "auc"], {"size": "min", "auc": "max"}),
    ],
)
def test_objectives_keep_their_names_and_goals(store, directions, names, expected):
    values = [7.5, 0.25][: len(directions)]
    with opened(store) as storage:
        made = optuna.create_study(storage=storage, directions=directions)
        if names:
            made.set_metric_names(names)
        made.optimize(lambda _: values, n_trials=1)
        made.trials_dataframe().to_csv(store.with_suffix(".csv"), index=False)
    (study,), (export,) = read(store), read(store.with_suffix(".csv"))
    assert study.objectives == expected
    assert export.objectives == dict.fromkeys(expected)
    assert study.trials[0].results == dict(zip(expected, values, strict=True))
    assert comparable(export) == comparable(study)


def test_several_studies_stay_apart_and_deleted_or_empty_ones_are_left_out(store):
    with opened(store) as storage:
        made = [optuna.create_study(storage=storage, study_name=n) for n in ("gone", None, None)]
        optuna.create_study(storage=storage, study_name="empty")
        with pytest.raises(optuna.exceptions.DuplicatedStudyError):
            optuna.create_study(storage=storage, study_name="gone")
        made.append(optuna.create_study(storage=storage, study_name="last"))
        for value, study in list(enumerate(made)) * 2:
            study.tell(study.ask(), value)
        optuna.delete_study(study_name="gone", storage=storage)
    studies = read(store)
    assert [study.name for study in studies] == [None, made[2].study_name[:16], "last"]
    assert [[(t.key, t.results["value"]) for t in study.trials] for study in studies] == [
        [("0", value), ("1", value)] for value in (1, 2, 3)
    ]


def test_a_journal_ignores_a_write_to_a_trial_that_has_ended(tmp_path):
    with opened(tmp_path / "a.log") as storage:
        study = optuna.create_study(storage=storage)
        study.tell(study.ask(), 1.0)
        with pytest.raises(optuna.exceptions.UpdateFinishedTrialError):
            storage.set_trial_state_values(0, optuna.trial.TrialState.COMPLETE, [2.0])
    assert read(tmp_path / "a.log")[0].trials[0].results == {"value": 1.0}


def test_only_the_last_line_of_a_journal_may_be_half_written(tmp_path):
    path = tmp_path / "a.log"
    with opened(path) as storage:
        study = optuna.create_study(storage=storage)
        study.tell(study.ask(), 1.0)
    cut = path.read_bytes()[:-20]
    path.write_bytes(cut)
    (study,) = read(path)
    assert study.trials[0].state == "running"
    assert study.remarks == ["line 3 is only half written, and was left out"]
    path.write_bytes(cut + b"\n")
    with pytest.raises(InvalidInput, match="line 3: this is no operation"):
        read(path)


def changed_store(tmp_path, script):
    path = tmp_path / "a.db"
    with opened(path) as storage:
        study = optuna.create_study(storage=storage, direction="maximize")
        study.optimize(lambda trial: trial.suggest_int("n", 4, 4) + trial.number, n_trials=2)
    with contextlib.closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    return path


BEFORE_3_0 = """
    ALTER TABLE trial_values RENAME TO new_values;
    CREATE TABLE trial_values AS SELECT trial_id, objective, value FROM new_values;
    UPDATE trial_params SET distribution_json = replace(distribution_json, 'IntD', 'IntUniformD');
"""
BEFORE_2_4 = """
    ALTER TABLE studies ADD direction DEFAULT 'MAXIMIZE';
    ALTER TABLE trials ADD value;
    UPDATE trials SET value = 4.0 + number;
    UPDATE trial_values SET value = -1;
    DROP TABLE study_directions;
"""


@pytest.mark.parametrize("script", [BEFORE_3_0, BEFORE_2_4], ids=["2.10", "2.3"])
def test_older_schemas(tmp_path, script):
    (study,) = read(changed_store(tmp_path, script))
    assert study.objectives == {"value": "max"}
    assert [(t.params, t.results["value"]) for t in study.trials] == [({"n": 4}, 4), ({"n": 4}, 5)]


def test_a_damaged_store_is_named(tmp_path):
    with pytest.raises(InvalidInput, match="this Optuna store is damaged"):
        read(changed_store(tmp_path, "UPDATE trial_params SET distribution_json = '{'"))


def read_csv(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    return read(tmp_path / "a.csv")


def test_an_export_of_chosen_columns_with_one_added(tmp_path):
    text = "Number,Value,Params_lr,State,test_auc\n1,0.4,0.1,TrialState.PRUNED,\n0,0.5,0.2,COMPLETE,0.7\nmean,0.45\n"
    (study,) = read_csv(tmp_path, text)
    assert [(t.key, t.state, t.unmarked, t.line) for t in study.trials] == [
        ("0", "finished", {"test_auc": 0.7}, 3),
        ("1", "pruned", {}, 2),
    ]
    assert study.remarks == ["left out line 4 (no run)"]


def test_an_export_with_two_header_rows(tmp_path):
    made = optuna.create_study()
    made.optimize(
        lambda trial: trial.suggest_int("n", 4, 4) * trial.suggest_int("m", 1, 1), n_trials=1
    )
    (study,) = read_csv(tmp_path, made.trials_dataframe(multi_index=True).to_csv())
    assert [(t.params, t.results) for t in study.trials] == [({"n": 4, "m": 1}, {"value": 4})]


def test_a_value_that_is_no_number_is_named(tmp_path):
    (study,) = read_csv(tmp_path, "number,value,params_x\n0,'-1,1\n1,#DIV/0!,2\n2,NaN,3\n")
    assert [trial.results for trial in study.trials] == [{"value": -1}, {}, {}]
    assert study.remarks == ["a result that is no number was left out: line 3"]


def test_joined_exports_keep_every_trial(tmp_path):
    (study,) = read_csv(tmp_path, "number,value,params_x\n0,1,1\n1,2,2\n0,3,3\n")
    assert {t.key: t.results["value"] for t in study.trials} == {"0": 1, "0.2": 3, "1": 2}
    assert "several studies" in study.remarks[0]


@needs_data
@pytest.mark.parametrize("name", ["optuna-trials.csv", "optuna-study.db", "optuna-journal.log"])
def test_the_samples(name):
    (study,) = read(DATA / "imports" / name)
    assert len(study.trials) == 7
    assert min(t.results["value"] for t in study.trials if t.state == "finished") == 3.41
