import csv
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knoten.analysis.loops.edits import facts_of
from knoten.text.diffs import Block, blocks_of
from tests.lab import DATA, needs_data


def facts(old, new, path="a.py"):
    return facts_of([Block(path, old.splitlines(), new.splitlines())])


@pytest.mark.parametrize(
    ("old", "new", "path"),
    [
        ("x = 1", "x=1  # why", "a.py"),
        ("", "# a remark\n\n", "a.py"),
        ("lr = 5e-3", "lr = 0.005", "a.py"),
        ("f(a, b)", "f(\n    a,\n    b,\n)", "a.py"),
        ("    lr=0.1,", "        lr=0.1,", "a.py"),
        ("f();", "    f();", "a.c"),
    ],
)
def test_comments_and_layout_are_no_edit(old, new, path):
    assert facts(old, new, path).fingerprint == ""


@pytest.mark.parametrize(
    ("old", "new", "path"),
    [
        ("step()", "    step()", "a.py"),
        ("x = 1", "    x = 1", "a.py"),
        ("if a:\n    b()\n    c()", "if a: b()\nc()", "a.py"),
        ("lr: 1", "  lr: 1", "a.yaml"),
        ("print('a b')", "print('ab')", "a.py"),
    ],
)
def test_spaces_that_mean_something_are_an_edit(old, new, path):
    edit = facts(old, new, path)
    assert edit.fingerprint not in ("", facts(new, old, path).fingerprint)
    assert (edit.changes, edit.changes_more) == ({}, True)


@pytest.mark.parametrize(
    ("old", "new", "changes", "changes_more"),
    [
        ("LR = 0.1", "LR = 0.2", {"LR": [0.1, 0.2]}, False),
        ("f(a=1, b=2)", "f(a=1, b=3)", {"b": [2, 3]}, False),
        ("f(x, a=1)", "f(x, a=1, b=2)", {"b": [None, 2]}, False),
        ("LR = 0.1", "LR = 0.2\nclip()", {"LR": [0.1, 0.2]}, True),
        ("LR = 0.1", "    LR = 0.2", {"LR": [0.1, 0.2]}, True),
        ("", "total = 0", {}, True),
        ("def f(x):", "def f(x, k=1):", {}, True),
        ("f(lr=1)", "g(lr=2)", {}, True),
    ],
)
def test_an_edit_gives_the_values_that_it_changed(old, new, changes, changes_more):
    assert facts(old, new)[1:3] == (changes, changes_more)


def test_a_name_that_changes_in_two_ways_is_no_parameter():
    blocks = [Block("a.yaml", ["  lr: 1"], ["  lr: 2"]), Block("a.yaml", ["  lr: 3"], ["  lr: 4"])]
    assert facts_of(blocks)[1:3] == ({}, True)
    assert facts_of(blocks[:1] * 2)[1:3] == ({"lr": [1, 2]}, False)
    assert facts("[f(lr=1), f(lr=3)]", "[f(lr=2), f(lr=4)]")[1:3] == ({}, True)


def test_a_change_of_seed_alone_is_told_apart():
    assert facts("seed = 1", "seed = 2").changes_only_seeds
    assert not facts("seed = 1", "seed = 2\nclip()").changes_only_seeds


TOKENS = st.sampled_from(["lr", "f", "=", "(", ")", ",", "+", "0.5", "3", "'a # b'", ":"])
LINES = st.lists(st.lists(TOKENS, min_size=1, max_size=6), max_size=4)


def as_diff(old, new, start=1, ending="\n", path="a.py"):
    hunk = f"@@ -{start},{len(old)} +{start},{len(new)} @@"
    lines = [*(f"-{line}" for line in old), *(f"+{line}" for line in new)]
    return ending.join([f"--- a/{path}", f"+++ b/{path}", hunk, *lines, ""])


@given(LINES, LINES, st.randoms(use_true_random=False))
def test_comments_spacing_line_ends_and_place_never_change_a_fingerprint(old, new, random):
    def untidy(side):
        lines = []
        for tokens in side:
            line = "".join(token + random.choice([" ", "  ", "\t"]) for token in tokens)
            lines.append(line + random.choice(["", "# it's x = 1", '#"']))
            lines += random.choice([[], [""], ["   # a remark"]])
        return lines

    tidy = as_diff(*([" ".join(tokens) for tokens in side] for side in (old, new)))
    other = as_diff(untidy(old), untidy(new), random.randint(1, 999), "\r\n", "src/b.py")
    assert facts_of(blocks_of(other))[:3] == facts_of(blocks_of(tidy))[:3]


PIECES = [*"=:,()[]{}'\"#\\- ", "a", "seed", "default", "--x", "1", "1e999", "²", "/*", "None"]
ANY_LINES = st.lists(st.text() | st.lists(st.sampled_from(PIECES)).map("".join), max_size=3)


@given(ANY_LINES, ANY_LINES, st.sampled_from(["a.py", "a.yaml", "a.json", "a.c", "run"]))
def test_no_diff_raises_and_its_facts_can_be_cached(old, new, path):
    edit = facts_of(blocks_of(as_diff(old, new, path=path)))
    assert json.loads(json.dumps(edit, allow_nan=False)) == list(edit)


@needs_data
def test_real_twins_have_one_fingerprint():
    rows = map(json.loads, (DATA / "repeats/runs.jsonl").read_text("utf-8").splitlines())
    prints = {str(row["pr"]): facts_of(blocks_of(row["diff"])).fingerprint for row in rows}
    with (DATA / "repeats/same-edit.tsv").open() as file:
        twins = list(csv.DictReader(file, delimiter="\t"))
    assert len(twins) == 64
    pairs = [(row["pr"], other) for row in twins for other in re.findall(r"\d+", row["earlier"])]
    assert [pair for pair in pairs if not prints[pair[0]] == prints[pair[1]] != ""] == []
