import os
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.lab import cli, files, git, run

LOSS = ["--metric", "loss:min", "--capture", r"loss=^loss: (\S+)"]
TRAIN = ["--", "python", "train.py"]


def writing(results):
    return ["--", "sh", "-c", f"echo '{results}' > $KNOTEN_RESULTS"]


def last_line(ran):
    return ran.out.splitlines()[-1].split(" ", 1)


def test_a_series_remembers_its_metric_and_judges_each_run(code, monkeypatch):
    monkeypatch.setenv("SECRET", "hunter2")
    assert last_line(cli("run", *LOSS, *TRAIN))[1] == "kept loss 1.0"
    told = []
    for loss in (1.5, 1.0, 0.75, "sys.exit(3)", "float('nan')"):
        code.set_loss(loss)
        told.append((ran := cli("run", *TRAIN)).code)
        told.append(last_line(ran)[1])
    assert told == [
        *(
            0,
            "discarded loss 1.5 (+0.5)",
            0,
            "discarded loss 1.0 (+0.0)",
            0,
            "kept loss 0.75 (-0.25)",
        ),
        *(3, "crashed exit code 3", 0, "crashed loss: .nan"),
    ]
    node = code.graph.show(code.graph.metric("loss").best.id)
    assert (node.run.series, node.run.step, node.repro["commit"]) == (
        "main",
        4,
        code.git("rev-parse", "HEAD"),
    )
    assert (node.repro["cmd"], node.repro["cwd"], "loss: 0.75" in node.body) == (
        "python train.py",
        ".",
        True,
    )
    assert not any(b"hunter2" in data for data in files(code.graph.root).values())
    assert (code.graph.query("warmup").total, code.graph.validate().valid) == (0, True)
    assert list(code.graph.root.glob(".knoten.draft*")) == []


EDITS_FIRST = r"""
for loss in 1.0 2.1 0.5 2.2; do
    sed -i "s/^LOSS.*/LOSS = $loss/" train.py; echo "$loss" > "new-$loss.py"
    if knoten run "$@" -- python train.py | tail -1 | grep -q ' kept '
    then git add -A; git commit -qm "Try $loss"; else git reset -q --hard; git clean -qfdx; fi
done
"""
COMMITS_FIRST = r"""
for loss in 1.0 3.1 0.5 3.2; do
    sed -i "s/^LOSS.*/LOSS = $loss/" train.py; git commit -qam "Try $loss" --allow-empty
    knoten run "$@" -- python train.py | tail -1 | grep -q ' kept ' || git reset -q --hard HEAD~1
done
"""


def test_two_loops_at_once_keep_every_failed_diff(code, tmp_path):
    loops = {"edits": EDITS_FIRST, "commits": COMMITS_FIRST}
    for name in loops:
        code.git("worktree", "add", "-q", "-b", name, tmp_path / name)
    with ThreadPoolExecutor() as pool:
        ran = pool.map(
            lambda n: run("bash", "-ec", loops[n], "loop", *LOSS, cwd=tmp_path / n), loops
        )
        # On a busy machine one loop may outwait the other's lock on the cache, and say so.
        said = [(each.code, re.sub(r".* locked the cache .*\n", "", each.err)) for each in ran]
        assert said == [(0, "")] * 2
    code.git("reflog", "expire", "--expire=now", "--all")
    code.git("gc", "-q", "--prune=now")
    failed = [code.graph.show(row.id) for row in code.graph.index(statuses="discarded").nodes]
    assert [node.results["loss"] for node in failed] == [3.1, 3.2, 2.1, 2.2]
    assert failed[0].title == "Try 3.1"
    assert code.run("git", "cat-file", "-e", failed[0].repro["commit"]).code != 0
    for node in failed:
        code.git("checkout", "-qf", "--detach", node.repro.get("diff_base") or node.repro["commit"])
        code.git("clean", "-qfd")
        code.git("apply", code.graph.root / node.attachments[0])
        assert code.run("python", "train.py").out.endswith(f"loss: {node.results['loss']}\n")
    assert (code.root / "new-2.2.py").exists()


