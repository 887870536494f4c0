import base64
import re
import shutil
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from bench.graphs import Writer
from knoten import Graph
from tests.features.page.routes import read_each
from tests.lab import POST_MORTEM, REPOSITORY, Lab, run

VIEWS = ["overview", "cards", "map", "metric", "timeline"]
PIXEL = base64.b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA=")
HOSTILE = "</script><!--<script>console.log(1)</script><img src=x onerror=console.log(2)>$data${x}"


def ids(page, selector):
    return set(page.eval_on_selector_all(selector, "all => all.map(each => each.dataset.node)"))


def show(page, view):
    page.click(f"nav >> text={view}")
    expect(page.locator("nav [aria-current]")).to_have_text(view)


def choose(page, node_id):
    page.evaluate("id => { location.hash = `map/${encodeURIComponent(id)}` }", node_id)
    expect(page.locator("aside .id")).to_have_text(node_id)
    expect(page.locator(".box.chosen")).to_have_attribute("data-node", node_id)


@pytest.fixture
def proofs():
    return Graph(fixture=REPOSITORY / "examples/four-color/history.commits")


def test_the_overview_says_what_stands_what_died_and_what_is_next(example, visit):
    example.node("broken", "prov:used=nothing")
    page = visit(example.graph)
    for heading, text in {
        "What stands": "Spend extra work on repairing one tour",
        "What died, and why": "It rested on one map.",
        "What to do next": "Try only reversals that join near neighbours",
        "Causes of death": "weak baseline",
        "Gates": "✓ 4 passed · ✗ 2 killed",
        "Violations": "dangling-edge",
    }.items():
        expect(page.locator(f"section:has(> h2:has-text('{heading}'))")).to_contain_text(text)


def test_the_overview_lists_a_claim_whose_experiments_were_retracted(lab, visit):
    lab.node("hyp", type="hypothesis", status="alive", body="# Ramps help\n")
    lab.node("exp", "kn:tests=hyp", type="experiment", status="retracted")
    band = visit(lab.graph).locator("h3:has-text('its experiments were retracted') + *")
    expect(band).to_contain_text("Ramps help")


def test_cards_fold_covered_nodes_under_their_general_node(example, visit):
    page = visit(example.graph, "cards")
    expect(
        page.locator(".column", has_text="what the experiments showed").locator("h2")
    ).to_contain_text("finding")
    expect(covered := page.locator("[data-node=finding-uncross]")).to_be_hidden()
    page.click("text=covers 2 nodes")
    covered.click()
    expect(page.locator("aside")).to_contain_text("The standard error is 0.84")


def test_the_panel_holds_the_whole_record(example, visit, tmp_path):
    (tmp_path / "plot one.gif").write_bytes(PIXEL)
    example.graph.attach("exp-uncross", tmp_path / "plot one.gif")
    example.graph.update(
        "exp-uncross", append="| a |\n|--:|\n| *b* |\n\nSee [the other](exp-relocate.md)."
    )
    example.graph.update(
        "source-testbed", status="retracted", fields={"cause": "no_signal"}, sections=POST_MORTEM
    )
    page = visit(example.graph, "map/finding-uncross")
    assert ids(page, ".box.beneath") >= {"exp-uncross", "source-testbed"}
    chain = page.locator(".callout", has_text="In question").locator("a")
    expect(chain.last).to_have_attribute("data-node", "source-testbed")
    page.click("aside [data-node=exp-uncross]")
    for text in ("11.55", "tours.py uncross nearest", "→ used", "← had derivation"):
        expect(page.locator("aside")).to_contain_text(text)
    expect(page.locator("aside td em")).to_have_text("b")
    expect(page.locator("aside img")).to_have_js_property("naturalWidth", 1)
    page.click("text=the other")
    expect(page.locator("aside .id")).to_have_text("exp-relocate")


def test_the_chart_tells_runs_apart_traces_lineage_and_downloads(lab, visit):
    log = "loss,status,description\n3,keep,a\n4,discard,b\n0,crash,c\n2,keep,d\n1,keep,the last"
    lab.graph.import_file(lab.write("night.csv", log))
    lab.node("h", status="dead", results="{loss: 5}")
    page = visit(lab.graph, "metric")
    kinds = page.eval_on_selector_all(
        ".chart > .point", "all => all.map(each => each.classList[1])"
    )
    assert kinds == ["kept", "discarded", "crashed", "kept", "kept", "dead"]
    page.locator(".chart > .point").nth(4).hover()
    expect(page.locator("figcaption")).to_contain_text("the last")
    assert page.get_attribute("path.lineage", "d").count("M") == 2
    with page.expect_download() as download:
        page.click("text=Download SVG")
    picture = ElementTree.parse(download.value.path()).getroot()
    assert "loss: best 1" in picture.itertext()
    assert picture.find(".//*[@class='record']").get("stroke").startswith("rgb")
    page.focus(".chart")
    for key in ("Home", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("aside h2")).to_have_text("b")


