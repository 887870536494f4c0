"""The exports of Weights & Biases, Ray Tune and DVC."""

import csv
import json

import pytest

from knoten.errors import InvalidInput
from knoten.features.imports.source import Source
from knoten.features.imports.trackers import read_studies
from tests.lab import DATA, needs_data


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "export"
        if isinstance(content, str):
            path.write_text(content)
        else:
            with path.open("w", newline="") as stream:
                csv.writer(stream).writerows(content)
        studies = read_studies(Source(path))
        return studies and studies[0]

    return read


def column(study, field):
    return [getattr(trial, field) for trial in study.trials]


@pytest.mark.parametrize(
    "log",
    [
        "Name,State,loss\nbase,finished,1\nwide,crashed,2\n",
        "Name,State,Notes,Created,Runtime,loss\nbase,good,x,2025-01-02,3,1\n",
        "Name,Runtime,loss\nwide-net-1,3,1\nwide-net-2,3,2\ndeep-net-3,3,3\n",
        "Name,Created,status,loss\nbase,2025-01-02T10:00:00.000Z,keep,1\n",
        "name,summary,config,loss\nbase,went well,{'lr': 1},1\n",
        "trial_id,timestamp,done,hostname,loss\n1,2,True,a,3\n",
        "trial_id,config/lr,status,loss\n1,2,discard,3\n",
        "Experiment,rev,typ,loss\nbase,abc1234,ablation,1\n",
    ],
)
def test_a_log_of_ones_own_is_not_claimed(read, log):
    assert read(log) is None


DOWNLOAD = [
    "Name,State,Notes,User,Created,Runtime,Hostname,id,lr,_wandb,epoch,train/learning_rate,system/gpu.0.temp,gradients/w,plot._type,plot.size,hp_metric,loss",
    "base,running,-,ada,2025-03-03T10:00:00.000Z,5,box,7,0.3,,1,0.1,70,1,image-file,9,-1,0.1",
    "base,killed,-,ada,2025-03-02T10:00:00.000Z,5,box,7,0.2,,2,0.1,70,1,image-file,9,-1,NaN",
    "base,finished,twin,ada,2025-03-01T10:00:00.000Z,5,box,7,0.1,,9,0.1,70,1,image-file,9,-1,0.5",
    "base,finished,-,ada,2025-03-01T10:00:00.000Z,5,box,7,0.4,,9,0.1,70,1,image-file,9,-1,0.6",
]


def test_a_download_keeps_only_what_the_experiment_set_and_measured(read):
    study = read("\n".join(DOWNLOAD))
    assert column(study, "state") == ["finished", "finished", "failed", "running"]
    twin = next(trial for trial in study.trials if trial.line == 4)
    assert twin.unmarked == {"id": 7, "lr": 0.1, "loss": 0.5}
    assert twin.others == {"notes": "twin", "runtime": 5, "epoch": 9}
    assert study.trials[2].unmarked == {"id": 7, "lr": 0.2}


def test_runs_of_one_name_have_the_same_keys_in_any_order(read):
    header, *rows = DOWNLOAD
    one, other = (read("\n".join([header, *order])) for order in (rows, rows[::-1]))
    assert len(set(column(one, "key"))) == 4
    assert column(one, "key") == column(other, "key")
    assert column(one, "unmarked") == column(other, "unmarked")


@pytest.mark.parametrize(
    ("text", "titles"),
    [
        (
            "Name,loss\nshy-owl-12,1\nred-sun-9,2\nicy-bay-2,3\n",
            ["icy-bay-2", "red-sun-9", "shy-owl-12"],
        ),
        (
            "Name,loss\nshy-sweep-2,1\nred-sweep-3,2\nicy-sweep-1,3\n",
            ["icy-sweep-1", "shy-sweep-2", "red-sweep-3"],
        ),
        (
            "NAME,CREATED,LOSS\na,2025-03-01T10:00:00.000Z,1\nb,2025-03-02T10:00:00.000Z,1\n",
            ["a", "b"],
        ),
        ("Name,_wandb,loss\nb,,1\na,,2\n", ["a", "b"]),
    ],
)
def test_a_download_with_hidden_columns(read, text, titles):
    assert column(read(text), "title") == titles


def test_a_row_of_totals_or_units_is_no_run(read):
    wandb = read("Name,Created,loss\na,2025-03-01T10:00:00.000Z,1\nTotal,,1\n")
    ray = read("trial_id,config/lr,loss\na,1,2\n,-,nats\n")
    for study in (wandb, ray):
        assert column(study, "line") == [2]
        assert study.remarks[0].startswith(("left out line 3", "line 3 was left out"))


def test_a_chart_is_told_from_the_table_of_runs(read):
    with pytest.raises(InvalidInput, match="W&B chart"):
        read("Step,a - loss,a - loss__MIN,a - loss__MAX\n1,2,2,2\n")


def test_dictionaries_in_cells(read):
    summary = {
        "_runtime": 60,
        "_step": 4,
        "_timestamp": 1.7e9,
        "_wandb": {"runtime": 59},
        "acc": {"max": 0.9},
        "gap": float("nan"),
        "plot": {"_type": "image-file", "size": 3},
    }
    study = read(
        [
            ["", "summary", "config", "name"],
            [0, summary, {"lr": {"value": 0.1, "desc": None}, "net": {"sizes": [1, 2]}}, "late"],
            [1, json.dumps({"_timestamp": 1.6e9, "loss": -2}), json.dumps({"ema": True}), "early"],
            [2, "{'loss': ", "{}", "cut"],
        ]
    )
    assert column(study, "title") == ["early", "late"]
    assert column(study, "params") == [{"ema": True}, {"lr": 0.1, "net.sizes": [1, 2]}]
    assert column(study, "results") == [{"loss": -2}, {"acc.max": 0.9}]
    assert study.trials[1].others == {"runtime": 60, "_step": 4}
    assert study.remarks == ["line 4 was left out: its dictionary cannot be read"]


