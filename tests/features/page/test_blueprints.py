"""A Lean blueprint on the page, held to `--as-of`, `lean blockers` and `show`."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.features.page.test_map import NAMED
from tests.features.page.test_timeline import assert_is_as_of, claim, frames_of
from tests.lab import REPOSITORY, Lab

CONTENT = "blueprint/src/content.tex"
PROOFS = ["\n  By induction.", "\\uses{lem:gauss}"]
NOTES = "blueprint: ../blueprint/src/web.tex\n"


@pytest.fixture
def sums(tmp_path):
    shutil.copytree(REPOSITORY / "examples/lean", tmp_path / "sums")
    return Lab(tmp_path / "sums")


def tick(project, proof):
    text = (project.root / CONTENT).read_text()
    project.write(CONTENT, text.replace(f"{{proof}}{proof}", f"{{proof}}\\leanok{proof}"))


def statuses(graph, key):
    return [states[key][0] for _, states in frames_of(graph)]


def test_the_timeline_of_a_blueprint_alone(sums, visit):
    sums.save("Start")
    for proof in PROOFS:
        tick(sums, proof)
        sums.save("Prove one")
        sums.save("Change nothing")
    assert_is_as_of(sums.graph, visit, 3)
    assert statuses(sums.graph, "cor:six") == ["lean.proved", *["lean.fully-proved"] * 2]


@pytest.mark.parametrize("settings", ["", "commits: ..\n"])
def test_the_timeline_of_a_blueprint_with_notes_and_claims(sums, visit, settings):
    notes = Lab(sums.root / "notes", NOTES + settings)
    sums.save("Start")
    tick(sums, PROOFS[0])
    sums.save("Prove squares")
    notes.node("by-omega", "kn:tests=lem:odds", status="dead")
    sums.save("Give up on omega")
    claim(sums, "lem:odds", "open")
    tick(sums, PROOFS[1])
    sums.save("Prove odds")
    assert_is_as_of(notes.graph, visit, 4)
    subjects = [frame["caption"][3] for frame, _ in frames_of(notes.graph)]
    assert subjects[:3] == ["Start", "Prove squares", "Give up on omega"]


def test_a_new_commit_and_a_tick_that_is_not_committed_are_steps(sums):
    sums.save("Start")
    assert statuses(sums.graph, "lem:squares") == ["lean.stated"]
    tick(sums, PROOFS[0])
    assert [frame["caption"][3] for frame, _ in frames_of(sums.graph)][1:] == ["As it stands now"]
    sums.save("Prove squares")
    assert [frame["caption"][3] for frame, _ in frames_of(sums.graph)][1:] == ["Prove squares"]


def test_a_long_history_is_thinned_and_says_so(sums, visit, monkeypatch):
    monkeypatch.setattr("knoten.features.page.timeline._FEWEST_FRAMES", 2)
    sums.save("Start")
    for proof in PROOFS:
        tick(sums, proof)
        sums.save("Prove one")
    assert_is_as_of(sums.graph, visit, 2)
    expect(visit(None, "timeline?at=1").locator(".story")).to_contain_text("2 commits, up to")


def test_notes_in_a_repository_of_their_own_meet_the_blueprint_by_date(sums):
    sums.save_on(1)
    tick(sums, PROOFS[0])
    sums.save_on(3)
    notes = Lab(sums.root / "notes", NOTES)
    notes.save_on(2)
    assert statuses(notes.graph, "lem:squares") == ["lean.stated", "lean.fully-proved"]


def test_each_statement_shows_its_blockers(sums, visit):
    page, held = visit(sums.graph, "map"), {}
    for key in (each.id for each in sums.graph.status().claims):
        page.goto(f"{visit.file.as_uri()}#map/{key}")
        expect(page.locator(".box.chosen")).to_have_attribute("data-node", key)
        held[key] = [row.id for row in sums.graph.lean.blockers(key).blockers if row.id != key]
        assert page.evaluate(NAMED, ".blockers .name") == held[key]
        assert sorted(page.evaluate(NAMED, ".box.limiter")) == sorted(held[key])
        expect(page.locator(".key.limiter")).to_have_count(int(bool(held[key])))
    assert sorted(held["thm:faulhaber"]) == ["def:bernoulli", "lem:squares"]


def test_a_statement_s_record_has_its_lean_name_and_its_line(sums, visit):
    details = visit(sums.graph, "cards/cor:six").locator("aside section:has(h3:text('Details'))")
    expect(details).to_contain_text("Sums.six_dvd")
    expect(details).to_contain_text(f"{CONTENT}:32")
