"""Links, Back, Escape and the tab's title, on a page that stays still."""

import pytest
from playwright.sync_api import expect

from tests.features.page.live import Night, eyes_on, scroll, settled

LONG_BODY = "# A long one\n\n" + "".join(f"Paragraph {n}.\n\n" for n in range(80))


@pytest.fixture
def night(example):
    example.node("long", "prov:used=hyp-restarts", body=LONG_BODY)
    return Night(example)


def fragment(page):
    return page.url.partition("#")[2]


def test_no_link_brings_back_a_closed_record_or_a_cleared_filter(night, visit):
    night.lab.save()
    page = visit(night.lab.graph)
    for view in page.locator("nav a").all_text_contents():
        page.evaluate("to => { location.hash = to }", f"{view}/long?type=experiment")
        expect(page.locator("nav [aria-current]")).to_have_text(view)
        page.click("search >> text=Clear")
        expect(page.locator("a[href*='type=experiment']:not(.left-out)")).to_have_count(0)
        page.click("aside >> text=Close")
        expect(page.locator("a[href*='/long']:not([data-node=long])")).to_have_count(0)


def test_a_link_goes_on_from_where_the_reader_is(example, visit):
    page = visit(example.graph, "overview/hyp-restarts?status=dead")
    page.click("search >> text=Clear")
    page.click("text=On the map")
    assert fragment(page) == "map/hyp-restarts"
    page.click("nav >> text=overview")
    page.keyboard.press("Escape")
    page.click("section:has(> h2:text-is('Best so far')) a >> nth=0")
    assert fragment(page) == "metric?metric=length"
    page.click("nav >> text=overview")
    page.click("main [data-node] >> nth=0")
    page.click(".tile.dead")  # drawn before the record opened, and it closes one
    assert fragment(page) == "cards?metric=length&status=dead"


@pytest.mark.parametrize("way_back", ["back", "reload"])
def test_coming_back_finds_the_lists_the_scroll_and_the_focus(night, visit, way_back):
    page = visit(night.lab.graph, "cards")
    page.click("text=covers 2 nodes")
    page.click("main button.more")
    page.click("main [data-node=long]")
    scroll(page, "aside", 600)
    scroll(page, ".columns", 1500)
    before = eyes_on(page)
    if way_back == "back":
        page.click("nav >> text=overview")
        page.click("main [data-node] >> nth=0")
        expect(page.locator("aside .id")).not_to_have_text("long")
        assert page.evaluate("panel.scrollTop") == 0
        page.go_back()
        page.go_back()
    else:
        page.reload()
    expect(page.locator("aside .id")).to_have_text("long")
    after = eyes_on(page)
    assert after | {"focus": None} == before | {"focus": None}
    assert (before["nodes"] > 130, before["open"], len(before["scrolls"]) > 1) == (True, 1, True)
    page.keyboard.press("Escape")
    expect(page.locator("main [data-node=long]")).to_be_focused()


def test_a_new_step_starts_at_the_top_and_forward_does_not(night, visit):
    page = visit(night.lab.graph, "cards")
    scroll(page, ".columns", 900)
    for view in ("overview", "cards"):
        page.click(f"nav >> text={view}")
        expect(page.locator("nav [aria-current]")).to_have_text(view)
    assert eyes_on(page)["scrolls"] == []
    scroll(page, ".columns", 400)
    page.go_back()
    expect(page.locator("nav [aria-current]")).to_have_text("overview")
    page.go_forward()
    expect(page.locator(".columns")).to_have_js_property("scrollTop", 400)


def test_back_finds_the_table_of_runs_as_it_was(night, visit):
    page = visit(night.lab.graph, "runs?part=table&series=night")
    scroll(page, ".run-grid", 1200)
    page.fill(".run-where", "step<5")
    page.keyboard.press("Enter")
    expect(page.locator(".run-table tbody tr")).not_to_have_count(100)
    page.go_back()
    expect(page.locator(".run-grid")).to_have_js_property("scrollTop", 1200)
    expect(page.locator(".run-where")).to_have_value("")


def test_a_reload_waits_for_the_record_s_plots(lab, visit):
    picture = '<svg xmlns="http://www.w3.org/2000/svg" width="300" height="3000"/>'
    lab.write("attachments/n/tall.svg", picture)
    lab.node("n", body="# N\n\n![tall](../attachments/n/tall.svg)", attachments="[tall.svg]")
    page = visit(lab.graph, "cards/n")
    scroll(page, "aside", 2000)
    page.reload()
    expect(page.locator("aside")).to_have_js_property("scrollTop", 2000)


def test_escape_closes_one_thing_at_a_time(lab, visit):
    lab.write(
        "attachments/n/p.svg", '<svg xmlns="http://www.w3.org/2000/svg" width="99" height="99"/>'
    )
    lab.node("n", attachments="[p.svg]")
    page = visit(lab.graph, "cards/n?q=about")
    page.click("aside .plot")
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_have_count(0)
    assert fragment(page) == "cards/n?q=about"
    page.keyboard.press("/")
    page.keyboard.press("Escape")
    page.wait_for_url("**#cards/n")
    page.keyboard.press("Escape")
    expect(page.locator("aside")).to_be_hidden()
    steps = page.evaluate("history.length")
    page.keyboard.press("Escape")
    settled(page)
    assert (fragment(page), page.evaluate("history.length")) == ("cards", steps)


def test_a_slash_can_be_typed_in_any_text_box(night, visit):
    page = visit(night.lab.graph, "runs?part=table&series=night")
    page.locator(".run-where").press_sequentially("a/b")
    expect(page.locator(".run-where")).to_have_value("a/b")


def test_the_tab_s_title_names_the_record_and_the_view(lab, visit):
    lab.config("name: tuning")
    lab.node("a", body="# Warm-up **helps**")
    page = visit(lab.graph)
    expect(page).to_have_title("tuning")
    page.click("nav >> text=cards")
    page.click("main [data-node=a]")
    expect(page).to_have_title("Warm-up helps · cards · tuning")
    page.go_back()
    expect(page).to_have_title("cards · tuning")


def test_a_still_page_names_the_files_that_it_lacks(lab, visit):
    lab.node("sound")
    page = visit(lab.graph)
    expect(page.locator("#alerts")).to_be_empty()
    expect(page.locator("#live")).to_be_hidden()
    for name in "abc":
        lab.write(f"nodes/{name}.md", "---\ntype: [\n---\n")
    lab.config("metrics: {loss: {goal: sideways}}")
    alerts = visit(lab.graph, "metric").locator("#alerts")
    for text in ("4 files cannot be read", "'loss' is malformed", "nodes/a.md", "lists 2 more"):
        expect(alerts).to_contain_text(text)


def test_a_page_with_reload_loads_itself_again(lab, visit):
    lab.node("a")
    visit.file.write_text(lab.graph.viz(reload=0.3).html, "utf-8")
    page = visit(None, "cards")
    lab.node("later")
    visit.file.with_suffix(".new").write_text(lab.graph.viz().html, "utf-8")
    visit.file.with_suffix(".new").replace(visit.file)
    expect(page.locator("main")).to_contain_text("About later", timeout=30_000)


def test_a_browser_that_forbids_storage_still_goes_back(night, visit):
    page = visit(night.lab.graph, "cards")
    page.add_init_script(
        "Object.defineProperty(window, 'sessionStorage', {get() { throw new Error('no') }})"
    )
    page.reload()
    scroll(page, ".columns", 900)
    page.click("nav >> text=overview")
    page.go_back()
    expect(page.locator(".columns")).to_have_js_property("scrollTop", 900)
