"""A page that is kept open during a loop, under a real `serve` and a real `--watch`."""

import contextlib
import re
import shutil
import signal
import sys

import pytest
from playwright.sync_api import expect

from bench.graphs import Writer
from tests.features.page.live import Follower, Night, eyes_on, scroll, settled
from tests.lab import REPOSITORY, Lab

both = pytest.mark.parametrize("kind", ["serve", "watch"])
SOON = {"timeout": 45_000}


@pytest.fixture
def follow(browser, tmp_path):
    """Starts a command and opens its page, which must raise nothing and break no policy."""
    faults = []

    def note(message):
        if "Failed to load resource" not in message.text:
            faults.append(message.text)

    with contextlib.ExitStack() as stack:

        def open_page(lab, kind="watch", fragment=""):
            follower = stack.enter_context(Follower(lab, kind, tmp_path).running())
            page = stack.enter_context(browser.new_page())
            page.on("console", note)
            page.on("pageerror", lambda error: faults.append(error.stack))
            page.goto(f"{follower.url}#{fragment}")
            return page, follower

        yield open_page
    assert faults == []


def arrives(page, lab):
    """Waits until the page has as many nodes as the graph."""
    count = len(list(lab.root.glob("nodes/**/*.md")))
    expect(page.locator(".clear-filters")).to_contain_text(f" of {count} ", **SOON)


def go_to(page, fragment):
    page.evaluate("to => { location.hash = to }", fragment)
    settled(page)


def top_of(page, selector):
    return page.locator(selector).bounding_box()["y"]


@both
def test_new_runs_appear_and_every_view_stays_as_it_was(example, follow, kind):
    example.node("long", body="# Long\n\n" + "".join(f"Paragraph {n}.\n\n" for n in range(80)))
    night = Night(example)
    example.save()
    page, _ = follow(example, kind, "cards/long")
    page.set_viewport_size({"width": 1280, "height": 500})
    page.evaluate("window.neverReloaded = true")
    scroll(page, "aside", 700)
    page.locator("aside p", has_text="Paragraph 24.").select_text()

    def zoom_and_pan():
        for _ in range(3):
            page.click("main button:text-is('+')")
        scroll(page, ".viewport", 120, 90)

    def open_lists():
        page.click("text=covers 2 nodes")
        page.click("main button.more")
        scroll(page, ".columns", 1500)

    def tick_a_run():
        scroll(page, ".run-grid", 900, 30)
        page.check("tbody tr:nth-child(25) input")

    def step_back():
        page.focus("[type=range]")
        page.keyboard.press("Home")
        page.focus("nav a")  # which the timeline would take for its slider

    for fragment, settle_in in {
        "cards/long": lambda: None,
        "cards": open_lists,
        "overview": lambda: (page.focus(".tile.dead"), scroll(page, "main", 60)),
        "map/long": zoom_and_pan,
        "runs/long?part=table&series=night": tick_a_run,
        "runs?part=parameters&series=night": lambda: page.focus("[name=status]"),
        "metric/long": lambda: page.focus(".chart"),
        "timeline/long": step_back,
    }.items():
        go_to(page, fragment)
        settle_in()
        before = eyes_on(page)
        night.add()
        arrives(page, example)
        assert eyes_on(page) == before, fragment
    assert page.evaluate("neverReloaded")
    go_to(page, "runs?part=table&series=night&sort=step:desc")
    expect(page.locator("tbody tr").first).to_contain_text("trial number 148")


def test_what_is_being_read_stays_put_when_rows_come_in_above_it(lab, follow):
    night = Night(lab, 60)
    page, _ = follow(lab, fragment="runs?part=table&sort=step:desc")
    row = "tr:has-text('trial number 30')"
    scroll(page, ".run-grid", 900)
    before = top_of(page, row)
    night.add(5)
    arrives(page, lab)
    assert top_of(page, row) == pytest.approx(before, abs=1)
    scroll(page, ".run-grid", 0)  # a reader at the top wants the news
    night.add()
    arrives(page, lab)
    expect(page.locator("tr:has-text('trial number 66')")).to_be_in_viewport()


def test_typing_goes_on_while_runs_arrive(lab, follow):
    night = Night(lab, 20)
    page, _ = follow(lab, fragment="runs?part=table")
    for box, start, end in [("[name=q]", "tial", "r"), (".run-where", "sep<4", "t")]:
        page.locator(box).press_sequentially(start)
        page.locator(box).evaluate("box => box.setSelectionRange(1, 1)")
        night.add()
        arrives(page, lab)
        assert "where" not in page.url
        page.keyboard.type(end)
        expect(page.locator(box)).to_have_value(start[0] + end + start[1:])
        page.wait_for_url("**q=trial*")
    night.add()
    arrives(page, lab)
    page.keyboard.press("Enter")
    page.wait_for_url("**where=step%3C4*")


