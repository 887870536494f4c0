import pytest

from tests.lab import TODAY


@pytest.fixture
def lab(lab):
    lab.node("q", type="question", status="open")
    lab.node("g", type="gate")
    lab.node("one", "prov:wasDerivedFrom=q", "kn:survivedGate=g")
    lab.node("two", "mp:supports=one")
    return lab


def supersede(lab, name="general", targets=("one", "two"), **changes):
    arguments = {
        "type": "finding",
        "status": "alive",
        "links": {"npx:supersedes": targets, "kn:survivedGate": "g"},
        "sections": {"Covers": ", ".join(targets)},
    }
    return lab.graph.commit(name, **arguments | changes)


def test_the_targets_are_flipped_in_the_same_change(lab):
    before = lab.text("two")
    assert supersede(lab).to_json()["compressed"] == {
        "targets": ["one", "two"],
        "flipped": ["one", "two"],
        "gates": 1,
        "gates_bonus": False,
        "question": "q",
        "rules": 1,
        "specifics": 0,
        "type": "finding",
    }
    expected = before.replace("alive", "superseded").replace(
        "}\n---", f'}}\nupdated: "{TODAY}"\n---'
    )
    assert lab.text("two") == f"{expected}\n## Superseded\nsuperseded by general on {TODAY}\n"
    assert lab.broken() == []


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"type": "hypothesis"}, "cannot supersede"),
        ({"targets": ["general"]}, "supersedes itself"),
        ({"targets": ["g"]}, "not `compressible`"),
        ({"links": {"npx:supersedes": "one"}}, "must survive 'g'"),
        ({"sections": {"Covers": "one-more, two"}}, "must name 'one'"),
        ({"targets": ["loose"]}, "leads back to no question"),
        ({"targets": ["one", "elsewhere"]}, "several questions"),
    ],
)
def test_the_bar(lab, changes, message):
    lab.node("loose")
    lab.node("q2", type="question")
    lab.node("elsewhere", "kn:explains=q2")
    with lab.refused(message):
        supersede(lab, **changes)


@pytest.mark.parametrize("status", ["dead", "retracted", "open"])
def test_only_what_is_alive_is_superseded(lab, status):
    lab.node("two", "mp:supports=one", status=status)
    with lab.refused(f"'two' is {status}"):
        supersede(lab)


def test_a_graph_without_the_status_refuses_the_flip(lab):
    lab.config("statuses: [open, alive]")
    with lab.refused("unknown-status"):
        supersede(lab)


def test_a_target_has_one_superseder_until_that_one_falls(lab):
    supersede(lab)
    with lab.refused("already superseded by 'general'"):
        supersede(lab, "rival")
    lab.graph.update("general", status="retracted")
    assert lab.graph.show("one").verdict == "superseded"
    lab.graph.update(["one", "two"], status="alive")
    assert supersede(lab, "rival").compressed.flipped == ["one", "two"]
    assert lab.text("one").endswith(f"general on {TODAY}\nsuperseded by rival on {TODAY}\n")


def test_a_hand_written_superseder_flips_at_its_next_update_and_bars_a_rival(lab):
    lab.node("general", "npx:supersedes=two", body="## Covers\ntwo")
    assert lab.broken() == []
    with lab.refused("already superseded"):
        supersede(lab, "rival")
    assert lab.graph.update("general", tags="x").compressed.flipped == ["two"]


def test_a_superseded_node_needs_a_superseder_and_a_pair_is_reported_once(lab):
    lab.node("orphan", status="superseded")
    lab.node("x", "npx:supersedes=y", "kn:explains=q", body="## Covers\ny")
    lab.node("y", "npx:supersedes=x", body="## Covers\nx")
    assert lab.broken() == [("orphan", "supersession"), ("x", "supersession")]
