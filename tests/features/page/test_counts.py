"""The page's filters, tiles and counts are those of `index`, and it lists all that it counts."""

import itertools
import random
import re

import pytest
from playwright.sync_api import expect

from tests.features.page.finding import (
    HISTORIES,
    MATCHES,
    autoresearch,
    history,
    ids_at,
    read_at,
)
from tests.lab import needs_data

MARKS = {
    "in question": lambda row: row.in_question,
    "challenged": lambda row: row.challenged,
    "retracted by another": lambda row: row.retracted and row.status != "retracted",
}
CARDS = ids_at(".column > ul .card")
MENUS = """Object.fromEntries([...document.querySelectorAll("search select")].map((menu) =>
  [menu.name, Object.fromEntries([...menu.options].slice(1).map((o) => [o.value, o.text]))]))"""
SEEN = f"""{{
  listed: {MATCHES},
  menus: {MENUS},
  button: document.querySelector(".clear-filters").textContent,
  hidden: document.querySelector(".with-superseded:not([hidden])")?.textContent,
  tiles: [...document.querySelectorAll(".tile")].map((tile) => tile.textContent),
}}"""


def indexed(graph, route):
    """The ids that `index` lists for a route of the page, and how many it leaves out."""
    mark = MARKS.get(route.get("status"))
    result = graph.index(
        query=route.get("q"),
        types=route.get("type", ()),
        statuses=() if mark else route.get("status", ()),
        tags=route.get("tag", ()),
        where={"cause": route["cause"]} if "cause" in route else None,
        all=bool(mark or route.get("all") or route.get("q")),
        limit=None,
    )
    return {row.id for row in result.nodes if not mark or mark(row)}, result.hidden


def routes_of(menus, word, pairs=12):
    """Each choice of each menu, and some of them together, with a search or with the superseded."""
    single = [{key: value} for key, values in menus.items() for value in values]
    double = [a | b for a, b in itertools.combinations(single, 2) if a.keys() != b.keys()]
    pick = random.Random(0).sample
    some = pick(single, min(3, len(single)))
    return [
        *single,
        *pick(double, min(pairs, len(double))),
        *(route | more for route in some for more in ({"all": "1"}, {"q": word})),
    ]


def check_against_index(graph, page, word):
    rows, menus = graph.index(all=True, limit=None).nodes, page.evaluate(MENUS)
    assert set(menus["type"]) == {row.type for row in rows} - {""}
    assert set(menus["tag"]) == {tag for row in rows for tag in row.tags}
    marks = {mark for mark, applies in MARKS.items() if any(map(applies, rows))}
    assert set(menus["status"]) == ({row.status for row in rows} | marks) - {""}
    for key, options in menus.items():
        for value, text in options.items():
            assert text == f"{value} ({len(indexed(graph, {key: value})[0])})"
    routes = routes_of(menus, word)
    for route, seen in zip(routes, read_at(page, "overview", routes, SEEN), strict=True):
        ids, hidden = indexed(graph, route)
        assert sorted(seen["listed"]) == sorted(ids), route
        assert seen["button"] == f"{len(ids)} of {len(rows)} · Clear", route
        if "all" not in route:
            assert seen["hidden"] == (f"Show {hidden} superseded" if hidden else None), route
        for tile in seen["tiles"]:
            count, status = re.fullmatch(r"(\d+)\S (.+)", tile).groups()
            assert int(count) == len(indexed(graph, route | {"status": status})[0]), route
    for route, cards in zip(routes, read_at(page, "cards", routes, CARDS), strict=True):
        assert sorted(cards) == sorted(indexed(graph, route)[0]), route


def test_the_counts_are_those_of_index_on_the_example(example, visit):
    check_against_index(example.graph, visit(example.graph), "uncross")


@needs_data
@pytest.mark.parametrize("name", HISTORIES)
def test_the_counts_are_those_of_index_on_real_histories(name, visit):
    graph = history(name)
    word = graph.index().nodes[0].id
    check_against_index(graph, visit(graph), word)


@needs_data
def test_the_counts_are_those_of_index_on_a_real_log(lab, visit):
    check_against_index(autoresearch(lab), visit(lab.graph), "warmup")


@pytest.mark.parametrize("seed", range(2))
def test_the_counts_are_those_of_index_on_generated_graphs(lab, visit, seed):
    pick = random.Random(seed)
    statuses = ["alive"] * 4 + ["open", "dead", "retracted", "superseded", "parked", None]
    relations = ["kn:dependsOn", "kn:dependsOn", "npx:retracts", "mp:challenges", "npx:supersedes"]
    for number in range(50):
        earlier = pick.sample(range(number), min(number, pick.randrange(3)))
        lab.node(
            f"n{number}",
            *(f"{pick.choice(relations)}=n{other}" for other in earlier),
            body=f"# {pick.choice(['Red', 'Blue'])} thing\n",
            type=pick.choice(["finding", "idea", "Idea", "gate"]),
            status=pick.choice(statuses),
            tags=pick.choice([None, "[a]", "[a, b, a]", "[A, b c]", "b"]),
            cause=pick.choice([None, None, "no_signal", "[no_signal, cost]", "3"]),
        )
    page = visit(lab.graph)
    assert set(MARKS) <= set(page.evaluate(MENUS)["status"])
    assert set(page.evaluate(MENUS)["cause"]) == {"no_signal", "cost", "3"}
    check_against_index(lab.graph, page, "red")


