"""The page's search finds what `query` finds."""

import contextlib
import itertools
import json
import random
import sqlite3

import pytest
from playwright.sync_api import expect

from bench.graphs import Writer
from bench.page_search import LARGEST_GAP, page_recall
from bench.recall import read_corpus, recall, write_corpus
from knoten import Graph
from knoten.features.page.document import _with_imports
from knoten.store.cache.search import TOKENIZER
from knoten.text.terms import FUNCTION_WORDS, query_terms, value_terms
from tests.features.page.finding import (
    MATCHES,
    WEAK_MATCHES,
    autoresearch,
    history,
    ids_at,
    read_at,
)
from tests.lab import DATA, REPOSITORY, needs_data

WORDINGS = [
    "has anyone tried many starting stops?",
    "restarting",
    '"many starting stops"',
    "MANY Starting-Stops",
    "uncross",
    "2-opt",
    "2opt reversal",
    "11.55%",
    "what was it",
    "hyp-restarts",
]
BOTH_MATCHES = f"[{MATCHES}, {WEAK_MATCHES}]"
DIFF = "--- a/train.py\n+++ b/train.py\n@@ -1 +1 @@\n-rate = 1\n+rate = zanzibar(2)\n"


def check_against_query(graph, page, texts, *, ranked=True, **scope):
    """The page lists the nodes that share a word, in the order of `query`, and its weak matches."""
    seen = read_at(page, "overview", [{"q": text} for text in texts], BOTH_MATCHES)
    for text, (listed, weak) in zip(texts, seen, strict=True):
        found = graph.index(query=text, all=True, limit=None, **scope).nodes
        assert found, text
        assert sorted(listed) == sorted(row.id for row in found), text
        if ranked:
            hits = graph.query(text, limit=10, **scope).hits
            strong = [hit.id for hit in hits if not hit.weak]
            assert listed[: len(strong)] == strong, text
            assert weak == [hit.id for hit in hits if hit.weak], text


def test_each_wording_finds_what_query_finds(example, visit):
    check_against_query(example.graph, visit(example.graph), WORDINGS)


def test_typing_a_question_lists_the_dead_idea_first_with_its_reason(example, visit):
    page = visit(example.graph)
    page.fill("[name=q]", WORDINGS[0])
    first = page.locator(".matches .row").first
    expect(first.locator(".name")).to_have_attribute("data-node", "hyp-restarts")
    expect(first).to_contain_text("at 16 times the cost")
    expect(first.locator(".matched")).to_have_text("matched: many, starting, stops")
    page.click("nav >> text=cards")
    expect(page.locator(".card").first).to_have_attribute("data-node", "hyp-restarts")


def test_spellings_and_scripts_meet_as_they_do_in_query(lab, visit):
    titles = {
        "Held–Karp bounds": ["Held-Karp", "heldkarp", "karp"],
        "A rate of 3e-4": ["0.0003"],
        "Qwen3-8B is enough": ["qwen 8b", "qwen3"],
        "Naïve Straße": ["naive", "STRASSE"],
        "学习率预热没有效果": ["预热", "率"],
        "Скорость обучения": ["скорость"],
        "معدل التعلم": ["التعلم"],
        "A stray \u0301 accent": ["stray"],
        "Port it to C++": ["c++"],
        "𝔸 and 𠀀𠀁𠀂, 𠀀𠀁𠀃": ["𠀁𠀃"],
        "The constructor of __proto__": ["constructor", "__proto__"],
    }
    for number, title in enumerate(titles):
        lab.node(f"n{number}", body=f"# {title}\n")
    check_against_query(lab.graph, visit(lab.graph), list(itertools.chain(*titles.values())))


def test_parts_of_words_are_listed_apart_as_weak_matches(lab, visit):
    for name in ("layernorm", "norm", "other", "another", "more"):
        lab.node(name)
    page = visit(lab.graph)
    texts = ["norm", "layer"]
    seen = read_at(page, "overview", [{"q": q} for q in texts], BOTH_MATCHES)
    assert seen == [[["norm"], ["layernorm"]], [["layernorm"], []]]
    assert [(hit.id, hit.weak) for q in texts for hit in lab.graph.query(q).hits] == [
        ("norm", False),
        ("layernorm", True),
        ("layernorm", True),
    ]
    expect(page.locator(".matches")).to_contain_text("No node shares a whole word")


