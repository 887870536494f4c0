import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knoten.text.code import code_lines
from knoten.text.settings import is_seed, magnitude, name_key, of_command, of_title, settings_in
from tests.lab import DATA, needs_data


@pytest.mark.parametrize(
    ("path", "line", "settings"),
    [
        ("a.py", "LR = 3e-4  # was 1", {"LR": 0.0003}),
        ("a.py", "lr: float = 0.1", {"lr": 0.1}),
        ("a.py", "Adam(p, lr=0.1, betas=(0.9, 0.99))", {"lr": 0.1, "betas": "(0.9, 0.99)"}),
        ("a.py", "low, high = 5, 30", {"low": 5, "high": 30}),
        ("a.py", 'config["act"] = "gelu"', {"act": "gelu"}),
        ("a.py", 'add_argument("--lr", default=0.1)', {"lr": 0.1}),
        ("a.py", "torch.manual_seed(7)", {"manual_seed": 7}),
        ("a.py", "STEPS = 10_000", {"STEPS": 10000}),
        ("a.py", "x = y * 2", {}),
        ("a.py", "if x == 3: pass", {}),
        ("a.py", "z = x[a:3]", {}),
        ("a.yaml", "name: wide net", {"name": "wide net"}),
        ("a.json", '"shuffle": true,', {"shuffle": True}),
        ("a.sh", "python t.py --lr 0.1 --depth=3", {"lr": 0.1, "depth": 3}),
    ],
)
def test_a_line_gives_its_names_with_literals(path, line, settings):
    (read,) = code_lines(path, [line])
    found = settings_in(read.tokens, is_config=path.endswith(("yaml", "json")))
    assert {each.name: each.value for each in found} == settings


@pytest.mark.parametrize(
    ("command", "settings", "others"),
    [
        ("python t.py --lr 0.1 --fast --n=-3", {"lr": 0.1, "n": -3}, "python t.py --fast"),
        ("LR=1e-3 t +model.depth=4", {"LR": 0.001, "model.depth": 4}, "t"),
        ("sh -c 't --bias -1 --quiet > log'", {"bias": -1}, "sh -c t --quiet > log"),
        ("t --seed {seed}", {}, "t"),
        ("t it's --k 2", {"k": 2}, "t it's"),
    ],
)
def test_a_command_gives_its_options(command, settings, others):
    assert of_command(command) == (settings, others.split())


@pytest.mark.parametrize(
    ("title", "changes"),
    [
        ("body LR 0.02 to 0.03", {"body LR": (0.02, 0.03)}),
        ("pooled loss: size 8->4, weight 3.0->1.5", {"size": (8, 4), "weight": (3.0, 1.5)}),
        ("gate scale 0.4x (0.5 better)", {"gate scale": (None, "0.4x")}),
        ("depth 4 dim 96", {"depth": (None, 4), "dim": (None, 96)}),
        ("Set input noise to 0.3", {"input noise": (None, 0.3)}),
        ("go from k=10 to k=5", {"k": (10, 5)}),
        ("change a=1->2 and b=3->4", {"a": (1, 2), "b": (3, 4)}),
        ("BATCH 2^8→2^9 (why (not)): bpb 1.2→1.1, sec 5→4", {"BATCH": ("2^8", "2^9")}),
        ("shorter warmup: 5 -> 3 epochs", {"warmup": (5, 3)}),
        ("rerun with seed 1 to 2", {"seed": (1, 2)}),
        ("random seed 1 to 2", {"random seed": (1, 2)}),
    ],
)
def test_a_title_gives_the_values_that_it_tells_of(title, changes):
    assert of_title(title) == changes


@pytest.mark.parametrize(
    "title",
    [
        "cosine schedule: val_loss 1.3→1.2",
        "no cooldown — memory 5→7",
        "ramp the weight 5→30 over training",
        "weight from 5→30 to 3→25",
        "head 64→32→3",
        "reduce the model to 2 layers",
        "add WD 0.1 to the head",
        "mix = 0.25*a",
        "near=1, near=2",
        "head 0=0.3",
        "attempt 3",
        "Python 3.12",
        "A new output layer, with seed=7",
    ],
)
def test_what_could_mean_something_else_is_no_parameter(title):
    assert of_title(title) == {}


def test_names_and_amounts_are_compared_by_what_they_mean():
    assert name_key("MATRIX_LR") == name_key("matrix lr") != name_key("lr")
    assert list(map(is_seed, ["seed", "data.seed", "random_state", "seedling"])) == [1, 1, 1, 0]
    amounts = ["2K", "50%", "1/8", "2**4", "2^4", 3, True, "wide", "1e999K", float("nan")]
    assert list(map(magnitude, amounts)) == [2000, 0.5, 0.125, 16, 16, 3, None, None, None, None]


WORDS = ["lr", "seed", "to", "from", "->", "→", "=", ":", "(", ")", ",", "'", "--", "1", "0.5", " "]


@given(st.text() | st.lists(st.sampled_from(WORDS), max_size=25).map("".join))
def test_no_text_raises(text):
    assert all(name.strip() for name in [*of_title(text), *of_command(text)[0]])
    assert magnitude(text) is None or abs(magnitude(text)) < float("inf")


@needs_data
def test_no_result_in_a_real_title_passes_for_a_parameter():
    with (DATA / "logs/train-rtx5070/results.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    names = {name for row in rows for name in of_title(row["description"])}
    assert len(names) > 15
    assert [name for name in names if any(s in name for s in ("bpb", "MFU", "loss", "sec"))] == []
