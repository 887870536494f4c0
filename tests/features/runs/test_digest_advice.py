"""A digest's advice holds after `rejudge`, across branches, and when seeds do nothing."""

import sys

import pytest

from tests.features.runs.test_digest import NIGHT, imported, screen, write_trials

CAPTURE = {"loss": r"loss: (\S+)"}


def track(lab, loss, noise=None, **params):
    with lab.graph.track("Try", metric="loss:min", noise=noise, params=params) as run:
        run.log(loss=loss)


def add(lab, series, step, loss, base=None, status="discarded", own="", **params):
    links = {"links": f"[{{rel: kn:builtOn, to: {base}}}]"} if base else {}
    lab.node(f"{series}-{step}", type="run", status=status, series=series, step=step, metric="loss", goal="min",
             results=f"{{loss: {loss}}}", knoten=f"{{params: {params}, {own}}}", **links)  # fmt: skip


def advice(lab, series=None):
    return [each.what for each in lab.graph.digest(series=series).suggestions]


@pytest.mark.parametrize("depths", [(4, 8, 2), (4, 6, 2, 8, 1, 5)])
def test_the_best_value_is_the_records_after_rejudge(lab, depths):
    for depth in depths:
        track(lab, 0.5 + 0.04 * depth, depth=depth)
    assert "WRONG GOAL" not in screen(lab)
    lab.write("graph.yaml", (lab.root / "graph.yaml").read_text().replace("goal: min", "goal: max"))
    assert "Mend them: knoten rejudge loss" in screen(lab)
    assert advice(lab) == []
    lab.graph.rejudge("loss")
    out = screen(lab)
    assert "depth: best 8, the highest tried" in out
    assert "Try depth above 8" in out
    assert "WRONG GOAL" not in out
    assert out.count(" 50%") == (2 if 6 in depths else 0)


@pytest.fixture
def main(lab):
    add(lab, "main", 1, 2.0, status="kept", own="noise: 0.01", lr=1.5, epochs=3)
    add(lab, "main", 2, 1.5, "main-1", "kept", lr=4, epochs=3)
    add(lab, "main", 3, 1.0, "main-2", "kept", lr=4, epochs=6)


@pytest.mark.parametrize("loss", [1.2, 1.001])
def test_a_series_knows_what_the_one_before_it_tried(lab, main, loss):
    add(lab, "next", 1, loss, "main-3", lr=8, epochs=6)
    (lr,) = lab.graph.digest(series="next").parameters
    assert (lr.best, lr.edge, lr.matters, lr.values_elsewhere) == (4, None, True, [1.5])
    assert "and in other series 1.5" in screen(lab, "--series", "next")
    assert advice(lab, "next") == ["Try epochs above 6"]


def test_a_night_that_kept_nothing_and_has_no_open_edge_still_gets_advice(lab, main):
    add(lab, "next", 1, 1.2, "main-3", lr=4, epochs=9)
    assert advice(lab, "next") == ["Try lr above 4"]
    add(lab, "next", 2, 1.3, "main-3", lr=8, epochs=6)
    assert advice(lab, "next") == ["Change something other than lr, epochs"]


def test_noise_passes_through_a_night_that_kept_nothing(lab):
    seeds = "seeds: [{seed: 0, results: {loss: 1}}, {seed: 1, results: {loss: 3}}]"
    add(lab, "main", 1, 1, status="kept")
    add(lab, "second", 1, 2, "main-1", own=seeds)
    add(lab, "third", 1, 2, "main-1")
    assert lab.graph.digest(series="third").noise.runs == 2


def test_seeds_that_are_ignored_are_no_evidence_and_are_not_suggested_again(code):
    command = [sys.executable, "-S", "train.py"]
    first = code.graph.run(command, metric="loss:min", capture=CAPTURE).node
    assert "rerun" in code.graph.digest().suggestions[0].command
    again = code.graph.rerun(first, yes=True, seeds=4)
    assert (again.supports, again.comparisons[0].error) == (True, None)
    assert code.graph.digest().best.reruns is None
    code.set_loss(0.5)
    second = code.graph.run(command).node
    suggestion = code.graph.digest().suggestions[0]
    assert (suggestion.command, "$KNOTEN_SEED" in suggestion.what) == (None, True)
    code.graph.rerun(second, yes=True, seeds=2)
    found = code.graph.compare(first, second).contrast
    assert (found.gain_se, found.n, "{seed}" in found.advice) == (None, 1, True)


def test_a_dead_end_is_not_also_to_be_retried(lab):
    misses = [(1.001, "discard", f"warmup 100 to {n}") for n in (50, 200, 400, 800)]
    keeps = [(0.9 - n / 10, "keep", f"idea {n}") for n in range(3)]
    imported(lab, [NIGHT[0], (1.01, "discard", "seed 1 to 2"), *misses, *keeps])
    assert [pile.parameter for pile in lab.graph.digest().piles] == ["warmup"]
    assert "Retry" not in screen(lab)


@pytest.mark.parametrize("crashing", [(17, 18, 20), (2, 9, 20), (20,)])
def test_a_sweep_says_where_its_crashes_gather(lab, crashing):
    write_trials(lab, (({"width": n, "heads": n % 3}, 30 - n) for n in range(1, 21)))
    for step in crashing:
        lab.write(f"nodes/trial-{step}.md", lab.text(f"trial-{step}").replace("kept", "crashed"))
    out = screen(lab, "--series", "study")
    assert ("GATHER" in out) == (17 in crashing)
    assert ("width of 17 or more: 3 of those 4 runs crashed" in out) == (17 in crashing)


def test_a_gain_over_several_changes_belongs_to_all(lab, main):
    lab.graph.commit("claim", type="hypothesis", status="open", title="Longer is better")
    line = "The runs differ in 2 ways, and this is the effect of all: epochs, lr."
    assert line in lab.cli("compare", "main-1", "main-3").out
    assert line in lab.cli("update", "claim", "--from-runs", "main-1", "main-3").out
    assert lab.graph.compare("main-2", "main-3").contrast.shared_by is None


def test_an_edit_is_one_of_those_changes(code):
    first = code.graph.run("python train.py", metric="loss:min", capture=CAPTURE).node
    code.set_loss(0.5)
    second = code.graph.run("python train.py").node
    code.write("train.py", (code.root / "train.py").read_text() + "sys.stdout.flush()\n")
    third = code.graph.run("python train.py").node
    assert code.graph.compare(first, third).contrast.shared_by == ["LOSS", f"the edit of {third}"]
    assert code.graph.compare(second, third).contrast.shared_by is None


def test_a_gain_is_shown_with_what_its_code_gave_later(code):
    script = "import sys; print('loss:', LOSS + int(sys.argv[2]) / 100)"
    for loss, seed in ((1, 0), (0.5, 0), (0.5, 1)):
        code.write("train.py", f"LOSS = {loss}\n{script}\n")
        code.graph.run(
            [sys.executable, "-S", "train.py", "--seed", str(seed)],
            metric="loss:min",
            capture=CAPTURE,
        )
    assert "(0.5 at first; a rerun gave 0.51)" in screen(code)
