import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knoten import BelowFloor
from knoten.features.mounts.labels import AXES, OBLIGATIONS, Fold, fold, lowered
from tests.lab import Lab

RANKS = st.dictionaries(st.sampled_from("abc"), st.integers(0, 3), min_size=1, max_size=2)
LABELS = st.dictionaries(st.sampled_from(AXES), RANKS)
MEMBERS = st.lists(LABELS, max_size=4)
KINDS = {"source": "active", "experiment": "alive", "finding": "retracted", "gate": "active"}


@given(MEMBERS, MEMBERS, MEMBERS, st.sampled_from(AXES))
def test_folding_is_associative_and_commutative(one, two, three, axis):
    a, b, c = (fold(members, axis) for members in (one, two, three))
    assert (a & b) & c == a & (b & c) == fold([*three, *one, *two], axis)
    assert (a & b, a & Fold({}, "empty")) == (b & a, a)


@given(MEMBERS, st.sampled_from(AXES))
def test_a_fold_never_rises_above_a_member(members, axis):
    folded = fold(members, axis)
    assert all(
        folded.ranks[chain] <= rank
        for each in members
        for chain, rank in each.get(axis, {}).items()
    )
    assert (folded.coverage == "full") == (bool(members) and all(axis in each for each in members))


@given(LABELS, LABELS)
def test_an_opinion_raises_nothing(label, opinion):
    for axis, ranks in lowered(label, opinion).items():
        if axis == OBLIGATIONS:
            assert ranks.keys() == {*label.get(axis, ()), *opinion.get(axis, ())}
        else:
            assert all(rank <= label[axis][chain] for chain, rank in ranks.items())


def labelled(lab, labels):
    lab.config(
        f"mounts: {{bio: ../biology}}\ndatasets: {{good: {{members: [north, bio], floor: {{freshness: fresh}}}}}}\nlabels: {{{labels}}}"
    )
    return lambda **scope: lab.graph.index(**scope).to_json()["label"]


def test_a_read_reports_the_fold_and_its_coverage(ours):
    label = labelled(
        ours,
        "north: {freshness: fresh, trust: 'lab:2', durability: backed}, bio: {freshness: stale, trust: {chain: lab, rank: 1}, obligations: pii}",
    )
    assert label(within="north,bio") == {
        "members": ["north", "bio"],
        "freshness": {"value": "stale", "coverage": "full"},
        "trust": {"value": {"chain": "lab", "rank": 1}, "coverage": "full"},
        "durability": {"value": "backed", "coverage": "partial"},
        "obligations": {"value": ["pii"], "coverage": "partial"},
    }
    assert label(within="root")["trust"] == {"value": None, "coverage": "none"}
    assert ours.graph.show("bio:assay").label.freshness.value == "stale"
    assert "freshness stale; trust lab:1" in ours.cli("index", "--in", "north", "--in", "bio").err


@pytest.mark.parametrize(
    ("bio_label", "floor", "said"),
    [
        ("{freshness: recomputing}", {}, "freshness of bio is recomputing"),
        ("{}", {}, "bio declares no freshness"),
        ("{freshness: {value: fresh, until: 2026-02-01}}", {}, "bio declares no freshness"),
        ("{freshness: fresh, until: 2026-02-01}", {}, "bio declares no freshness"),
        ("{freshness: fresh, trust: 'other:9'}", {}, r"'lab' \(north\) and 'other' \(bio\)"),
        ("{freshness: fresh, trust: 'lab:1'}", {"trust": "lab:2"}, "trust of bio"),
        ("{freshness: fresh, obligations: [pii]}", {"obligations": "pii"}, "bio is labelled pii"),
    ],
)
def test_a_floor_refuses_the_whole_read_and_names_the_member(ours, bio_label, floor, said):
    label = labelled(ours, f"north: {{freshness: fresh, trust: 'lab:2'}}, bio: {bio_label}")
    assert label(within="north", floor=floor | {"freshness": "fresh"})
    with pytest.raises(BelowFloor, match=said) as caught:
        label(within="good", floor=floor)
    assert caught.value.to_json()["member"] == "bio"


