import json

import pytest

from knoten import NotRerun
from tests.lab import cli

CAPTURE = {"loss": r"^loss: (\S+)"}


@pytest.fixture
def code(code):
    code.set_loss(2.0)
    code.write("helper.py", "x = 1\n")
    code.graph.run(["python", "train.py"], "exp", capture=CAPTURE, title="Measure the loss")
    return code


def test_every_experiment_and_run_of_the_example_is_reproduced(example):
    ids = [row.id for row in example.graph.index(types=["experiment", "run"]).nodes]
    reruns = [example.graph.rerun(node_id, yes=True) for node_id in ids]
    assert [(each.supports, each.unmeasured) for each in reruns] == [(True, [])] * 12
    assert example.broken() == []


def test_a_changed_input_is_challenged_wherever_the_original_is_shown(example):
    example.save()
    script = example.root / "attachments/source-testbed/tours.py"
    script.write_text(script.read_text().replace("STOPS = 100", "STOPS = 20"))
    before, record = example.text("exp-uncross"), example.graph.metric("length").best.id
    ran = example.cli("rerun", "exp-uncross", "--json", stdin="y\n")
    assert (ran.code, ran.json["supports"], example.text("exp-uncross")) == (1, False, before)
    assert example.graph.metric("length").best.id == record
    for line in ("show exp-uncross", "query 2-opt", "index", "frontier", "metric length", "diff HEAD",
                 "affected source-testbed"):  # fmt: skip
        assert "CHALLENGED" in example.cli(*line.split()).out, line
    example.graph.commit(
        "r", type="retraction", status="alive", links={"npx:retracts": ran.json["node"]}
    )
    assert not example.graph.show("exp-uncross").challenged


@pytest.mark.parametrize("answer", ["", "n\n"])
def test_nothing_runs_without_a_yes(lab, answer):
    lab.node("e", repro='{cmd: "touch ran #\\e[2K"}', results="{n: 1}")
    ran = lab.cli("rerun", "e", stdin=answer)
    assert (ran.code, "$ touch ran #\\x1b[2K" in ran.err, (lab.root / "ran").exists()) == (
        1,
        True,
        False,
    )


def test_the_same_code_is_recognised_even_once_it_is_committed(code):
    code.write("output.txt", "later")
    assert code.graph.rerun("exp", yes=True).supports
    (code.root / "output.txt").unlink()
    code.save()
    assert code.graph.rerun("exp", yes=True).supports


def test_other_code_is_refused_with_commands_that_restore_it(code):
    code.set_loss(2.01)
    with pytest.raises(NotRerun, match=r"differs .* train\.py") as caught:
        code.graph.rerun("exp", yes=True)
    script = "\n".join(caught.value.hint.split("\n")[1:-1])
    assert code.run("sh", "-ec", script, stdin="y\n").out.endswith("supports exp\n")
    codes = [cli("rerun", "exp", "--yes", "--here", *flags).code for flags in
             ([], ["--tolerance", "0.01"], ["--tolerance", "0.4%"], ["--tolerance", "0.5%"])]  # fmt: skip
    assert codes == [1, 0, 1, 0]
    with open(code.graph.root / "graph.yaml", "a") as config:
        config.write("metrics: {loss: {goal: min, tolerance: 0.02}}\n")
    assert code.graph.rerun("exp", yes=True, here=True).supports


@pytest.mark.parametrize(
    ("loss", "says"), [("1 / 0", "exited with 1"), ("sys.exit()", "gave none of loss")]
)
def test_a_command_that_measures_nothing_challenges_nothing(code, loss, says):
    code.set_loss(loss)
    with pytest.raises(NotRerun, match=says):
        code.graph.rerun("exp", yes=True, here=True)
    assert code.graph.show("exp").backlinks == []


def test_a_tolerance_may_name_a_result(code):
    code.graph.run("""echo "{\\"loss\\": 1, \\"secs\\": $$}" > $KNOTEN_RESULTS""", "timed")
    assert not code.graph.rerun("timed", yes=True, tolerance="loss=1e9").supports
    assert code.graph.rerun("timed", yes=True, tolerance="0, secs=1e9").supports
    assert "Did you mean 'secs'" in cli("rerun", "timed", "--tolerance", "sec=5%").err