def test_the_timeline_replays_rises_and_falls_through_renames_and_deletions(lab, visit):
    lab.node("a", status="open")
    lab.node("slip", status="open")
    lab.save("Open")
    lab.node("a")
    lab.node("b", "kn:dependsOn=a")
    lab.save("Build")
    lab.graph.rename("a", "base")
    (lab.root / "nodes/slip.md").unlink()
    lab.save("Tidy")
    lab.graph.update("base", status="dead")
    page = visit(lab.graph, "timeline")
    page.focus("[type=range]")
    for subject, base, b in [
        ("As it stands now", "dead", "in question"),
        ("Tidy", "alive", "alive"),
        ("Build", "alive", "alive"),
        ("Open", "open", "not yet"),
    ]:
        expect(page.locator(".story h2")).to_have_text(subject)
        expect(page.locator(".box[data-node=base]")).to_contain_text(base)
        expect(page.locator(".box[data-node=b]")).to_contain_text(b)
        page.keyboard.press("ArrowLeft")
    expect(page.locator(".story")).to_contain_text("About slip")
    page.click("text=Play")
    expect(page.locator(".story h2")).to_have_text("Build")


def test_a_history_of_commits_has_a_timeline_too(proofs, visit):
    frames = proofs.build(timeline=True).meta["timeline"]
    place = next(frame["i"] for frame in frames if frame["event"] == "refuted")
    page = visit(proofs, f"timeline?at={place + 1}")
    expect(page.locator(".story h2")).to_have_text(frames[place]["subject"])
    assert ids(page, ".box.dead") == {frames[place]["focus"]}


def test_filters_hold_in_every_view_and_back_undoes_each_step(example, visit):
    example.save()
    page = visit(example.graph, "cards")
    page.select_option("[name=status]", "dead")
    page.select_option("[name=tag]", "construction")
    page.fill("[name=q]", "PARALLEL")
    expect(page.locator(".clear-filters")).to_contain_text("1 of 26")
    for view in ("map", "timeline", "cards"):
        show(page, view)
        assert ids(page, "main [data-node]") == {"hyp-restarts"}
    show(page, "overview")
    expect(page.locator(".tiles")).to_have_text("1✗ dead")
    show(page, "metric")
    expect(page.locator("main")).to_contain_text("No point to show")
    for _ in range(6):
        page.go_back()
    expect(page.locator(".clear-filters")).to_contain_text("3 of 26")
    assert page.url.endswith("#cards?status=dead")


def test_the_keyboard_is_enough(example, visit):
    page = visit(example.graph, "map")
    page.keyboard.press("/")
    page.keyboard.type("PARALLEL")
    expect(page.locator(".box")).to_have_count(1)
    for _ in range(100):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.matches('.box')"):
            break
    expect(page.locator(".box")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("aside")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator(".box[data-node=hyp-restarts]")).to_be_focused()


@pytest.mark.parametrize(
    ("scheme", "ground"), [("light", "rgb(247, 246, 243)"), ("dark", "rgb(20, 22, 26)")]
)
def test_every_view_fits_a_phone(example, visit, scheme, ground):
    example.save()
    page = visit(example.graph, viewport={"width": 360, "height": 700}, color_scheme=scheme)
    expect(page.locator("body")).to_have_css("background-color", ground)
    overflows = "[...document.querySelectorAll('html, main, aside')].some(e => e.scrollWidth > e.clientWidth)"
    for view in VIEWS:
        show(page, view)
        assert not page.evaluate(overflows), view
    choose(page, "exp-uncross")
    assert not page.evaluate(overflows)


