"""The map, held to `affected` and `status`."""

import random
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from bench.graphs import Writer
from knoten import Graph
from tests.features.page.routes import read_each
from tests.features.page.test_page import choose, ids, show
from tests.lab import DATA, POST_MORTEM, needs_data

# What is chosen, what is lit, what is listed as not drawn, and the legend.
LIT = """() => {
  const named = (all) => [...document.querySelectorAll(all)].map((each) => each.dataset.node);
  while (document.querySelector(".undrawn .more")) document.querySelector(".undrawn .more").click();
  const said = document.querySelector(".key.above").textContent;
  return [named(".box.chosen"), named(".box.above"), named(".undrawn .name"), said];
}"""
NAMED = "(all) => [...document.querySelectorAll(all)].map((each) => each.dataset.node)"
OUT_OF_SIGHT = """(selector) => {
  const room = document.querySelector(".viewport").getBoundingClientRect();
  return [...document.querySelectorAll(selector)].filter((box) => {
    const { left, right, top, bottom } = box.getBoundingClientRect();
    const onTop = document.elementFromPoint(right - 8, (top + bottom) / 2);
    return left < room.left || top < room.top || bottom > room.bottom || !box.contains(onTop);
  }).length;
}"""
# The boxes that another box covers, or that a line runs through.
CROSSED = """() => {
  const boxes = [...document.querySelectorAll(".box")];
  const holds = ({ offsetLeft, offsetTop, offsetWidth, offsetHeight }, { x, y }) =>
    x > offsetLeft + 2 && x < offsetLeft + offsetWidth - 2 &&
    y > offsetTop + 2 && y < offsetTop + offsetHeight - 2;
  const points = [...document.querySelectorAll(".edge")].flatMap((line) => {
    const length = line.getTotalLength();
    return Array.from({ length: 30 }, (_, step) => line.getPointAtLength((length * step) / 29));
  });
  const corners = (box) => boxes.filter((other) => other !== box)
    .map((other) => ({ x: other.offsetLeft + 3, y: other.offsetTop + 3 }));
  return boxes.filter((box) => [...points, ...corners(box)].some((point) => holds(box, point)))
    .map((box) => box.dataset.node);
}"""
PLACE = """() => {
  const { scrollLeft, scrollTop } = document.querySelector(".viewport");
  return [scrollLeft, scrollTop, document.querySelector(".sheet").style.transform];
}"""


def assert_lit_as_affected(graph, visit):
    page = visit(graph, "map")
    every = [claim.id for claim in graph.status().claims]
    shown = read_each(page, [f"map/{quote(node_id, safe='')}" for node_id in every], LIT)
    for node_id, (chosen, lit, listed, said) in zip(every, shown, strict=True):
        assert chosen == [node_id]
        expected = sorted(row.id for row in graph.affected(node_id).affected)
        assert sorted(lit + listed) == expected, node_id
        assert said == f"{len(expected)} would fall with it"
        assert not listed or len(lit) >= 30
    page.close()


def test_every_node_of_the_example_lights_what_is_affected(example, visit):
    example.graph.update(
        "exp-uncross", status="retracted", fields={"cause": "no_signal"}, sections=POST_MORTEM
    )
    example.graph.update("finding-repair-first", despite={"exp-uncross": "Enough is left."})
    assert_lit_as_affected(example.graph, visit)


@needs_data
def test_every_claim_of_other_people_s_histories_lights_what_is_affected(visit):
    for history in sorted(DATA.glob("ckc/*/*.commits")):
        if history.parent.name != "cases" or "close" in history.name or "proof" in history.name:
            assert_lit_as_affected(Graph(fixture=history), visit)


@needs_data
def test_every_run_of_a_log_lights_what_is_affected(lab, visit):
    lab.graph.import_file(DATA / "logs/autoresearch/results.tsv")
    keeps = [claim.id for claim in lab.graph.status().claims if claim.status == "kept"]
    lab.node("lesson", *(f"prov:wasDerivedFrom={keep}" for keep in keeps[::4]))
    assert lab.graph.affected(keeps[0]).total == 1
    assert_lit_as_affected(lab.graph, visit)


def test_every_node_of_a_generated_graph_lights_what_is_affected(tmp_path, visit):
    Writer().graph(tmp_path / "large", 80)
    assert_lit_as_affected(Graph(tmp_path / "large"), visit)


