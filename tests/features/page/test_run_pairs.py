"""Two runs side by side on the page are what `knoten compare` says of them."""

import itertools
import random
import re
import statistics

import pytest
from playwright.sync_api import expect

from knoten.console.gain_prose import gain_lines
from knoten.text.settings import name_key
from knoten.text.values import as_text
from tests.features.page.nights import LOSS, autoresearch, fragment, random_night
from tests.features.page.routes import read_each
from tests.features.runs.test_lucky_seeds import LUCKY_START, seeded
from tests.lab import needs_data
from tests.runs_by_hand import diff, file_run

CAUTIONS = ("no gain to give", "different series", "only in comments", "in question", "Each seed")
READ_PAIR = """() => {
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const table = (name) => all(`[data-scroll=${name}] tbody tr`)
    .map((line) => all("th, td", line).map((cell) => cell.textContent));
  return {
    said: all(".digest-head p").map((each) => each.textContent).join(" "),
    parameters: table("Parameters"),
    results: table("Results"),
    inherited: all(".pair-side").map((side) => Number(side.querySelector("h3")?.textContent.match(/\\d+/) ?? 0)),
  };
}"""


def number(text):
    return float(text.replace("−", "-").replace(",", ""))


def is_shown_as(text, value):
    if isinstance(value, int | float) and not isinstance(value, bool):
        return number(text) == pytest.approx(value, rel=1e-5)
    return text == ("?" if value is None else as_text(value))


def check_gain(said, found):
    gain, error, noise = re.match(r"gain (\S+)(?: ± (\S+))?( within noise)?", said).groups()
    assert number(gain) == pytest.approx(found.gain, rel=1e-5)
    assert (error and number(error), bool(noise)) == (found.gain_se, bool(found.within_noise))
    means = re.search(r"(\S+) → (\S+)\. ", said).groups()
    assert tuple(map(number, means)) == (found.a, found.b)
    lines = list(gain_lines(found))
    if found.basis:
        assert lines[1] in said
    for warning in ("This leaves out", "It may still be luck"):
        assert [line in said for line in lines if warning in line] == [True] * said.count(warning)
    ways = re.search(r"differ in (\d+) ways", said)
    assert (ways and int(ways[1])) == (found.shared_by and len(found.shared_by))


def check_tables(shown, compared):
    parameters = {name_key(name): cells for name, *cells in shown["parameters"]}
    assert parameters.keys() == {name_key(row.name) for row in compared.parameters}
    for row in compared.parameters:
        sides = [(row.a, row.a_from), (row.b, row.b_from)]
        for text, (value, source) in zip(parameters[name_key(row.name)], sides, strict=True):
            assert is_shown_as(text.removesuffix("*"), value), row
            assert text.endswith("*") == bool(source), row
    results = {name: cells for name, *cells in shown["results"]}
    assert results.keys() == {row.name for row in compared.results}
    for row in compared.results:
        values = [row.a, row.b] if row.difference is None else [row.a, row.b, row.difference]
        assert all(map(is_shown_as, results[row.name], values)), row


def check_pairs(graph, visit, pairs):
    """Holds each pair to the command, and gives the bases of their errors."""
    fragments = [fragment(part="compare", a=a, b=b) for a, b in pairs]
    bases = set()
    for pair, shown in zip(pairs, read_each(visit(graph), fragments, READ_PAIR), strict=True):
        compared, said = graph.compare(*pair), shown["said"]
        check_tables(shown, compared)
        assert shown["inherited"] == [len(compared.a.inherited), len(compared.b.inherited)]
        for caution in CAUTIONS:
            assert (caution in said) == any(caution in note for note in compared.notes), caution
        if compared.contrast:
            check_gain(said, compared.contrast)
            bases.add(compared.contrast.basis)
    return bases


@pytest.mark.parametrize(
    ("seed", "bases"),
    [(1, {"pairs", "repeats", "noise"}), (2, {"pairs", "repeats", "noise"}), (3, {"noise"})],
)
def test_every_pair_of_a_generated_night(lab, visit, seed, bases):
    ids = random_night(lab, seed, size=12)
    lab.node("doubt", "npx:retracts=r8")
    pairs = [pair[:: (-1) ** n] for n, pair in enumerate(itertools.combinations(ids, 2))]
    assert check_pairs(lab.graph, visit, pairs) >= bases


def test_pairs_whose_noise_is_unknown_or_whose_metrics_differ(lab, visit):
    lab.config(LOSS)
    file_run(lab, 1, 2.1)
    file_run(lab, 2, 5.1, 1, diff("LR = 1", "LR = 2"), status="discarded")
    file_run(lab, 3, 0, 1, diff("LR = 1", "LR = 3"), metric="acc", results="{acc: 0.5}")
    assert check_pairs(lab.graph, visit, [("r1", "r2"), ("r2", "r3")]) == {None}


def test_pairs_that_agree_seed_for_seed(lab, visit):
    tries = [LUCKY_START, [0.3], LUCKY_START[:3], [0.3, 0.3], [0.3, 0.2345]]
    for step, losses in enumerate(tries, 1):
        seeded(lab, step, losses, 1 if step > 1 else None, log_every=step)
    pairs = list(itertools.permutations([f"main-{step}" for step in range(1, 6)], 2))
    check_pairs(lab.graph, visit, pairs)
    page = visit(lab.graph, "runs?part=compare&a=main-1&b=main-2")
    expect(page.locator(".digest-head")).to_contain_text("within noise")
    expect(page.locator(".digest-head")).to_contain_text("gave the same loss")


