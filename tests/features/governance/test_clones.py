import os
import random
from unittest import mock

import pytest

from knoten import InvalidInput, Refused
from tests.features.governance.office import key, note, public
from tests.features.governance.test_policies import LABELLED, REVIEWED, asks, tally


def follow(office, name, hint):
    """Type the commands that a refusal gives."""
    commands = [line for line in hint.split("\n") if line.startswith(("git ", "knoten "))]
    ran = office.run("bash", "-ec", "\n".join(commands), KNOTEN_KEY=str(key(name)))
    assert ran.code == 0, ran.err


def test_an_honest_history_of_three_clones(office, team):
    note(office.by("keeper"), "shared", status="open")
    office.by("keeper").attach("shared", [office.write("../plot.txt", "one\r\ntwo\r\n")])
    clones = {name: team(name, "core.autocrlf=true") for name in ("keeper", "nora", "sam")}
    start, pick = team.tip(), random.Random(1)
    assert b"\r\n" in (clones["nora"].root / "nodes/north/shared.md").read_bytes()
    for step in range(15):
        name = pick.choice(list(clones))
        clone, graph = clones[name], clones[name].by(name)
        note(graph, f"n{step}", "south" if name == "sam" else "north")
        if step % 4 == 0:
            with pytest.raises(Refused):
                note(clone.by("stranger"), "x")
        if step % 3 == 0:
            clone.save()
            clone.git("pull", "-q", "--rebase" if step % 2 else "--no-rebase")
            graph.govern.seal()
        if step % 5:
            graph.sync()
    for name in [*clones] * 2:
        clones[name].by(name).sync()
    clones["sam"].git("reset", "--soft", start)
    clones["sam"].save("Squash")
    for clone in clones.values():
        assert (clone.audit(against=start), clone.graph.validate().nodes) == (([], []), 16)
    assert clones["nora"].is_sound()


def test_edits_to_one_node_are_merged_under_the_signer_s_authority(office, team):
    note(office.by("keeper"), "a", status="open")
    one, other = team("one"), team("other")
    one.by("keeper").update("a", results={"x": 1})
    other.by("nora").update("a", results={"y": 2})
    one.by("keeper").sync()
    with pytest.raises(Refused, match="sam holds south"):
        other.by("sam").sync()
    other.by("nora").sync()
    assert (other.graph.show("a").results, other.is_sound()) == ({"x": 1, "y": 2}, True)
    sealers = [(e.subject, e.sealed_by) for e in other.graph.log("a").events if e.subject]
    assert sorted(sealers) == [("x", "keeper"), ("y", "nora")]


def test_two_heads_stop_every_write_until_they_are_joined(office, team):
    clone = team("clone")
    note(office.by("sam"), "s", "south")
    office.graph.sync()
    note(clone.by("nora"), "n")
    clone.save()
    clone.graph.hook()
    clone.git("pull", "-q", "--no-rebase")
    with pytest.raises(InvalidInput, match="no verdict has joined"):
        note(clone.by("nora"), "m")
    assert clone.audit() == ([], ["files"])
    text = (clone.root / "nodes/south/s.md").read_text()
    (clone.root / "nodes/south/s.md").unlink()
    with clone.denied("needs south"):
        clone.by("nora").govern.seal()
    clone.write("nodes/south/s.md", text)
    assert (clone.by("nora").govern.seal().joined, clone.is_sound()) == (True, True)


def test_a_clone_that_has_not_seen_its_revocation_is_stopped_at_sync(office, team):
    clone = team("clone")
    clone.graph.hook()
    clone.write("secret.env", "x")
    office.by("keeper").govern.revoke("nora")
    office.graph.sync()
    published = team.tip()
    note(clone.by("nora"), "late", status="dead", results={"x": 1})
    note(clone.by("sam"), "good", "south")
    with pytest.raises(Refused, match="revoked") as caught:
        clone.by("sam").sync()
    assert (team.tip(), clone.graph.govern.verdicts(refused=True).verdicts[0].operation) == (
        published,
        "sync",
    )
    with pytest.raises(AssertionError, match="needs north"):
        follow(clone, "sam", caught.value.hint)
    follow(clone, "nora", caught.value.hint.split("no-commit")[1])
    office.graph.sync()
    assert [row.id for row in office.graph.index(all=True).nodes] == ["good"]
    assert not (office.root / "secret.env").exists()
    assert [v.paths for v in office.graph.govern.verdicts().verdicts if v.void] == [
        ["nodes/north/late.md"]
    ]
    assert office.is_sound()