def test_every_claim_of_a_tangled_history_lights_what_is_affected(tmp_path, visit):
    pick = random.Random(1)
    statuses = ["conjectured", "proved-informal", *["machine-checked"] * 4, "disproved"]
    messages = [
        f"proof(c{number}): claim {number}\n\nStatus: math.{pick.choice(statuses)}\n"
        f"{pick.choice(['Closes', 'Depends-On'])}: c{pick.randrange(8)}\n"
        f"Depends-On: c{pick.randrange(number + 1)}\n"
        for number in range(24)
    ]
    (history := tmp_path / "tangle.commits").write_text("---\n".join(messages))
    assert_lit_as_affected(Graph(fixture=history), visit)


@pytest.mark.parametrize(("runs", "drawn"), [(40, 40), (90, 60)])
def test_the_runs_that_used_a_source_are_drawn_and_lit(lab, visit, runs, drawn):
    lab.node("data", type="source")
    for step in range(runs):
        lab.node(f"r{step}", "prov:used=data", type="run", status="discarded", step=step)
    page = visit(lab.graph, "map")
    page.click(".box")
    expect(page.locator(".box.above")).to_have_count(drawn)
    expect(page.locator(".undrawn summary")).to_have_text(["30 not drawn"] if runs > drawn else [])
    choose(page, "r1")
    expect(page.locator(".box")).to_have_count(drawn + 1)
    page.keyboard.press("Escape")
    expect(page.locator(".box")).to_have_count(1)


@pytest.mark.parametrize("width", [1280, 390])
def test_nodes_that_are_linked_alike_share_a_grid_and_a_line(lab, visit, width):
    for name in ("data", "left", "right"):
        lab.node(name)
    for step in range(30):
        lab.node(f"r{step}", "prov:used=data")
    lab.node("middle", "kn:dependsOn=left", "kn:dependsOn=right", "prov:used=data")
    lab.node("top", "kn:dependsOn=middle", "kn:dependsOn=left", "prov:used=data")
    page = visit(lab.graph, "map/r7", viewport={"width": width, "height": 800})
    expect(page.locator(".alike")).to_have_count(1)
    expect(page.locator(".edge")).to_have_count(7)
    expect(page.locator(".edge:not(.faint)")).to_have_class(["edge beneath"])
    assert ids(page, ".box:not(.faint)") == {"r7", "data"}
    assert page.evaluate(CROSSED) == []
    in_order = [key for key in page.evaluate(NAMED, ".box") if key[1].isdigit()]
    assert in_order == [f"r{step}" for step in range(30)]


def test_a_neighbour_that_would_stand_is_dimmed(example, visit):
    page = visit(example.graph, "map/hyp-restarts")
    assert example.graph.affected("hyp-restarts").total == 0
    assert ids(page, ".box:not(.faint, .beneath)") == {"hyp-restarts"}


def test_a_fall_passes_through_a_partition_that_the_page_leaves_out(lab, visit):
    lab.node("ours/a")
    lab.node("theirs/hidden", "kn:dependsOn=a")
    lab.node("ours/c", "kn:dependsOn=hidden")
    visit.file.write_text(lab.graph.viz(within="ours").html, "utf-8")
    choose(page := visit(None), "a")
    assert ids(page, ".box.above") == {"c"}


def test_one_sees_which_lemma_holds_a_theorem_back(lab, visit):
    lab.node("lemma", status="open")
    lab.node("step", "kn:dependsOn=lemma")
    lab.node("theorem", "kn:dependsOn=step")
    page = visit(lab.graph, "map")
    expect(page.locator(".box[data-node=theorem]")).to_contain_text("in effect open")
    expect(page.locator(".box[data-node=lemma]")).to_contain_text("holds back 2")
    choose(page, "theorem")
    assert ids(page, ".box.limiter") == ids(page, ".key.limiter a") == {"lemma"}


def test_the_lit_nodes_and_fit_use_the_room_beside_the_record(example, visit):
    page = visit(example.graph, "map", viewport={"width": 1280, "height": 800})
    choose(page, "exp-uncross")
    assert page.evaluate(OUT_OF_SIGHT, ".box:is(.chosen, .above)") == 0
    page.click("text=Fit")
    assert page.evaluate(OUT_OF_SIGHT, ".box") == 0
    page.evaluate("document.querySelector('aside').style.width = '850px'")
    page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
    assert page.evaluate(OUT_OF_SIGHT, ".box") == 0


def test_a_drag_pans_and_opens_nothing_and_the_place_is_kept(example, visit):
    page = visit(example.graph, "map")
    for _ in range(3):
        page.get_by_role("button", name="+").click()
    (box := page.locator(".box[data-node=exp-uncross]")).hover()
    before, at = page.evaluate(PLACE), box.bounding_box()
    page.mouse.down()
    page.mouse.move(at["x"] + 40, at["y"] + 10, steps=20)
    page.mouse.up()
    assert (left := page.evaluate(PLACE)) != before
    assert page.url.endswith("#map")
    show(page, "cards")
    show(page, "map")
    assert page.evaluate(PLACE) == left
    page.reload()
    assert page.evaluate(PLACE) == left
    box.click()
    expect(page.locator("aside .id")).to_have_text("exp-uncross")


