"""Commands and `validate --staged` share one gate."""

import pytest

from tests.lab import DEATHS, POST_MORTEM

GROUNDED = """\
  - id: grounded
    when_type: claim
    require_edge_target: {rel: prov:wasDerivedFrom, status: 'alive, open'}
"""
DEATH = {"status": "dead", "sections": POST_MORTEM, "fields": {"cause": "no_signal"}}


@pytest.fixture
def chain(lab):
    lab.config(DEATHS + GROUNDED)
    lab.node("ground")
    lab.node("claim", "prov:wasDerivedFrom=ground", type="claim")
    lab.save()
    return lab


def staged(lab):
    lab.git("add", "-A")
    return lab.graph.validate(staged=True)


def named(violations):
    return [(found.node, found.rule) for found in violations]


@pytest.mark.parametrize("status", ["alive", "open"])
def test_a_death_is_never_refused_for_what_it_does_to_others(chain, status):
    chain.node("ground", status=status)
    chain.save()
    assert named(chain.graph.update("ground", **DEATH).consequences) == [("claim", "grounded")]
    result = staged(chain)
    assert (result.valid, named(result.consequences)) == (True, [("claim", "grounded")])
    assert chain.broken() == [("claim", "grounded")]


def test_a_death_answers_for_its_own_post_mortem_even_in_bulk(chain):
    with chain.refused() as caught:
        chain.graph.update(["ground", "claim"], status="dead")
    assert set(named(caught.value.violations)) == {("ground", "deaths"), ("claim", "deaths")}
    assert named(chain.graph.update(["ground", "claim"], **DEATH).consequences) == [
        ("claim", "grounded")
    ]


def test_a_node_that_lived_and_died_between_two_commits_can_be_committed(chain):
    chain.graph.commit("brief", type="finding", status="alive")
    chain.graph.commit("built", type="claim", links={"prov:wasDerivedFrom": "brief"})
    chain.graph.update("brief", **DEATH)
    assert staged(chain).valid


def test_building_on_what_is_dead_already_is_refused(chain):
    chain.graph.update("ground", **DEATH)
    chain.save()
    with chain.refused("grounded"):
        chain.graph.commit("late", type="claim", links={"prov:wasDerivedFrom": "ground"})
    chain.node("late", "prov:wasDerivedFrom=ground", type="claim")
    assert named(staged(chain).violations) == [("late", "grounded")]


def test_a_write_is_refused_for_what_it_breaks_elsewhere(lab):
    lab.config("rules: [{id: tested, when_type: claim, require_backlink: {rel: kn:testedBy}}]")
    lab.node("claim", type="claim")
    lab.node("test", "kn:tests=claim")
    with lab.refused("claim: .tested"):
        lab.graph.update("test", unlink={"kn:tests": "claim"})


def test_a_death_excuses_nothing_else_in_the_same_change(chain):
    with chain.refused("dangling-edge"):
        chain.graph.update("ground", **DEATH, links={"prov:used": "gone"})
    chain.graph.update("ground", **DEATH)
    chain.node("loose", type="claim")
    assert named(staged(chain).violations) == [("loose", "grounded")]


def test_older_violations_never_block_however_they_are_worded(lab):
    lab.config(
        "rules: [{id: two, when_type: claim, require_edge_target: {rel: prov:used, min: 2}}]"
    )
    lab.node("x")
    lab.node("claim", "kn:tests=gone", type="claim")
    written = lab.graph.update("claim", links={"prov:used": "x"})
    assert named(written.older_violations) == [("claim", "dangling-edge"), ("claim", "two")]
    with lab.refused("'also-gone'"):
        lab.graph.update("claim", links={"kn:tests": "also-gone"})


def test_staged_judges_the_index_and_not_the_work_tree(chain):
    chain.node("gate")
    chain.node("a", "prov:used=gate")
    chain.git("add", "nodes/a.md")
    chain.git("add", "--intent-to-add", "nodes/gate.md")
    result = chain.graph.validate(staged=True)
    assert (named(result.violations), result.unreadable) == ([("a", "dangling-edge")], [])
    chain.git("add", "nodes/gate.md")
    chain.write("nodes/a.md", "broken after it was staged")
    assert chain.graph.validate(staged=True).valid


def test_staged_refuses_a_deletion_a_tighter_rule_and_an_unreadable_file(chain):
    for harm in (
        lambda: (chain.root / "nodes/ground.md").unlink(),
        lambda: chain.config("rules: [{id: new, require_field: owner}]"),
        lambda: chain.write("nodes/bad.md", "no frontmatter"),
    ):
        harm()
        assert not staged(chain).valid
        chain.git("reset", "-q", "--hard")


def test_a_commit_can_mend_a_broken_config_beside_an_older_unreadable_file(chain):
    chain.config("rules: [{id: r, nonsense: 1}]")
    chain.write("nodes/bad.md", "no frontmatter")
    chain.save()
    chain.config(DEATHS)
    assert staged(chain).valid
