"""The view of runs: the digest, the table and the plots, held to the commands."""

import re

import pytest
from playwright.sync_api import expect

from tests.features.page.nights import (
    LOSS,
    autoresearch,
    fragment,
    random_night,
    sweep,
)
from tests.features.page.routes import read_each
from tests.lab import DATA, needs_data, serving
from tests.runs_by_hand import diff, file_run

PARTS = ["digest", "table", "parameters", "compare"]
ROWS = "() => [...document.querySelectorAll('.run-title a')].map((link) => link.dataset.node)"
TEXT = "() => document.querySelector('main').innerText"
HOSTILE = "</script><img src=x onerror=console.log(1)>"


def section(page, title):
    return page.locator(f"section:has(> h2:has-text('{title}'))")


def linked(locator):
    return locator.locator("[data-node]").evaluate_all("all => all.map((a) => a.dataset.node)")


@needs_data
def test_the_digest_is_the_command_s(lab, visit):
    digest, page = autoresearch(lab).digest(), visit(lab.graph, "runs")
    printed = " ".join(lab.cli("digest").out.split())
    assert printed.startswith(" ".join(page.locator(".digest-head p").all_inner_texts()))
    assert linked(section(page, "Clear gains")) == [run.id for run in digest.gains]
    for line in section(page, "Clear gains").locator("li").all_inner_texts():
        assert " ".join(line.split()) in printed
    expect(section(page, "Try next").locator("li")).to_have_text(
        [f"{each.what}: {each.why}." for each in digest.suggestions]
    )
    assert linked(section(page, "Repeats")) == [r.id for each in digest.repeats for r in each.runs]
    section(page, "Parameters").get_by_role("button").click()
    expect(section(page, "Parameters").locator("li b")).to_have_text(
        [each.name for each in digest.parameters]
    )
    section(page, "Crashes").get_by_role("link").click()
    expect(page.locator("aside .id")).to_have_text(digest.crashes[0].runs[0].id)


def test_a_filter_leaves_the_digest_whole_and_says_so(lab, visit):
    random_night(lab, 1)
    read = "() => [...document.querySelectorAll('section')].map((each) => each.innerText).join()"
    fragments = [fragment(series="night"), fragment(series="night", status="discarded")]
    whole, filtered = read_each(visit(lab.graph), fragments, read)
    note = "\n\nThe digest is of the whole series, whatever the filters."
    assert (note in filtered, filtered.replace(note, "")) == (True, whole)


def test_it_opens_on_the_series_that_was_extended_last(lab, visit):
    lab.config(LOSS)
    for step, (series, day) in enumerate([("a", 1), ("b", 3), ("c", 2)], 1):
        file_run(lab, step, 1, series=series, created=f"2026-01-0{day}")
    page = visit(lab.graph, "runs")
    expect(page.get_by_label("Series", exact=True)).to_have_value(lab.graph.digest().series)
    page.get_by_label("Series", exact=True).select_option("c")
    expect(page.locator(".digest-head")).to_contain_text("c: 1 run")


def listed(graph, series, *where, sort="step"):
    found = graph.index(where=[f"series={series}", *where], sort=sort, all=True)
    return [row.id for row in found.nodes]


def check_table(graph, page, series, sorts, conditions):
    fragments = [fragment(part="table", series=series, sort=sort) for sort in sorts]
    for sort, rows in zip(sorts, read_each(page, fragments, ROWS), strict=True):
        assert rows == listed(graph, series, sort=sort)[:100], sort
    fragments = [fragment(part="table", series=series, where=each) for each in conditions]
    for where, rows in zip(conditions, read_each(page, fragments, ROWS), strict=True):
        assert rows == listed(graph, series, *where.split(", "))[:100] != [], where


def test_the_table_sorts_and_filters_as_index_does(lab, visit):
    random_night(lab, 1, size=12)  # `index` breaks a tie by the id, and r10 comes before r2
    names = ["loss", "params.LR", "batch", "results.speed.train", "device", "step"]
    sorts = [name + direction for name in names for direction in ("", ":desc")]
    conditions = ["loss<1", "loss>=0.9, step!=3", "device=gpu1", "batch=32, batch=64", "batch!=32"]
    check_table(lab.graph, visit(lab.graph), "night", sorts, conditions)


