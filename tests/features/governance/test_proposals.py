"""Who proposes and approves in a governed graph, and two clones that both approve."""

import pytest

from knoten import Graph, InvalidInput, Refused
from tests.features.governance.office import Office, key, public
from tests.features.governance.test_clones import follow
from tests.lab import Lab, clock, team_of

STEP = {"kind": "add_entity", "entity": {"kind": "concept", "name": "Dropout"}}


@pytest.fixture
def office(tmp_path):
    return Office(tmp_path / "lab", "name: lab\npacks: [kg]\n").found(nora="root", sam="root")


def concepts(lab):
    return len(list(lab.root.glob("nodes/concept-*")))


def test_events_name_the_signer(office, monkeypatch):
    monkeypatch.setenv("KNOTEN_ACTOR", "keeper")
    office.by("nora").govern.delegate("bot", public("bot"), "root")
    office.by("nora").commit("a", type="idea", status="open")
    office.by("bot").request('create(kind="concept", name="Dropout")')
    office.by("sam", later=1).take("a")
    events = office.graph.kg.list("event")["items"]
    assert sorted(event["actor"] for event in events) == ["bot", "nora", "sam"]
    assert office.by("bot").kg.whoami()["actor"] == "bot"


def test_no_claimed_name_approves_or_withdraws_a_proposal(office):
    def claiming(name, actor):
        return Graph(office.root, key=key(name), actor=actor, clock=clock).kg

    proposal = claiming("nora", None).propose("Add", "", STEP, reviewers=["sam"])["id"]
    with pytest.raises(InvalidInput, match="nora proposed it"):
        claiming("nora", "sam").review(proposal, "approve")
    with pytest.raises(InvalidInput, match="only sam"):
        claiming("keeper", "sam").review(proposal, "approve")
    with pytest.raises(InvalidInput, match="only nora"):
        claiming("sam", "nora").withdraw(proposal)
    assert claiming("sam", None).review(proposal, "approve")["reviewer"] == "sam"


@pytest.mark.parametrize(("first", "made"), [("approve", 1), ("reject", 0)])
def test_an_approval_of_what_another_clone_has_settled_is_made_void(
    office, team, release, first, made
):
    proposal = office.by("keeper").kg.propose("Add", "", STEP)["id"]
    one, other = team("one"), team("other")
    one.by("nora").kg.review(proposal, first)
    other.by("sam").kg.review(proposal, "approve")
    one.by("nora").sync()
    published = team.tip()
    with pytest.raises(Refused, match="in another clone") as caught:
        other.by("sam").sync()
    assert team.tip() == published
    follow(other, "sam", caught.value.hint)
    one.graph.sync()
    assert (concepts(one), one.graph.kg.get(proposal)["approve_count"]) == (made, made)
    assert (one.is_sound(), release.accepts(one)) == (True, True)


def test_a_double_approval_that_the_first_release_joined_is_uncovered(office, team, release):
    proposal = office.by("keeper").kg.propose("Add", "", STEP)["id"]
    for name, clone in {"nora": team("one"), "sam": team("other")}.items():
        clone.by(name).kg.review(proposal, "approve")
        assert release.cli(clone, name, "sync").code == 0
    assert (concepts(clone), clone.audit()) == (2, ([], ["decisions"]))


def test_two_clones_of_a_plain_graph_cannot_both_approve(tmp_path):
    lab = Lab(tmp_path / "plain", "name: lab\npacks: [kg]\n")
    proposal = lab.graph.kg.propose("Add", "", STEP)["id"]
    team = team_of(lab, tmp_path)
    one, other = team("one"), team("other")
    one.graph.kg.review(proposal, "approve")
    other.graph.kg.review(proposal, "approve")
    one.graph.sync()
    with pytest.raises(Refused, match="was applied in another clone") as caught:
        other.graph.sync()
    (late,) = caught.value.violations
    for file in (other.root / late.path, *other.root.glob("nodes/concept-*")):
        file.unlink()
    other.graph.sync(amend="Approved twice.")
    assert (concepts(other), other.graph.kg.get(proposal)["approve_count"]) == (1, 1)
