"""`run --seeds` files one run with the mean, and `rerun --seeds` checks it with fresh ones."""

import json
from pathlib import Path

import pytest

from knoten import InvalidInput, NotRerun
from knoten.features.runs.command.means import mean, mean_results
from knoten.features.runs.command.seeds import with_seed
from knoten.features.runs.spread import student_t
from tests.lab import cli

GIVE = "cp ../given/{seed}.json $KNOTEN_RESULTS && echo seed $KNOTEN_SEED"


@pytest.fixture
def give(code):
    """Sets what the command `GIVE` gives for these seeds. A number is the loss."""

    def write(*results, first=0):
        for seed, each in enumerate(results, first):
            given = each if isinstance(each, dict) else {"loss": each}
            code.write(f"../given/{seed}.json", json.dumps(given))

    return write


@pytest.fixture
def seeded(code, give):
    """Files a run, or the experiment `id`, whose seeds give these results."""

    def file(*results, id=None, **options):
        give(*results)
        options |= {} if id else {"metric": "loss:min"}
        return code.graph.run(GIVE, id, seeds=len(results), **options)

    return file


def own(code, node_id):
    return code.graph.show(node_id).frontmatter.get("knoten", {})


def losses(code, node_id):
    return {each["seed"]: each["results"]["loss"] for each in own(code, node_id)["seeds"]}


def test_one_run_holds_each_seed_and_their_mean(code, seeded):
    ran = seeded(0.1, 0.2, 0.6)
    node = code.graph.show(ran.node)
    assert (ran.node_status, ran.results, ran.run.seeds) == ("kept", {"loss": 0.3}, 3)
    assert losses(code, ran.node) == {0: 0.1, 1: 0.2, 2: 0.6}
    assert (node.repro["cmd"], "seed 2" in node.body, "seed 1" in node.body) == (GIVE, True, False)
    assert "loss is the mean of 3 seeds, which gave 0.1 to 0.6." in ran.notes
    assert [row.id for row in code.graph.index(types=["run"]).nodes] == [ran.node]


def test_the_seeds_teach_the_noise_that_marks_the_next_run(code, seeded):
    seeded(1.0, 1.1, 1.2)
    code.set_loss(1.05)
    ran = cli("run", "--capture", r"loss=loss: (\S+)", "--", "python", "train.py")
    assert ran.out.endswith(" kept loss 1.05 (-0.05) within noise\n")


def test_the_command_line_fills_arguments_and_the_variable(code):
    script = 'echo "loss: $1$KNOTEN_SEED"'
    flags = ["--seeds", "2", "--metric", "loss:min", "--capture", r"loss=loss: (\S+)"]
    ran = cli("run", *flags, "--", "sh", "-c", script, "sh", "{seed}.")
    assert ran.out.startswith("loss: 0.0\nloss: 1.1\n")
    assert ran.out.endswith(" kept loss 0.55\n")


@pytest.mark.parametrize(
    ("line", "filled"),
    [
        ("--seed={seed} out/{seed}{seed}", "--seed=7 out/77"),
        ('{"seed":{seed}}', '{"seed":7}'),
        ("${seed} {{seed}} {seeds} {} {0} {seed:02}", "${seed} {{seed}} {seeds} {} {0} {seed:02}"),
    ],
)
def test_nothing_else_in_braces_is_touched(line, filled):
    assert (with_seed(line, 7), with_seed(["x", line], 7)) == (filled, ["x", filled])


def test_without_seeds_the_braces_stay_and_a_failure_says_so(code):
    ran = cli("run", "--", "sh", "-c", "echo {seed}$KNOTEN_SEED")
    assert (ran.out.startswith("{seed}\n"), "--seeds" in ran.out) == (True, False)
    assert "give --seeds 1" in cli("run", "--", "sh", "-c", "exit {seed}").out


@pytest.mark.parametrize("count", [0, -1, 2.0, True, "3", 1001])
def test_a_bad_count_runs_nothing(code, count):
    with pytest.raises(InvalidInput, match="seeds"):
        code.graph.run("touch ran", seeds=count)
    assert not (code.root / "ran").exists()


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([0.1, 0.2], "0.15"),
        ([0.1, 0.1, 0.7], "0.3"),
        ([0.9, 0.9, 1.0], "0.933333"),
        ([0.997912, 0.997913, 0.997913], "0.99791267"),
        ([0.30000000000000004, 0.1], "0.2"),
        ([2, 4], "3"),
        ([1, 2], "1.5"),
        ([1e308, 1.5e308], "1.25e+308"),
        ([-1e-9, 1e-9], "0.0"),
    ],
)
def test_a_mean_is_as_on_paper(values, expected):
    assert repr(mean(values)) == expected