def test_a_miss_says_that_it_proves_nothing(lab, visit):
    lab.node("a")
    page = visit(lab.graph)
    for text in ["zzzz", "???", "\\ ( [ *", "<img src=x>", "%", "\u0301"]:
        page.fill("[name=q]", text)
        expect(page.locator("main")).to_contain_text("That proves nothing")
        assert lab.graph.query(text).hits == []
        page.click("text=Clear the filters")
        expect(page.locator("main")).to_contain_text("About a")


def test_a_long_list_counts_the_rest_and_shows_it_when_asked(lab, visit):
    for number in range(45):
        lab.node(f"n{number}")
    page = visit(lab.graph, "overview?q=about")
    expect(page.locator(".matches h2")).to_have_text("Matches45")
    page.click(".matches >> text=25 more")
    expect(page.locator(".matches .row")).to_have_count(45)


def test_a_run_leads_to_the_claim_that_query_puts_in_its_place(lab, visit):
    log = "loss,status,description\n3,keep,baseline\n4,discard,zebra stripes"
    lab.graph.import_file(lab.write("night.csv", log))
    (run,) = lab.graph.index(statuses="discarded").nodes
    lab.node("lesson", f"prov:wasDerivedFrom={run.id}")
    assert [hit.id for hit in lab.graph.query("zebra").hits] == ["lesson"]
    page = visit(lab.graph, "overview?q=zebra")
    assert page.evaluate(ids_at(".matches [data-node]")) == [run.id, "lesson"]


@needs_data
def test_a_log_is_searched_by_its_words_and_not_by_the_names_of_fields(lab, visit):
    texts = ["step", "weight tying", "weight decay 0.15", "ns_steps from 5 to 4", "warmdown ratio"]
    page = visit(autoresearch(lab))
    check_against_query(lab.graph, page, texts)
    assert len(read_at(page, "overview", [{"q": "step"}], MATCHES)[0]) == 8


@needs_data
def test_a_history_of_commits_is_searched_as_query_does(visit):
    graph = history("kepler")
    check_against_query(graph, visit(graph), ["Kepler.lp_bounds", "tame graphs", "Hales"])


def test_a_generated_graph_is_searched_as_query_does(tmp_path, visit):
    writer = Writer()
    writer.graph(tmp_path / "large", 150)
    graph = Graph(tmp_path / "large")
    titles = [row.title.split() for row in graph.index().nodes[:6]]
    check_against_query(graph, visit(graph), [" ".join(title[:5]) for title in titles])


def test_mounts_are_searched_only_if_they_are_on_the_page(lab, example, visit):
    lab.config(f"mounts: {{tours: '{example.root}'}}")
    lab.node("ours", body="# Our own restarts\n")
    check_against_query(lab.graph, visit(lab.graph), ["restarts"])
    visit.file.write_text(lab.graph.viz(within="self,tours").html, "utf-8")
    check_against_query(
        lab.graph, visit(None), [*WORDINGS[::4], "tours"], ranked=False, within="self,tours"
    )


def words_in(html):
    """The words that anyone who has the file can read from its index."""
    text = html.partition('<script id="data" type="application/json">')[2]
    search = json.JSONDecoder().raw_decode(text)[0]["search"]
    terms = [""]
    for entry in search["words"].split():
        terms.append(terms[-1][: search["digits"].index(entry[0])] + entry[1:])
    return set(terms)


def test_a_node_that_is_not_on_the_page_leaves_no_word(lab):
    lab.node("now", body="# Giraffe\n")
    lab.node("later", body="# Zanzibar\n", valid_from="2030-01-01")
    assert words_in(lab.graph.viz().html) >= {"giraffe", "zanzibar"}
    assert words_in(lab.graph.viz(valid_at="2026-01-01").html) & {"giraffe", "zanzibar"} == {
        "giraffe"
    }