def test_mixed_chains_give_rows_and_no_label(ours):
    labelled(ours, "north: {trust: 'lab:2'}, bio: {trust: 'other:9'}")
    result = ours.graph.index(within="north,bio")
    assert (result.total, result.label.trust, "never compared" in result.label.error) == (
        4,
        None,
        True,
    )


def test_a_mount_s_opinion_of_itself_only_lowers(ours, bio):
    bio.config(
        "labels: {self: {freshness: fresh, trust: 'lab:9', durability: soleRecord, obligations: [pii]}}"
    )
    label = labelled(ours, "self: {freshness: fresh}, bio: {trust: 'lab:1', durability: backed}")(
        within="bio"
    )
    assert [label[axis]["value"] for axis in AXES] == [
        None,
        {"chain": "lab", "rank": 1},
        "soleRecord",
        ["pii"],
    ]
    shutil.rmtree(bio.root)
    with pytest.raises(BelowFloor):
        ours.graph.index(within="bio", floor={"trust": "lab:0"})


@pytest.mark.parametrize("place", ["north/", "bio:"])
@pytest.mark.parametrize(
    "command", ["report", "report --json", "export --format json", "viz -o -", "build"]
)
def test_no_link_carries_text_out_of_a_part_that_is_not_for_export(ours, bio, place, command):
    holder, folder = (bio, "") if place == "bio:" else (ours, place)
    ids = {kind: f"{place.removeprefix('north/')}the-{kind}" for kind in KINDS}
    for kind, status in KINDS.items():
        body = "# Hush title\n\nHush body.\n\n## Why it exists\nHush reason.\n"
        fields = {"url": "https://example.org/hush", "results": "{hush: 1}"}
        holder.node(f"{folder}the-{kind}", type=kind, status=status, body=body, **fields)
    ours.node(
        "claim",
        *(f"prov:wasDerivedFrom={ids[kind]}" for kind in ("source", "experiment", "finding")),
        f"kn:survivedGate={ids['gate']}",
    )
    words = [*command.split(), *(["--in", "root"] if holder is ours else [])]
    assert "Hush title" in ours.cli("report", *words[len(command.split()) :]).out
    if holder is bio:
        bio.config("labels: {root: {obligations: [no-export]}}")
    else:
        labelled(ours, "north: {obligations: [no-export]}")
    ran = ours.cli(*words)
    assert (ran.code, "the-source" in ran.out, "hush" in ran.out.lower()) == (0, True, False)


@pytest.mark.parametrize("command", ["export --format json", "viz -o ../out", "bundle -o ../out"])
def test_no_export(ours, bio, command):
    bio.config("labels: {root: {obligations: [no-export]}}")
    labelled(ours, "north: {obligations: [no-export]}")
    for scope, member in (([], "north"), (["--in", "root,bio"], "bio")):
        assert f"{member} is labelled no-export" in ours.cli(*command.split(), *scope).err
    assert not (ours.root.parent / "out").exists()
    assert ours.cli(*command.split(), "--in", "root").code == 0


@pytest.mark.parametrize(
    ("said", "rank"), [("{}", None), ("{trust: 'x:9'}", None), ("{trust: 'lab:9'}", 5)]
)
def test_trust_passes_to_a_mount_s_mount_only_if_that_graph_gives_it(lab, bio, said, rank):
    Lab(lab.root.parent / "middle", f"mounts: {{wild: ../biology}}\nlabels: {{wild: {said}}}")
    lab.config("mounts: {c: ../middle}\nlabels: {c: {trust: 'lab:5'}}")
    trust = lab.graph.index(within="c:wild").label.trust.value
    assert (trust and trust["rank"]) == rank
    assert (
        "the trust of c is lab:5, and the floor is lab:6"
        in lab.cli("index", "--in", "c", "--floor", "trust=lab:6").err
    )