@pytest.fixture
def again(code):
    """Files an experiment with one set of results, and reruns it with another."""

    def rerun(was, now, *flags):
        code.write("../given.json", json.dumps(was))
        code.graph.run("cp ../given.json $KNOTEN_RESULTS", "given")
        code.write("../given.json", json.dumps(now))
        return cli("rerun", "given", "--yes", *flags)

    return rerun


NESTED = {"val": {"acc": 0.5, "secs": 10}}


@pytest.mark.parametrize(
    ("tolerance", "exit_code"),
    [("1%, val.secs=50%", 0), ("val=50%", 0), ("val=50%, val.secs=1", 1), ("val.acc=50%", 1)],
)
def test_the_tolerance_of_a_nested_result_is_that_of_its_longest_name(again, tolerance, exit_code):
    ran = again(NESTED, {"val": {"acc": 0.5, "secs": 14}}, "--tolerance", tolerance)
    assert (ran.code, "val.secs  was 10   is 14" in ran.out) == (exit_code, True)


def test_a_nested_result_that_is_left_out_decides_nothing(again):
    ran = again(NESTED, {"val": {"acc": 0.5}})
    assert (ran.code, ran.out.endswith("supports given, but for val.secs\n")) == (0, True)


def test_a_rerun_that_shares_no_nested_result_files_nothing(again):
    assert "gave none of val.acc, val.secs" in again(NESTED, {"val": {"other": 1}}).err


def test_objects_in_a_list_are_compared_by_position(again):
    was, now = ({"folds": [{"acc": 1, "secs": secs}]} for secs in (10, 20))
    ran = again(was, now, "--json", "--tolerance", "folds.0.secs=10")
    assert [row["name"] for row in ran.json["comparisons"]] == ["folds.0.acc", "folds.0.secs"]
    assert ran.json["supports"]


def test_the_table_shows_where_two_long_values_differ(again):
    curve = list(range(100, 140))
    ran = again({"curve": curve}, {"curve": [*curve[:30], 777, *curve[31:]]})
    assert ("129, 130" in ran.out, "129, 777" in ran.out) == (True, True)


TOKEN = "zq-4f9Xw27LmPa81"


@pytest.mark.parametrize("later", [None, "short", TOKEN, TOKEN[::-1]])
def test_a_masked_result_decides_nothing(code, monkeypatch, later):
    monkeypatch.setenv("MY_API_TOKEN", TOKEN)
    code.write(
        "tell.sh",
        """printf '{"n": 1, "who": "%s", "in": {"url": ["/%sx"]}}' $MY_API_TOKEN $MY_API_TOKEN""",
    )
    code.graph.run("sh tell.sh > $KNOTEN_RESULTS", "told")
    monkeypatch.delenv("MY_API_TOKEN")
    if later:
        monkeypatch.setenv("MY_API_TOKEN", later)
    again = code.graph.rerun("told", yes=True)
    assert (again.supports, again.unmeasured) == (True, ["who", "in.url"])
    assert "These hold a masked secret, and decide nothing: who, in.url" in again.notes


def test_a_result_that_is_masked_only_in_the_rerun_decides_nothing(again, monkeypatch):
    monkeypatch.setenv("MY_API_TOKEN", TOKEN)
    assert again({"n": 1, "who": "nobody"}, {"n": 1, "who": TOKEN}).code == 0


def test_masked_results_alone_file_nothing(code, again, monkeypatch):
    monkeypatch.setenv("MY_API_TOKEN", TOKEN)
    ran = again({"who": TOKEN}, {"who": ""})
    assert (ran.code, "masked" in ran.err, code.graph.show("given").backlinks) == (1, True, [])


def test_a_dollar_sign_alone_is_no_mask(again):
    assert "challenges" in again({"cost": "$5 in $HOME"}, {"cost": "$6 in $HOME"}).out