@needs_data
def test_the_table_of_a_real_log(lab, visit):
    graph = autoresearch(lab)
    sorts = ["val_bpb", "val_bpb:desc", "memory_gb:desc", "params.batch", "embedding_lr:desc"]
    conditions = ["val_bpb<0.971", "batch=262K", "batch<262K", "EMBEDDING_LR>=0.9, step>20"]
    check_table(graph, page := visit(graph), "autoresearch", sorts, conditions)
    page.get_by_label("Conditions").fill("")
    page.keyboard.press("Enter")
    page.click("th >> text=val_bpb")
    expect(page.locator("tbody tr").first).to_contain_text("★ best")
    page.click("text=Next")
    expect(page.locator("main")).to_contain_text("101 to 126 of 126")
    assert page.evaluate(ROWS) == listed(graph, "autoresearch", sort="val_bpb")[100:]


def test_a_header_sorts_both_ways_and_keeps_the_focus(lab, visit):
    random_night(lab, 1)
    page = visit(lab.graph, "runs?part=table&series=night&status=kept")
    page.focus("th >> text=loss")
    kept = listed(lab.graph, "night", "status=kept", sort="loss")
    for direction, rows in {"ascending": kept, "descending": kept[::-1]}.items():
        page.keyboard.press("Enter")
        expect(page.locator("th", has_text="loss")).to_have_attribute("aria-sort", direction)
        assert page.evaluate(ROWS) == rows


def test_a_faulty_condition_is_named(lab, visit):
    random_night(lab, 1)
    faults = {
        "loss": "“loss” is not a condition",
        "lose<1": "No run of this series has “lose”",
        "loss<low": "“loss<low” needs a number after <",
        "loss>9": "No run of night matches",
    }
    fragments = [fragment(part="table", series="night", where=where) for where in faults]
    for fault, text in zip(
        faults.values(), read_each(visit(lab.graph), fragments, TEXT), strict=True
    ):
        assert fault in text


def marks(card):
    """Each mark of a plot by its run's step, as its x and its y."""
    found = card.locator(".point").evaluate_all(
        "all => all.map((mark) => [mark.textContent, mark.getAttribute('transform')])"
    )
    return {
        int(re.match(r"step (\d+)", told)[1]): tuple(map(float, re.findall(r"[\d.]+", place)[:2]))
        for told, place in found
    }


def test_a_loop_s_plot_has_each_try_that_changed_one_parameter_alone(lab, visit):
    lab.config(LOSS)
    file_run(lab, 1, 1.0, own="noise: 0.01")
    file_run(lab, 2, 0.8, 1, diff("LR = 1", "LR = 2"))
    file_run(lab, 3, 0.81, 2, diff("LR = 2", "LR = 3"), status="discarded")
    file_run(lab, 4, 0, 2, diff("LR = 2", "LR = 5"), status="crashed")
    both = diff("LR = 2", "LR = 4") + diff("WIDTH = 1", "WIDTH = 2", "model.py")
    file_run(lab, 5, 0.9, 2, both, status="discarded")
    page = visit(lab.graph, "runs?part=parameters")
    expect(page.locator(".plot-card h2")).to_have_text(["LR", "WIDTH"])
    card = page.locator(".plot-card").first
    (x2, y2), (x3, y3), (x4, y4) = marks(card).values()
    assert (x4 - x3, y2 > y3 > y4) == (pytest.approx(2 * (x3 - x2), abs=0.3), True)
    zero = card.locator(".axis:not(.plot-guide)").bounding_box()["y"]
    bars = [bar.bounding_box() for bar in card.locator(".noise-bar").all()]
    assert [bar["y"] < zero < bar["y"] + bar["height"] for bar in bars] == [False, True]
    card.locator(".point").first.click()
    expect(page.locator("aside .id")).to_have_text("r2")


def test_a_sweep_s_plots_have_every_trial_on_a_scale_that_suits_it(lab, visit):
    parameters = sweep(lab).digest().parameters
    page = visit(lab.graph, "runs?part=parameters")
    expect(page.locator(".plot-card h2")).to_have_text(
        [each.name + ("log scale" if each.name == "lr" else "") for each in parameters]
    )
    for parameter, card in zip(parameters, page.locator(".plot-card").all(), strict=True):
        places = marks(card)
        across = [places[each.step][0] for each in sorted(parameter.tries, key=lambda t: t.value)]
        assert (len(across), across in (sorted(across), sorted(across)[::-1])) == (60, True)
        assert ("best" in card.locator("svg").text_content()) == parameter.matters


def all_parts(page, series):
    fragments = [fragment(part=part, series=name) for name in series for part in PARTS]
    texts = read_each(page, [*fragments, "metric"], TEXT)
    assert [text for text in texts if re.search(r"\b(undefined|null|NaN)\b|\[object", text)] == []
    return texts


