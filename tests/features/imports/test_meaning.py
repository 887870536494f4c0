"""What a log's columns, words and zeros are taken to mean."""

import json
import os
import pty
import shlex
import subprocess
import sys

import pytest

from knoten import OpenQuestions
from knoten.features.imports.meaning.names import kind_of, natural_goal
from knoten.features.imports.meaning.statuses import StatusWords
from tests.lab import files


def load(lab, text, *flags, name="night.csv"):
    return lab.cli("import", lab.write(name, text), *flags)


def fates(lab):
    rows = lab.graph.index(types="run", limit=100).nodes
    return "".join(row.status[0] for row in sorted(rows, key=lambda row: row.run.step))


def runs(lab):
    return sorted(
        lab.graph.index(types="run", limit=100, with_results=True).nodes, key=lambda r: r.run.step
    )


@pytest.mark.parametrize(
    ("text", "metric", "goal", "expected"),
    [
        # The metric is not the first column of numbers.
        ("iter,seed,minutes,val_loss,note\n1,0,5,0.9,a\n2,0,6,0.8,b\n3,0,4,0.85,c", "val_loss", "min", "kkd"),
        ("train_loss,val_loss,title\n0.9,1.0,a\n0.5,1.1,b\n0.7,0.9,c", "val_loss", "min", "kdk"),
        ("val_loss,val_acc,title\n0.9,0.5,a\n0.5,0.7,b\n0.7,0.6,c", "val_loss", "min", "kkd"),
        ("top1_error,title\n0.3,a\n0.2,b", "top1_error", "min", "kk"),
        ("neg_mean_squared_error,title\n-3.5,a\n-2.5,b", "neg_mean_squared_error", "max", "kk"),
        (
            "commit,spent,grip,status,description\na1b2c3d,10,5,keep,a\nb1b2c3d,20,4,discard,b\nc1b2c3d,30,7,keep,c\n"
            "d1b2c3d,40,6,discard,d\ne1b2c3d,50,3,discard,e\nf1b2c3d,60,9,keep,f",
            "grip", "max", "kdkddk",
        ),
        ("commit,best_so_far,grip,status,idea\na1b2c3d,5,5,keep,a\nb1b2c3d,5,4,discard,b\nc1b2c3d,7,7,keep,c", "grip", "max", "kdk"),
        # A time is the metric of a loop that makes something quicker.
        ("commit,runtime_s,accuracy,status,description\na1b2c3d,9,0.9,keep,a\nb1b2c3d,7,0.9,keep,b\nc1b2c3d,8,0.91,discard,c", "runtime_s", "min", "kkd"),
        # One simplification that was kept does not turn a loss round.
        ("loss,status,description\n1.0,keep,a\n1.01,keep,simpler", "loss", "min", "kk"),
        ("loss,status,description\n1.0,baseline,a\n0.9,ok,b\n0.95,ok,c\n,failed,d", "loss", "min", "kkdc"),
        ("loss,status,description\n1.0,keep,a\n0.9,,b\n0.95,discard,c\n,,being run", "loss", "min", "kkd"),
        ("loss,status,description\n1.0,keep,a\n,running,b\n0.9,keep,c", "loss", "min", "kk"),
        ("loss,status,kept,description\n1.0,ok,yes,a\n0.9,ok,no,too complex\n0.8,ok,yes,c", "loss", "min", "kdk"),
        ("loss,result,what\n1.0,✅,a\n1.1,❌ worse,b\n,💥,c", "loss", "min", "kdc"),
        ("latency_us,correctness,title\n100,PASS,a\n12,FAIL,b\n85,PASS,c", "latency_us", "min", "kdk"),
        ("rmse,title\n0.52,a\n-1,b\n0.45,c", "rmse", "min", "kck"),
        ("lr,value_loss,episodic_return\n0.1,5.1,100.5\n0.2,42.7,480.2\n0.3,1.2,21.3", "episodic_return", "max", "kkd"),
        ("loss,状态,title\n1.0,保留,a\n0.9,丢弃,b", "loss", "min", "kd"),
        ("passed,rss_mb,status,title\n110/200,5,keep,a\n60/100,5,keep,b\n90/200,4,discard,c", "passed", "max", "kkd"),
        ("wall_time,status,title\n4:20,keep,a\n3:59,keep,b\n1:00:05,discard,c", "wall_time", "min", "kkd"),
        ("accuracy,title\n0.81,a\n84.5%,b\n0.872,c", "accuracy", "max", "kkk"),
        ("loss,title\nnp.float64(1.08),a\ntensor(1.05),b", "loss", "min", "kk"),
        # A spreadsheet has sorted them.
        ("run,grip,status,title\n3,9,keep,c\n4,8,discard,d\n2,7,keep,b\n1,5,keep,a", "grip", "max", "kkkd"),
        ("grip,status,title\n9,keep,c\n8,discard,d\n7,keep,b\n5,keep,baseline", "grip", "max", "kkkd"),
        ("run,loss,title\n3,0.7,c\n1,0.8,a\n2,0.9,b", "loss", "min", "kdk"),
        ("date,loss,status,title\n2026-01-03,0.7,keep,c\n2026-01-02,0.9,discard,b\n2026-01-01,0.8,keep,a", "loss", "min", "kdk"),
    ],
)  # fmt: skip
def test_an_ordinary_log_needs_no_flag(lab, text, metric, goal, expected):
    ran = load(lab, text, "--json")
    (series,) = ran.json["series"]
    assert (series["metric"], series["goal"], fates(lab)) == (metric, goal, expected)
    (again,) = load(lab, text, "--json").json["series"]
    assert (again["known"], again["changed_rows"], again["gone"]) == (len(expected), [], [])