def test_the_diff_holds_new_text_within_a_limit_and_leaves_the_index_alone(code):
    code.write(".git/info/exclude", "/memory/\n*.log\n")
    for name, content in {
        "a b*.py": "x\n",
        "big.txt": "x\n" * 600_000,
        "w.bin": b"\0",
        "x.log": "x",
        ".env": "K=1",
    }.items():
        code.write(name, content)
    code.git("config", "diff.noprefix", "true")
    before = code.git("status", "-s")
    node = code.graph.show(code.graph.run(["true"]).node)
    diff = (code.graph.root / node.attachments[0]).read_text()
    assert (diff.count("diff --git"), "b/a b*.py" in diff, node.repro["left_out"]) == (
        1,
        True,
        [".env", "big.txt"],
    )
    assert code.git("status", "-s") == before


def test_a_graph_in_the_code_s_repository_is_not_in_the_diff(lab):
    lab.save()
    for _ in range(2):
        assert lab.graph.show(lab.graph.run("true", folder=lab.root).node).attachments is None


def test_an_experiment_stays_open_after_a_crash_and_is_completed_later(code):
    code.graph.commit("exp", type="experiment", status="open", title="Planned")
    code.set_loss("1 / 0")
    assert cli("run", "exp", *LOSS[2:], *TRAIN).code == 1
    assert code.graph.show("exp").verdict == "open"
    code.set_loss(0.5)
    assert last_line(cli("run", "exp", "--result", "n=3", *TRAIN)) == [
        "exp",
        "alive n: 3, loss: 0.5",
    ]
    node = code.graph.show("exp")
    assert ("ZeroDivisionError" in node.body, len(node.attachments), node.repro["diff"]) == (
        True,
        2,
        "code-2.diff",
    )
    assert "knoten rerun exp" in cli("run", "exp", *TRAIN).err


@pytest.mark.parametrize(
    ("flags", "says"),
    [
        (["--link", "prov:used=nothing"], "dangling-edge"),
        (["--capture", "a=("], "malformed"),
        (["--metric", "loss"], "loss:min"),
        (["Bad Id"], "not a valid id"),
        (["e", "--status", "dead"], "--field cause=... -- touch ran"),
    ],
)
def test_what_can_be_judged_beforehand_stops_the_command(code, flags, says):
    before = files(code.root)
    ran = cli("run", *flags, "--", "touch", "ran")
    assert (ran.code, says in ran.err, files(code.root)) == (1, True, before)


def test_a_command_that_does_not_exist_files_nothing(code):
    before = files(code.root)
    assert "cannot run pyhton" in cli("run", "--", "pyhton").err
    assert (files(code.root), cli("run", "python", "train.py").code) == (before, 2)


def test_a_record_that_is_refused_afterwards_is_kept_as_a_draft(code):
    with open(code.graph.root / "graph.yaml", "a") as config:
        config.write(
            "  - {id: enough, when_type: experiment, when_status: alive, require_expr: n >= 30}\n"
        )
    code.set_loss(2)
    ran = cli("run", "e", "--json", *writing('{"n": 3}'))
    draft = Path(ran.json["draft"])
    assert (ran.code, ran.json["violations"][0]["rule"]) == (1, "enough")
    (draft / "node.md").write_text((draft / "node.md").read_text().replace("alive", "open"))
    assert code.run("sh", "-ec", ran.json["hint"].split("\n", 2)[2]).code == 0
    assert (code.graph.show("e").results, code.graph.validate().valid) == ({"n": 3}, True)


@pytest.mark.parametrize("results", ["[1]", "{broken", '{"a\\\\nb": {"c": [null, "```"]}, "": 1}'])
def test_odd_results_lose_nothing(code, results):
    ran = cli("run", *writing(results))
    assert (ran.code, code.graph.validate().valid) == (0, True)
    node = code.graph.show(last_line(ran)[0])
    assert node.results or results in node.body


