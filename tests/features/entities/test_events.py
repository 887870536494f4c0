"""Events, and the proposals that are made of them."""

from datetime import timedelta

import pytest

from knoten import Graph, InvalidInput, KnotenError, Refused
from tests.lab import Lab, clock, files, git

STEPS = {
    "kind": "compound",
    "steps": [
        {"kind": "add_entity", "entity": {"kind": "concept", "name": "VeRA"}},
        {"kind": "add_edge", "source": "VeRA", "target": "DoRA", "relation": "extends"},
        {"kind": "supersede_entity", "old": "LoRA", "new": "VeRA"},
        {"kind": "update_entity", "id": "LoRA", "patch": {"description": "Old."}},
        {"kind": "add_note", "note": {"kind": "decision", "content": "Use it."}},
    ],
}


def acting(lab, actor, later=0):
    return Graph(lab.root, actor=actor, clock=lambda: clock() + timedelta(hours=later)).kg


def test_every_write_leaves_an_event_with_its_actor_and_values_and_no_read_does(
    lab, kg, monkeypatch
):
    monkeypatch.setenv("KNOTEN_ACTOR", "ada")
    lab.cli("commit", "h", "--type", "idea", "--status", "open")
    lab.cli("update", "h", "--status", "alive")
    lab.cli("request", 'update(id="LoRA", description="New.")')
    before = files(lab.root)
    lab.cli("update", "h", "--tag", "x", "--dry-run")
    kg.search("entity", "lora")
    edited, marked, filed = kg.list("event", actor="ada")["items"]
    assert [each["kind"] for each in (filed, marked, edited)] == [
        "node_created",
        "node_updated",
        "entity_updated",
    ]
    assert (marked["payload"]["old"]["status"], marked["payload"]["new"]["status"]) == (
        "open",
        "alive",
    )
    assert (edited["payload"]["old"]["text"], edited["payload"]["new"]["text"]) == (
        "Adapts by low rank.",
        "New.",
    )
    assert (kg.get(edited["id"][:8]), files(lab.root)) == (edited, before)
    assert kg.list("event", since=marked["created_at"], until=edited["created_at"])["items"] == [
        marked
    ]
    assert (
        kg.link(kg.create("note", content="Why?")["id"], edited["id"], "annotates")["target_id"]
        == edited["id"]
    )


def test_two_clones_never_conflict_and_neither_can_drop_an_event(lab, kg, tmp_path):
    lab.write(".gitignore", ".knoten.*\n*.jsonl\n")
    git(tmp_path, "init", "-q", "--bare", "hub")
    lab.git("init", "-q")
    lab.git("remote", "add", "origin", tmp_path / "hub")
    lab.graph.sync()
    git(tmp_path, "clone", "-q", "hub", "other")
    other, known = Lab(tmp_path / "other"), len(kg.list("event")["items"])
    for clone in (lab, other):
        clone.graph.kg.create("org", "Same name")
        clone.graph.kg.link("DoRA", "LoRA", "competes_with")
        clone.graph.sync()
    lab.graph.sync()
    assert (
        len(kg.list("event")["items"]) - known,
        len(kg.search("org", "same")),
        kg.stats()["edges"],
    ) == (4, 2, 4)
    next((lab.root / "events").rglob("*.jsonl")).unlink()
    assert [found.rule for found in lab.graph.validate(against="HEAD").violations] == [
        "rewritten-event"
    ]
    assert "rewritten-event" in lab.cli("sync").err


def test_a_proposal_of_several_steps_lands_when_its_reviewer_approves(lab, kg):
    proposal = acting(lab, "ada").propose("Add VeRA", "It is smaller.", STEPS, reviewers=["ben"])[
        "id"
    ]
    assert kg.stats()["entities"] == 4
    for actor, says in {"ada": "cannot approve", "cy": "only ben"}.items():
        with pytest.raises(InvalidInput, match=says):
            acting(lab, actor).review(proposal, "approve")
    assert acting(lab, "cy", 1).review(proposal, "comment", comment="Good.")["status"] == "open"
    assert (
        acting(lab, "ben", 2).review(proposal, "request_changes")["status"] == "changes_requested"
    )
    assert acting(lab, "ben", 3).review(proposal[:8], "approve")["status"] == "applied"
    assert (len(kg.neighbors("VeRA")), kg.get("LoRA")["description"], kg.stats()["notes"]) == (
        2,
        "Old.",
        1,
    )
    (row,) = kg.list("proposal", status="applied")["items"]
    assert (row["review_count"], row["approve_count"], kg.get(proposal)["changeset"]) == (
        3,
        1,
        STEPS,
    )
    with pytest.raises(InvalidInput, match="is applied"):
        acting(lab, "ada").withdraw(proposal)


def test_a_proposal_is_judged_twice_and_a_failed_apply_is_a_failure(lab, kg):
    proposal = kg.propose("Add VeRA", "", STEPS)["id"]
    config = (lab.root / "graph.yaml").read_text()
    lab.config(config + "  - {id: dated, when_type: decision, require_field: properties.date}\n")
    with lab.refused("dated"):
        kg.propose("Again", "", STEPS)
    with pytest.raises(Refused, match="cannot be applied"):
        kg.review(proposal, "approve")
    lab.config(config)
    kg.delete("DoRA")
    (entry,) = lab.graph.request(f'review(id="{proposal}", decision="approve")')["results"]
    assert (entry["ok"], "step 1" in entry["error"], kg.search("entity", "vera")) == (
        False,
        True,
        [],
    )
    assert len(kg.list("event", event_kind="proposal_applied", outcome="error")["items"]) == 2
    kg.restore("DoRA")
    assert kg.review(proposal, "approve")["status"] == "applied"


def test_expiry_rejection_and_withdrawal_are_final(lab, kg):
    expiry = int((clock() + timedelta(hours=1)).timestamp() * 1e6)
    late, rejected, withdrawn = (
        acting(lab, "ada").propose("P", "", STEPS, expiry=end)["id"] for end in (expiry, None, None)
    )
    acting(lab, "ben").review(rejected, "reject")
    with pytest.raises(InvalidInput, match="only ada"):
        acting(lab, "ben").withdraw(withdrawn)
    acting(lab, "ada").withdraw(withdrawn)
    for proposal, status in {late: "expired", rejected: "rejected", withdrawn: "withdrawn"}.items():
        with pytest.raises(InvalidInput, match=status):
            acting(lab, "ben", 2).review(proposal, "approve")


@pytest.mark.parametrize(
    "changeset",
    [{}, {"kind": "delete"}, {"kind": "compound", "steps": []}, {"kind": "add_entity"}, {"kind": "add_edge", "from": "LoRA"},
     {"kind": "add_entity", "entity": {"kind": "insight", "content": "x"}}, {"kind": "compound", "steps": [1]}],
)  # fmt: skip
def test_a_malformed_changeset_files_nothing(lab, kg, changeset):
    before = files(lab.root)
    with pytest.raises(KnotenError):
        kg.propose("P", "", changeset)
    assert files(lab.root) == before