@pytest.mark.parametrize(
    ("word", "meaning"),
    [
        ("KEEP (smaller)", "kept"), ("✅ keep", "kept"), ("keep*", "kept"), ("new_best", "kept"),
        ("not kept", "discarded"), ("no-improvement", "discarded"), ("checks_failed", "discarded"),
        ("discard: too slow", "discarded"), ("discard_oom", "crashed"), ("Timed out", "crashed"),
        ("FINISHED", "finished"), ("in progress", "running"),
        ("baseline_failed", None), ("near-best", None), ("1", None), ("parked", None),
    ],
)  # fmt: skip
def test_everyday_status_words(word, meaning):
    assert StatusWords({}).meaning(word) == meaning


def test_what_names_say():
    never = [
        "iter",
        "Trial ID",
        "global_step",
        "pid",
        "timestamp",
        "lr",
        "loss_weight",
        "params_depth",
    ]
    assert {kind_of(name) for name in never} == {"bookkeeping", "parameter"}
    doubtful = ["score", "value", "grain", "error_reduction", "memory_gb"]
    assert {natural_goal(name) for name in doubtful} == {None}


def test_a_grid_becomes_a_sweep_with_titles_of_what_varies(lab):
    ran = load(
        lab,
        "optimizer,lr,trees,folds,val_loss\nadam,0.1,50,5,0.912\nsgd,0.01,50,5,0.834\nadam,0.01,200,5,0.871",
    )
    assert "no keep decision" in ran.out
    assert ran.out.endswith("Next: knoten digest --series night\n")
    second = runs(lab)[1]
    assert (second.title, second.results, second.run.built_on) == (
        "optimizer=sgd, lr=0.01, trees=50",
        {"val_loss": 0.834},
        None,
    )
    assert second.run.params == {"optimizer": "sgd", "lr": 0.01, "trees": 50, "folds": 5}
    assert {each.name for each in lab.graph.digest().parameters} >= {"optimizer", "lr", "trees"}


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("loss,status,title\n3.1,keep,a\n0,discard,b\n2.9,keep,c", [3.1, None, 2.9]),
        ("loss,title\n3.1,a\n0.000,b\n2.9,c", [3.1, None, 2.9]),
        ("loss,status,title\n0.0,keep,placeholder\n3.1,keep,a\n2.9,keep,b", [None, 3.1, 2.9]),
        (
            "accuracy,memory_gb,status,title\n0.5,7,keep,a\n0,0,discard,b\n0.6,7,keep,c",
            [0.5, None, 0.6],
        ),
        (
            "accuracy,memory_gb,status,title\n0.5,7,keep,a\n0,7,discard,b\n0.6,7,keep,c",
            [0.5, 0, 0.6],
        ),
        ("errors,title\n14,a\n6,b\n0,c", [14, 6, 0]),
        ("errors,status,title\n14,keep,a\n0,keep,b\n0,discard,c", [14, 0, 0]),
    ],
)
def test_a_zero_is_a_result_only_if_it_was_measured(lab, text, values):
    ran = load(lab, text)
    assert [row.run.value for row in runs(lab)] == values
    assert ("taken for a run that was stopped" in ran.out) == (None in values)


