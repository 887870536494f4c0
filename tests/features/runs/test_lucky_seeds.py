"""A lucky seed is no gain, and the advice about it leads to an answer."""

import re
import shlex

import pytest

from tests.features.runs.test_digest import screen
from tests.features.runs.test_digest_advice import add, advice
from tests.lab import cli

BASELINE = (0.37, 0.41, 0.42, 0.43, "0.4310")
LUCKY_START = (0.3, *(0.4 + seed / 1000 for seed in range(1, 10)))


def seeded(lab, step, losses, base=None, status="kept", **params):
    entries = (f"{{seed: {seed}, results: {{loss: {loss}}}}}" for seed, loss in enumerate(losses))
    mean = round(sum(map(float, losses)) / len(losses), 6)
    base = base and f"main-{base}"
    add(lab, "main", step, mean, base, status, f"seeds: [{', '.join(entries)}]", **params)


def test_an_edit_that_changed_no_seeds_result_is_no_gain(lab):
    seeded(lab, 1, BASELINE, log_every=1)
    seeded(lab, 2, [0.37], 1, log_every=5)
    digest = lab.graph.digest()
    (keep,) = digest.keeps_that_changed_nothing
    assert (keep.status, keep.difference, keep.within_noise) == ("kept", -0.0422, True)
    assert (digest.gains, digest.suggestions, digest.within_noise) == ([], [], True)
    assert "changed nothing, seed for seed: log_every 1 → 5" in screen(lab)
    assert "gave the same loss" in lab.cli("compare", "main-1", "main-2").out


@pytest.mark.parametrize(
    ("base", "losses", "is_same"),
    [
        (BASELINE, [0.37, 0.41], True),
        (BASELINE, [*BASELINE, 0.1], True),
        (BASELINE, [0.37, 0.2], None),
        (BASELINE, [0.41], None),
        ([0.37], [0.37], None),
        ([0.37, 0.37], [0.37], None),
    ],
)
def test_every_shared_seed_must_agree_and_seeds_must_matter(lab, base, losses, is_same):
    seeded(lab, 1, base, lr=1)
    seeded(lab, 2, losses, 1, lr=2)
    assert lab.graph.show("main-2").run.changes_nothing is is_same


def rerun_of(lab, run, losses):
    seeds = ", ".join(f"{{seed: {1000 + n}, results: {{loss: {x}}}}}" for n, x in enumerate(losses))
    lab.node(f"again-{run}", type="replication", status="alive", knoten=f"{{seeds: [{seeds}]}}",
             links=f"[{{rel: mp:supports, to: {run}}}]")  # fmt: skip


@pytest.mark.parametrize("pair", [("main-1", "main-2"), ("main-2", "main-1")])
def test_compare_marks_the_gain_of_a_lucky_seed_however_large(lab, pair):
    seeded(lab, 1, LUCKY_START, log_every=1)
    seeded(lab, 2, [0.3], 1, log_every=5)
    found = lab.graph.compare(*pair).contrast
    assert abs(found.gain) > 2 * found.gain_se
    assert (found.same_by_seed, found.within_noise) == (True, True)
    lab.graph.commit("claim", type="hypothesis", status="open", title="Logging helps")
    assert "within noise" in lab.cli("update", "claim", "--from-runs", *pair).out


def test_runs_do_not_agree_seed_for_seed_once_any_shared_seed_differs(lab):
    seeded(lab, 1, LUCKY_START, lr=1)
    seeded(lab, 2, [0.3, 0.3], 1, lr=2)
    seeded(lab, 3, [0.3], 1, lr=3)
    rerun_of(lab, "main-1", [0.4, 0.41])
    rerun_of(lab, "main-3", [0.2, 0.21])
    for other in ("main-2", "main-3"):
        compared = lab.graph.compare("main-1", other)
        assert (compared.contrast.same_by_seed, compared.notes) == (None, [])


