"""Names for the ranks of trust."""

import pytest

from knoten import BelowFloor

CHAIN = "trust_chains: {lab: [quarantined, curated, attested]}\n"


def trust(lab, within):
    return lab.graph.index(within=within).label.trust.value


def test_a_name_stands_for_its_rank_in_labels_floors_and_answers(ours):
    ours.config(
        CHAIN + "labels: {root: {trust: 'lab:2'}, north: {trust: {chain: lab, rank: curated}}}\n"
        "datasets: {good: {members: [north], floor: {trust: 'lab:attested'}}}"
    )
    assert trust(ours, "root") == {"chain": "lab", "rank": 2, "name": "attested"}
    assert "trust lab:curated" in ours.cli("index", "--floor", "trust=lab:curated").err
    for scope in ({"within": "good"}, {"floor": {"trust": "lab:2"}}):
        with pytest.raises(BelowFloor, match="north is lab:curated, and the floor is lab:attested"):
            ours.graph.index(**scope)
    assert "Did you mean 'curated'" in ours.cli("index", "--floor", "trust=lab:curate").err


def test_names_may_have_numbers_of_their_own(ours):
    ours.config(
        "trust_chains: {lab: {raw: -1, good: 10}}\n"
        "labels: {root: {trust: 'lab:raw'}, north: {trust: 'lab:5'}}"
    )
    assert trust(ours, "root")["rank"] == -1
    assert trust(ours, "north") == {"chain": "lab", "rank": 5}


@pytest.mark.parametrize(
    ("their_chain", "their_rank", "read_as"),
    [
        ("{lab: [raw, rough, quarantined]}", "quarantined", "quarantined"),
        ("{lab: [curated, attested]}", "attested", "attested"),
        ("{lab: [a, b, c, gold]}", "gold", "quarantined"),
        ("{}", "1", "curated"),
    ],
)
def test_a_mount_that_numbers_the_chain_otherwise(ours, bio, their_chain, their_rank, read_as):
    ours.config(CHAIN + "mounts: {bio: ../biology}\nlabels: {bio: {trust: 'lab:attested'}}")
    bio.config(f"trust_chains: {their_chain}\nlabels: {{self: {{trust: 'lab:{their_rank}'}}}}")
    assert trust(ours, "bio")["name"] == read_as


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ("trust_chains: {lab: []}", "needs the names of its ranks"),
        ("trust_chains: {lab: [a, a]}", "names 'a' twice"),
        ("trust_chains: {lab: [1, 0]}", "cannot call a rank '1'"),
        ("trust_chains: {lab: {a: 1, b: 1}}", "two names for the rank 1"),
        ("trust_chains: {lab: {a: high}}", "a whole number for 'a'"),
        (CHAIN + "labels: {self: {trust: 'lab:gold'}}", "the chain 'lab' does not have"),
        (CHAIN + "labels: {self: {trust: 'city:curated'}}", "a chain and a whole number"),
    ],
)
def test_a_malformed_chain_is_named(lab, settings, said):
    lab.config(settings)
    ran = lab.cli("validate")
    assert (ran.code, said in ran.out + ran.err) == (1, True)
