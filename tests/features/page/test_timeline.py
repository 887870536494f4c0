"""The timeline, held to `--as-of`."""

import json
import random
import re

import pytest
from playwright.sync_api import expect

from tests.features.page.routes import read_each
from tests.lab import DATA, Lab, git, needs_data

# The text of each box, and the number of nodes counted.
SHOWN = """() => {
  const boxes = [...document.querySelectorAll(".box:not(.unborn)")];
  const facts = (box) => [...box.querySelectorAll(".pill, .note:not(.holds)")];
  const totals = [...document.querySelectorAll(".legend .pill")];
  return [
    boxes.map((box) => [box.dataset.node, facts(box).map((f) => f.textContent.slice(2))]),
    totals.reduce((sum, pill) => sum + Number(pill.textContent.split(" ").at(-1)), 0),
  ];
}"""


def frames_of(graph):
    """Each frame, with the state of every node after it."""
    data = json.loads(re.search(r'application/json">(.*?)</script>', graph.viz().html)[1])
    states = {}
    for frame in data["frames"]:
        states |= {data["frameIds"][at]: state for state, ats in frame["changes"] for at in ats}
        yield frame, {key: state for key, state in states.items() if state}


def state_of(claim):
    if claim.effective_status == "retracted" and not claim.weakest_dep:
        return ["retracted", False, None]
    limit = [claim.effective_status or "", claim.weakest_dep]
    return [
        claim.status or "",
        claim.in_question,
        limit if limit[0] != (claim.status or "") else None,
    ]


def words_for(status, doubted, limit):
    words = [status.rpartition(".")[2] or "no status", *(["in question"] if doubted else [])]
    if limit:
        words.append(f"in effect {limit[0].rpartition('.')[2] or 'unset'}")
    return sorted(words)


def assert_is_as_of(graph, visit, at_least):
    page = visit(graph, "timeline")
    drawn = set(page.eval_on_selector_all(".box", "all => all.map(box => box.dataset.node)"))
    frames = list(frames_of(graph))
    assert len(frames) >= at_least
    last = int(page.get_attribute("[type=range]", "max"))
    shown = read_each(page, [f"timeline?at={at}" for at in range(1, last + 1)], SHOWN)
    for (frame, states), (boxes, total) in zip(frames, shown, strict=True):
        claims = graph.status(as_of=frame["caption"][0]).claims
        expected = {claim.id: state_of(claim) for claim in claims}
        assert states == expected, frame["caption"]
        assert total == len(claims)
        assert {key: sorted(words) for key, words in boxes} == {
            key: words_for(*expected[key]) for key in drawn & expected.keys()
        }
    return page


def causes(page):
    """The subject under which each fall is listed, where that is not the frame's own."""
    return dict(
        page.eval_on_selector_all(
            ".cause .row > .name",
            "all => all.map(a => [a.dataset.node, a.closest('.cause').querySelector('h3').textContent])",
        )
    )


def claim(lab, name, status, *footers):
    message = "\n".join([f"proof({name}): it is {status}\n", f"Status: math.{status}", *footers])
    return lab.save(message)


def test_the_example_filed_node_by_node(example, visit):
    example.git("init", "-q")
    for path in sorted(example.root.glob("nodes/*.md")):
        example.git("add", "graph.yaml", path)
        example.git("commit", "-qm", path.stem)
    assert_is_as_of(example.graph, visit, 26)


@needs_data
@pytest.mark.parametrize("name", ["fermat", "four-color", "igl", "kepler", "paper-igl", "weak-pfr"])
def test_other_people_s_histories(tmp_path, visit, name):
    git(tmp_path, "init", "-q", name)
    lab = Lab(tmp_path / name)
    lab.write("claims.toml", (DATA / f"ckc/{name}/claims.toml").read_text())
    for message in (DATA / f"ckc/{name}/{name}.commits").read_text().split("\n---\n"):
        lab.save(message)
    assert_is_as_of(lab.graph, visit, 3)


@needs_data
def test_a_log_of_runs(lab, visit):
    rows = (DATA / "logs/autoresearch/results.tsv").read_text().splitlines(keepends=True)
    for end in range(19, len(rows) + 1, 18):
        lab.graph.import_file(lab.write("results.tsv", "".join(rows[:end])))
        lab.save()
    assert_is_as_of(lab.graph, visit, 7)


