"""A real Optuna study, from its store to the digest, and again as it grows."""

import optuna
import pytest

from knoten import InvalidInput
from tests.lab import files


def objective(trial):
    x = trial.suggest_float("x", -1, 1)
    trial.suggest_float("idle", 0, 1)
    if trial.number == 3:
        trial.report(-5, 0)
        raise optuna.TrialPruned
    return x * x


@pytest.fixture
def study(tmp_path):
    made = optuna.create_study(
        study_name="bowl",
        storage=f"sqlite:///{tmp_path}/study.db",
        sampler=optuna.samplers.RandomSampler(0),
    )
    made.optimize(objective, n_trials=30)
    yield made
    made._storage._backend.engine.dispose()


def test_a_store_gives_a_sweep_that_the_digest_can_rank(lab, study, tmp_path):
    (series,) = lab.graph.import_file(tmp_path / "study.db").series
    digest = lab.graph.digest()
    assert (series.name, series.goal, series.is_derived) == ("bowl", "min", True)
    assert (digest.best.value, digest.best.params) == (study.best_value, study.best_params)
    assert [each.name for each in digest.parameters] == ["x", "idle"]


def test_only_what_is_new_is_added_from_an_export_in_any_order_and_of_any_name(
    lab, study, tmp_path
):
    running = study.ask()
    running.suggest_float("x", -1, 1)
    study.optimize(objective, n_trials=2)
    assert "1 run not finished" in lab.cli("import", tmp_path / "study.db").out
    study.tell(running, -1)
    export = tmp_path / "download (2).csv"
    study.trials_dataframe().sort_values("value").to_csv(export)
    (series,) = lab.graph.import_file(export).series
    assert (series.name, series.kept, series.known, series.changed_rows) == ("bowl", 1, 32, [])
    assert lab.graph.metric("value").best.value == -1
    assert lab.graph.import_file(tmp_path / "study.db").nodes == []


def test_another_study_in_a_file_of_the_same_name_is_refused(lab):
    header = "number,value,params_x,state\n"
    lab.graph.import_file(
        lab.write("trials.csv", f"{header}0,1,1,COMPLETE\n1,2,2,COMPLETE\n"), metric="value:min"
    )
    other = lab.write("trials.csv", f"{header}0,7,3,COMPLETE\n1,8,4,COMPLETE\n2,9,5,COMPLETE\n")
    before = files(lab.root)
    with pytest.raises(InvalidInput, match="another log"):
        lab.graph.import_file(other)
    assert files(lab.root) == before
    assert "higher (max) value" in lab.cli("import", other, "--series", "second").err
    lab.graph.import_file(other, series="second", metric="value:max")
    records = lab.graph.metric("value").records
    assert {name: point.value for name, point in records.items()} == {"trials": 1, "second": 9}