def test_a_word_in_the_metric_s_column_is_named_and_kept(lab):
    ran = load(lab, "loss,status,title\n1,keep,a\nfast,discard,b\n0.5,keep,c")
    assert "line 3: loss is no number" in ran.out
    assert "logged:\n  loss: fast\n" in lab.text(runs(lab)[1].id)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("accuracy,dataset,title\n0.9,digits,a\n0.6,photos,b", "different dataset"),
        ("commit,loss,status,title\na1b2c3d,2,keep,a\nb1b2c3d,1,keep,b\nb1b2c3d,1,reverted,it leaked", "line 4 discards"),
        ("loss,title\n1,run with api_key=abc123", "line 2 may hold a token"),
    ],
)  # fmt: skip
def test_what_may_mislead_is_said(lab, text, says):
    assert says in load(lab, text).out


OPEN = "grain,status,title\n4,ok,a\n5,it's odd,b\n3,meh,c\n"


def test_all_that_is_open_is_asked_once_and_the_series_remembers(lab):
    before = files(lab.root)
    log = lab.write("my night.csv", OPEN)
    refusal = lab.cli("import", log, "--json").json
    assert [each["guess"] for each in refusal["questions"]] == ["finished", "finished", "grain:max"]
    assert files(lab.root).keys() - before.keys() == {"my night.csv"}
    words = shlex.split(refusal["command"])
    assert lab.cli(*words[words.index("import") :]).code == 0
    assert (load(lab, OPEN + "6,meh,d\n", name="my night.csv").code, fates(lab)) == (0, "kkdk")


def test_python_gets_the_questions_too(lab):
    with pytest.raises(OpenQuestions, match="3 questions are open") as caught:
        lab.graph.import_file(lab.write("night.csv", OPEN))
    assert caught.value.command.endswith("--metric grain:max")


def test_a_person_at_a_terminal_is_asked(lab):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"crashed\n\nmin\n")
    command = [
        sys.executable,
        "-m",
        "knoten",
        "-C",
        lab.root,
        "import",
        lab.write("night.csv", OPEN),
    ]
    subprocess.run(
        command, stdin=terminal, stderr=terminal, stdout=subprocess.DEVNULL, check=True, timeout=60
    )
    shown = os.read(keyboard, 4096).decode()
    os.close(keyboard), os.close(terminal)
    assert ("higher (max) grain" in shown, fates(lab)) == (True, "kck")


def test_chosen_columns_are_remembered(lab):
    text = "loss,fate,description,why\n1,keep,a,first reason\n"
    load(lab, text, "--title-column", "why")
    load(lab, text + "2,discard,b,second reason\n")
    assert [row.title for row in runs(lab)] == ["first reason", "second reason"]


def test_a_log_without_a_header_takes_the_name_that_is_given(lab):
    text = "a1b2c3d\t64\t1.5\tkeep\tplain loops\nb1b2c3d\t64\t2.5\tkeep\tswap the loops\n"
    load(lab, text, "--metric", "gflops:max", name="night.tsv")
    load(lab, text + "c1b2c3d\t64\t3.5\tkeep\ttile the loops\n", name="night.tsv")
    assert (lab.graph.metric("gflops").best.value, fates(lab)) == (3.5, "kkk")


def test_a_headline_is_never_a_side_result(lab):
    def config(name):
        return {"type": "config", "metricName": name, "bestDirection": "higher"}

    def row(value, **side):
        return {"metric": value, "metrics": side, "status": "keep", "description": f"got {value}"}

    lines = [
        config("speed"),
        row(5, quality=90),
        config("quality"),
        row(40),
        row(60),
        config("speed"),
        row(4, quality=99),
    ]
    load(lab, "\n".join(map(json.dumps, lines)), name="night.jsonl")
    assert {each.name: each.best for each in lab.graph.metric().metrics} == {
        "speed": 4,
        "quality": 60,
    }


def test_a_stranger_s_log_is_digested_and_nothing_is_written(tmp_path):
    (tmp_path / "results.tsv").write_text(
        "grain\tdescription\n4\tbase\n5\tlr 0.1 to 0.2\n3\tlr 0.2 to 0.4\n"
    )
    (tmp_path / "tmp").mkdir()
    places = {
        "HOME": str(tmp_path),
        "TMPDIR": str(tmp_path / "tmp"),
        "KNOTEN_CACHE_DIR": str(tmp_path / "cache"),
    }

    def run(*words):
        return subprocess.run(
            [sys.executable, "-m", *words],
            cwd=tmp_path,
            env=os.environ | places,
            capture_output=True,
            text=True,
        )

    refused = run("knoten", "digest", "results.tsv")
    assert refused.stderr.endswith("knoten digest results.tsv --metric grain:max\n")
    shown = run("knoten", "digest", "results.tsv", "--metric", "grain:max").stdout
    assert "lr: best 0.2" in shown
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["results.tsv", "tmp"]
    for command in shown.rpartition("runs: ")[2].split("&&"):
        assert run(*shlex.split(command)).returncode == 0
