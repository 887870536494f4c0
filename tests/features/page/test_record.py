"""Room to read: the size of the record, and of the tables, titles and plots in it."""

import pytest
from playwright.sync_api import expect

DESK, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 800}
TABLE = "\n".join("|".join([cell] * 10) for cell in ("wall time", "-", "12.5 min"))
PLOT = '<svg xmlns="http://www.w3.org/2000/svg" width="900" height="500"/>'


def test_the_record_widens_until_a_wide_table_fits_and_stays_so(lab, visit):
    lab.node("n", "kn:dependsOn=other", body=f"# T\n\n{TABLE}")
    lab.node("other")
    page = visit(lab.graph, "cards/n", viewport=DESK)
    last = page.locator("td").last
    expect(last).not_to_be_in_viewport()
    page.click("text=Expand")
    expect(last).to_be_in_viewport(ratio=1)
    view, record = (page.locator(part).bounding_box() for part in ("main", "aside"))
    assert view["x"] + view["width"] <= record["x"]
    page.click("aside [data-node=other]")
    expect(page.locator("aside h2")).to_have_text("About other")
    page.reload()
    assert page.locator("aside").bounding_box() == record
    page.click("text=Shrink")
    expect(page.locator("text=Expand")).to_be_focused()
    assert page.locator("aside").bounding_box()["width"] < record["width"] * 0.6


def test_the_record_fills_a_phone_and_makes_way_for_the_map(lab, visit):
    lab.node("n", body=f"# T\n\n{TABLE}")
    page = visit(lab.graph, "cards", viewport=PHONE)
    page.click(".card")
    expect(page.locator("aside h2")).to_be_visible()
    assert page.locator("aside").bounding_box() == {"x": 0, "y": 0, **PHONE}
    assert page.locator("aside").evaluate("each => each.scrollWidth") == PHONE["width"]
    page.locator(".scroller").focus()
    page.keyboard.press("ArrowRight")
    expect(page.locator(".scroller")).not_to_have_js_property("scrollLeft", 0)
    page.click("text=On the map")
    expect(page.locator(".box.chosen")).to_be_in_viewport(ratio=1)
    expect(page.locator("aside h2")).to_be_in_viewport()


def test_a_table_of_sentences_wraps_to_fit_a_phone(lab, visit):
    lab.node("n", body=f"# T\n\n| run | note |\n|-|-|\n| 12 min | {'many words ' * 20} |")
    page = visit(lab.graph, "cards/n", viewport=PHONE)
    expect(page.locator("table")).to_be_in_viewport(ratio=0.99)


@pytest.mark.parametrize("viewport", [DESK, PHONE], ids=["desk", "phone"])
def test_a_long_title_shows_its_start_until_the_rest_is_asked_for(lab, visit, viewport):
    lab.node("n", body=f"# {'Many words ' * 37}`end`\n\nText.")
    page = visit(lab.graph, "cards/n", viewport=viewport)
    assert page.locator("aside h2").bounding_box()["height"] < 70
    expect(page.locator("aside h2 code")).not_to_be_in_viewport()
    page.click("text=Whole title")
    expect(page.locator("aside h2 code")).to_be_in_viewport()


@pytest.mark.parametrize("viewport", [DESK, PHONE], ids=["desk", "phone"])
def test_enlarge_makes_a_plot_larger_and_escape_closes_only_that(lab, visit, viewport):
    lab.node("n", attachments="[plot.svg]")
    lab.write("attachments/n/plot.svg", PLOT)
    page = visit(lab.graph, "cards/n", viewport=viewport)
    page.click(".plot")
    small, large = (page.locator(f"{part} img").bounding_box() for part in ("aside", "dialog"))
    assert large["width"] > 2 * small["width"]
    assert large["x"] >= 0
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_have_count(0)
    expect(page.locator(".plot")).to_be_focused()
