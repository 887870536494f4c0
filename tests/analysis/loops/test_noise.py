import itertools
import statistics

import pytest

from tests.runs_by_hand import diff, everything, file_run, noise, read

COMMENT = diff("lr = 0.1", "lr = 0.1  # as before")
FASTER, DEEPER = diff("lr = 0.1", "lr = 0.2"), diff("depth = 2", "depth = 4")


def seed(old, new):
    return diff(f"SEED = {old}", f"SEED = {new}")


def seeds(*values, first=0):
    entries = (f"{{seed: {n}, results: {{loss: {v}}}}}" for n, v in enumerate(values, first))
    return f"seeds: [{', '.join(entries)}]"


def rerun(lab, name, of, loss, **fields):
    lab.node(name, f"mp:supports={of}", type="replication", results=f"{{loss: {loss}}}", **fields)


def learnt(lab, **scope):
    found = noise(lab, **scope).get("night")
    return found and (pytest.approx(found.sd), found.runs)


def test_noise_is_pooled_over_the_seeds_of_several_setups(lab):
    file_run(lab, 1, 2, own=seeds(1, 2, 3))
    file_run(lab, 2, 12, 1, FASTER, own=seeds(10, 14))
    file_run(lab, 3, 13, 2, DEEPER)
    assert learnt(lab) == ((10 / 3) ** 0.5, 5)
    second, third = read(lab)["r2"], read(lab)["r3"]
    assert second.error == pytest.approx((10 / 3 * (1 / 2 + 1 / 3)) ** 0.5)
    assert (second.seeds, second.within_noise, third.within_noise) == (2, False, True)


def test_reruns_count_unless_they_are_retracted_or_ran_other_code(lab):
    file_run(lab, 1, 1.0)
    rerun(lab, "again", "r1", 1.2)
    rerun(lab, "fresh", "r1", 1.35, knoten=f"{{{seeds(1.3, 1.4, first=7)}}}")
    rerun(lab, "withdrawn", "r1", 50, status="retracted")
    rerun(lab, "elsewhere", "r1", 60, knoten="{other_code: true}")
    assert learnt(lab) == (statistics.stdev([1, 1.2, 1.3, 1.4]), 4)
    assert read(lab)["r1"].reruns == [1.2, 1.3, 1.4]


SAME = {
    "nothing": ({}, {}),
    "a comment": ({}, {"edit": COMMENT}),
    "a seed in the code": ({}, {"edit": seed(0, 1)}),
    "a seed in the command": ({"cmd": "train --seed 0"}, {"cmd": "train --seed 1"}),
    "a seed on one side": ({"cmd": "train"}, {"cmd": "train --seed 1"}),
    "a spelling": ({"own": "params: {lr: 1e-3}"}, {"own": "params: {lr: 0.001}"}),
    "one edit twice": ({"edit": FASTER}, {"edit": FASTER}),
}
OTHER = {
    "a value": ({}, {"edit": FASTER}),
    "two edits": ({"edit": FASTER}, {"edit": DEEPER}),
    "two files": ({"edit": FASTER}, {"edit": diff("lr = 0.1", "lr = 0.2", "other.py")}),
    "a seed and a value": ({}, {"edit": seed(0, 1) + FASTER}),
    "a flag": ({"cmd": "train"}, {"cmd": "train --fast"}),
    "an option": ({"cmd": "train --lr 1"}, {"cmd": "train --lr 2"}),
    "a parameter": ({"own": "params: {width: 1}"}, {"own": "params: {width: 2}"}),
    "a binary file": ({}, {"edit": "Binary files a/w.bin and b/w.bin differ\n"}),
    "unknown code": ({"edit": None, "cmd": "t --seed 0"}, {"edit": None, "cmd": "t --seed 0"}),
    "a crash": ({}, {"status": "crashed"}),
    "a retraction": ({}, {"status": "retracted"}),
}


@pytest.mark.parametrize("order", [(2, 3), (3, 2)])
@pytest.mark.parametrize("case", [*SAME, *OTHER])
def test_two_runs_show_noise_only_if_they_are_alike_in_either_order(lab, case, order):
    file_run(lab, 1, 9, cmd="prepare")
    for step, loss, fields in zip(order, (1.0, 1.2), (SAME | OTHER)[case], strict=True):
        file_run(lab, step, loss, 1, **fields)
    assert learnt(lab) == ((statistics.stdev([1.0, 1.2]), 2) if case in SAME else None)