def test_the_wheel_with_ctrl_zooms_about_the_pointer(example, visit):
    page = visit(example.graph, "map")
    for _ in range(2):
        page.get_by_role("button", name="+").click()
    (box := page.locator(".box[data-node=exp-uncross]")).hover()
    before = box.bounding_box()
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    page.wait_for_function(
        "(was) => document.querySelector('.box').getBoundingClientRect().width > was + 9",
        arg=before["width"],
    )
    after = box.bounding_box()
    for start, length in (("x", "width"), ("y", "height")):
        middle = before[start] + before[length] / 2
        assert after[start] + after[length] / 2 == pytest.approx(middle, abs=3)


def test_a_phone_has_the_legend(example, visit):
    page = visit(example.graph, "map", viewport={"width": 390, "height": 800})
    expect(page.locator(".legend")).to_contain_text("An arrow points", use_inner_text=True)
    page.click(".box[data-node=exp-uncross]")
    expect(page.locator("aside .id")).to_be_in_viewport()
    expect(page.locator(".key.above")).to_be_visible()
    expect(page.locator(".box.chosen")).to_be_in_viewport(ratio=0.99)


def test_labels_that_would_be_cut_alike_differ(lab, visit):
    start = "Raising the learning rate of the embedding table during the warm-up phase"
    middle = "while the rest of the model and all of the schedule are left alone, with seed"
    titles = [f"{start} to {rate} {middle} {seed}" for rate in (0.1, 0.25) for seed in (1, 2)]
    titles += ["The same", "The same", *(f"{'学习率' * 12}{end}" for end in "高低")]
    for number, title in enumerate(titles):
        lab.node(f"n{number}", body=f"# {title}\n")
    labels = visit(lab.graph, "map").locator(".box .title").all_inner_texts()
    assert len({label[:36] for label in labels}) == len(titles)
    assert (labels.count("n4: The same"), labels.count("The same")) == (1, 0)
    assert any(label.startswith("Raising the … 0.25") and label.endswith("… 2") for label in labels)


def test_a_label_shows_its_markdown_and_a_formula_is_never_cut(lab, visit):
    lab.node("bold", body="# A **bold** claim\n")
    shared = r"L_{\text{total}} = L_{\text{entropy}} + L_{\text{distillation}} + L_{\text{decay}}"
    for name in "ab":
        lab.node(name, body=f"# ${shared} + {name}$")
    page = visit(lab.graph, "map")
    expect(page.locator(".box[data-node=bold] strong")).to_have_text("bold")
    expect(page.locator(".box math")).to_have_count(2)
    expect(page.locator(".box[data-node=b] .title")).to_contain_text("b: ")


@pytest.mark.parametrize("width", [390, 1360])
def test_every_line_lies_within_the_drawing(example, visit, width):
    page = visit(example.graph, "map", viewport={"width": width, "height": 900})
    clipped = """(lines) => lines.filter((line) => {
      const [{ x, y, width, height }, sheet] = [line.getBBox(), line.ownerSVGElement];
      return x < 0 || y < 0 ||
        x + width > sheet.width.baseVal.value || y + height > sheet.height.baseVal.value;
    }).map((line) => line.textContent)"""
    assert page.locator(".edge").count() > 20
    assert page.eval_on_selector_all(".edge", clipped) == []


@pytest.mark.parametrize("width", [390, 1360])
@pytest.mark.parametrize("fitted", [False, True])
def test_choosing_a_node_keeps_the_text_readable(example, visit, width, fitted):
    page = visit(example.graph, "map", viewport={"width": width, "height": 900})
    if fitted:
        page.click("text=Fit")
    choose(page, "exp-uncross")
    page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
    pixels = """(box) =>
      parseFloat(getComputedStyle(box).fontSize) * box.getBoundingClientRect().width / box.offsetWidth"""
    assert page.eval_on_selector(".box.chosen", pixels) >= 10
    assert page.evaluate(OUT_OF_SIGHT, ".box.chosen") == 0


def test_the_menu_spells_a_formula_out(lab, visit):
    lab.node("a", body="# It grows as $\\beta\\sqrt{nA}$\n")
    expect(visit(lab.graph, "map").get_by_label("Centre")).to_contain_text("It grows as β√(nA)")