def test_a_write_beside_a_revocation_is_uncovered(office, team):
    clone = team("clone")
    note(clone.by("nora"), "before")
    clone.graph.sync()
    office.graph.sync()
    office.by("keeper").govern.revoke("nora")
    beside = note(clone.by("nora"), "beside").verdict_id
    clone.graph.sync()
    office.by("keeper").sync()
    assert [each.subject for each in office.graph.govern.audit().incomplete] == [beside]
    office.by("keeper").govern.acknowledge("She had not been told.")
    assert office.is_sound()


def test_a_write_that_fails_today_s_policies_stops_the_sync(office, team):
    clone = team("clone")
    tally(clone.by("nora"))
    office.enact(LABELLED % "")
    office.graph.sync()
    with pytest.raises(Refused, match="labelled"):
        clone.by("nora").sync()
    clone.by("nora").update("t", title="Mended")
    clone.by("nora").sync()
    assert clone.is_sound()


def test_a_join_that_goes_round_a_new_policy_is_seen_against_the_remote(office, team):
    clone = team("clone")
    tally(clone.by("nora"))
    own = clone.save()
    office.enact(LABELLED % "")
    office.graph.sync()
    clone.git("pull", "-q", "--no-rebase")
    clone.git("update-ref", "refs/remotes/origin/main", own)
    clone.by("nora").govern.seal()
    assert (clone.audit(), clone.audit(against=team.tip())) == (([], []), ([], ["history"]))


def test_two_clones_cannot_both_spend_an_approval(office, team):
    office.enact(REVIEWED)
    office.by("sam").govern.approve(asks(office, lambda: tally(office.by("nora"))))
    one, other = team("one"), team("other")
    tally(one.by("nora"))
    tally(other.by("nora", later=1))
    note(office.by("sam"), "s", "south")
    office.graph.sync()
    one.by("nora").sync()
    with pytest.raises(Refused, match="approval was spent"):
        other.by("nora").sync()
    assert one.is_sound()


def test_sync_commits_nothing_that_is_unsealed_and_all_that_is(office, team):
    clone = team("clone")
    clone.write(".git/info/exclude", "*.json\n*.ttl\n")
    clone.write("shapes.ttl", "[] sh:targetClass kn:a ; sh:class kn:a .")
    clone.enact("shapes: shapes.ttl")
    clone.node("north/a")
    with pytest.raises(Refused, match="govern seal"):
        clone.by("nora").sync()
    clone.by("nora").govern.seal()
    clone.graph.sync()
    assert team("fresh").is_sound()


def test_taking_work_is_a_governed_write(office, team):
    note(office.by("nora"), "a", status="open")
    office.by("nora").govern.delegate("bot", public("bot"), "north")
    clone = team("clone")
    with pytest.raises(Refused, match="sam holds south"):
        clone.by("sam").take("a")
    with mock.patch.dict(os.environ, KNOTEN_ACTOR="bot"):
        assert clone.by("bot").take("a").held_by == "bot"
    assert (clone.graph.show("a").sealed_by, clone.is_sound()) == ("bot", True)
    assert '"sealedBy":"bot"' in clone.graph.viz().html.replace(" ", "")


def test_a_revoked_writer_s_plain_push_does_not_strand_the_others(office, team):
    careless, careful = team("careless"), team("careful")
    office.by("keeper").govern.revoke("nora")
    office.graph.sync()
    assert office.git("log", "-1", "--format=%s") == "keeper ran revoke nora"
    late = note(careless.by("nora"), "late").verdict_id
    careless.save()
    careless.git("pull", "-q", "--rebase")
    careless.git("push", "-q")
    assert "merged records" in careful.by("sam").sync().notes[0]
    with pytest.raises(Refused) as caught:
        careful.by("sam").govern.seal(void=late)
    assert "Ask a holder of north" in caught.value.hint
    office.graph.sync()
    office.by("keeper").govern.seal(void=late)
    office.graph.sync()
    careful.by("sam").sync()
    assert (note(careful.by("sam"), "s", "south").node, careful.is_sound()) == ("s", True)


def test_a_revoked_writer_s_push_can_be_made_void(office, team):
    careless = team("careless")
    late = note(careless.by("sam"), "late", "south").verdict_id
    careless.save()
    office.by("keeper").govern.revoke("sam")
    office.by("keeper").sync()
    start = team.tip()
    careless.git("pull", "-q", "--no-rebase", "--no-edit")
    careless.git("push", "-q")
    office.by("keeper").sync()
    with pytest.raises(Refused, match="revoked") as caught:
        office.by("keeper").govern.seal()
    assert late[:12] in caught.value.hint
    follow(office, "keeper", caught.value.hint)
    office.by("keeper").sync()
    assert (office.graph.index().total, office.graph.govern.status().unsealed) == (0, [])
    assert office.audit(against=start)[1] == []