@pytest.mark.parametrize("names", list(itertools.permutations("123")))
def test_the_order_of_ids_changes_nothing(lab, names):
    first, second, third = names
    file_run(lab, 1, 1.0, name=f"r{first}")
    file_run(lab, 2, 0.8, first, FASTER, name=f"r{second}")
    file_run(lab, 3, 0.7, second, COMMENT, name=f"r{third}")
    assert learnt(lab) == (statistics.stdev([0.8, 0.7]), 2)
    found = list(read(lab).values())
    assert [each.changes_nothing for each in found] == [None, None, True]
    assert [each.reruns for each in found] == [None, [0.7], None]


@pytest.mark.parametrize("first", ["", seed(0, 1), seed(0, 1) + FASTER])
def test_the_same_seed_with_the_same_value_is_no_evidence(lab, first):
    file_run(lab, 1, 1.0, edit=first)
    file_run(lab, 2, 1.0, 1, COMMENT)
    rerun(lab, "again", "r2", 1.0)
    assert learnt(lab) is None


def test_going_back_to_a_seed_is_no_new_evidence(lab):
    file_run(lab, 1, 1.0)
    file_run(lab, 2, 0.8, 1, seed(0, 1))
    file_run(lab, 3, 1.0, 2, seed(1, 0))
    assert learnt(lab) == (statistics.stdev([1.0, 0.8]), 2)


def test_two_seeds_with_one_value_may_be_a_seed_that_is_ignored(lab):
    file_run(lab, 1, 1.0)
    file_run(lab, 2, 1.0, 1, seed(0, 1))
    assert learnt(lab) is None


def test_declared_noise_wins_and_a_series_that_continues_another_has_its_noise(lab):
    file_run(lab, 1, 2, own=seeds(1, 3))
    file_run(lab, 2, 1, 1, FASTER, series="second")
    file_run(lab, 3, 1, edit=DEEPER, series="apart")
    assert {name: each.runs for name, each in noise(lab).items()} == {"night": 2, "second": 2}
    file_run(lab, 4, 1, 2, DEEPER, series="second", own="noise: 0.5")
    assert (noise(lab)["second"].sd, noise(lab)["night"].runs) == (0.5, 2)


@pytest.mark.parametrize("scope", [{"valid_at": "2026"}, {"within": "late"}])
def test_runs_whose_bases_are_left_out_are_alike_only_if_they_were(lab, scope):
    def late(step, loss, base):
        file_run(lab, step, loss, base, COMMENT)
        lab.write(f"nodes/late/r{step}.md", lab.text(f"r{step}"))
        (lab.root / f"nodes/r{step}.md").unlink()

    file_run(lab, 1, 5.0, valid_to="2020")
    file_run(lab, 2, 1.0, 1, FASTER, valid_to="2020")
    late(3, 5.1, 1)
    late(4, 1.1, 2)
    assert [each.built_on for each in read(lab, **scope).values()] == [None, None]
    assert learnt(lab, **scope) is None
    late(5, 1.3, 2)
    assert learnt(lab, **scope) == (statistics.stdev([1.1, 1.3]), 2)


NONSENSE = [
    "7",
    "[a, b]",
    "{edit: [1], params: 3, seeds: x, noise: loud, sweep: 2}",
    "{edit: section, noise: -1}",
    "{edit: edit.diff, noise: .nan}",
    "{edit: none, params: {1: 2, null: [1, {a: b}], seed: {x: 1}, '': .inf}}",
    "{edit: none, seeds: [1, {}, {seed: [1], results: 2}, {seed: {}, results: {loss: x}}]}",
    f"{{edit: none, {seeds('1e308', '-1e308', '1.7e308')}}}",
    f"{{edit: none, {seeds(10**308, -(10**308), 10**400)}}}",
    f"{{edit: none, noise: {10**400}, params: {{n: {10**400}}}}}",
]


@pytest.mark.parametrize("own", NONSENSE, ids=range(len(NONSENSE)))
def test_nonsense_under_knoten_s_key_raises_nothing(lab, own):
    file_run(lab, 1, 1.0, knoten=own)
    file_run(lab, 2, 1.1, 1, knoten=own)
    rerun(lab, "again", "r1", 1.2, knoten=own)
    assert [each.id for each in everything(lab)[0]] == ["r1", "r2"]
    for command in (["frontier"], ["index", "--json"], ["query", "try"], ["show", "r2"]):
        assert lab.cli(*command).code == 0


@pytest.mark.parametrize("own", [{}, {"knoten": None}])
def test_circles_raise_nothing(lab, own):
    file_run(lab, 1, 1.0, 1, **own)
    file_run(lab, 2, 1.1, 4, FASTER, series="other", **own)
    file_run(lab, 3, 1.2, 2, seed(0, 1), **own)
    file_run(lab, 4, 1.3, 3, series="third", **own)
    file_run(lab, 5, 1.4, 3, **own)
    file_run(lab, 6, 1.5, 99, **own)
    assert len(everything(lab)[0]) == 6
    assert lab.cli("frontier").code == 0