def test_hostile_text_stays_text(lab, visit, tmp_path):
    lab.config(f"name: '{HOSTILE}'\ndescription: '{HOSTILE}'\nmetrics: {{'{HOSTILE}': {{}}}}")
    body = f"# {HOSTILE}\n\n## Why it died\n{HOSTILE}\n\n[a](javascript:console.log(3)) <iframe src=x>\n"
    body += "![remote](http://127.0.0.1:9/x.png) ![up](../../x.png) ![<b>](../attachments/__proto__/x.svg)"
    said = f"'{HOSTILE}'"
    lab.node("__proto__", body=body, status="dead", type=said, cause=said, tags=f"[{said}]",
             results=f"{{{said}: 1, __proto__: .nan}}", repro=f"{{cmd: {said}}}", attachments="[x.svg]")  # fmt: skip
    lab.node("a b#%?+'", "kn:dependsOn=__proto__", status="constructor")
    lab.write(
        "attachments/__proto__/x.svg",
        '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9" onload="console.log(4)"><script>console.log(5)</script><image href="http://127.0.0.1:9/y"/></svg>',
    )
    lab.save(HOSTILE)
    page = visit(lab.graph)
    assert page.title() == HOSTILE
    for view in VIEWS:
        show(page, view)
        expect(page.locator("main")).to_contain_text(HOSTILE)
    choose(page, "a b#%?+'")
    choose(page, "__proto__")
    expect(page.locator("aside img")).to_have_js_property("naturalWidth", 9)
    expect(page.locator("aside .absent")).to_have_count(2)
    assert page.locator("iframe, [onerror], [href^=javascript]").count() == 0
    odd = ["constructor/%", "metric?metric=x&series=y", "timeline?at=-9", "map?around=x"]
    for text in read_each(page, odd, "() => document.querySelector('main').textContent"):
        assert HOSTILE in text


def test_a_large_graph_opens_on_a_neighbourhood(tmp_path, visit):
    last = Writer().graph(tmp_path / "large", 400)[-1]
    page = visit(Graph(tmp_path / "large"), "map")
    assert ("question-main" in ids(page, ".box"), len(ids(page, ".box"))) == (True, 30)
    choose(page, last)
    show(page, "cards")
    page.click("button.more")
    assert 130 < len(ids(page, ".card")) < 150


def test_an_empty_graph_says_what_to_do_first(lab, visit):
    expect(visit(lab.graph).locator("main")).to_contain_text("knoten idea")


def test_images_beyond_the_budget_are_named(lab, visit):
    sizes = {"a.gif": 1_900_000, "b.gif": 1_900_001, "c.gif": 1_900_002, "huge.gif": 2_000_001}
    lab.node("n", attachments=f"[{', '.join(sizes)}]")
    for name, size in sizes.items():
        lab.write(f"attachments/n/{name}", PIXEL.ljust(size, b"\0"))
    page = visit(lab.graph, "overview/n")
    expect(page.locator(".footnote")).to_contain_text("attachments/n/c.gif, attachments/n/huge.gif")
    expect(page.locator("aside img")).to_have_count(2)


def test_the_same_graph_gives_the_same_bytes(example, tmp_path):
    example.graph.update(
        "source-testbed", status="retracted", fields={"cause": "no_signal"}, sections=POST_MORTEM
    )
    example.save()
    copy = Lab(shutil.copytree(example.root, tmp_path / "elsewhere"))
    pages = [
        lab.run("knoten", "viz", "-o", "-", PYTHONHASHSEED=str(n)).out
        for n, lab in enumerate([example, copy, copy])
    ]
    assert (len(set(pages)), pages[0].startswith("<!doctype"), str(tmp_path) in pages[0]) == (
        1,
        True,
        False,
    )


def test_it_looks_back_and_answers_to_claimgraph_s_name(lab, tmp_path):
    lab.node("early")
    lab.save()
    lab.node("late")
    lab.save()
    assert set(re.findall(r"About (\w+)", lab.graph.viz(as_of="HEAD~1").html)) == {"early"}
    history = REPOSITORY / "examples/four-color/history.commits"
    ran = run(
        "claimgraph",
        "export",
        "-f",
        history,
        "-o",
        "x.html",
        "--title",
        "Maps",
        "--no-timeline",
        cwd=tmp_path,
    )
    assert (ran.code, "<title>Maps</title>" in (tmp_path / "x.html").read_text("utf-8")) == (
        0,
        True,
    )


def test_a_page_over_mounts_names_each_node_s_graph_and_the_label(lab, example, visit):
    lab.config(f"mounts: {{tours: '{example.root}'}}\nlabels: {{tours: {{freshness: stale}}}}")
    lab.node("ours", "prov:used=tours:hyp-restarts")
    visit.file.write_text(lab.graph.viz(within="self,tours").html, "utf-8")
    choose(page := visit(None), "tours:hyp-restarts")
    expect(page.locator("aside")).to_contain_text("From the mount")
    expect(page.locator("h1")).to_contain_text("freshness stale where declared")