def test_a_pushed_hand_edit_stops_nobody_and_stays_unsealed(office, team):
    note(office.by("keeper"), "theirs", "south")
    careless, careful = team("careless"), team("careful")
    note(careless.by("sam"), "more", "south")
    careless.write("nodes/south/theirs.md", careless.text("south/theirs") + "Edited.\n")
    careless.save()
    careless.git("push", "-q")
    for clone, name in ((careful, "nora"), (careful, "nora"), (office, "keeper")):
        note(clone.by(name), f"n{clone.graph.index().total}-{name}")
        synced = clone.by(name).sync()
        assert synced.pushed and "nodes/south/theirs.md was committed unsealed" in synced.notes[0]
    assert office.audit() != ([], [])
    careful.write("nodes/south/theirs.md", careless.text("south/theirs") + "Again.\n")
    with pytest.raises(Refused, match="No staged verdict"):
        careful.by("nora").sync()


def test_the_sample_policy_cannot_be_met_by_the_writer_alone(office):
    lines = (office.root / "governance.yaml").read_text().split("\n")
    office.enact("\n".join(line[2:] for line in lines[2:] if line.startswith("#")))
    note(office.by("nora"), "f", type="finding", status="open")
    with pytest.raises(Refused) as caught:
        office.by("nora").update("f", status="alive")
    office.by("keeper").govern.approve(caught.value.approval_request)
    office.by("nora").govern.retry(caught.value.approval_request)
    with pytest.raises(InvalidInput, match="landed already"):
        office.by("nora").govern.retry(caught.value.approval_request)


def widen_by_hand(clone):
    text = (clone.root / "governance.yaml").read_text()
    assert text.count("[north]") == 1
    clone.write("governance.yaml", text.replace("[north]", '["*"]'))
    clone.save()
    clone.git("push", "-q")


def held_by_nora(clone):
    return next(p.partitions for p in clone.graph.govern.status().holders if p.name == "nora")


def test_a_join_never_seals_a_pushed_edit_that_git_mixed_in(office, team):
    careless, third = team("careless"), team("third")
    widen_by_hand(careless)
    note(third.by("sam"), "s", "south")
    third.by("sam").sync()
    office.by("keeper").govern.grant("tess", public("tess"), "east")
    with pytest.raises(Refused, match="Someone pushed an unsealed edit") as caught:
        office.by("keeper").sync()
    mend = "git checkout HEAD -- governance.yaml"
    follow(office, "keeper", caught.value.hint.replace("# mend what is listed", mend))
    assert (held_by_nora(office), office.graph.govern.status().unsealed) == (["north"], [])


def test_a_pushed_edit_is_sealed_only_by_name(office, team):
    widen_by_hand(team("careless"))
    office.by("keeper").sync()
    office.node("own")
    sealed = office.by("keeper").govern.seal()
    assert (sealed.sealed, held_by_nora(office)) == (["nodes/own.md"], ["north"])
    assert "governance.yaml came unsealed" in office.cli_by("keeper", "govern", "seal").out
    office.by("keeper").govern.seal("governance.yaml")
    assert held_by_nora(office) == ["*"]


def test_local_work_does_not_carry_a_revoked_writer_s_push_in(office, team):
    careless, third = team("careless"), team("third")
    office.by("keeper").govern.revoke("nora")
    office.by("keeper").sync()
    third.by("sam").sync()
    note(careless.by("nora"), "late")
    careless.save()
    careless.git("pull", "-q", "--no-rebase", "--no-edit")
    careless.git("push", "-q")
    note(third.by("sam"), "s", "south")
    with pytest.raises(Refused, match="revoked"):
        third.by("sam").sync()
    office.by("keeper").sync()
    with pytest.raises(Refused) as caught:
        office.by("keeper").govern.seal()
    follow(office, "keeper", caught.value.hint)
    office.by("keeper").sync()
    third.by("sam").sync()
    assert [row.id for row in third.graph.index().nodes] == ["s"]
    assert third.graph.govern.replay().differing == []
    assert third.audit()[0] == []


@pytest.mark.parametrize("goes_on", [False, True])
def test_sync_names_a_death_that_was_reverted_with_its_verdict(office, team, goes_on):
    clone = team("Ben")
    note(office.by("keeper"), "h", status="dead")
    office.graph.sync()
    clone.graph.sync()
    clone.git("revert", "--no-edit", "HEAD")
    if goes_on:
        note(clone.by("sam"), "s", "south")
        clone.save()
    clone.git("push", "-q")
    (remark,) = office.by("keeper").sync().notes
    assert "h: the node" in remark
    assert "Ben" in remark
    follow(office, "keeper", "\n".join(remark.split("`")[1::2]))
    assert (office.graph.show("h").status, office.is_sound()) == ("dead", True)