def test_what_has_no_mean_is_kept_only_if_all_agree():
    one = {"gpu": "A", "none": None, "ok": True, "curve": [1, 2], "steps": [1], "only": 1,
           "val": {"acc": 0.5, "file": "a"}, "folds": [{"acc": 1}], "nan": float("nan")}  # fmt: skip
    other = {"gpu": "A", "none": None, "ok": False, "curve": [3, 2], "steps": [1, 2],
             "val": {"acc": 0.7, "file": "b"}, "folds": [{"acc": 2}], "nan": 1}  # fmt: skip
    assert mean_results([one, other]) == (
        {"gpu": "A", "none": None, "curve": [2, 2], "val": {"acc": 0.6}, "folds": [{"acc": 1.5}]},
        ["ok", "steps", "only", "val.file", "nan"],
    )


def test_a_nested_metric_is_averaged_and_teaches_the_noise(code, give):
    give({"val": {"acc": 0.5}, "file": "a"}, {"val": {"acc": 0.7}, "file": "b"})
    ran = code.graph.run(GIVE, seeds=2, metric="val.acc:max")
    assert (ran.results, ran.run.seeds) == ({"val": {"acc": 0.6}, "val.acc": 0.6}, 2)
    assert "These differ between seeds and have no mean: file" in ran.notes


def test_large_results_are_kept_once_and_not_for_each_seed(code, seeded):
    ran = seeded(*({"loss": loss, "log": "x" * 600_000} for loss in (1, 2)))
    assert own(code, ran.node)["seeds"][1] == {"seed": 1, "results": {"loss": 2}}
    assert len(ran.results["log"]) == 600_000


@pytest.mark.parametrize("id", [None, "exp"])
def test_a_command_that_ignores_its_seed_is_remarked_on(seeded, id):
    ran = seeded({"loss": 0, "seed": 0}, {"loss": 0, "seed": 1}, id=id)
    assert "seems to ignore its seed" in str(ran.notes)


@pytest.mark.parametrize("second", [{}, {"loss": float("nan")}, None])
def test_a_seed_that_fails_or_lacks_the_metric_is_the_last(code, give, second):
    give(0.5, *([] if second is None else [second, 0.4]))
    ran = code.graph.run(f"touch ../ran{{seed}}; {GIVE}", seeds=3, metric="loss:min")
    assert (ran.node_status, ran.run.value, losses(code, ran.node)) == ("crashed", None, {0: 0.5})
    assert not Path("../ran2").exists()
    assert ("Seed 1 " in str(ran.notes), "1 of 3 seeds done" in str(ran.notes)) == (True, True)
    with pytest.raises(InvalidInput, match="to compare"):
        code.graph.rerun(ran.node, yes=True)


def test_a_later_seed_that_cannot_start_loses_nothing(code):
    code.write("../job0", "#!/bin/sh\necho loss 3\n").chmod(0o755)
    ran = code.graph.run(["../job{seed}"], seeds=2, capture={"loss": r"loss (\d)"})
    assert (ran.node_status, ran.exit_code, losses(code, ran.node)) == ("crashed", 127, {0: 3})


@pytest.mark.parametrize("count", [None, 1])
def test_an_experiment_stays_open_and_its_next_attempt_replaces_the_seeds(code, give, count):
    give(1, 2)
    failed = code.graph.run(GIVE, "exp", seeds=3)
    assert (failed.node_status, failed.results, losses(code, "exp")) == ("open", {}, {0: 1, 1: 2})
    done = code.graph.run(GIVE.replace("{seed}", "0"), "exp", seeds=count)
    assert (done.node_status, len(own(code, "exp").get("seeds", []))) == ("alive", count or 0)


def test_a_plain_rerun_repeats_the_seeds_and_wants_equal_means(code, seeded, give):
    ran = seeded(0.1, 0.2)
    again = code.graph.rerun(ran.node, yes=True)
    assert (again.supports, losses(code, again.node)) == (True, {0: 0.1, 1: 0.2})
    give(0.1, 0.21)
    assert not code.graph.rerun(ran.node, yes=True).supports


def test_fresh_seeds_are_never_used_twice_and_join_the_noise(code, seeded, give):
    ran = seeded(1.0, 1.2)
    give(1.1, 1.3, 0.9, 1.1, first=1000)
    used = [code.graph.rerun(ran.node, yes=True, seeds=2).seeds for _ in range(2)]
    assert used == [[1000, 1001], [1002, 1003]]
    assert sorted(code.graph.show(ran.node).run.reruns) == [0.9, 1.1, 1.1, 1.3]
    later = code.graph.run("""echo '{"loss": 2}' > $KNOTEN_RESULTS""")
    assert later.run.error == pytest.approx(0.02**0.5 * 1.5**0.5, rel=0.05)


