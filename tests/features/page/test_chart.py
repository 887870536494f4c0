"""The chart of a metric: its best, its noise, its seeds and its download."""

from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from tests.features.page.nights import LOSS, autoresearch, fragment, random_night, seeds
from tests.features.page.routes import read_each
from tests.lab import needs_data
from tests.runs_by_hand import diff, file_run

BEST = """() => [
  document.querySelector(".chart").ariaLabel.split(". ")[0],
  document.querySelector(".chart > .record").getAttribute("d").match(/[MV]/g).length,
  document.querySelectorAll(".chart > .point:not(.unmatched)").length,
]"""
# A mark lies in the band that leads up to it.
IN_BAND = """() => [...document.querySelectorAll(".chart > .point")].map((mark) => {
  const { e: x, f: y } = mark.transform.baseVal[0].matrix;
  return document.querySelector(".chart > .noise-band").isPointInFill(new DOMPoint(x - 0.5, y));
})"""


@needs_data
def test_a_filter_fades_points_and_leaves_the_best_of_the_whole_series(lab, visit):
    graph = autoresearch(lab)
    tracked = graph.metric("val_bpb")
    line = [f"val_bpb: best {tracked.best.value}", sum(point.best for point in tracked.points)]
    filters = [{}, {"status": "discarded"}, {"q": "tying"}]
    shown = read_each(visit(graph), [fragment("metric", **each) for each in filters], BEST)
    assert shown == [[*line, 126], [*line, 102], [*line, 1]]


def test_the_band_holds_the_runs_that_are_within_noise_of_the_record(lab, visit):
    lab.config(LOSS)
    file_run(lab, 1, 1.0, own="noise: 0.01")
    tries = [(1.027, ""), (1.03, ""), (1.025, seeds(1.02, 1.025, 1.03)), (0.9, ""), (0.88, "")]
    for step, (loss, own) in enumerate(tries, 2):
        status, base = "kept" if loss < 1 else "discarded", 5 if step == 6 else 1
        file_run(lab, step, loss, base, diff("LR = 1", f"LR = {step}"), own=own, status=status)
    marked = [bool(point.run.within_noise) for point in lab.graph.metric("loss").points]
    assert marked == [False, True, False, False, False, True]
    assert visit(lab.graph, "metric").evaluate(IN_BAND) == marked


def test_a_bar_spans_a_run_s_seeds_and_unknown_noise_has_no_band(lab, visit):
    lab.config(LOSS)
    lab.node("low", results="{loss: 1}")
    lab.node("high", results="{loss: 4}")
    lab.node("mean", type="experiment", results="{loss: 2}", knoten=f"{{{seeds(1, 1, 4)}}}")
    page = visit(lab.graph, "metric")
    heights = page.locator(".chart > .point").evaluate_all(
        "all => all.map((mark) => mark.transform.baseVal[0].matrix.f)"
    )
    top, height = page.locator(".chart > .seed-bar").evaluate(
        "bar => [bar.getBBox().y, bar.getBBox().height]"
    )
    assert (top, top + height) == pytest.approx((min(heights), max(heights)))
    expect(page.locator(".noise-band")).to_have_count(0)


def test_the_download_is_a_light_figure_with_its_axes_and_its_filter(lab, visit):
    random_night(lab, 1)
    phone = {"viewport": {"width": 390, "height": 800}, "color_scheme": "dark"}
    page = visit(lab.graph, "metric?series=night&status=kept", **phone)
    page.locator(".chart > .point.kept").last.hover(force=True)
    expect(page.locator("circle.lineage")).to_have_count(1)
    with page.expect_download() as download:
        page.click("text=Download SVG")
    assert download.value.suggested_filename == "loss in night.svg"
    picture = ElementTree.parse(download.value.path()).getroot()
    texts = list(picture.itertext())
    assert {"step of night", "loss (lower is better)", "2", "10"} <= set(texts)
    assert any(text.startswith("Filter: status kept. It matches ") for text in texts)
    assert picture.get("width") == "900"
    assert picture.find("*[@class='ground']").get("fill") == "rgb(255, 255, 255)"
    assert picture.find("*[@class='heading']").get("fill") == "rgb(31, 35, 40)"
    assert picture.findall(".//*[@class='lineage']") == []


def test_no_text_of_a_chart_is_cut_off_or_covers_another(lab, visit):
    name = "validation_loss_of_the_larger_model"
    lab.config(f"metrics:\n  {name}: {{goal: min}}")
    for step in range(1, 30):
        fields = {"metric": name, "results": f"{{{name}: {12345678 - step * 1000}}}"}
        file_run(lab, step, 0, series="a-night-with-a-long-name", **fields)
    address = fragment("metric", series="a-night-with-a-long-name", status="kept", q="try")
    page = visit(lab.graph, address, viewport={"width": 390, "height": 800})
    faults = """() => {
      const frame = document.querySelector(".chart").getBoundingClientRect();
      const boxes = [...document.querySelectorAll(".chart text")]
        .map((text) => Object.assign(text.getBoundingClientRect(), { text: text.textContent }));
      const covers = (a, b) =>
        a !== b && a.left < b.right && b.left < a.right && a.top + 5 < b.bottom && b.top + 5 < a.bottom;
      const isOut = (box) => box.left < frame.left || box.right > frame.right || box.bottom > frame.bottom;
      return boxes.filter((a) => isOut(a) || boxes.some((b) => covers(a, b))).map((box) => box.text);
    }"""
    assert page.evaluate(faults) == []


def test_enlarge_makes_a_plot_larger_on_a_phone(lab, visit):
    lab.node("a", attachments="[plot.svg]")
    picture = '<svg xmlns="http://www.w3.org/2000/svg" width="1200" height="600"/>'
    lab.write("attachments/a/plot.svg", picture)
    page = visit(lab.graph, "overview/a", viewport={"width": 390, "height": 800})
    before = page.locator("aside img").bounding_box()["width"]
    page.click("aside .plot")
    assert page.locator(".enlarged img").bounding_box()["width"] > 2 * before