def test_pairs_with_few_seeds_or_with_seeds_left_out(lab, visit):
    for step, losses in enumerate([[1.0, 2.0, 3.0], [0.9, 1.8, 2.7], [0.9, 1.8, 2.7, 9.0]], 1):
        seeded(lab, step, losses, 1 if step > 1 else None, lr=step)
    found = lab.graph.compare("main-1", "main-3").contrast
    assert (found.unpaired, found.luck_reaches) == (1, 4.3)
    check_pairs(lab.graph, visit, list(itertools.permutations(["main-1", "main-2", "main-3"], 2)))


def test_luck_reaches_as_far_as_the_engine_says_for_each_number_of_pairs(lab, visit):
    pairs = []
    for count in range(2, 12):
        base, scatter = [10.0 + seed for seed in range(count)], [1, -1] + [0] * (count - 2)
        gain = 2.1 * statistics.stdev(scatter) / count**0.5
        losses = [round(loss - gain + off, 4) for loss, off in zip(base, scatter, strict=True)]
        seeded(lab, 2 * count, base, lr=2 * count)
        seeded(lab, 2 * count + 1, losses, 2 * count, lr=2 * count + 1)
        pairs.append((f"main-{2 * count}", f"main-{2 * count + 1}"))
    reaches = [lab.graph.compare(*pair).contrast.luck_reaches for pair in pairs]
    assert list(map(bool, reaches)) == [True] * 9 + [False]
    check_pairs(lab.graph, visit, pairs)


@needs_data
def test_pairs_of_a_real_log(lab, visit):
    graph, chance = autoresearch(lab), random.Random(1)
    ids = sorted(row.id for row in graph.index(types="run", all=True).nodes)
    assert check_pairs(graph, visit, [chance.sample(ids, 2) for _ in range(30)]) == {"noise"}


def test_two_ticks_lead_to_both_edits_and_a_swap_turns_the_gain(lab, visit):
    lab.config(LOSS)
    file_run(lab, 1, 1.0)
    file_run(lab, 2, 0.75, 1, diff("LR = 1", "LR = 2"))
    file_run(lab, 3, 0.875, 2, diff("WIDTH = 1", "WIDTH = 8"), status="discarded")
    visit.file.write_text(lab.graph.viz(edits=True).html, "utf-8")
    page = visit(None, "runs?part=table")
    for step in (2, 3):
        page.get_by_label(f"Compare step {step}").click()
        expect(page.locator(":checked:not(option)")).to_have_count(step - 1)
    page.click("text=Compare the two")
    expect(page.locator(".diff-added")).to_have_text(["+LR = 2", "+WIDTH = 8"])
    expect(page.locator(".digest-course")).to_have_text("gain −0.125")
    page.click("text=Swap")
    expect(page.locator(".digest-course")).to_have_text("gain +0.125")
    expect(page.locator(".digest-head .command")).to_have_text("knoten compare r3 r2")


def test_long_values_that_begin_alike_still_differ(lab, visit):
    lab.config(LOSS)
    for step, end in enumerate("ab", 1):
        file_run(lab, step, step, own=f"params: {{prompt: {'x' * 100}{end}}}")
    page = visit(lab.graph, "runs?part=compare&a=r1&b=r2")
    assert len(set(page.locator("[data-scroll=Parameters] tbody td").all_text_contents())) == 2


def night_of(lab, *titles):
    """Imports a baseline and a keep for each title, and gives their ids."""
    rows = [f"{9 - n},keep,{title}" for n, title in enumerate(["baseline", *titles])]
    lab.graph.import_file(lab.write("night.csv", "\n".join(["loss,status,description", *rows])))
    return sorted(row.id for row in lab.graph.index(types="run", all=True).nodes)


@pytest.mark.parametrize(
    ("between", "value"),
    [
        ("head decay 0.1", None),
        ("add a tiny decay to the head", None),
        ("output head decay 0.05 to 0.1", None),
        ("depth 8 to 9 and less head decay", None),
        ("head decay 0.05 to 0.1", 0.05),
        ("body decay 0.05 to 0.1", 0.1),
        ("depth 8 to 9 (same head decay)", 0.1),
    ],
)
def test_the_baseline_gets_no_value_that_a_run_in_between_likely_set(lab, visit, between, value):
    first, _, last = night_of(lab, between, "head decay 0.1 to 0.2")
    rows = {row.name: row for row in lab.graph.compare(first, last).parameters}
    assert (rows["head decay"].a, rows["head decay"].b) == (value, 0.2)
    check_pairs(lab.graph, visit, [(first, last), (last, first)])


def test_a_value_is_not_handed_down_past_a_run_that_likely_changed_it(lab, visit):
    first, *_, last = night_of(lab, "warmup 10 to 20", "a shorter warmup", "depth 8 to 9")
    rows = {row.name: (row.a, row.b) for row in lab.graph.compare(first, last).parameters}
    assert rows == {"warmup": (10, None), "depth": (8, 9)}
    check_pairs(lab.graph, visit, [(first, last)])


@needs_data
def test_the_real_baseline_lacks_the_values_that_came_later(lab):
    graph = autoresearch(lab)
    first = min(row.id for row in graph.index(types="run", all=True).nodes)
    best = graph.frontier().runs[0].best.id
    values = {row.name: row.a for row in graph.compare(first, best).parameters}
    assert [values[name] for name in ("init scale", "VE WD", "embedding LR")] == [None, None, 0.6]
