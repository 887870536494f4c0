"""The folders of Lightning, TensorBoard and Ray Tune."""

import json
import os
import shutil
import sys
import time

import pytest
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.hparams.summary_v2 import hparams_pb
from tensorboard.plugins.scalar.summary_v2 import scalar_pb
from tensorboard.summary.writer.record_writer import RecordWriter

from knoten.errors import InvalidInput, KnotenError
from knoten.features.imports.source import Source
from knoten.features.imports.trackers import read_studies

LONG_AGO = 1_700_000_000
HOST = "gpu7.example.org"


def read(path):
    (study,) = read_studies(Source(path))
    return study


def column(study, field):
    return [getattr(trial, field) for trial in study.trials]


def write(folder, files, first=LONG_AGO, last=LONG_AGO):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text)
        os.utime(folder / name, (last, last))
    os.utime(folder, (first, first))


def simple(tag, value):
    return Summary(value=[Summary.Value(tag=tag, simple_value=value)])


def write_events(folder, *summaries, start=LONG_AGO):
    """An event file with a summary every minute."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"events.out.tfevents.{int(start)}.{HOST}.41.0"
    with path.open("wb") as stream:
        writer = RecordWriter(stream)
        writer.write(Event(wall_time=start, file_version="brain.Event:2").SerializeToString())
        for step, summary in enumerate(summaries, 1):
            event = Event(wall_time=start + 60 * step, step=step, summary=summary)
            writer.write(event.SerializeToString())
    return path


def version(lr, loss):
    metrics = f"epoch,step,lr-Adam,train_loss,val_loss\n0,0,0.1,9,\n0,0,,,0.01\n1,1,,,{loss}\n1,2,0.1,8,\n"
    return {"hparams.yaml": f"lr: {lr}\n", "metrics.csv": metrics}


def test_lightning_gives_the_last_value_of_each_column(tmp_path):
    logs = tmp_path / "lightning_logs"
    write(logs / "version_2", version(1, 0.5))
    write(logs / "version_10", version(2, "nan"))
    write(logs / "version_11", {"hparams.yaml": "lr: 3\n"})
    study = read(logs)
    assert column(study, "results") == [{"train_loss": 8, "val_loss": 0.5}, {"train_loss": 8}, {}]
    assert column(study, "state") == ["finished", "finished", "failed"]
    assert study.trials[0].others == {"version": "version_2", "epoch": 1, "step": 2}
    for path in (tmp_path, logs / "version_2", logs / "version_2/metrics.csv"):
        assert read(path).trials[0] == study.trials[0]
    write(logs / "version_2", version(7, 0.5))
    assert read(logs).trials[0].key != study.trials[0].key


def test_a_lightning_run_that_still_writes_is_running_and_a_copy_is_not(tmp_path):
    now, logs = time.time(), tmp_path / "logs"
    write(logs / "version_0", version(1, 0.5), first=now - 9000, last=now - 8000)
    write(logs / "version_1", version(2, 0.5), first=now - 900, last=now - 30)
    write(logs / "version_2", {"hparams.yaml": "lr: 3\n"}, first=now - 60, last=now - 60)
    assert column(read(logs), "state") == ["finished", "running", "running"]
    for path in logs.rglob("*"):
        os.utime(path, (now, now))
    assert column(read(logs), "state") == ["finished", "finished", "failed"]


def test_python_tags_are_read_and_never_run(tmp_path):
    hparams = f"""\