def test_an_update_waits_for_a_drag_an_open_menu_and_a_replay(example, follow):
    for step in range(22):
        example.node("restless", status=["open", "alive"][step % 2])
        example.save()
    page, _ = follow(example, fragment="map")

    def waits_until(release):
        shown = page.text_content(".clear-filters")
        with page.expect_request_finished(lambda request: "data.js" in request.url, **SOON):
            example.node(f"later-{len(list(example.root.glob('nodes/*.md')))}")
        page.wait_for_timeout(500)
        assert page.text_content(".clear-filters") == shown
        release()
        arrives(page, example)

    page.hover(".viewport", position={"x": 5, "y": 5})
    page.mouse.down()
    waits_until(page.mouse.up)
    page.click("main select")
    waits_until(lambda: page.keyboard.press("Escape"))
    page.click("nav >> text=timeline")
    page.click("text=Play")
    waits_until(lambda: page.get_by_text("Pause").dispatch_event("click"))


def test_the_chart_s_cursor_and_a_whole_title_stay(lab, follow):
    night = Night(lab, 12)
    lab.node("wordy", body="# " + "word " * 80)
    page, _ = follow(lab, fragment="metric/wordy")
    page.click("text=Whole title")
    page.focus(".chart")
    for key in ("Home", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    night.add()
    arrives(page, lab)
    expect(page.locator("aside h2")).not_to_contain_class("cut")
    expect(page.locator("figcaption b")).to_have_text("trial number 3")
    page.keyboard.press("ArrowRight")
    expect(page.locator("figcaption b")).to_have_text("trial number 4")


def test_a_large_map_keeps_its_centre_and_a_reload_keeps_the_zoom(tmp_path, follow):
    Writer().graph(tmp_path / "large", 200)
    lab = Lab(tmp_path / "large")
    page, _ = follow(lab, fragment="map")
    page.locator(".box").nth(12).click()
    for _ in range(2):
        page.click("main button:text-is('+')")
    scroll(page, ".viewport", 150, 100)
    before, centre = eyes_on(page), page.input_value("main select")
    lab.node("later")
    arrives(page, lab)
    assert (eyes_on(page), page.input_value("main select")) == (before, centre)
    page.keyboard.press("Escape")
    before = eyes_on(page)
    page.reload()
    assert eyes_on(page) == before


def test_the_map_stays_on_the_same_nodes_when_new_ones_move_them(lab, follow):
    for step in range(1, 20):
        lab.node(f"step-{step}", f"kn:dependsOn=step-{step - 1}")
    page, _ = follow(lab, fragment="map")
    for _ in range(3):
        page.click("main button:text-is('+')")
    box = page.locator(".box[data-node=step-9]")
    box.scroll_into_view_if_needed()
    scrolls, before = eyes_on(page)["scrolls"], box.bounding_box()
    lab.node("step-0")
    arrives(page, lab)
    assert eyes_on(page)["scrolls"] != scrolls
    after = box.bounding_box()
    assert (after["x"], after["y"]) == pytest.approx((before["x"], before["y"]), abs=1)


def test_the_open_record_and_the_name_follow_the_graph(lab, follow):
    (lab.root / "nodes").mkdir()
    page, _ = follow(lab, fragment="cards/a")
    expect(page.locator("main")).to_contain_text("This graph is empty")
    lab.config("name: renamed")
    lab.node("a", body="# First $x^2$ </script>", results="{__proto__: 1}")
    expect(page.locator("aside h2 math")).to_be_visible(**SOON)
    expect(page.locator("aside")).to_contain_text("__proto__")
    expect(page).to_have_title(re.compile("^First .* · cards · renamed$"))
    page.focus("main [data-node=a]")
    lab.node("b")
    (lab.root / "nodes/a.md").unlink()
    expect(page.locator("aside")).to_contain_text("no node “a”", **SOON)
    expect(page.locator("main")).to_be_focused()


@both
def test_it_says_what_is_broken_and_recovers(lab, follow, kind):
    night = Night(lab, 12)
    page, _ = follow(lab, kind, "metric")
    alerts, heading = page.locator("#alerts"), page.locator(".chart .heading")
    expect(heading).to_contain_text("best 8.89")
    expect(page.locator("#live")).to_have_text("● live")

    best = next(file for file in lab.root.glob("nodes/**/*.md") if "8.89" in file.read_text())
    sound = best.read_bytes()
    best.write_bytes(b"---\ntype: [\n---\n")
    expect(alerts).to_contain_text("1 file cannot be read, so counts and best results", **SOON)
    expect(alerts).to_contain_text(best.name)
    best.write_bytes(sound)
    expect(alerts).to_be_empty(**SOON)

    settings = (lab.root / "graph.yaml").read_text()
    lab.config(settings + "\ndescription: [")
    expect(alerts).to_contain_text(re.compile("graph.yaml cannot be read.* as it was at"), **SOON)
    expect(alerts).to_contain_text("invalid YAML")
    expect(page.locator("#live")).to_have_text("○ not live")
    expect(heading).to_contain_text("best 8.89")

    (lab.root / "graph.yaml").unlink()
    expect(alerts).to_contain_text(re.compile("graph.yaml(?!.*invalid YAML)"), **SOON)
    expect(heading).to_contain_text("best 8.89")

    lab.config(settings)
    night.add(10)
    expect(heading).to_contain_text("best 8.79", **SOON)
    expect(alerts).to_be_empty()


@pytest.mark.parametrize(
    ("kind", "how"),
    [("serve", signal.SIGTERM), ("watch", signal.SIGINT), ("watch", signal.SIGKILL)],
)
def test_it_says_when_the_command_has_stopped_and_goes_on_after_a_restart(
    example, follow, kind, how
):
    page, follower = follow(example, kind, "map/hyp-restarts")
    for _ in range(3):
        page.click("main button:text-is('+')")
    scroll(page, ".viewport", 10, 10)
    example.node("heard")
    arrives(page, example)
    before = eyes_on(page)
    follower.stop(how)
    expect(page.locator("#alerts")).to_contain_text(re.compile("has stopped.* was at"), **SOON)
    assert eyes_on(page) == before
    example.node("later")
    follower.start()
    arrives(page, example)
    expect(page.locator("#alerts")).to_be_empty()
    expect(page.locator("#live")).to_have_text("● live")


def test_a_page_takes_the_scripts_of_an_upgraded_knoten(example, follow, tmp_path):
    page, follower = follow(example, "serve", "cards")
    page.click("text=covers 2 nodes")
    follower.stop()
    expect(page.locator("#alerts")).to_contain_text("has stopped", **SOON)
    newer = shutil.copytree(REPOSITORY / "src/knoten", tmp_path / "newer/knoten")
    with (newer / "features/page/assets/scripts/main.js").open("a") as script:
        script.write("document.body.className = 'upgraded';\n")
    follower.start(PYTHONPATH=str(newer.parent))
    expect(page.locator("body")).to_have_class("upgraded", **SOON)
    expect(page.locator("details[open]")).to_have_count(1)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_watch_keeps_its_files_from_git_and_leaves_a_still_page(lab, how):
    lab.node("a")
    lab.save()
    with Follower(lab, "watch", lab.root).running() as watcher:
        lab.node("b")
        watcher.process.stdout.readline()
        assert (lab.root / f"{watcher.file.name}.live/data.js").exists()
        assert ".live" not in lab.git("status", "--porcelain", "-uall")
        watcher.stop(how)
    assert watcher.process.returncode == 0
    assert [file.name for file in lab.root.glob("my page*")] == [watcher.file.name]
    assert watcher.file.read_text("utf-8") == lab.graph.viz().html


# Python drops an exception that is raised in a finalizer, such as the one of each call to git.
SIGNALLED_IN_A_FINALIZER = """
import signal, sys
from knoten.features.page.watch import keep_up_to_date
from knoten import Graph
signal.signal(signal.SIGINT, signal.default_int_handler)
stamps = iter("abc")
class Garbage:
    def __del__(self):
        signal.raise_signal(int(sys.argv[1]))
def write(stamp):
    print(stamp)
    if stamp == "b":
        Garbage()
    return Graph().viz().html
keep_up_to_date("page.html", 0.1, stamps.__next__, write, lambda: None)
"""


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_watch_stops_whenever_the_signal_comes(lab, how):
    lab.node("a")
    ran = lab.run(sys.executable, "-c", SIGNALLED_IN_A_FINALIZER, int(how))
    assert (ran.code, ran.out.split()) == (0, ["a", "b", "None"])


def test_watch_makes_its_folder_again_and_a_copy_of_the_page_says_that_it_is_alone(lab, follow):
    lab.node("a")
    page, follower = follow(lab, fragment="cards")
    lab.node("b")
    arrives(page, lab)
    shutil.rmtree(f"{follower.file}.live", ignore_errors=True)
    lab.node("c")
    arrives(page, lab)
    page.goto(shutil.copy(follower.file, follower.file.with_name("copy.html")).as_uri())
    expect(page.locator("#alerts")).to_contain_text("This page may be out of date", **SOON)


def test_a_record_that_fills_a_phone_leaves_the_alert_in_sight(example, follow):
    page, follower = follow(example, "serve", "cards/exp-uncross")
    page.set_viewport_size({"width": 390, "height": 844})
    expect(page.locator("aside.large")).to_be_visible()
    expect(page.locator("#live")).to_have_text("● live")
    follower.stop()
    expect(alert := page.locator("#alerts p")).to_contain_text("has stopped", **SOON)
    alert.click(trial=True, timeout=5000)  # which fails if it is hidden or covered
    page.get_by_role("button", name="Close").click(trial=True)