@needs_data
def test_every_part_shows_other_people_s_logs(lab, visit):
    logs = [file for file in DATA.glob("logs/*/*") if file.suffix and "skfolio" not in file.parts]
    names = ["optuna-study.db", "mlflow.db", "segments.jsonl", "wandb-runs.csv"]
    for number, file in enumerate([*logs, *(DATA / "imports" / name for name in names)]):
        lab.graph.import_file(file, series=f"log{number}")
    digest = lab.graph.digest()
    series = [digest.series, *digest.other_series]
    texts = all_parts(visit(lab.graph), series)
    for name, text in zip(series, texts[:: len(PARTS)], strict=False):
        assert lab.cli("digest", "--series", name).out.splitlines()[0] in text


def test_odd_runs_and_hostile_text(lab, visit):
    lab.config(LOSS)
    said = f"'{HOSTILE}'"
    for step, value in enumerate(["1.7e+308", "-1.7e+308", ".nan", ".inf", 10**30, "1.0e-320"], 1):
        own = f"params: {{{said}: {said}, size: {value}, __proto__: {step}}}"
        base = step - 1 or None
        file_run(lab, step, value, base, diff("a", HOSTILE), own=own, series=said)
    file_run(lab, 7, 1, 8, series="circle")
    file_run(lab, 8, 1, 7, series="circle")
    lab.node("bare", type="run", status="kept", series="alone")
    visit.file.write_text(lab.graph.viz(edits=True).html, "utf-8")
    texts = all_parts(page := visit(None), [HOSTILE, "circle", "alone"])
    assert (HOSTILE in texts[0], "This series has one run" in texts[-2]) == (True, True)
    odd = ["runs?part=x&series=y", "runs?part=table&sort=:&page=-4&a=z", "runs?part=compare&a=bare"]
    assert all(read_each(page, odd, TEXT))
    assert page.locator("[onerror]").count() == 0


def test_a_graph_without_runs_says_how_to_get_some(lab, visit):
    lab.node("a")
    expect(visit(lab.graph, "runs").locator("main")).to_contain_text("knoten import")


def test_the_runs_of_the_past_and_of_a_mount(lab, example, visit):
    random_night(lab, 1, size=6)
    lab.save()
    file_run(lab, 20, 0.1, 1, series="later")
    example.config(f"{LOSS}mounts: {{theirs: '{lab.root}'}}")
    visit.file.write_text(lab.graph.viz(as_of="HEAD").html, "utf-8")
    assert "later" not in all_parts(visit(None), ["later"])[0]
    visit.file.write_text(example.graph.viz(within="theirs").html, "utf-8")
    digest = example.graph.digest(within="theirs")
    assert f"{digest.series}: " in all_parts(visit(None), [digest.series])[0]


def test_every_part_fits_a_phone_and_the_table_shows_its_metric(lab, visit):
    random_night(lab, 1)
    visit.file.write_text(lab.graph.viz(edits=True).html, "utf-8")
    page = visit(None, viewport={"width": 390, "height": 800})
    overflows = "() => [...document.querySelectorAll('html, main')].some((e) => e.scrollWidth > e.clientWidth)"
    order = ["digest", "parameters", "compare", "table"]
    assert read_each(page, [fragment(part=part) for part in order], overflows) == [False] * 4
    expect(page.locator("th", has_text="loss")).to_be_in_viewport(ratio=1)


def test_a_served_table_takes_a_new_run_and_keeps_its_order(lab, browser):
    lab.config(LOSS)
    file_run(lab, 1, 1.0)
    with serving(lab) as url, browser.new_page() as page:
        page.goto(f"{url}#runs?part=table&sort=loss")
        file_run(lab, 2, 0.5, 1, diff("LR = 1", "LR = 2"))
        expect(page.locator("tbody tr")).to_have_count(2, timeout=30_000)
        page.locator(".run-title a").first.click()
        expect(page.locator("aside .diff-added")).to_have_text("+LR = 2")


@needs_data
def test_the_best_run_s_mark_fits_a_phone(lab, visit):
    phone = {"width": 390, "height": 844}
    page = visit(autoresearch(lab), fragment(part="table", where="step>=110"), viewport=phone)
    mark = page.locator(".pill:text('★ best')")
    mark.evaluate("(pill) => pill.closest('tr').cells[0].scrollIntoView()")
    expect(mark).to_be_in_viewport(ratio=1)


@needs_data
def test_the_plots_say_what_an_effect_is_measured_from(lab, visit):
    page = visit(autoresearch(lab), fragment(part="parameters"))
    expect(page.locator("main")).to_contain_text("val_bpb differs from the run that it built on")