sizes: !!python/tuple [1, 2]
act: !!python/name:torch.nn.ReLU ''
args: !!python/object:argparse.Namespace {{wd: 1.0e-05, name: '7'}}
data: !!python/object/apply:pathlib.PosixPath [/, data, x]
net: &net !!python/object:my.Net {{parent: *net}}
made: !!python/object/apply:os.mkdir [{tmp_path / "made"}]
lr: !!python/object/apply:numpy._core.multiarray.scalar
- !!python/object/apply:numpy.dtype {{args: [f8, false, true]}}
- !!binary mpmZmZmZuT8=
"""
    write(tmp_path / "version_0", version(1, 0.5) | {"hparams.yaml": hparams})
    expected = {
        "sizes": [1, 2],
        "act": "torch.nn.ReLU",
        "args.wd": 1e-5,
        "data": "/data/x",
        "net": "my.Net",
        "lr": 0.1,
    }
    assert read(tmp_path).trials[0].params.items() >= expected.items()
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("hparams", ["a: [", "a: &a [*a]", "just words"])
def test_a_broken_lightning_run_is_a_remark(tmp_path, hparams):
    write(tmp_path / "version_0", version(1, 0.5) | {"hparams.yaml": hparams})
    write(tmp_path / "version_1", version(1, 0.5))
    (tmp_path / "version_1/metrics.csv").write_bytes(b"\xff\xfe")
    study = read(tmp_path)
    assert [trial.results["val_loss"] for trial in study.trials] == [0.5]
    assert "hparams.yaml of version_0" in study.remarks[0]
    assert "version_1 was left out" in study.remarks[1]


def test_no_link_is_followed(tmp_path):
    write(tmp_path / "outside/version_1", version(2, 0.1))
    write(tmp_path / "logs/version_0", {"metrics.csv": "step,loss\n1,2\n"})
    (tmp_path / "logs/version_1").symlink_to(tmp_path / "outside/version_1")
    (tmp_path / "logs/version_0/hparams.yaml").symlink_to(
        tmp_path / "outside/version_1/hparams.yaml"
    )
    assert column(read(tmp_path / "logs"), "params") == [{}]


def test_lightning_with_events(tmp_path):
    run = tmp_path / "version_0"
    write_events(run, hparams_pb({"sizes": "[1]"}), simple("hp_metric", -1), simple("loss", 0.31))
    write(run, {"hparams.yaml": "sizes: [1]\n"})
    study = read(tmp_path)
    (trial,) = study.trials
    assert (study.tracker, trial.state) == ("Lightning", "finished")
    assert (trial.params, trial.results) == ({"sizes": [1]}, {"loss": 0.31})


def test_subfolders_that_belong_to_a_run(tmp_path):
    torch, keras = tmp_path / "torch", tmp_path / "keras"
    write_events(torch, simple("loss", 3), simple("loss", 2), simple("train/lr", 1))
    write_events(torch / "1700000500.25", hparams_pb({"n": 8, "ema": True}), simple("score", 0.7))
    write_events(torch / "acc_val", simple("acc", 0.6))
    write_events(keras / "train", scalar_pb("epoch_loss", 0.31), start=LONG_AGO + 1)
    write_events(keras / "validation", scalar_pb("epoch_loss", 0.4), start=LONG_AGO + 2)
    study = read(tmp_path)
    assert column(study, "title") == ["torch", "keras"]
    assert repr(study.trials[0].params) == "{'ema': True, 'n': 8}"
    assert column(study, "results") == [
        {"loss": 2, "score": 0.7, "acc/val": 0.6},
        {"train/epoch_loss": 0.31, "validation/epoch_loss": 0.4},
    ]
    assert read(keras).trials == study.trials[1:]


def test_one_writer_with_many_sets_of_hyperparameters(tmp_path):
    write_events(tmp_path)
    for n in (1, 2):
        write_events(tmp_path / f"170000000{n}.5", hparams_pb({"n": n}), simple("score", n))
    study = read(tmp_path)
    assert column(study, "results") == [{"score": 1}, {"score": 2}]
    assert column(study, "title") == ["", ""]


def test_runs_that_share_a_folder_are_remarked_on(tmp_path):
    for n in (1, 2):
        write_events(tmp_path, hparams_pb({"n": n}), simple("score", n), start=LONG_AGO + 999 * n)
    study = read(tmp_path)
    assert column(study, "results") == [{"score": 2}]
    assert "several runs" in study.remarks[0]


def test_the_host_is_left_behind_and_damage_is_a_remark(tmp_path):
    cut = write_events(tmp_path / f"Nov14_22-13-20_{HOST}-wide", simple("a", 1), simple("a", 2))
    cut.write_bytes(cut.read_bytes()[:-5])
    write_events(tmp_path / f"on-{HOST}").write_text("version of a large file that was not fetched")
    study = read(tmp_path)
    assert column(study, "title") == ["Nov14_22-13-20-wide"]
    assert column(study, "results") == [{"a": 1}]
    assert len(study.remarks) == 2
    assert "gpu7" not in repr([study, read(cut.parent)])
    with pytest.raises(InvalidInput, match="event files"):
        read(cut)


def test_events_that_still_come_are_a_running_trial(tmp_path):
    write_events(tmp_path / "a", *[simple("loss", 1)] * 5, start=time.time() - 310)
    write_events(tmp_path / "b", start=time.time() - 10)
    write_events(tmp_path / "c")
    assert column(read(tmp_path), "state") == ["failed", "running", "running"]


def test_events_name_the_extra_that_they_need(tmp_path, monkeypatch):
    write_events(tmp_path, simple("loss", 1))
    monkeypatch.delitem(
        sys.modules, "knoten.features.imports.trackers.parts.event_files", raising=False
    )
    monkeypatch.setitem(sys.modules, "tensorboard.compat.proto.event_pb2", None)
    with pytest.raises(KnotenError, match=r"\[tensorboard\]"):
        read(tmp_path)


def test_notes_and_other_folders_are_not_claimed(tmp_path):
    write(tmp_path / "vault", {"idea.md": "An idea."})
    write_events(tmp_path / "vault/files", simple("loss", 1))
    write(tmp_path / "vault/version_0", version(1, 0.5))
    write(tmp_path / "own/run", {"params.json": "{}", "result.json": '{"loss": 1}'})
    assert read_studies(Source(tmp_path / "vault")) is None
    assert read_studies(Source(tmp_path / "own")) is None


def ray_trial(experiment, number, *losses, tail="", **files):
    key = f"ab123_0000{number}"
    own = {
        "trial_id": key,
        "done": False,
        "timestamp": LONG_AGO,
        "time_this_iter_s": 1,
        "pid": 4,
        "hostname": HOST,
    }
    config = {"net": {"lr": number}}
    reports = [own | {"eval": {"loss": loss}, "config": config} for loss in losses]
    result = "".join(json.dumps(report) + "\n" for report in reports) + tail
    folder = experiment / f"fit_{key}_{number}_lr={number}_2023-11-14_22-13-20"
    write(
        folder,
        {"params.json": json.dumps(config), "params.pkl": "no pickle", "result.json": result}
        | files,
    )
    return folder


def test_a_ray_experiment(tmp_path):
    experiment = tmp_path / "tune-lr"
    write_events(ray_trial(experiment, 0, 0.1, 0.5), simple("ray/tune/loss", 1))
    ray_trial(experiment, 1, 0.4, tail='{"eval": {"loss": 0.01}')
    ray_trial(experiment, 2, **{"error.txt": "Traceback"})
    ray_trial(experiment, 3, tail="no JSON\n")
    study = read(experiment)
    assert (study.tracker, study.name) == ("Ray Tune", "tune-lr")
    assert column(study, "key") == ["ab123_00000", "ab123_00001", "ab123_00002"]
    assert column(study, "state") == ["finished", "finished", "failed"]
    assert column(study, "params") == [{"net/lr": 0}, {"net/lr": 1}, {"net/lr": 2}]
    assert column(study, "results") == [{"eval/loss": 0.5}, {"eval/loss": 0.4}, {}]
    assert "ab123_00003" in study.remarks[0]

    snapshot = {"trial_data": [[json.dumps({"trial_id": "ab123_00001", "status": "PAUSED"}), "{}"]]}
    write(experiment, {"experiment_state-2023-11-14_22-13-20.json": json.dumps(snapshot)})
    assert column(read(experiment), "state") == ["finished", "running", "failed"]

    shutil.copytree(experiment, tmp_path / "tune-wd")
    assert [study.name for study in read_studies(Source(tmp_path))] == ["tune-lr", "tune-wd"]