@pytest.mark.parametrize(
    ("shift", "options", "flags", "exit_code"),
    [
        (0.22, {}, [], 0),  # Student's t allows 2.776 standard errors of 0.0816, or 0.227
        (0.23, {}, [], 1),
        (0.23, {}, ["--tolerance", "0.3"], 0),
        (0.01, {}, ["--tolerance", "0"], 1),
        (0.23, {"noise": 0.2}, [], 0),
        (0.02, {"noise": 0.01}, [], 1),
    ],
)
def test_fresh_means_agree_within_the_spread(seeded, give, shift, options, flags, exit_code):
    ran = seeded(0.9, 1.0, 1.1, **options)
    give(*(round(loss + shift, 2) for loss in (0.9, 1.0, 1.1)), first=1000)
    assert cli("rerun", ran.node, "--yes", "--seeds", "3", *flags).code == exit_code


@pytest.mark.parametrize(("id", "mark", "verdict"), [(None, "·", "supports"), ("exp", "✗", "challenges")])  # fmt: skip
def test_only_the_metric_decides_for_a_run_and_every_number_for_an_experiment(seeded, give, id, mark, verdict):  # fmt: skip
    def results(secs, first):
        return [{"loss": 1 + n, "secs": secs, "gpu": f"A{secs}", "seed": first + n} for n in (0, 1)]

    ran = seeded(*results(10, 0), id=id)
    give(*results(20, 1000), first=1000)
    lines = [" ".join(line.split()) for line in cli("rerun", ran.node, "-y", "--seeds", "2").out.splitlines()]  # fmt: skip
    assert lines[2:7] == [
        "✓ loss was 1.5 is 1.5 standard error 0.71",
        f"{mark} secs was 10 is 20",
        "· gpu was A10 is A20",
        "· seed was 0.5 is 1000.5 standard error 0.71",
        "seeds: 1000, 1001",
    ]
    assert lines[-1].split()[1] == verdict


def test_a_node_without_seeds_is_rerun_with_them(code, give):
    give(1.0)
    give(1.1, 1.2, first=1000)
    code.graph.run("cp ../given/${KNOTEN_SEED:-0}.json $KNOTEN_RESULTS", "exp")
    with pytest.raises(InvalidInput, match="one seed against one"):
        code.graph.rerun("exp", yes=True, seeds=1)
    again = code.graph.rerun("exp", yes=True, seeds=2)
    assert (again.supports, again.comparisons[0].now) == (True, 1.15)


@pytest.mark.parametrize(("second", "says"), [([], "exited with 1"), ([{}], "not every seed")])
def test_a_rerun_that_stops_at_a_seed_files_nothing(code, seeded, give, second, says):
    ran = seeded(1, 2)
    give(1, *second, first=1000)
    with pytest.raises(NotRerun, match=says) as caught:
        code.graph.rerun(ran.node, yes=True, seeds=2)
    assert ("Seed 1001" in caught.value.hint, code.graph.show(ran.node).backlinks) == (True, [])


def test_fresh_seeds_with_no_number_file_nothing(code, seeded, give):
    seeded({"gpu": "A"}, {"gpu": "A"}, id="exp")
    give({"gpu": "B"}, {"gpu": "B"}, first=1000)
    with pytest.raises(NotRerun, match="no result can be judged"):
        code.graph.rerun("exp", yes=True, seeds=2)


def test_only_a_rerun_of_other_code_is_marked_and_says_nothing_of_noise(code, seeded, give):
    ran = seeded(1, 2)
    give(1, 2, 30, 40, first=1000)
    same_code = code.graph.rerun(ran.node, yes=True, here=True, seeds=2)
    code.set_loss(3)
    assert "--seeds 2\n" in cli("rerun", ran.node, "--yes", "--seeds", "2").err
    other_code = code.graph.rerun(ran.node, yes=True, here=True, seeds=2)
    marks = [own(code, each.node).get("other_code") for each in (same_code, other_code)]
    assert (marks, code.graph.show(ran.node).run.reruns) == ([None, True], [1, 2])


def test_a_seed_that_is_no_integer_never_reaches_the_shell(lab):
    command = json.dumps("""echo '{"n": 1}' > $KNOTEN_RESULTS; : {seed}""")
    seeds = '{seeds: [{seed: "0; touch ran", results: {n: 1}}]}'
    lab.node("e", repro=f"{{cmd: {command}}}", results="{n: 1}", knoten=seeds)
    assert (lab.graph.rerun("e", yes=True).supports, (lab.root / "ran").exists()) == (True, False)


@pytest.mark.parametrize(("degrees", "t"), [(1, 12.706), (5, 2.571), (10, 2.228), (120, 1.980)])
def test_student_s_t_is_that_of_the_tables(degrees, t):
    assert student_t(degrees) == pytest.approx(t, abs=0.0035)