@pytest.mark.parametrize("most", [300, 6])
def test_a_generated_history_of_files_and_claims_with_merges(lab, visit, monkeypatch, most):
    monkeypatch.setattr("knoten.features.page.timeline._MOST_FRAMES", most)
    pick = random.Random(most)
    lab.config("name: lab\ncommits: .\n")

    def work(prefix):
        names = [f"{kind}{side}{n}" for kind in "fc" for side in "ms" for n in range(3)]
        name, other = f"{prefix}{pick.randrange(3)}", pick.choice(names)
        if pick.random() < 0.5:
            status = pick.choice(["open", "machine-checked", "machine-checked", "disproved"])
            return claim(
                lab, f"c{name}", status, f"{pick.choice(['Depends-On', 'Closes'])}: {other}"
            )
        link = f"{pick.choice(['kn:dependsOn', 'kn:dependsOn', 'npx:retracts'])}={other}"
        lab.node(
            f"f{name}", link, status=pick.choice(["open", "alive", "alive", "dead", "[broken"])
        )
        return lab.save(f"Edit f{name}")

    lab.save()
    for _ in range(6):
        lab.git("checkout", "-qB", "side")
        work("s"), work("s")
        lab.git("checkout", "-q", "main")
        undone, _ = work("m"), work("m")
        lab.git("merge", "-q", "--no-edit", "side")
        lab.save(f"Revert it\n\nThis reverts commit {undone}.")
    assert_is_as_of(lab.graph, visit, 5)


def test_each_commit_is_judged_by_its_own_settings_and_registry(lab, visit):
    lab.node("a", status="dead")
    lab.node("b", "kn:dependsOn=a")
    claim(lab, "early", "open")
    lab.config("name: lab\ncommits: .\n")
    lab.save("Read the commits too")
    lab.write("claims.toml", '[claims.later]\nstatement = "Later"\n')
    lab.save("Register")
    assert_is_as_of(lab.graph, visit, 3)


def test_a_fall_in_a_mount_shows_when_it_happened(lab, tmp_path, visit):
    theirs = Lab(tmp_path / "theirs", "name: theirs\n")
    lab.config(f"mounts: {{theirs: '{theirs.root}'}}")
    for day, status in [(1, "alive"), (3, "dead")]:
        theirs.node("ground", status=status)
        theirs.save_on(day)
        lab.node(f"ours{day}", "kn:dependsOn=theirs:ground")
        lab.save_on(day + 1)
    assert_is_as_of(lab.graph, visit, 2)
    assert [states["ours1"][1] for _, states in frames_of(lab.graph)] == [False, True]


def test_the_date_is_the_committer_s_in_the_reader_s_zone(lab, visit):
    lab.node("a")
    lab.save(GIT_AUTHOR_DATE="2020-01-01T12:00Z", GIT_COMMITTER_DATE="2026-02-03T23:30Z")
    page = visit(lab.graph, "timeline", timezone_id="Asia/Tokyo")
    expect(page.locator(".story")).to_contain_text("1 of 1 · 2026-02-04")


@pytest.mark.parametrize("how", ["merged", "thinned"])
def test_a_fall_is_under_its_own_commit_s_subject(lab, visit, monkeypatch, how):
    lab.config("name: lab\ncommits: .\n")
    lab.node("a")
    lab.node("b")
    claim(lab, "c", "machine-checked")
    lab.git("checkout", "-qb", "side")
    lab.node("a", status="dead")
    lab.save("Kill a")
    lab.node("erratum", "npx:retracts=b")
    lab.save("Withdraw b")
    claim(lab, "c", "disproved")
    lab.node("a", status="dead", body="# Reworded\n")
    lab.save("Reword a")
    if how == "merged":
        lab.git("checkout", "-q", "main")
        lab.git("merge", "-q", "--no-ff", "--no-edit", "side")
    else:
        monkeypatch.setattr("knoten.features.page.timeline._MOST_FRAMES", 1)
    assert causes(visit(lab.graph, "timeline")) == {
        "a": "Kill a",
        "b": "Withdraw b",
        "c": "proof(c): it is disproved",
    }


def test_it_says_which_lemma_held_a_theorem_back_until_when(lab, visit):
    lab.node("lemma", status="open")
    lab.node("theorem", "kn:dependsOn=lemma")
    lab.save()
    lab.node("lemma")
    lab.save()
    page = visit(lab.graph, "timeline?at=1")
    expect(page.locator(".story")).to_contain_text("in effect open, held back by About lemma")
    expect(page.locator(".box[data-node=lemma]")).to_contain_text("holds back 1")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".story")).to_contain_text("was in effect open")
    expect(page.locator(".box .note")).to_have_count(0)


def test_a_node_that_comes_back_was_removed_and_not_unborn(lab, visit):
    lab.node("stays")
    lab.save()
    lab.node("a")
    with_it = lab.save()
    lab.git("rm", "-q", "nodes/a.md")
    lab.save()
    lab.node("a")
    lab.save()
    page = visit(lab.graph, "timeline?at=1")
    expect(box := page.locator(".box[data-node=a]")).to_contain_text("not yet")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".story code")).to_have_text(f"knoten show ID --as-of {with_it[:7]}")
    page.keyboard.press("ArrowRight")
    expect(box).to_contain_text("removed")