@pytest.mark.parametrize(
    ("number", "group"), [(signal.SIGINT, True), (signal.SIGINT, False), (signal.SIGTERM, False)]
)
def test_output_streams_no_lock_is_held_and_an_interruption_is_recorded(code, number, group):
    script = "import time; print('started'); time.sleep(60)"
    with subprocess.Popen(
        ["knoten", "run", "--", sys.executable, "-c", script],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert process.stdout.readline() == b"started\n"
        code.graph.commit("meanwhile", type="idea", status="open")
        (os.killpg if group else os.kill)(process.pid, number)
        node = code.graph.show(process.stdout.read().split(b"\n")[-2].split()[0].decode())
    assert (process.returncode, node.verdict, node.repro["interrupted"]) == (
        128 + number,
        "crashed",
        True,
    )


def test_the_last_match_counts_through_colours_and_progress_bars(code):
    script = r"printf 'loss: 9\rloss: \033[1m8\033[0m\r\n\377' >&2"
    ran = cli("run", "--json", *LOSS, "--", "sh", "-c", script)
    assert ran.json["results"] == {"loss": 8}
    assert "```text\nloss: 8\n" in code.graph.show(ran.json["node"]).body


def test_runs_of_two_clones_on_one_branch_both_survive(lab, tmp_path):
    lab.save()
    git(tmp_path, "clone", "-q", lab.root, "other")
    for folder in (lab.root, tmp_path / "other"):
        assert run("knoten", "run", "--", "true", cwd=folder).code == 0
        assert run("sh", "-c", "git add nodes; git commit -qm Run", cwd=folder).code == 0
    git(tmp_path / "other", "pull", "-q", "--rebase")
    assert len(list((tmp_path / "other/nodes").iterdir())) == 2


def test_a_slip_in_one_run_s_flags_does_not_turn_the_series(code):
    cli("run", *LOSS, *TRAIN)
    assert "the goal for loss is min" in cli("run", "--metric", "loss:max", *TRAIN).err
    assert "matches --capture 'loss=LOSS'" in cli("run", "--capture", "loss=LOSS", *TRAIN).out
    assert last_line(cli("run", *TRAIN))[1].startswith("discarded")


@pytest.mark.parametrize("name", [[], ["e"]])
def test_what_was_measured_wins_over_what_was_typed(code, name):
    ran = cli("run", *name, "--json", "--result", "n=30", "--result", "k=1", *writing('{"n": 3}'))
    assert (ran.json["results"], "n was given as 30" in str(ran.json["notes"])) == (
        {"n": 3, "k": 1},
        True,
    )


def test_a_run_that_is_killed_outright_leaves_its_diff_and_the_frontier_says_so(code):
    code.set_loss(7)
    assert code.run("knoten", "run", "--", "sh", "-c", "kill -9 $PPID").code == -signal.SIGKILL
    (draft,) = code.graph.frontier().drafts
    assert "+LOSS = 7" in (code.graph.root / draft / "code.diff").read_text()


def test_an_experiment_takes_over_the_captures_of_the_series(code):
    cli("run", *LOSS, *TRAIN)
    assert cli("run", "exp", "--json", *TRAIN).json["results"] == {"loss": 1.0}


@pytest.mark.parametrize("shape", ["page", "fragment", "branded"])
@pytest.mark.parametrize("name", ["knoten.html", "other.html"])
def test_the_page_is_no_code(code, name, shape):
    cli("viz", "-o", name, "--shape", shape)
    assert (code.root / name).exists()
    assert code.graph.tried().is_empty
    assert code.graph.show(code.graph.run("true").node).attachments is None


def test_a_page_that_was_committed_is_no_code_either(code, filed):
    first = code.graph.run("python train.py", metric="loss:min", capture={"loss": r"loss: (\S+)"})
    cli("viz", "-o", "other.html")
    code.git("add", "other.html")
    code.git("commit", "-m", "Add the page")
    assert code.graph.rerun(first.node, yes=True).supports
    cli("viz", "-o", "other.html")
    code.set_loss(0.5)
    node, diff = filed("python train.py")
    assert ("train.py" in diff, "other.html" in diff + node.body) == (True, False)


def test_a_site_that_holds_a_page_is_code(code, filed):
    fragment = code.graph.viz(shape="fragment").html
    code.write("index.html", f"<!doctype html>\n<body>\n{fragment}</body>\n")
    assert "b/index.html" in filed()[1]


def test_a_claim_that_goes_alive_with_its_criterion_undecided_is_pointed_out(code):
    code.graph.commit("h", type="hypothesis", status="open", fields={"kill_if": "loss > 1"})
    assert "no result decides" in code.graph.update("h", status="alive").notes[0]
    assert code.graph.update("h", tags=["later"]).notes == []
