"""`svg-timeline`, which is tested here for the sake of the browser."""

import pytest
from playwright.sync_api import expect

from knoten import Graph
from tests.features.claims.proofs import REFUTED, A, B, Repo
from tests.lab import DATA, cli, needs_data, run

HOSTILE = '"></title></script><img src=x onerror=console.log(2)>$hint'
SHOWN = """() => Object.fromEntries([...document.querySelectorAll("#claims > g")]
    .filter((claim) => getComputedStyle(claim).visibility === "visible")
    .map((claim) => [claim.dataset.id, claim.querySelector(".status").textContent]))"""


@pytest.fixture
def history(tmp_path):
    def written(*messages):
        (tmp_path / "h.commits").write_text("\n---\n".join(messages))
        return tmp_path / "h.commits"

    return written


def opened(visit, *words):
    ran = cli("lean", "svg-timeline", *words, "-o", visit.file)
    assert ran.code == 0, ran.err
    return visit(None)


def test_every_control_leads_to_the_state_after_a_commit(visit, history):
    checked = "formalize(c): c\n\nStatus: math.machine-checked\nDepends-On: b"
    page = opened(visit, "-f", history(A, B, checked, REFUTED))
    links = page.locator("#links > path:not(.absent)")
    last = {
        "a": "disproved",
        "b": "proved-informal, in question",
        "c": "machine-checked, in question",
    }
    assert (page.evaluate(SHOWN), links.count()) == (last, 2)
    page.click("#back")
    assert page.evaluate(SHOWN)["c"] == "machine-checked → proved-informal"
    page.click("#log >> text=proof(a): first")
    assert (page.evaluate(SHOWN), links.count()) == ({"a": "proved-informal"}, 0)
    page.click("#next")
    expect(page.locator("#log [aria-current=true]")).to_contain_text("proof(b)")
    page.fill("#slider", "2")
    expect(page.locator("#position")).to_have_text("3 of 4")
    page.click("#play")
    expect(page.locator("#position")).to_have_text("4 of 4")
    expect(page.locator("#play")).to_have_text("Play")
    assert page.evaluate(SHOWN) == last


def test_text_stays_text_and_a_cycle_is_drawn(visit, history):
    odd = f'proof(<b>"&): {HOSTILE}\n\nStatus: math.open\nDepends-On: b'
    file = history(odd, 'proof(b): b\n\nStatus: math.open\nDepends-On: <b>"&, b')
    page = opened(visit, "-f", file, "--title", HOSTILE, "--hint", HOSTILE)
    assert page.title() == page.inner_text("h1") == page.inner_text("#hint") == HOSTILE
    assert (page.evaluate(SHOWN).keys(), page.locator("img").count()) == ({'<b>"&', "b"}, 0)


def test_a_long_history_is_thinned_and_keeps_its_refutation_and_its_end(visit, history):
    proofs = [f"proof(n{n}): {n}\n\nStatus: math.open" for n in range(200)]
    page = opened(visit, "-f", history(A, *proofs[:101], REFUTED, *proofs[101:], "docs: the end"))
    log = page.locator("#log button").all_inner_texts()
    assert (len(log), len(page.evaluate(SHOWN))) == (60, 201)
    assert log[-1].startswith("docs: the end (after ")
    assert any(line.startswith("refute(a)!") for line in log)


@needs_data
@pytest.mark.parametrize("name", ["fermat", "four-color", "paper-igl", "weak-pfr"])
def test_each_frame_of_a_real_history_is_that_of_build(visit, name):
    file = DATA / "ckc" / name / f"{name}.commits"
    page = opened(visit, "-f", file)
    for frame in Graph(fixture=file).build(timeline=True).meta["timeline"]:
        page.fill("#slider", str(frame["i"]))
        shown = {key: words.split()[0].rstrip(",") for key, words in page.evaluate(SHOWN).items()}
        assert shown == {
            key: (state["status"] or "unset").rpartition(".")[2]
            for key, state in frame["state"].items()
            if ":" not in key
        }
    places = page.eval_on_selector_all(
        "#claims > g", "all => all.map(g => g.getAttribute('transform'))"
    )
    assert len(set(places)) == len(places)


def test_output_and_exit_codes_are_claimgraph_s(tmp_path, lab):
    repo = Repo(tmp_path / "proofs")

    def ran(*words):
        return run("claimgraph", "svg-timeline", *words, cwd=repo.folder)

    repo.commit("fix(cli): no claim")
    assert ran().code == 1
    commit = repo.commit(A, B)
    assert ran("-o", "../t.html") == (0, "wrote ../t.html  (2 nodes, 1 edges)\n", "")
    html = (tmp_path / "t.html").read_text("utf-8")
    assert (ran(repo.folder).out, f"{commit[:7]} 2026-01-01" in html) == (html, True)
    assert (ran("--json").json["html"], ran("--json").json["frames"]) == (html, 3)
    assert (ran("-f", "gone.commits").code, ran("--nope").code) == (1, 2)
    lab.node("a")
    assert "no claims made in commits" in ran(lab.root).err