def test_a_type_leaves_out_the_superseded_and_links_to_them(example, visit):
    page = visit(example.graph)
    page.select_option("[name=type]", "finding")
    expect(page.locator(".matches .row")).to_have_count(example.graph.index(types="finding").total)
    page.click("text=and 2 superseded")
    expect(page.locator(".matches .row")).to_have_count(4)
    page.click("text=Hide 2 superseded")
    expect(page.locator(".matches .row")).to_have_count(2)


def test_the_superseded_are_listed_when_they_are_asked_for(example, visit):
    page = visit(example.graph, "cards")
    page.click("text=and 2 superseded")
    expect(page.locator(".card")).to_have_count(2)
    page.click("nav >> text=overview")
    expect(page.locator(".matches .pill")).to_have_text(["↷ superseded"] * 2)


def test_a_filter_that_only_superseded_nodes_pass_says_so(lab, visit):
    lab.node("old", status="superseded", tags="[past]")
    page = visit(lab.graph, "overview?tag=past")
    page.click("main >> text=Show 1 superseded node")
    expect(page.locator(".matches")).to_contain_text("About old")


def test_each_tile_opens_as_many_as_it_counts_after_a_retraction(example, visit):
    example.node("withdrawal", "npx:retracts=exp-uncross")
    page = visit(example.graph)
    alive = example.graph.index(statuses="alive").total
    expect(page.locator(".tile.alive b")).to_have_text(str(alive))
    expect(page.locator(".tile", has_text="retracted by another").locator("b")).to_have_text("1")
    for place in range(page.locator(".tile").count()):
        tile = page.locator(".tile").nth(place)
        count = int(tile.locator("b").inner_text())
        tile.click()
        expect(page.locator(".card")).to_have_count(count)
        page.go_back()


def test_a_gate_has_the_record_that_gates_gives_it(lab, example, visit):
    lab.config(f"mounts: {{tours: '{example.root}'}}")
    lab.node("ours", "kn:survivedGate=tours:gate-equal-budget")
    for scope in ("tours", "self,tours"):
        visit.file.write_text(lab.graph.viz(within=scope).html, "utf-8")
        page = visit(None, "cards")
        gates = lab.graph.gates(within=scope).gates
        assert gates
        for gate in gates:
            expect(page.locator(f"[data-node='{gate.id}']")).to_contain_text(
                f"✓ {len(gate.survived)} passed · ✗ {len(gate.killed)} killed"
            )


@needs_data
@pytest.mark.parametrize("filters", ["", "q=weight+tying", "status=crashed"])
def test_near_misses_and_the_best_are_those_of_the_whole_series(lab, visit, filters):
    (series,) = autoresearch(lab).frontier().runs
    page = visit(lab.graph, f"overview?{filters}")
    misses = page.locator("h3:has-text('Near misses') + ul .name")
    expect(misses).to_have_text([run.title for run in series.nearest_misses])
    best = page.locator("section:has(> h2:text('Best so far'))")
    expect(best.locator("b")).to_have_text("0.969686")
    expect(best.locator("[data-node]")).to_have_attribute("data-node", series.best.id)


def test_a_series_without_a_match_has_no_near_misses(lab, visit):
    for name in ("apple", "pear"):
        log = f"loss,status,description\n3,keep,{name}\n3.1,discard,{name} again\n2,keep,third"
        lab.graph.import_file(lab.write(f"{name}.csv", log), series=name)
    page = visit(lab.graph, "overview?q=pear")
    expect(page.locator("h3:has-text('Near misses') + ul .name")).to_have_text(["pear again"])


def test_a_miss_that_was_tried_again_is_not_worth_another_try(lab, visit):
    rows = [
        "3,keep,baseline",
        "3.01,discard,gate 2 to 3 (flat)",
        "3.02,discard,wider layers (flat)",
        "3.03,discard,depth 8 to 9",
        "3.04,discard,heads 4 to 8",
        "2,keep,wider layers with dropout",
        "2.01,discard,gate 2 to 3",
        "0,crash,depth 8 to 9",
    ]
    lab.graph.import_file(lab.write("night.csv", "\n".join(["loss,status,description", *rows])))
    titles = ["depth 8 to 9", "heads 4 to 8"]
    assert [run.title for run in lab.graph.frontier().runs[0].nearest_misses] == titles
    expect(visit(lab.graph).locator("h3:has-text('Near misses') + ul .name")).to_have_text(titles)