def test_a_value_that_changed_nothing_opens_no_edge(lab):
    seeded(lab, 1, [1.0, 1.1], epochs=1)
    seeded(lab, 2, BASELINE, 1, epochs=5)
    assert advice(lab) == ["Try epochs above 5"]
    seeded(lab, 3, [0.37], 2, epochs=9)
    assert advice(lab) == []


def test_repeats_of_an_idle_edit_do_not_add_up(lab):
    seeded(lab, 1, BASELINE, log_every=1)
    for step in (2, 3, 4):
        seeded(lab, step, [0.37], 1, log_every=5)
    (parameter,) = lab.graph.digest().parameters
    assert (parameter.matters, parameter.together, advice(lab)) == (False, None, [])


@pytest.mark.parametrize(
    ("loss", "shown"), [(0.5, "total, -0.5\n  step 3    -0.7      140%"), (1.1, "GAINS\n")]
)
def test_shares_are_of_the_total_though_a_keep_lost_ground(lab, loss, shown):
    add(lab, "main", 1, 1.0, status="kept", lr=1)
    add(lab, "main", 2, 1.2, "main-1", "kept", lr=2)
    add(lab, "main", 3, loss, "main-2", "kept", lr=3)
    assert shown in screen(lab)


@pytest.fixture
def train(code):
    """Runs a script whose seed 0, the default, is lucky. It gives what `run` printed."""
    script = 'echo "loss: 1.$((${KNOTEN_SEED:-0} * 2))"\n'
    code.write("train.sh", script)
    code.save()
    flags = ["--metric", "loss:min", "--capture", r"loss=loss: (\S+)"]
    return lambda seeds, *words: cli("run", *flags, *seeds, "--", "sh", "train.sh", *words).out


@pytest.mark.parametrize("words", [["{seed}"], ["--seed", "{seed}"], []])
def test_a_better_measurement_says_how_to_make_it_the_base(code, train, words):
    train([])
    (line,) = (line for line in train(["--seeds", 3], *words).splitlines() if "better" in line)
    command = shlex.split(line.partition("To make it the base: knoten ")[2])
    assert cli(*command).code == 0
    assert code.graph.run("sh train.sh").run.built_on == command[1]


def test_other_code_or_no_more_seeds_is_no_better_measurement(code, train):
    train([])
    assert "better measurement" not in train(["--seeds", 1])
    assert "better measurement" not in train(["--seeds", 3], "--lr", "2")
    code.set_loss(2)
    assert "better measurement" not in train(["--seeds", 3])


@pytest.mark.parametrize(("last", "keeps"), [(2, "step 2"), (3, "steps 2 to 3 together")])
@pytest.mark.parametrize(
    ("mean", "verdict"),
    [(0.3, "a clear gain"), (0.41, "still within noise"), (0.6, "clearly worse")],
)
def test_once_doubtful_keeps_are_rerun_the_digest_answers(lab, last, keeps, mean, verdict):
    seeded(lab, 1, BASELINE, lr=1)
    for step in range(2, last + 1):
        seeded(lab, step, [0.42 - step / 100], step - 1, lr=step)
    assert lab.graph.digest().rechecks == []
    rerun_of(lab, f"main-{last}", [mean + n / 100 for n in range(-2, 3)])
    (found,) = lab.graph.digest().rechecks
    compared = lab.graph.compare("main-1", f"main-{last}").contrast
    assert (found.difference, found.error) == (compared.difference, compared.gain_se)
    shown = screen(lab)
    assert re.search(rf"\n  {keeps}: \S+ ± \S+, {verdict}\n", shown)
    assert "knoten compare" not in shown


def test_compare_takes_numbers_that_were_printed_with_a_last_zero(lab):
    seeded(lab, 1, ["0.40", "0.60"], lr=1)
    seeded(lab, 2, ["0.20", "0.20", "0.30"], 1, lr=2)
    assert lab.graph.compare("main-1", "main-2").contrast.gain == 0.3