@pytest.mark.parametrize("place", ["section", "attachment", "first release"])
def test_the_words_of_an_edit_are_on_the_page_only_with_edits(lab, visit, place):
    body, fields = "# Giraffe\n", {"logged": json.dumps({"diff": DIFF})}
    if place == "section":
        body, fields = f"{body}\n## Edit\n```diff\n{DIFF}```\n", {"knoten": "{edit: section}"}
    elif place == "attachment":
        fields = {"knoten": "{edit: edit.diff}", "attachments": "[edit.diff]"}
        lab.write("attachments/r/edit.diff", DIFF)
    lab.node("r", body=body, type="run", status="kept", series="s", step=1, **fields)
    assert "zanzibar" not in words_in(lab.graph.viz().html)
    page = visit(lab.graph)
    assert read_at(page, "overview", [{"q": "giraffe"}, {"q": "zanzibar"}], MATCHES) == [["r"], []]
    expect(page.locator("main")).to_contain_text("written without --edits")
    visit.file.write_text(lab.graph.viz(edits=True).html, "utf-8")
    check_against_query(lab.graph, visit(None), ["zanzibar"])


@needs_data
def test_recall_is_that_of_query(tmp_path, visit):
    """On a part of the corpus, by titles alone. `bench/page_search.py` takes all of it."""
    corpus, queries = read_corpus(DATA / "search")
    write_corpus(tmp_path / "corpus", corpus, bodies=False)
    graph, queries = Graph(tmp_path / "corpus", semantic=False), queries[::10]
    assert abs(page_recall(visit(graph), queries) - recall(graph, queries)) <= LARGEST_GAP


@pytest.fixture
def in_script(browser):
    """Applies a function of the scripts that read a query to each of some texts."""
    script = _with_imports("search/terms.js", set()) + _with_imports("search/stem.js", set())
    with browser.new_page() as page:
        yield lambda function, texts: page.evaluate(
            f"([texts, stops]) => {{ {script}; return texts.map({function}); }}",
            [texts, sorted(FUNCTION_WORDS)],
        )


def sample_texts():
    """The lines of the manual, and jumbles of what is hard to split."""
    pick = random.Random(0)
    pieces = [
        *"aeXsß_-+.'’–/ 01é٣²ςİı→#学习กー한😀\u0301\u00a0",
        "c++",
        "3e-4",
        "1e+22",
        "to",
        "ing",
    ]
    lines = "".join(file.read_text("utf-8") for file in REPOSITORY.glob("docs/*.md")).split("\n")
    return lines + ["".join(pick.choices(pieces, k=pick.randrange(12))) for _ in range(3000)]


def test_the_script_splits_a_query_as_the_engine_does(in_script):
    texts = sample_texts()
    split = in_script("(text) => [queryWords(text, stops), valueWords(text, stops)]", texts)
    expected = [[query_terms(text), value_terms(text)] for text in texts]
    assert [each for each in zip(texts, split, expected, strict=True) if each[1] != each[2]] == []


def test_the_script_stems_a_word_as_sqlite_does(in_script):
    texts = sample_texts()
    if DATA.is_dir():
        texts += [row["text"] for row in read_corpus(DATA / "search")[0]]
    words = sorted({word for text in texts for word in query_terms(text)})
    with contextlib.closing(sqlite3.connect(":memory:")) as db:
        db.execute(f'CREATE VIRTUAL TABLE t USING fts5(word, tokenize="porter {TOKENIZER}")')
        db.execute("CREATE VIRTUAL TABLE terms USING fts5vocab(t, instance)")
        db.executemany("INSERT INTO t (rowid, word) VALUES (?, ?)", enumerate(words))
        stems = {words[row]: term or "" for row, term in db.execute("SELECT doc, term FROM terms")}
    ours = dict(
        zip(stems, in_script("(word) => stemOf(withoutAccents(word))", list(stems)), strict=True)
    )
    assert len(stems) > 5000
    assert {word: (ours[word], stem) for word, stem in stems.items() if ours[word] != stem} == {}