def test_a_column_for_each_key(read):
    study = read(
        "id,name,state,lr,loss,_runtime,_step,_timestamp\nx2,b,crashed,2,,5,1,1700000900\nx1,a,finished,1,0.5,50,9,1700000000\n"
    )
    assert column(study, "key") == ["x1", "x2"]
    assert column(study, "state") == ["finished", "failed"]
    assert study.trials[0].unmarked == {"lr": 1, "loss": 0.5}


def test_the_steps_of_a_history_are_one_run(read):
    study = read("_step,_runtime,loss,acc\n0,1,3,\n1,2,2,0.5\n2,3,1,\n")
    assert column(study, "unmarked") == [{"loss": 1, "acc": 0.5}]
    assert "steps" in study.remarks[0]


def test_a_ray_table(read):
    study = read(
        ",loss,timestamp,done,training_iteration,trial_id,time_total_s,pid,hostname,node_ip,config/net/lr,logdir\n"
        "0,,,,,,,,,,3,/home/ada/ray/fit_ab123_00002_2_lr=3\n"
        "1,0.5,1700000010,False,9,ab123_00001,10,44,box,192.0.2.1,2,x\n"
        "2,0.9,1700000020,True,1,ab123_00000,1,45,box,192.0.2.1,1,y\n"
    )
    assert column(study, "key") == ["ab123_00000", "ab123_00001", "ab123_00002"]
    assert column(study, "state") == ["finished", "finished", "failed"]
    trial = study.trials[1]
    assert (trial.params, trial.results) == ({"net/lr": 2}, {"loss": 0.5})
    assert trial.others == {"training_iteration": 9, "time_total_s": 10}


def test_the_reports_of_one_ray_trial_are_one_trial(read):
    study = read(
        "loss,training_iteration,trial_id,time_this_iter_s,time_total_s\n1,1,a,1,1\n2,2,a,1,2\n"
    )
    assert column(study, "results") == [{"loss": 2}]


def test_a_dvc_table(read):
    digest = "0a" * 16
    rows = [
        ",workspace,baseline,,,,,0.7,3,2",
        ",main,baseline,2025-01-05T10:00:00,,,,0.7,3,2",
        "waits,ddddddd,branch_commit,2025-01-07T10:00:00,,Queued,Dvc-task,,,4",
        "broke,ccccccc,branch_base,2025-01-06T10:00:00,,Failed,Dvc-task,!,,3",
        ",bbbbbbb,baseline,2025-01-02T10:00:00,,,,0.5,3,1",
        "applied,1234e56,branch_base,2025-01-03T10:00:00,,,,0.7,3,2",
        ",aaaaaaa,baseline,2025-01-01T10:00:00,,,,,,1",
    ]
    text = "Experiment,rev,typ,Created,parent,State,Executor,acc,step,lr,data\n"
    text += "".join(f"{row},{digest}.dir\n" for row in rows)
    study = read(text)
    assert column(study, "title") == ["bbbbbbb", "applied", "broke", "waits"]
    assert column(study, "state") == ["finished", "finished", "failed", "running"]
    assert column(study, "unmarked")[1:3] == [{"acc": 0.7, "lr": 2}, {"lr": 3}]
    assert study.trials[1].commit == "1234e56"
    assert study.remarks == ["commits with no results of their own were left out: 2"]
    assert column(read(text.replace("bbbbbbb", "topic")), "key") == column(study, "key")


def test_dvc_json_keeps_parameters_and_results_apart(read):
    def state(rev, name, day, lr):
        metrics = {
            "a.json": {"data": {"acc": lr / 2}},
            "b.json": {"data": {"acc": 1}},
            "c.json": {"error": {}},
        }
        params = {"params.yaml": {"data": {"fit": {"lr": lr}}}}
        data = {"timestamp": f"2025-01-0{day}T10:00:00", "params": params, "metrics": metrics}
        return {"rev": rev, "name": name, "data": data}

    experiment = {"revs": [state("b" * 40, "fast", 2, 4)], "name": "fast", "executor": None}
    main = state("a" * 40, "main", 1, 2) | {"experiments": [experiment]}
    text = json.dumps([state("workspace", None, 3, 4), main])
    base, fast = read(text).trials
    assert (base.title, fast.key, fast.params) == ("main", "bbbbbbb", {"fit.lr": 4})
    assert fast.results == {"a.json:acc": 2, "b.json:acc": 1}
    with pytest.raises(InvalidInput, match="not whole"):
        read(text[:-9])


@needs_data
@pytest.mark.parametrize(
    "name",
    ["wandb-runs.csv", "ray-results.csv", "dvc-exp-show.csv", "lightning_logs", "tensorboard"],
)
def test_the_samples(name):
    cases = json.loads((DATA / "imports/expected.json").read_text())
    case = cases.get("cases", cases)[name]
    expected = case.get("once_told", case)
    (study,) = read_studies(Source(DATA / "imports" / name))
    finished = [trial for trial in study.trials if trial.state == "finished"]
    values = [(trial.results | trial.unmarked)[expected["metric"]] for trial in finished]
    assert {"min": min, "max": max}[expected["goal"]](values) == expected["best"]
    assert column(study, "state").count("failed") == expected["crashed"]
    assert len(finished) == expected["runs"] - expected["crashed"]
